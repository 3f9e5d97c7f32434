using System;
using System.Linq;
using System.Runtime.InteropServices;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    // Graph ops, and the control flow that needs them.
    internal static partial class Seam
    {
        static Tensor[] AddToGraph(OpCall call)
        {
            var wasEager = tf.Context.executing_eagerly();
            var graph = wasEager ? null : ops.get_default_graph();
            // Only a function's graph can take in tensors from another.
            if (graph is null || !graph.building_function)
            {
                var graphs = call.Inputs.Where(input => input.op is not null).Select(input => input.graph).Distinct().ToArray();
                if (graphs.Length > 1)
                    throw new InvalidOperationException(
                        $"The inputs of {call.Signature.Name} are in different graphs. Make the graph that you differentiate the default one.");
                graph = graphs.FirstOrDefault() ?? graph;
            }

            var attrs = call.AllAttrs().ToDictionary(pair => pair.Key, pair => AttrValues.ToProto(pair.Value));
            foreach (var name in attrs.Keys)
                call.Signature.AttrType(name);
            if (wasEager)
                tf.Context.graph_mode();
            try
            {
                var inputs = call.Inputs
                    .Select(input => input.op is not null || graph.building_function
                        ? input
                        : GraphConstant(graph, BytesOf(input), input.shape.dims, input.DType()))
                    .ToArray();
                return graph.create_op(call.Signature.Name, inputs, null, attrs: attrs, op_def: call.Signature.Definition).outputs;
            }
            finally
            {
                if (wasEager)
                    tf.Context.restore_mode();
            }
        }

        static Tensor GraphConstant(Graph graph, byte[] bytes, long[] dims, TF_DataType dtype)
            => GraphConstant(graph, new TensorProto
            {
                Dtype = (DataType)dtype,
                TensorShape = Values.ShapeOf(dims),
                TensorContent = ByteString.CopyFrom(bytes),
            });

        static Tensor GraphConstant(Graph graph, TensorProto value)
        {
            var attrs = new System.Collections.Generic.Dictionary<string, AttrValue>
            {
                ["dtype"] = new AttrValue { Type = value.Dtype },
                ["value"] = AttrValues.ToProto(value),
            };
            return graph.create_op("Const", new Tensor[0], null, attrs: attrs).outputs[0];
        }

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

            var pivots = Execute(new OpCall(OpSignature.Of("Switch"), new object[] { condition, condition }, new object[0]));
            Tensor[] Side(Tensor pivot, Func<Tensor[]> body)
                => After(Identity(pivot).op, () => body().Select(Identity).ToArray());
            var whenTrue = Side(pivots[1], then);
            var whenFalse = Side(pivots[0], otherwise);
            const string message = "A gradient that branches on a value of the graph cannot be differentiated again.";
            return whenTrue
                .Select((value, i) => Run("Merge", new object[] { new[] { value, whenFalse[i] } })[0])
                .Select(merged => Run("PreventGradient", new object[] { merged }, "message", message)[0])
                .ToArray();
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
            var attrs = new System.Collections.Generic.Dictionary<string, AttrValue>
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
