using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using HDF5CSharp;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.Saving;
using Tensorflow.NumPy;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>
    /// Lets load_weights read a file from before a layer was corrected. It cannot be overridden, but it looks the path up in a
    /// cache and then asks each layer for its weights. So the cache tells us the file, and a layer lists what that file has.
    /// </summary>
    internal static class WeightFiles
    {
        static Dictionary<string, List<(string, NDArray)>> _cache;

        /// <summary>The file of this thread's latest load_weights.</summary>
        static string LoadedPath => ThreadContext.Current.Part<Loading>().Path;

        // A dictionary that has no room yet would not ask its comparer.
        public static void Install() => Internals.WeightsCache.SetValue(null, _cache = new(capacity: 1, new NeverCached()));

        /// <summary>A bias that the file lacks becomes zero, which is what having none means.</summary>
        public static List<IVariableV1> WithoutNewBias(ILayer layer, List<IVariableV1> weights)
        {
            if (weights.Count != 2 || SavedCount(layer) != 1)
                return weights;
            weights[1].assign(Run("ZerosLike", Read(weights[1])), read_value: false);
            return weights.GetRange(0, 1);
        }

        /// <summary>Whether the file has one weight more than a layer without a bias. The binding made one whatever use_bias said, and trained it.</summary>
        public static bool HasOldBias(ILayer layer, int kernels)
        {
            if (!layer.Built || SavedCount(layer) != kernels + 1)
                return false;
            Notices.Once(layer, LoadedPath, () =>
                $"{LoadedPath} has a bias for {layer.Name}, as the binding made one despite use_bias: false. So that nothing is lost, the layer now has it.");
            return true;
        }

        /// <summary>For a layer whose weights the binding never saved.</summary>
        public static List<IVariableV1> IfSaved(ILayer layer, List<IVariableV1> weights)
        {
            if (weights.Count == 0 || SavedCount(layer) != 0)
                return weights;
            Notices.Once(layer, LoadedPath, () =>
                $"{LoadedPath} has no weights for {layer.Name}, as the binding neither trained nor saved them. It keeps those it has: train it again.");
            return new List<IVariableV1>();
        }

        /// <summary>save_weights cannot write a scalar, so it is given vectors of one element, as the binding's layer had.</summary>
        public static List<IVariableV1> Scalars(List<IVariableV1> weights)
        {
            weights.ForEach(KeepScalar);
            return weights.Count > 0 && Callers.IsSavingWeights()
                ? weights.ConvertAll(AsVector)
                : weights;
        }

        /// <summary>Nor can it read back a whole number. So a count, which only adapt uses and starts afresh, has a stand-in.</summary>
        public static List<IVariableV1> WithoutCount(List<IVariableV1> weights)
            => Callers.IsSavingWeights() || Callers.IsLoadingWeights()
                ? weights.ConvertAll(weight => weight.dtype.as_base_dtype() != tf.int64 ? weight : AsVector(weight))
                : weights;

        static IVariableV1 AsVector(IVariableV1 scalar)
            => tf.Variable(Cast(Reshaped(Read(scalar), 1), tf.float32), name: scalar.Name.Split(':')[0].Split('/')[^1]);

        /// <summary>load_weights assigns such a vector as it is.</summary>
        public static void KeepScalar(IVariableV1 weight)
        {
            if (tf.Context.executing_eagerly() && Read(weight) is { rank: 1 } vector)
                weight.assign(Sum(vector), read_value: false);
        }

        public static Tensor Fitted(Tensor saved, IVariableV1 weight)
            => saved.shape.dims.SequenceEqual(weight.shape.dims) ? saved
                : saved.shape.size == 1 && weight.shape.ndim == 0 ? Sum(saved)
                : throw new InvalidDataException($"The weight {weight.Name} has the shape {weight.shape}, and was saved with {saved.shape}.");

        /// <summary>How many weights the file has for a layer that it names; null unless load_weights is asking.</summary>
        static int? SavedCount(ILayer layer)
        {
            // A load stores its weights in the cache when it is done. One that threw does not, which only the stack shows.
            if (LoadedPath is null || layer is null || _cache.Count > 0 || !Callers.IsLoadingWeights())
                return null;
            var file = Hdf5.OpenFile(LoadedPath, readOnly: true);
            try
            {
                if (hdf5_format.load_attributes_from_hdf5_group(file, "layer_names")?.Contains(layer.Name) != true)
                    return null;
                if (!Hdf5.GroupExists(file, layer.Name))
                    return 0;
                var group = HDF.PInvoke.H5G.open(file, layer.Name);
                var count = hdf5_format.load_attributes_from_hdf5_group(group, "weight_names")?.Length;
                Hdf5.CloseGroup(group);
                return count;
            }
            finally
            {
                Hdf5.CloseFile(file);
            }
        }

        sealed class Loading
        {
            public string Path;
        }

        /// <summary>The binding would answer a second load of a path from its cache, even after the file has been saved again.</summary>
        sealed class NeverCached : IEqualityComparer<string>
        {
            public bool Equals(string a, string b) => false;

            public int GetHashCode(string path)
            {
                ThreadContext.Current.Part<Loading>().Path = path;
                _cache.Clear();
                // The binding would print a line, and leave the model as it is.
                return File.Exists(path) ? 0 : throw new FileNotFoundException($"load_weights finds no file {path}.", path);
            }
        }
    }
}
