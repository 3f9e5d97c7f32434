using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using Tensorflow.Keras;

namespace GradGap.Keras
{
    /// <summary>
    /// Warns of a layer that a tape records and nothing trains, as when its model did not pass it to StackLayers. No layer
    /// knows its model. But its weights can only be had by asking it for them, so one that was never asked is not trained.
    /// </summary>
    internal static class UnlistedLayers
    {
        const string Advice = "A model of your own must pass its layers to StackLayers in its constructor, and has no TrainableVariables until it has run.";

        static readonly ConditionalWeakTable<ILayer, Entry> Entries = new();
        static readonly List<Entry> Suspects = new();

        /// <summary>For the getter of a layer's TrainableWeights.</summary>
        public static List<IVariableV1> Listed(ILayer layer, List<IVariableV1> weights)
        {
            StockLoad.NoteLayer(layer, weights);
            if (weights.Count > 0 && !ThreadContext.Current.Part<Asker>().IsLibrary)
                Entries.GetOrCreateValue(layer).IsSettled = true;
            return weights;
        }

        /// <summary>Lists weights for our own use, which does not count as asking.</summary>
        public static List<IVariableV1> Peek(Func<List<IVariableV1>> list)
        {
            var asker = ThreadContext.Current.Part<Asker>();
            asker.IsLibrary = true;
            try
            {
                return list();
            }
            finally
            {
                asker.IsLibrary = false;
            }
        }

        public static void NoteUse(ILayer layer)
        {
            if (layer.GetType().Assembly != typeof(UnlistedLayers).Assembly || Entries.GetOrCreateValue(layer) is not { IsSettled: false, Layer: null } entry)
                return;
            entry.Layer = new(layer);
            lock (Suspects)
                Suspects.Add(entry);
        }

        /// <summary>At each gradient. With some variables it waits for a second, as a GAN asks for one model's and then the other's.</summary>
        public static void Check(Tensor[] sources, Func<long, bool> isWatched)
        {
            if (sources.Any(source => source.dtype != TF_DataType.TF_RESOURCE))
                return;
            var missed = new List<string>();
            lock (Suspects)
            {
                Suspects.RemoveAll(entry => entry.IsSettled || !entry.Layer.TryGetTarget(out _));
                foreach (var entry in Suspects)
                    // A layer that has nodes is in a functional or sequential model, which does list it.
                    if (entry.Layer.TryGetTarget(out var layer) && (sources.Length == 0 || layer.InboundNodes.Count == 0)
                        && Peek(() => layer.TrainableWeights).FirstOrDefault()?.Handle.Id is { } weight && isWatched(weight))
                    {
                        entry.IsSettled = sources.Any(source => source.Id == weight);
                        if (!entry.IsSettled && (entry.IsSettled = sources.Length == 0 || ++entry.Misses == 2))
                            missed.Add(layer.Name);
                    }
            }
            if (missed.Count > 0)
                Notices.Once(missed, "unlisted", () =>
                    $"A tape records {string.Join(", ", missed)}, but the weights of {(missed.Count == 1 ? "that layer" : "those layers")} are in no "
                    + $"list that you differentiate. Ignore this if you mean them to stay as they are. {Advice}");
            else if (sources.Length == 0)
                Notices.Once(typeof(UnlistedLayers), "empty", () => $"A tape is asked for the gradients of no variables, so nothing trains. {Advice}");
        }

        sealed class Entry
        {
            public WeakReference<ILayer> Layer;
            public bool IsSettled;
            public int Misses;
        }

        sealed class Asker
        {
            public bool IsLibrary;
        }
    }
}
