using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// One run of a call, a branch or a loop. Under a tape it runs the forward half of its derivative, which adds a residual
    /// to the outputs. For a second order it runs the forward half of that one's derivative, which adds another.
    /// </summary>
    internal sealed class FunctionCall
    {
        readonly FunctionalOp _op;
        readonly Tensor[] _inputs, _outputs;
        readonly bool[] _needed;

        /// <param name="op">What ran.</param>
        /// <param name="inputs">Its inputs.</param>
        /// <param name="outputs">Its outputs, then a residual for each order that was prepared.</param>
        /// <param name="needed">The inputs that those are for.</param>
        public FunctionCall(FunctionalOp op, Tensor[] inputs, Tensor[] outputs, bool[] needed)
            => (_op, _inputs, _outputs, _needed) = (op, inputs, outputs, needed);

        /// <summary>Runs the op, eagerly or in a graph, so that whatever records it can differentiate it.</summary>
        public static Tensor[] Run(FunctionalOp op, Tensor[] inputs)
        {
            var recorder = Recorder.Current;
            if (!recorder.IsOn || !tf.Context.executing_eagerly() || inputs.Any(input => input.op is not null))
                return OpRunner.Run(op.Prepare(inputs), out _);
            inputs = (Tensor[])inputs.Clone();
            recorder.Prepare(op.Type, inputs);
            var tapes = Array.FindAll(recorder.Listeners, tape => tape.WouldRecord(inputs));
            var given = inputs;
            // Before it runs, as a residual may hold an input too.
            if (tapes.Length > 0)
                inputs = SharedArrays.Kept(inputs);
            // A replay gets the first call's outputs, so both must run the same function whatever records them.
            var isJournaled = Journal.IsOpen && op.Effects != Effects.None;
            var needed = Array.ConvertAll(inputs, input => PlainTensors.IsTrainable(input.dtype)
                && (isJournaled || tapes.Any(tape => tape.Tracks(input.Id))));
            var orders = isJournaled ? 1 : OrdersToPrepare(op, tapes);

            // Without a derivative the op still runs. The error comes with the gradient, if that is asked for.
            var running = op;
            for (; orders > 0 && Derivative.TryOf(running, needed, out _) is { } derivative; orders--)
                running = derivative.Forward;
            Tensor[] Execute() => OpRunner.Execute(running.Prepare(inputs));
            var outputs = isJournaled ? Journal.Run(op.Type, Execute) : Execute();
            recorder.Record(new Step(op.Type, given, outputs, new FunctionCall(op, inputs, outputs, needed).Backward, zeros: _ => null));
            return outputs.Between(0, op.OutputTypes.Length);
        }

        /// <param name="grads">For each output and residual, or null.</param>
        /// <param name="unneeded">The inputs that need no gradient.</param>
        public Tensor[] Backward(Tensor[] grads, long[] unneeded)
        {
            var count = _op.OutputTypes.Length;
            var order = Math.Max(0, Array.FindLastIndex(grads, grad => grad is not null) - count + 1);
            // A tape may have begun to watch an input after the call.
            var needed = _inputs.Select((input, i) => _needed[i]
                || (PlainTensors.IsTrainable(input.DType()) && Array.IndexOf(unneeded, (long)i) < 0)).ToArray();
            var isPrepared = needed.SequenceEqual(_needed);
            if (order > 0 && !isPrepared)
                throw new NotSupportedException($"No gradient for {_op.Type}: for a second derivative, watch its inputs before it runs.");
            var derivative = Derivative.Of(_op, needed);
            for (var i = 0; i < order; i++)
                derivative = Derivative.Of(derivative.Forward, needed);
            return derivative.Backward(_inputs, isPrepared && _outputs.Length > count + order
                ? _outputs
                : RunAgain(derivative.Forward), grads, Run);
        }

        /// <summary>What can run again prepares less: a higher order is seldom asked for, and costly to build.</summary>
        static int OrdersToPrepare(FunctionalOp op, Recording[] tapes) => op.Effects switch
        {
            Effects.None => op.Functions[0].Title.EndsWith("_backward") ? 0 : Math.Min(1, tapes.Length),
            Effects.ReadsState => op.Functions[0].Title.EndsWith("_backward") ? 0 : tapes.Length,
            _ => tapes.Sum(tape => tape.IsPersistent ? 2 : 1),
        };

        Tensor[] RunAgain(FunctionalOp forward)
        {
            var advice = "Call Repair() first, and watch its inputs on a tape for each order before it runs.";
            if (_op.Effects == Effects.DrawsOrWrites)
                throw new NotSupportedException(
                    $"No gradient for {_op.Type}: it draws random numbers or assigns, and so cannot run again for its gradient. {advice}");
            var outputs = Run(forward, _inputs);
            if (_op.Effects == Effects.ReadsState
                && !Enumerable.Range(0, _op.OutputTypes.Length).All(i => IsAlike(outputs[i], _outputs[i])))
                throw new NotSupportedException($"No gradient for {_op.Type}: a variable that it read has changed since. {advice}");
            return outputs;
        }

        // TensorFlow optimises the two functions apart, so they may round differently.
        static bool IsAlike(Tensor again, Tensor first)
        {
            if (!PlainTensors.IsInexact(first.dtype))
                return true;
            var (these, those) = (PlainTensors.Numbers(again), PlainTensors.Numbers(first));
            var bound = those.Select(Math.Abs).Where(each => each < double.PositiveInfinity).DefaultIfEmpty()
                .Max() * (first.dtype == TF_DataType.TF_DOUBLE ? 1e-12 : 1e-5);
            return these.Length == those.Length && these.Zip(those, (a, b) => a.Equals(b) || Math.Abs(a - b) <= bound).All(each => each);
        }
    }
}
