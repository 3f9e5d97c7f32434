using Tensorflow;

namespace GradGap
{
    /// <summary>What a trace for a file needs beyond a compiled step's: its sizes are free, and it must leave no effect.</summary>
    internal abstract class ExportWatch
    {
        /// <summary>Null unless this thread is tracing for a file.</summary>
        public static ExportWatch Current => Trace.Current?.Root.Export;

        /// <summary>C# is given the sizes that a tensor has in this call, of which some are free.</summary>
        public abstract void NoteShapeRead(TracedTensor tensor);

        /// <summary>The op is about to run.</summary>
        public abstract void NoteOp(NodeDef node, Tensor[] inputs);
    }
}
