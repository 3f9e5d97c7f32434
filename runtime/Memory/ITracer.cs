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

    /// <summary>This thread's tracer.</summary>
    internal sealed class Tracing : Stage
    {
        ITracer _tracer;

        public static ITracer Current
        {
            get => ThreadContext.Current.Part<Tracing>()._tracer;
            set => ThreadContext.Current.Part<Tracing>()._tracer = value;
        }

        /// <summary>For an op that no tracer sees. One of its inputs may belong to a trace on another thread.</summary>
        public static void Leave(Tensor[] inputs)
        {
            foreach (var input in inputs)
                (input as ITraced)?.Tracer?.Abandon("runs ops on another thread");
        }

        public override Tensor[] TryRun(ref OpCall call)
        {
            if (_tracer is null)
                Leave(call.Inputs);
            return _tracer?.Run(call);
        }
    }

    /// <summary>A tensor that was made while a step was traced.</summary>
    internal interface ITraced : IMayVary
    {
        /// <summary>Null once the trace is over.</summary>
        ITracer Tracer { get; }
    }
}
