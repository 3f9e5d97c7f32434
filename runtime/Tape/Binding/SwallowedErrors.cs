using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;
using Tensorflow;
using Tensorflow.Eager;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// When an eager op fails, the binding's generated wrappers try a second way, swallow that error too, and add the op to
    /// the default graph. So once both have failed, the default graph is one that throws the first error at the wrapper.
    /// </summary>
    internal sealed class SwallowedErrors
    {
        (string Op, Exception Error) _failed;
        Trap _trap;

        /// <summary>The thread has gone on to another op.</summary>
        public void Forget()
        {
            if (_trap is not null && ops.get_default_graph() == _trap)
                ops.pop_graph();
            (_failed, _trap) = (default, null);
        }

        public void FirstWayFailed(FastPathOpExecInfo op, Exception error, bool isWatched)
        {
            // The wrappers fail by design for a graph's tensors and for a Placeholder. With no tape or trace to mislead, they may
            // also reach a graph for an attribute that the binding cannot set eagerly. The wrapper of SaveV2 swallows nothing.
            if (op.args is { Length: > 0 } && !op.args.Any(IsSymbolic) && (isWatched || error is TensorflowException) && op.op_name != "SaveV2")
                _failed = (op.op_name, error);
        }

        public void SecondWayFailed(string op)
        {
            if (_failed.Op == op && _trap is null)
                ops.set_default_graph(_trap = new Trap(this));
        }

        /// <summary>For a wrapper whose second way failed before it came to the runner.</summary>
        public void ThrowIfAddedToAGraph(string op, Tensor[] results)
        {
            if (_failed.Op == op && Array.Exists(results, result => result.op is not null) && tf.Context.executing_eagerly())
                Throw();
        }

        /// <summary>Some functions of the binding go to a graph without trying, and no gradient leads from there to an eager source.</summary>
        public static void RequireEager(Tensor[] targets, Tensor[] sources)
        {
            if (Array.Find(targets, target => target.op is not null && !target.graph.building_function) is { } symbolic
                && Array.Exists(sources, source => source is EagerTensor || (source.op is null && tf.Context.executing_eagerly())))
                throw new InvalidOperationException(
                    $"The target is a tensor of a graph, and a source is eager. TensorFlow.NET added {FirstOp(symbolic.op).type} to a graph "
                    + "instead of running it, and so all that uses its result. Run that op through GradGap.Ops.");
        }

        static Operation FirstOp(Operation last)
        {
            var (seen, pending) = (new HashSet<string> { last.name }, new Stack<Operation>(new[] { last }));
            var first = last;
            while (pending.Count > 0)
                foreach (var op in pending.Pop().inputs._inputs.Select(input => input.op).Where(op => seen.Add(op.name)))
                {
                    first = op.NumInputs > 0 && op._id < first._id ? op : first;
                    pending.Push(op);
                }
            return first;
        }

        static bool IsSymbolic(object argument)
            => argument is Tensor tensor ? tensor.op is not null : argument is IEnumerable<object> list && list.Any(IsSymbolic);

        void Throw()
        {
            var (op, error) = _failed;
            Forget();
            if (error is OutOfRangeError || error.GetType().Assembly == typeof(SwallowedErrors).Assembly)
                ExceptionDispatchInfo.Capture(error).Throw();
            throw error is InvalidArgumentError
                ? new InvalidArgumentError($"{op} failed to run eagerly: {error.Message}")
                : new InvalidOperationException($"{op} failed to run eagerly: {error.Message}", error);
        }

        sealed class Trap : Graph
        {
            readonly SwallowedErrors _errors;

            public Trap(SwallowedErrors errors) => _errors = errors;

            // The first thing that a wrapper does to a graph, before the context leaves eager mode.
            public override Graph as_default()
            {
                _errors.Throw();
                return this;
            }
        }
    }
}
