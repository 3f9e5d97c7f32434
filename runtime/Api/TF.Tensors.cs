using System;
using Tensorflow;
using Tensorflow.NumPy;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Makes a tensor of a number, a string, a C# array or an NDArray, whose elements it copies.</summary>
        /// <param name="value">As in Python, whole numbers become int32 and fractions float32. An NDArray keeps its dtype.</param>
        /// <param name="dtype">Another dtype that holds the value.</param>
        /// <param name="shape">A shape with as many elements, or any shape for a single value to fill.</param>
        /// <param name="name">The name of the node in a graph.</param>
        public static Tensor constant(object value, TF_DataType? dtype = null, object shape = null, string name = "Const")
            => ApiCall.Run("tf.constant", name == "Const" ? null : name, call =>
            {
                var (given, sizes) = (call.Required(nameof(value), value), call.Optional(nameof(shape), shape));
                var tensor = Converted(given, dtype, null);
                if (sizes is null)
                    return tensor;
                var (dims, count) = (sizes.IsInt ? new[] { sizes.AsInt() } : sizes.AsInts(), Values.Product(Shapes.StaticShape(tensor)));
                return Array.Exists(dims, size => size < 0) ? throw new Rejection("shape has a negative size", nameof(shape))
                    : count == Values.Product(dims) ? Flow.Run("Reshape", tensor, ApiOps.Vector(dims))
                    : count == 1 ? Flow.Run("Fill", ApiOps.Vector(dims), Flow.Run("Reshape", tensor, ApiOps.Vector()))
                    : throw new Rejection($"value has {count} elements, and shape has {Values.Product(dims)}", nameof(shape));
            });

        /// <summary>A tensor as it is, the value of a variable, or anything else as <c>constant</c> makes it.</summary>
        /// <param name="value">A list with tensors in it is stacked.</param>
        /// <param name="dtype">The dtype that it must get.</param>
        /// <param name="dtype_hint">The dtype that it gets if it can.</param>
        /// <param name="name">Has no effect.</param>
        public static Tensor convert_to_tensor(object value, TF_DataType? dtype = null, TF_DataType? dtype_hint = null, string name = null)
            => ApiCall.Run("tf.convert_to_tensor", null, call => Converted(call.Required(nameof(value), value), dtype, dtype_hint));

        /// <summary>A copy of the elements, or null for a variable and for what only the run of a graph computes.</summary>
        /// <param name="tensor">A compiled step that asks for a value that varies runs eagerly.</param>
        /// <param name="partial">Has no effect: a value is known whole or not at all.</param>
        public static NDArray get_static_value(object tensor, bool partial = false)
        {
            if (Started(tensor) is null or IVariableV1 or sparse.SparseTensor)
                return null;
            var known = TensorOf(nameof(tensor), tensor);
            if (known.DType() == @string)
                return known.op is null ? known.numpy() : null;
            return Branches.KnownBytes(known) is not { } bytes ? null
                : bytes.Length == 0 ? new NDArray(known.shape, known.DType())
                : new NDArray(bytes, known.shape, known.DType());
        }

        /// <summary>True for a tensor, a variable and a sparse tensor. False for an NDArray, as for NumPy's in Python.</summary>
        public static bool is_tensor(object x) => Started(x) is (Tensor and not NDArray) or IVariableV1 or sparse.SparseTensor or Tensors { Length: 1 };

        /// <summary>Makes a variable.</summary>
        /// <param name="initial_value">What <c>convert_to_tensor</c> takes, or a function that returns a tensor.</param>
        /// <param name="trainable">Whether tapes watch it when it is read. It is, unless this is false.</param>
        /// <param name="validate_shape">Has no effect.</param>
        /// <param name="caching_device">Has no effect.</param>
        /// <param name="name">Its name.</param>
        /// <param name="dtype">The dtype that the initial value must get.</param>
        public static Variable Variable(
            object initial_value, bool? trainable = null, bool validate_shape = true, string caching_device = null, string name = null,
            TF_DataType? dtype = null)
        {
            var start = initial_value is Func<Tensor> make ? make() : initial_value;
            var value = ApiCall.Run("tf.Variable", null, call => Converted(call.Required(nameof(initial_value), start), dtype, null));
            return new Variable(value, trainable ?? true, name);
        }

        static Tensor Converted(Argument given, TF_DataType? dtype, TF_DataType? hint)
        {
            var tensor = dtype is { } wanted ? given.AsTensor(wanted) : hint is { } liked ? given.AsTensorLike(liked) : given.AsTensor();
            // To a tape, two tensors that were made of one array are two.
            return tensor is NDArray ? Flow.Run("Identity", SharedArrays.Kept(tensor)) : tensor;
        }

        static Tensor TensorOf(string name, object value, TF_DataType? dtype = null)
            => ApiCall.Run("tf.convert_to_tensor", null, call => Converted(call.Required(name, value), dtype, null));

        static Tensor[] TensorsOf(string name, object[] values)
            => Array.ConvertAll(values ?? throw new ArgumentNullException(name), each => TensorOf(name, each));
    }
}
