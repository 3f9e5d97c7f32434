using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;

namespace GradGap
{
    /// <summary>What Keras's layers hang on their outputs.</summary>
    internal enum Attachment
    {
        Mask,

        /// <summary>The logits of an activation, which any cross-entropy takes.</summary>
        Logits,

        /// <summary>Those of a Softmax layer, which only a categorical one takes.</summary>
        SoftmaxLogits,
    }

    /// <summary>The tensors that travel with a tensor. A native function takes and gives them after its own.</summary>
    internal static class Attached
    {
        const int Kinds = (int)Attachment.SoftmaxLogits + 1;

        static readonly ConditionalWeakTable<Tensor, Tensor[]> Table = new();

        public static Tensor Get(Tensor tensor, Attachment kind) => Table.TryGetValue(tensor, out var all) ? all[(int)kind] : null;

        public static void Set(Tensor tensor, Attachment kind, Tensor value) => Table.GetValue(tensor, _ => new Tensor[Kinds])[(int)kind] = value;

        /// <summary>The tensors, and then all that is attached to them.</summary>
        /// <param name="tensors">Any may be null.</param>
        /// <param name="places">Where each of the added ones belongs.</param>
        public static Tensor[] Flatten(Tensor[] tensors, out long[] places)
        {
            List<(long Place, Tensor Value)> found = null;
            for (var i = 0; i < tensors?.Length; i++)
                if (tensors[i] is not null && Table.TryGetValue(tensors[i], out var all))
                    for (var kind = 0; kind < Kinds; kind++)
                        if (all[kind] is not null)
                            (found ??= new()).Add((i * Kinds + kind, all[kind]));
            places = found?.Select(each => each.Place).ToArray() ?? Array.Empty<long>();
            return found is null ? tensors : tensors.Concat(found.Select(each => each.Value)).ToArray();
        }

        /// <summary>The inverse of <see cref="Flatten"/>.</summary>
        public static Tensor[] Restore(Tensor[] flat, long[] places)
        {
            for (var i = 0; i < places.Length; i++)
                Set(flat[places[i] / Kinds], (Attachment)(places[i] % Kinds), flat[flat.Length - places.Length + i]);
            return places.Length == 0 ? flat : flat.Between(0, -places.Length);
        }
    }
}
