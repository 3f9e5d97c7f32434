using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>
    /// Takes over a model's own load_weights, which cannot be overridden. It looks the path up in a cache, and on a hit it looks
    /// up each weight by name and then assigns them all. Our cache always hits, and has a marker under every name. The
    /// markers' assignments are held back: they give the model's weights in order, and the last one starts the real load.
    /// </summary>
    internal sealed class StockLoad
    {
        static readonly long[] MarkerShape = { 1, 1, 1, 1, 1, 1, 1 };
        static readonly ConcurrentDictionary<string, bool> VariableNames = new();

        readonly List<ILayer> _layers = new();
        readonly List<string> _listed = new(), _asked = new();
        readonly List<(Tensor Handle, TF_DataType DType)> _assigned = new();
        H5File _file;
        bool _awaitsName;

        static StockLoad Current => ThreadContext.Current.Part<StockLoad>();

        public static void Install() => Internals.WeightsCache.SetValue(
            null, new Dictionary<string, List<(string, NDArray)>>(new AlwaysCached()) { [AlwaysCached.Key] = new Markers() });

        /// <summary>For each new variable.</summary>
        public static FastPathOpExecInfo NoteName(FastPathOpExecInfo op)
        {
            if (op.name is not null)
                VariableNames[$"{op.name.TrimEnd('/')}:0"] = true;
            return op;
        }

        /// <summary>One of our layers is asked for its weights.</summary>
        public static void NoteLayer(ILayer layer, List<IVariableV1> weights)
        {
            if (Current is not { _file: { } file, _asked: { Count: 0 } } load)
                return;
            // A load that met no weight has ended without telling us.
            if (!Callers.IsLoadingWeights())
            {
                load.Reset();
                return;
            }
            // So it would if no layer is built.
            if (weights.Count == 0 && !layer.Built && load._listed.Count == 0 && file.Layers.Any(each => each.Weights.Length > 0)
                && !file.Layers.Any(each => each.Weights.Length == 0 && WeightLoad.Stem(each.Name) == WeightLoad.Stem(layer.Name)))
            {
                load.Reset();
                throw WeightLoad.Unbuilt(file, layer);
            }
            load._layers.Add(layer);
            load._listed.AddRange(weights.Select(weight => weight.Name));
        }

        /// <summary>Null unless the op assigns a marker.</summary>
        public Tensor[] TryHold(FastPathOpExecInfo op)
        {
            if (_asked.Count == 0 || op.args[1] is not Tensor value || !value.shape.dims.SequenceEqual(MarkerShape))
                return null;
            _assigned.Add(((Tensor)op.args[0], value.dtype));
            if (_assigned.Count == _asked.Count)
                Finish();
            return new Tensor[0];
        }

        void Finish()
        {
            var (path, layers, weights) = (_file.Path, _layers.Distinct().ToArray(), _asked.Zip(_assigned).ToArray());
            Reset();
            try
            {
                var (file, owners) = (new H5File(path), new Dictionary<long, ILayer>());
                // An outer layer was noted after those in it.
                foreach (var layer in layers)
                    WeightFiles.Listed(layer).ForEach(weight => owners[weight.Handle.Id] = layer);
                var slots = Array.ConvertAll(weights, each =>
                    new Slot(each.Item1, each.Item2.Handle, each.Item2.DType, owners.TryGetValue(each.Item2.Handle.Id, out var owner) ? owner : null));
                new WeightLoad(file).Match(file.Layers, slots).Commit();
            }
            catch (Exception error)
            {
                // The binding would swallow any other, and assign the marker.
                throw new Tensorflow.Exceptions.NotOkStatusException(error.Message);
            }
        }

        /// <summary>The first lookup of a load is the only one that is not for a name. What an unfinished load left behind is dropped.</summary>
        void LookUp(string path)
        {
            if (_file?.Path != path || _assigned.Count > 0 || (_awaitsName && _asked.Count > 0))
                Reset();
            if (_asked.Count == 0)
            {
                _file = null;
                WeightFiles.RequireEager("load_weights");
                _file = new H5File(path, readsValues: false);
            }
            _awaitsName = true;
        }

        IEnumerator<(string, NDArray)> Offer()
        {
            var marker = np.zeros(new Shape(MarkerShape), tf.float32);
            var (file, place) = (_file, _asked.Count);
            _awaitsName = false;
            _asked.Add(null);
            var saved = file.Layers.SelectMany(layer => layer.Weights).Select(weight => weight.Name);
            foreach (var name in _listed.Concat(saved).Concat(VariableNames.Select(pair => pair.Key)))
                yield return (_asked[place] = name, marker);
            Reset();
            throw new InvalidDataException(
                $"load_weights cannot load {file.Path} into this model, as when it was made before Training.Repair(). Use GradGap.Keras.Models.load_weights.");
        }

        void Reset()
        {
            (_file, _awaitsName) = (null, false);
            foreach (var list in new IList[] { _layers, _listed, _asked, _assigned })
                list.Clear();
        }

        sealed class AlwaysCached : IEqualityComparer<string>
        {
            public static readonly string Key = new('*', 1);

            public bool Equals(string a, string b) => true;

            public int GetHashCode(string path)
            {
                if (!ReferenceEquals(path, Key))
                    Current.LookUp(path);
                return 0;
            }
        }

        sealed class Markers : List<(string, NDArray)>, IEnumerable<(string, NDArray)>
        {
            IEnumerator<(string, NDArray)> IEnumerable<(string, NDArray)>.GetEnumerator() => Current.Offer();
        }
    }
}
