using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    // Branches and checks on the value of a tensor.
    internal static partial class Seam
    {
        /// <summary>The value of a boolean scalar, where it is known while the gradient is built.</summary>
        static bool? KnownValue(Tensor condition)
        {
            if (condition.op is null)
                return BytesOf(condition)[0] != 0;
            // The call's own result is a C bool that the binding marshals as four bytes; use the pointer.
            var result = new IntPtr[1];
            c_api.TF_TryEvaluateConstant(condition.graph, condition._as_tf_output(), result, Status);
            CheckStatus();
            if (result[0] == IntPtr.Zero)
                return null;
            using var value = new SafeTensorHandle(result[0]);
            return Marshal.ReadByte(c_api.TF_TensorData(value)) != 0;
        }

        /// <summary>tf.cond: only the side that is chosen runs.</summary>
        public static Tensor[] Cond(Tensor condition, Func<Tensor[]> then, Func<Tensor[]> otherwise)
        {
            if (KnownValue(condition) is bool known)
                return known ? then() : otherwise();

            var pivots = Switch(condition, condition);
            Tensor[] Side(int side, Func<Tensor[]> body) => After(Identity(pivots[side]).op, () =>
            {
                _branch = new Branch(_branch, condition, side);
                try
                {
                    return body().Select(Identity).ToArray();
                }
                finally
                {
                    _branch = _branch.Outer;
                }
            });
            var whenTrue = Side(1, then);
            var whenFalse = Side(0, otherwise);
            return whenTrue.Select((value, i) => Merge(whenFalse[i], value, condition)).ToArray();
        }

        // Switch and Merge are each other's gradient. The binding's own need a context that only its tf.cond makes.
        static Tensor[] Switch(Tensor value, Tensor condition) => WithGradient(
            Run("Switch", new object[] { value, condition }),
            grads => new[] { Merge(grads[0], grads[1], condition), null });

        static Tensor Merge(Tensor whenFalse, Tensor whenTrue, Tensor condition) => WithGradient(
            Run("Merge", new object[] { new[] { whenFalse, whenTrue } }),
            grads => Switch(grads[0], condition))[0];

        static Tensor[] WithGradient(Tensor[] outputs, Func<Tensor[], Tensor[]> gradient)
        {
            // On a release without this field, differentiating the branch again throws.
            typeof(Operation).GetField("_gradient_function", BindingFlags.Instance | BindingFlags.NonPublic)?.SetValue(
                outputs[0].op, new Func<Operation, object[], Tensor[]>((_, grads) => gradient(grads.Cast<Tensor>().ToArray())));
            return outputs;
        }

        [ThreadStatic] static Branch _branch;

        /// <summary>One side of a Cond, while it is being built.</summary>
        sealed class Branch
        {
            readonly Tensor _condition;
            readonly int _side;
            readonly Dictionary<Tensor, Tensor> _inside = new();

            public Branch(Branch outer, Tensor condition, int side) => (Outer, _condition, _side) = (outer, condition, side);

            public Branch Outer { get; }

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
                _branch = Outer;
                try
                {
                    inside = tf_with(ops.control_dependencies(null), _ => Switch(tensor, _condition)[_side]);
                }
                finally
                {
                    _branch = this;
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
            var text = GraphConstant(condition.graph, new TensorProto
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

        static Tensor Identity(Tensor value) => Run("Identity", new object[] { value })[0];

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
