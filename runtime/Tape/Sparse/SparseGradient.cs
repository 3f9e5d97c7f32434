using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Framework;
using static GradGap.PlainTensors;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// Python's IndexedSlices, in the form of a tensor: the gradient of the rows that a gather took.
    /// A row that was taken twice has two slices, and the tensor has their sum.
    /// </summary>
    internal sealed class SparseGradient : LazyTensor
    {
        public SparseGradient(Tensor slices, Tensor rows, long[] dims) : base(dims, slices.dtype)
        {
            (Slices, Rows) = (slices, rows);
            // The binding's conversion to IndexedSlices reads the tag. Its constructor tags the slices too, which are dense.
            var tag = slices.Tag;
            (Tag, slices.Tag) = (new IndexedSlices(slices, rows, CachedOps.Vector(dims)), tag);
        }

        public Tensor Slices { get; }
        public Tensor Rows { get; }

        public override string Device => Slices.Device;

        public static bool IsGather(string op) => op is "ResourceGather" or "GatherV2" or "Gather";

        /// <summary>The gradient of a gather of whole rows. Null for any other gather, and where a tape is to differentiate it again.</summary>
        public static Tensor Of(Operation op, string type, Tensor grad)
        {
            if (grad.op is not null || !IsInexact(grad.dtype)
                || Array.Exists(Recorder.Current.Listeners, tape => tape.Tracks(grad.Id)))
                return null;
            var (table, indices) = (op.inputs[0], op.inputs[1]);
            if (table.op is not null || indices.op is not null || table is IMayVary { HasFixedShape: false }
                || indices.dtype is not (TF_INT32 or TF_INT64) || (type != "Gather" && op.Attr<long>("batch_dims") != 0)
                || (type == "GatherV2" && !IsFirstAxis(op.inputs[2], table)))
                return null;
            var dims = type == "ResourceGather"
                ? Array.ConvertAll(Numbers(Execute("VariableShape", table)), size => (long)size)
                : Shapes.KnownDims(table);
            if (Values.Product(dims) == 0 || dims[0] > int.MaxValue)
                return null;
            var slices = Execute("Reshape", SharedArrays.Kept(grad), CachedOps.Vector(Values.Join(new[] { -1L }, dims.Between(1, null))));
            return new SparseGradient(slices, Execute("Reshape", SharedArrays.Kept(indices), CachedOps.Vector(-1)), dims);
        }

        public static bool IsFirstAxis(Tensor axis, Tensor table)
            => axis is not IMayVary { HasFixedValue: false } && Numbers(axis)[0] % table.rank == 0;

        public SparseGradient With(Tensor slices) => new(slices, Rows, Dims);

        /// <summary>The same tensor, with one slice for each row.</summary>
        public SparseGradient Merged()
        {
            var unique = OpRunner.Execute(new OpCall(OpSignature.Of("Unique"), new object[] { Rows }, Array.Empty<object>()));
            return new(Execute("UnsortedSegmentSum", Slices, unique[1], Execute("Size", unique[0])), unique[0], Dims);
        }

        /// <summary>Null when the sum would be no smaller than the whole tensor, which a long accumulation comes to.</summary>
        public static SparseGradient Sum(SparseGradient[] terms)
        {
            var dims = terms[0].Dims;
            if (terms.Any(term => !term.Dims.SequenceEqual(dims) || term.dtype != terms[0].dtype)
                || terms.Sum(term => Shapes.ActualDims(term.Rows)[0]) > Math.Max(dims[0], 1 << 16))
                return null;
            var rows = terms.All(term => term.Rows.dtype == terms[0].Rows.dtype)
                ? Array.ConvertAll(terms, term => term.Rows)
                : Array.ConvertAll(terms, term => Cast(term.Rows, TF_INT64));
            var first = CachedOps.Constant(0);
            return terms.Length == 1
                ? terms[0].With(terms[0].Slices)
                : new(Execute("ConcatV2", Array.ConvertAll(terms, term => term.Slices), first), Execute("ConcatV2", rows, first), dims);
        }

        protected override Tensor Compute() => Execute("UnsortedSegmentSum", Slices, Rows, CachedOps.Constant(Dims[0]));
    }
}
