using System;
using System.Linq;
using System.Security.Cryptography;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>What two traces have in common if the step did the same in both.</summary>
    internal sealed class Fingerprint
    {
        readonly string _graph, _surroundings;
        readonly (Tensor Tensor, bool IsNew)[] _captures;

        /// <param name="definition">The exported trace.</param>
        /// <param name="trace">Where it came from.</param>
        /// <param name="arguments">Those of the traced call.</param>
        public Fingerprint(FunctionDef definition, Trace trace, Tensor[] arguments)
        {
            (_graph, _captures) = (Hash(definition), trace.Captures.Select(each => (each.Tensor, trace.HasMade(each.Tensor))).ToArray());
            var inputs = arguments.Where(each => each is not null).Concat(_captures.Select(each => each.Tensor)).ToArray();
            // Under a tape, a branch or a loaded model also computes what the gradients of the watched inputs need.
            _surroundings = tf.Context.DeviceName + Values.Show(Recorder.Current.Listeners
                .Select(tape => inputs.Select(input => tape.Tracks(input.Id)).Append(tape.IsPersistent)));
        }

        /// <summary>Whether nothing around the two calls accounts for a difference.</summary>
        public bool IsComparableTo(Fingerprint other) => _surroundings == other._surroundings;

        public bool Matches(Fingerprint other) => _graph == other._graph && _captures.Zip(other._captures, AreAlike).All(alike => alike);

        // A trace that makes a variable is kept only if that holds a constant.
        static bool AreAlike((Tensor Tensor, bool IsNew) first, (Tensor Tensor, bool IsNew) second)
            => Trace.IdentityOf(first.Tensor).Equals(Trace.IdentityOf(second.Tensor)) || first.Tensor.dtype switch
            {
                TF_RESOURCE or TF_VARIANT => first.IsNew && second.IsNew,
                TF_STRING => first.Tensor.StringData().SequenceEqual(second.Tensor.StringData()),
                _ => ConstantTensors.BytesOf(first.Tensor).SequenceEqual(ConstantTensors.BytesOf(second.Tensor)),
            };

        /// <summary>Without the seeds, which each trace draws anew.</summary>
        static string Hash(FunctionDef definition)
        {
            var copy = definition.Clone();
            copy.Signature.Name = "";
            foreach (var node in copy.NodeDef)
                if (NodeEffects.Draws(node))
                    Array.ForEach(new[] { "seed", "seed2" }, name => node.Attr.Remove(name));
                else
                    foreach (var callee in Ports.Functions(node))
                        callee.Name = Hash(NativeFunction.Find(callee.Name).Definition);
            using var sha = SHA256.Create();
            return Convert.ToBase64String(sha.ComputeHash(copy.ToByteArray()));
        }
    }
}
