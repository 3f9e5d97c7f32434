using System.Linq;
using Tensorflow;
using static Tensorflow.TF_DataType;

#pragma warning disable CS8981 // Python's names are in lower case.
namespace GradGap
{
    public static partial class TF
    {
        /// <inheritdoc cref="sparse.SparseTensor(object, object, object)"/>
        public static sparse.SparseTensor SparseTensor(object indices, object values, object dense_shape) => new(indices, values, dense_shape);

        /// <content>The hand-written part.</content>
        public static partial class sparse
        {
            /// <summary>A tensor that is zero except at some places.</summary>
            public sealed class SparseTensor
            {
                /// <summary>Makes a sparse tensor of its three parts.</summary>
                /// <param name="indices">An int64 matrix with a row for each place.</param>
                /// <param name="values">A vector with an element for each place.</param>
                /// <param name="dense_shape">An int64 vector with the size of each axis.</param>
                public SparseTensor(object indices, object values, object dense_shape) => Parts = ApiCall.Run("tf.SparseTensor", null, call => Checked(
                    call.Required("indices", indices).AsTensor(TF_INT64), call.Required("values", values).AsTensor(),
                    call.Required("dense_shape", dense_shape).AsTensor(TF_INT64)));

                internal SparseTensor(Tensor[] parts) => Parts = parts;

                /// <summary>The places that are not zero, a row for each.</summary>
                public Tensor indices => Parts[0];

                /// <summary>The element at each of those places.</summary>
                public Tensor values => Parts[1];

                /// <summary>The size of each axis.</summary>
                public Tensor dense_shape => Parts[2];

                /// <summary>The dtype of the values.</summary>
                public TF_DataType dtype => values.DType();

                internal Tensor[] Parts { get; }

                /// <summary>The same places with other values.</summary>
                public SparseTensor with_values(object new_values) => new(indices, new_values, dense_shape);

                internal static SparseTensor[] Several(Tensor[] parts)
                    => Values.ForEach(parts.Length / 3, i => new SparseTensor(parts.Between(3 * i, 3 * i + 3)));

                static Tensor[] Checked(params Tensor[] parts)
                {
                    var dims = parts.Select((part, i) => part.rank < 0 ? new long[] { -1, -1 }.Between(0, i == 0 ? 2 : 1) : ApiOps.KnownShape(part)).ToArray();
                    if (dims[0].Length != 2)
                        throw new Rejection("indices must be a matrix", "indices");
                    if (!ApiOps.AreCompatible(dims[1], dims[0].Between(0, 1)))
                        throw new Rejection("values must have an element for each row of indices", "values");
                    return ApiOps.AreCompatible(dims[2], dims[0].Between(1, 2))
                        ? parts
                        : throw new Rejection("dense_shape must have a size for each column of indices", "dense_shape");
                }
            }
        }
    }
}
