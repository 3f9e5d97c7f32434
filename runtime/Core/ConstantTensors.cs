using System;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using Tensorflow;
using Tensorflow.Eager;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>Constants go in as raw bytes: the binding's own conversions fail for half and complex.</summary>
    internal static class ConstantTensors
    {
        static readonly long[] NoDims = new long[0];

        public static Tensor Constant(long value, TF_DataType dtype = TF_INT32) => Constant(new[] { value }, dtype, NoDims);

        public static Tensor Constant(double value, TF_DataType dtype) => Constant(new[] { value }, dtype, NoDims);

        public static Tensor Constant(Complex value, TF_DataType dtype) => Constant(new[] { value }, dtype, NoDims);

        public static Tensor Vector(params long[] values) => Constant(values, TF_INT32);

        /// <summary>A vector, unless dims says otherwise.</summary>
        public static Tensor Constant(long[] values, TF_DataType dtype, long[] dims = null)
        {
            Array items = dtype switch
            {
                TF_INT64 or TF_UINT64 => values,
                TF_INT32 => Array.ConvertAll(values, each => checked((int)each)),
                TF_UINT32 => Array.ConvertAll(values, each => checked((uint)each)),
                TF_INT16 or TF_UINT16 => Array.ConvertAll(values, each => (short)each),
                TF_INT8 or TF_UINT8 or TF_BOOL => Array.ConvertAll(values, each => (byte)each),
                _ => null,
            };
            return items is null
                ? Constant(Array.ConvertAll(values, each => (double)each), dtype, dims)
                : FromArray(items, dims ?? new long[] { values.Length }, dtype);
        }

        public static Tensor Constant(double[] values, TF_DataType dtype, long[] dims = null)
        {
            dims ??= new long[] { values.Length };
            switch (dtype)
            {
                case TF_DOUBLE:
                    return FromArray(values, dims, dtype);
                case TF_FLOAT:
                    return FromArray(Array.ConvertAll(values, each => (float)each), dims, dtype);
                case TF_COMPLEX64 or TF_COMPLEX128:
                    return Constant(Array.ConvertAll(values, each => (Complex)each), dtype, dims);
                case TF_HALF or TF_BFLOAT16:
                    return CastConstant(Constant(values, TF_DOUBLE, dims), dtype);
                case TF_INT8 or TF_INT16 or TF_INT32 or TF_INT64 or TF_UINT8 or TF_UINT16 or TF_UINT32 or TF_UINT64 or TF_BOOL
                    when values.All(each => each == Math.Floor(each)):
                    return Constant(Array.ConvertAll(values, each => (long)each), dtype, dims);
                default:
                    throw new NotSupportedException($"A gradient needs the constant {Values.Show(values)} as {dtype}.");
            }
        }

        public static Tensor Constant(Complex[] values, TF_DataType dtype, long[] dims = null)
        {
            var parts = values.SelectMany(each => new[] { each.Real, each.Imaginary }).ToArray();
            Array items = dtype switch
            {
                TF_COMPLEX128 => parts,
                TF_COMPLEX64 => Array.ConvertAll(parts, each => (float)each),
                _ => throw new NotSupportedException($"A gradient needs a complex constant as {dtype}."),
            };
            return FromArray(items, dims ?? new long[] { values.Length }, dtype);
        }

        static Tensor CastConstant(Tensor constant, TF_DataType dtype)
            => OpRunner.Execute(new OpCall(OpSignature.Of("Cast"), new object[] { constant }, new object[] { "DstT", dtype }))[0];

        public static Tensor FromArray(Array items, long[] dims, TF_DataType dtype)
        {
            var bytes = new byte[System.Buffer.ByteLength(items)];
            System.Buffer.BlockCopy(items, 0, bytes, 0, bytes.Length);
            return FromBytes(bytes, dims, dtype);
        }

        /// <summary>A tensor with these bytes as its elements, in the current mode.</summary>
        public static Tensor FromBytes(byte[] bytes, long[] dims, TF_DataType dtype)
        {
            if (!tf.Context.executing_eagerly())
                return GraphOps.Constant(ops.get_default_graph(), bytes, dims, dtype);
            // The binding's constructors refuse an empty array, and know no size for half or complex.
            using var native = c_api.TF_AllocateTensor(dtype, dims, dims.Length, (ulong)bytes.Length);
            if (bytes.Length > 0)
                Marshal.Copy(bytes, 0, c_api.TF_TensorData(native), bytes.Length);
            var handle = c_api.TFE_NewTensorHandle(native, NativeStatus.Handle);
            NativeStatus.Check();
            return new EagerTensor(handle);
        }

        /// <summary>The elements of a numeric tensor that is not in a graph.</summary>
        public static byte[] BytesOf(Tensor tensor)
        {
            if (tensor.dtype is TF_STRING or TF_RESOURCE or TF_VARIANT)
                throw new NotSupportedException($"An eager {tensor.dtype} tensor cannot be copied into a graph.");
            var bytes = new byte[tensor.bytesize];
            if (bytes.Length > 0)
                Marshal.Copy(tensor.buffer, bytes, 0, bytes.Length);
            GC.KeepAlive(tensor);
            return bytes;
        }

        public static Tensor ZerosLike(Tensor tensor) => OpRunner.Run("ZerosLike", new object[] { tensor })[0];
    }
}
