using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using Tensorflow;

namespace GradGap
{
    /// <summary>This thread's tracer. A trace has the ops of one thread, so it is given up when another has a part in the step.</summary>
    internal sealed class Tracing : Stage
    {
        const string OtherThread = "runs ops on another thread";

        ITracer _tracer;
        Outermost _outermost;

        public static ITracer Current
        {
            get => Mine._tracer;
            set => Mine.Use(value);
        }

        static Tracing Mine => ThreadContext.Current.Part<Tracing>();

        /// <summary>Has no tracer until the result is called.</summary>
        public static Action Pause()
        {
            var mine = Mine;
            var before = (mine._tracer, mine._outermost);
            (mine._tracer, mine._outermost) = (null, null);
            return () => (mine._tracer, mine._outermost) = before;
        }

        /// <summary>For an op that no tracer sees. One of its inputs may belong to a trace on another thread.</summary>
        public static void Leave(Tensor[] inputs)
        {
            foreach (var input in inputs)
                (input as ITraced)?.Tracer?.Abandon(OtherThread);
        }

        /// <summary>The step uses or returns this tensor. Later calls would not compute one that another thread made meanwhile.</summary>
        public static void NoteUse(Tensor tensor)
        {
            if (Mine._outermost?.MadeElsewhere.ContainsKey(tensor.Id) == true)
                Current.Abandon(OtherThread);
        }

        /// <summary>Runs a check once the whole step has been traced.</summary>
        public static void AtTheEnd(Action<ITracer> check) => Mine._outermost.Checks.Add(check);

        public override Tensor[] TryRun(ref OpCall call)
        {
            if (_tracer is null)
                Leave(call.Inputs);
            else
                Array.ForEach(call.Inputs, NoteUse);
            return _tracer?.Run(call);
        }

        void Use(ITracer tracer)
        {
            var ended = tracer is null ? _outermost : null;
            (_tracer, _outermost) = (tracer, tracer is null ? null : _outermost ?? new Outermost(tracer));
            ended?.End();
        }

        /// <summary>What a trace shares with those of its branches and loops.</summary>
        sealed class Outermost
        {
            readonly ITracer _tracer;
            readonly Region _region;

            public Outermost(ITracer tracer) => (_tracer, _region) = (tracer, new Region(Hear));

            public ConcurrentDictionary<long, bool> MadeElsewhere { get; } = new();
            public List<Action<ITracer>> Checks { get; } = new();

            public void End()
            {
                _region.Dispose();
                Checks.ForEach(check => check(_tracer));
            }

            void Hear(string op, Tensor[] inputs, Tensor[] outputs, bool isSpawned)
            {
                if (isSpawned)
                    _tracer.Abandon(OtherThread);
                foreach (var output in outputs)
                    if (output.dtype != TF_DataType.TF_RESOURCE)
                        MadeElsewhere[output.Id] = true;
            }
        }
    }
}
