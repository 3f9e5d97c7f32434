using Tensorflow;

namespace GradGap
{
    /// <summary>Writes down the eager ops of one thread while <c>Functions.compile</c> traces a step.</summary>
    internal interface ITracer
    {
        /// <summary>Runs an op, and writes it down.</summary>
        Tensor[] Run(OpCall call);

        /// <summary>The step did something that a function cannot hold. The reason follows the word "it".</summary>
        void Abandon(string reason);

        /// <summary>The step has a gradient that does not follow from its ops.</summary>
        void NoteOwnGradient();
    }

    /// <summary>A tensor that was made while a step was traced.</summary>
    internal interface ITraced : IMayVary
    {
        /// <summary>Null once the trace is over.</summary>
        ITracer Tracer { get; }
    }
}
