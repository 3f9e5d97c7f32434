using System;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// An eager tensor of a step that is being traced. It tells the trace when C# looks at something that later calls
    /// may change. Once the trace is over it is a tensor like any other.
    /// </summary>
    internal sealed class TracedTensor : Releases.Chosen.Release.OverridableTensor, ITraced
    {
        readonly Trace.Membership _membership;
        readonly bool _hasFixedValue;

        public TracedTensor(Tensor source, Trace.Membership membership, int number, long[] fixedDims, bool hasFixedValue) : base(source)
            => (_membership, Number, FixedDims, _hasFixedValue) = (membership, number, fixedDims, hasFixedValue);

        /// <summary>Null once the whole step has been traced.</summary>
        public Trace Trace => _membership.Trace;

        /// <summary>Its place among the values of the trace's graph.</summary>
        public int Number { get; }

        /// <summary>What every call has: -1 for a size that may vary, null for a rank that may.</summary>
        public long[] FixedDims { get; set; }

        public ITracer Tracer => Trace;
        public bool HasFixedValue => _hasFixedValue || Trace is null;
        public bool HasFixedShape => Trace is null || ShapeInference.IsFull(FixedDims);

        public long[] FreeDims => Trace?.Root.Export is null || rank < 0 ? null : (long[])FixedDims.Clone();

        public override IntPtr buffer => c_api.TF_TensorData(Handle);
        public override IntPtr TensorDataPointer => buffer;

        public override SafeTensorHandle Handle
        {
            get
            {
                if (!HasFixedValue)
                    Trace.NoteValueRead();
                return base.Handle;
            }
        }

        public override int rank
        {
            get
            {
                if (FixedDims is null)
                    Trace?.Guard(this, Values.ForEach(base.rank, _ => -1L));
                return base.rank;
            }
        }

        public override ulong bytesize
        {
            get
            {
                ReadShape();
                return base.bytesize;
            }
        }

        /// <summary>The binding's <c>size</c> is 0, and asks nothing, until the elements have been fetched.</summary>
        public TracedTensor Fetched()
        {
            _ = base.Handle;
            return this;
        }

        public override T[] ToArray<T>()
        {
            _ = Handle;
            return base.ToArray<T>();
        }

        protected override Shape GetShapeInternal()
        {
            ReadShape();
            return new Shape(Shapes.ActualDims(this));
        }

        void ReadShape()
        {
            if (HasFixedShape)
                return;
            if (FreeDims is not null)
                Trace.Root.Export.NoteShapeRead(this);
            else if (!CallStack.Current.NeedsOnlyTheRank())
                Trace.Guard(this, Shapes.ActualDims(this));
        }
    }
}
