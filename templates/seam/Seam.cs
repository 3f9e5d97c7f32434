using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// The one way from generated gradients to TensorFlow.NET, and the only place that works around it.
    /// The binding's op wrappers and ExecuteOp are not used: they reorder list inputs, cast inputs to an
    /// attribute's default type and swallow errors.
    /// </summary>
    internal static partial class Seam
    {
        /// <summary>Runs an op, eagerly or in a graph, and records it on any open tape.</summary>
        /// <param name="name">The op.</param>
        /// <param name="inputs">A Tensor or a Tensor[] for each input of the op.</param>
        /// <param name="attrs">Names and values in turn. A null value leaves the default.</param>
        public static Tensor[] Run(string name, object[] inputs, params object[] attrs)
        {
            var call = new OpCall(OpSignature.Of(name), inputs, attrs);
            if (KeyOf(call) is { } key)
                return ExecuteOnce(call, key);
            Tensor[] outputs;
            try
            {
                outputs = Execute(call);
            }
            catch (InvalidArgumentError) when (MisjudgesShapes(name) && call.Inputs.Any(input => input.op is not null && input.rank >= 0))
            {
                return Run(name, call.Inputs.Select(HideShape).ToArray<object>(), attrs);
            }
            if (tf.Runner.MustRecordGradient()
                && tf.Runner.RecordGradient(name, call.Inputs, call.TapeAttrs(withDefaults: true), outputs))
                KeepTemporaries();
            return outputs;
        }

        // TensorFlow's shape inference refuses valid inputs of these: a band that is not a constant, an empty
        // batch. Without shapes it has no say, and the kernel checks them instead.
        static bool MisjudgesShapes(string op) => op is "MatrixSetDiagV3" or "Conv2DBackpropInput";

        static Tensor HideShape(Tensor tensor) => Run("PlaceholderWithDefault", new object[] { tensor }, "shape", Values.UnknownShape)[0];

        /// <summary>Runs an op without telling any tape.</summary>
        public static Tensor[] Execute(OpCall call)
        {
            var isEager = tf.Context.executing_eagerly();
            foreach (var input in call.Inputs)
                isEager &= input.op is null;
            return isEager ? ExecuteEagerly(call) : AddToGraph(call);
        }

        /// <summary>The error for a value that a gradient was not compiled for.</summary>
        public static Exception Unsupported(Operation op, string reason, params (string Name, object Value)[] values)
        {
            var given = string.Join(", ", values.Select(each => $"{each.Name} = {Values.Show(each.Value)}"));
            return new NotSupportedException(
                $"No gradient for {TypeOf(op)}{(given.Length == 0 ? "" : " with " + given)}: {reason}.");
        }

        /// <summary>The dtype, without the mark that a graph variable's has.</summary>
        public static TF_DataType DType(this Tensor tensor) => (TF_DataType)((int)tensor.dtype % 100);

        static long Integer(object value) => Convert.ToInt64(value, CultureInfo.InvariantCulture);

        // The garbage collector cannot see native memory, so a gradient frees what it no longer needs.
        [ThreadStatic] static List<Tensor> _temporaries;

        static void KeepTemporaries() => _temporaries = null;

        /// <summary>Wraps a gradient so that its intermediate tensors are freed when it returns.</summary>
        public static Func<Operation, Tensor[], Tensor[]> Scoped(Func<Operation, Tensor[], Tensor[]> gradient)
            => (op, grads) =>
            {
                var outer = _temporaries;
                _temporaries = new List<Tensor>();
                try
                {
                    var results = gradient(op, grads);
                    if (_temporaries != null)
                        foreach (var tensor in _temporaries)
                            if (Array.IndexOf<object>(results, tensor) < 0)
                            {
                                tensor.EagerTensorHandle.Dispose();
                                GC.SuppressFinalize(tensor);
                            }
                    return results;
                }
                finally
                {
                    _temporaries = outer;
                }
            };
    }
}
