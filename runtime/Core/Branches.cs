using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>Branches and checks on the value of a tensor.</summary>
    internal static class Branches
    {
        public static bool ExecutingEagerly() => tf.Context.executing_eagerly();

        /// <summary>The elements, or null where they are not known while the gradient is built.</summary>
        public static byte[] KnownBytes(Tensor tensor)
        {
            if (tensor.op is null)
                return ConstantTensors.BytesOf(tensor);
            // The call's own result is a C bool that the binding marshals as four bytes; use the pointer.
            var result = new IntPtr[1];
            c_api.TF_TryEvaluateConstant(tensor.graph, tensor._as_tf_output(), result, NativeStatus.Handle);
            NativeStatus.Check();
            if (result[0] == IntPtr.Zero)
                return null;
            using var value = new SafeTensorHandle(result[0]);
            var bytes = new byte[c_api.TF_TensorByteSize(value)];
            if (bytes.Length > 0)
                Marshal.Copy(c_api.TF_TensorData(value), bytes, 0, bytes.Length);
            return bytes;
        }

        static bool? KnownValue(Tensor condition) => KnownBytes(condition) is { } bytes ? bytes[0] != 0 : null;

        public static bool HasStaticValue(Tensor tensor) => KnownBytes(tensor) != null;

        /// <summary>tf.get_static_value of an int32 or int64 tensor, flattened.</summary>
        public static long[] StaticValue(Tensor tensor)
        {
            var bytes = KnownBytes(tensor)
                ?? throw new NotSupportedException($"A gradient needs the value of {tensor.name}, which is not a constant in the graph.");
            var width = tensor.DType() == TF_DataType.TF_INT64 ? 8 : 4;
            return Values.ForEach(bytes.Length / width,
                i => width == 8 ? BitConverter.ToInt64(bytes, (int)i * 8) : BitConverter.ToInt32(bytes, (int)i * 4));
        }

        /// <summary>tf.cond: only the side that is chosen runs.</summary>
        public static Tensor[] Cond(Tensor condition, Func<Tensor[]> then, Func<Tensor[]> otherwise)
        {
            if (KnownValue(condition) is bool known)
                return known ? then() : otherwise();

            var pivots = Switch(condition, condition);
            Tensor[] Side(int side, Func<Tensor[]> body) => After(Identity(pivots[side]).op, () =>
            {
                var outer = GraphOps.Scope;
                GraphOps.Scope = new Branch(outer, condition, side);
                try
                {
                    return body().Select(value => value is null ? null : Identity(value)).ToArray();
                }
                finally
                {
                    GraphOps.Scope = outer;
                }
            });
            var whenTrue = Side(1, then);
            var whenFalse = Side(0, otherwise);
            return whenTrue.Select((value, i) => value is null ? null : Merge(whenFalse[i], value, condition)).ToArray();
        }

        // Switch and Merge are each other's gradient. The binding's own need a context that only its tf.cond makes.
        static Tensor[] Switch(Tensor value, Tensor condition) => WithGradient(
            OpRunner.Run("Switch", new object[] { value, condition }),
            grads => new[] { Merge(grads[0], grads[1], condition), null });

        static Tensor Merge(Tensor whenFalse, Tensor whenTrue, Tensor condition) => WithGradient(
            OpRunner.Run("Merge", new object[] { new[] { whenFalse, whenTrue } }),
            grads => Switch(grads[0], condition))[0];

        /// <summary>Gives one graph op a gradient of its own.</summary>
        public static Tensor[] WithGradient(Tensor[] outputs, Func<Tensor[], Tensor[]> gradient)
        {
            // On a release without this field, differentiating the branch again throws.
            NonPublic.GradientFunction?.SetValue(
                outputs[0].op, new Func<Operation, object[], Tensor[]>((_, grads) => gradient(grads.Cast<Tensor>().ToArray())));
            return outputs;
        }

        /// <summary>One side of a Cond, while it is being built.</summary>
        sealed class Branch : IGraphScope
        {
            readonly IGraphScope _outer;
            readonly Tensor _condition;
            readonly int _side;
            readonly Dictionary<Tensor, Tensor> _inside = new();

            public Branch(IGraphScope outer, Tensor condition, int side) => (_outer, _condition, _side) = (outer, condition, side);

            public void Add(Tensor[] made)
            {
                foreach (var tensor in made)
                    _inside[tensor] = tensor;
            }

            /// <summary>A tensor from outside comes in through a Switch, which is where its gradient leaves.</summary>
            public Tensor Enter(Tensor tensor)
            {
                if (_inside.TryGetValue(tensor, out var inside))
                    return inside;
                GraphOps.Scope = _outer;
                try
                {
                    inside = tf_with(ops.control_dependencies(null), _ => Switch(tensor, _condition)[_side]);
                }
                finally
                {
                    GraphOps.Scope = this;
                }
                Add(new[] { inside });
                return _inside[tensor] = inside;
            }
        }

        /// <summary>The value, once the condition is seen to hold.</summary>
        public static Tensor Require(Tensor value, Tensor condition, string message)
        {
            if (KnownValue(condition) is bool known)
                return known ? value : throw new NotSupportedException(message + ".");
            var text = GraphOps.Constant(condition.graph, new TensorProto
            {
                Dtype = DataType.DtString,
                TensorShape = new TensorShapeProto(),
                StringVal = { ByteString.CopyFromUtf8(message) },
            });
            var attrs = new Dictionary<string, AttrValue>
            {
                ["T"] = AttrValues.ToProto(new[] { TF_DataType.TF_STRING }),
            };
            var check = condition.graph.create_op("Assert", new[] { condition, text }, null, attrs: attrs);
            return After(check, () => Identity(value));
        }

        static Tensor Identity(Tensor value) => OpRunner.Run("Identity", new object[] { value })[0];

        static T After<T>(Operation first, Func<T> build)
        {
            // Constants must land in the graph too, even under a tape in eager mode.
            var wasEager = tf.Context.executing_eagerly();
            if (wasEager)
                tf.Context.graph_mode();
            try
            {
                return tf_with(first.graph.control_dependencies(new ITensorOrOperation[] { first }), _ => build());
            }
            finally
            {
                if (wasEager)
                    tf.Context.restore_mode();
            }
        }
    }
}
