using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Tensorflow;
using static GradGap.Parity.BindingTapes;
using static Tensorflow.Binding;
using BindingTape = Tensorflow.Gradients.GradientTape;

namespace GradGap.Parity
{
    /// <summary>Runs a case on the binding's GradientTape.</summary>
    sealed class EagerRun
    {
        readonly Case _case;

        public EagerRun(Case test) => _case = test;

        public Packed[] Run()
        {
            try
            {
                var values = _case.Prepare(input => input.ToTensor(), NewVariable);
                var sources = _case.Sources.Select(name => values[name]).ToArray();
                var incoming = _case.Incoming.Select(each => each.ToTensor()).ToArray();
                Tensor First(Tensor source)
                {
                    var tape = Open(sources, persistent: false);
                    return Gradient(tape, Seed(_case.Forward(values), incoming), source);
                }

                if (!_case.IsSecondOrder)
                    return sources.Select(source => Packed.Of(First(source))).ToArray();
                var all = sources.Concat(incoming).ToArray();
                var outer = Open(all, persistent: true);
                var used = sources.Select(First).Zip(_case.Weights).Where(pair => pair.Second != null).ToArray();
                if (used.Any(pair => pair.First is null))
                    throw new InvalidOperationException("A first-order gradient is null.");
                var seed = Seed(used.Select(pair => pair.First).ToArray(), used.Select(pair => pair.Second.ToTensor()).ToArray());
                return all.Select(source => Packed.Of(Gradient(outer, seed, source))).ToArray();
            }
            finally
            {
                Reset();
            }
        }

        public static Tensor NewVariable(Packed value)
        {
            var dtype = (TF_DataType)value.dtype;
            var handle = OpRunner.Run("VarHandleOp", new object[0], "dtype", dtype, "shape", Values.ShapeOf(value.shape), "shared_name", tf.Context.shared_name())[0];
            OpRunner.Run("AssignVariableOp", new object[] { handle, value.ToTensor() });
            return handle;
        }

        Tensor Gradient(BindingTape tape, Tensor target, Tensor source)
        {
            if (!_case.ZeroIfUnconnected)
                return tape.gradient(target, source);
            var method = typeof(BindingTape).GetMethod("gradient", new[] { typeof(Tensor), typeof(Tensor), typeof(List<Tensor>), typeof(string) })
                ?? throw new NotSupportedException("This release's tape has no unconnected_gradients.");
            return (Tensor)method.Invoke(tape, new object[] { target, source, null, "zero" });
        }
    }
}
