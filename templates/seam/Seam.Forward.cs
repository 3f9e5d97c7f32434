using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Eager;

namespace GradGap
{
    // Reads the op that is being differentiated. An eager op has no type and no node_def, and several
    // of the members that it inherits crash the process.
    internal static partial class Seam
    {
        static string TypeOf(Operation op) => op is EagerOperation eager ? eager.Name : op.type;

        /// <summary>An attribute's value, or its default when the caller left it out.</summary>
        public static T Attr<T>(this Operation op, string name) => (T)Attr(op, name);

        static object Attr(Operation op, string name)
        {
            var signature = OpSignature.Of(TypeOf(op));
            var type = signature.AttrType(name);
            // A tape over graph tensors records only T, but the node has every attribute.
            var node = op is EagerOperation ? op.outputs.FirstOrDefault()?.op : op;
            if (node is not null && node.type == signature.Name && node.node_def.Attr.TryGetValue(name, out var proto))
                return AttrValues.FromProto(proto, type);
            if (op is EagerOperation { Attrs: not null } && op.get_attr(name) is { } recorded)
                return AttrValues.FromBinding(recorded, type);
            return signature.Defaults.TryGetValue(name, out var fallback)
                ? fallback
                : throw Unsupported(op, $"the tape did not record its attribute {name}");
        }

        public static Tensor Input(this Operation op, string name) => op.InputList(name)[0];

        public static Tensor[] InputList(this Operation op, string name)
            => Argument(op, OpSignature.Of(TypeOf(op)).Inputs, op.inputs._inputs, name);

        public static Tensor Output(this Operation op, string name) => op.OutputList(name)[0];

        public static Tensor[] OutputList(this Operation op, string name) => op.GradientList(op.outputs, name);

        public static Tensor Gradient(this Operation op, Tensor[] grads, string name) => op.GradientList(grads, name)[0];

        public static Tensor[] GradientList(this Operation op, Tensor[] grads, string name)
            => Argument(op, OpSignature.Of(TypeOf(op)).Outputs, grads, name);

        static Tensor[] Argument(Operation op, OpDef.Types.ArgDef[] args, Tensor[] tensors, string name)
        {
            var lists = args.Where(OpSignature.IsList).ToArray();
            // Counting is surer than an attribute, which the tape may not have.
            int Length(OpDef.Types.ArgDef arg)
                => !OpSignature.IsList(arg) ? 1
                    : lists.Select(OpSignature.LengthAttr).Distinct().Count() == 1
                        ? (tensors.Length - (args.Length - lists.Length)) / lists.Length
                        : OpSignature.Length(Attr(op, OpSignature.LengthAttr(arg)));
            var start = args.TakeWhile(arg => arg.Name != name).Sum(Length);
            return tensors.Skip(start).Take(Length(args.First(arg => arg.Name == name))).ToArray();
        }

        /// <summary>
        /// One gradient for each output. tf.gradients drops those of unused integer and variant outputs,
        /// which shifts the rest, and the tape makes int32 zeros for unused half and complex ones.
        /// </summary>
        public static Tensor[] AlignGradients(this Operation op, Tensor[] grads)
        {
            var outputs = op.outputs;
            var aligned = new Tensor[outputs.Length];
            var next = 0;
            for (var i = 0; i < outputs.Length; i++)
            {
                var matches = next < grads.Length && grads[next] is not null && grads[next].DType() == outputs[i].DType();
                var isDropped = grads.Length - next < outputs.Length - i && !matches;
                aligned[i] = matches ? grads[next] : null;
                next += isDropped ? 0 : 1;
            }
            return aligned;
        }

        /// <summary>An output's gradient, as zeros when the output was not used.</summary>
        public static Tensor OrZeros(this Tensor grad, Tensor output) => grad ?? ZerosLike(output);

        public static Tensor[] OrZeros(this Tensor[] grads, Tensor[] outputs)
            => grads.Select((grad, i) => grad.OrZeros(outputs[i])).ToArray();
    }
}
