using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Losses;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

namespace GradGap.Keras
{
    /// <summary>
    /// One batch of fit or evaluate. Neither can be overridden, and no layer or loss is told its model. So a step begins
    /// when a model takes a batch from its iterator, gathers the layers' penalties, and hands them to the loss.
    /// </summary>
    internal sealed class FitStep
    {
        const string Reducer = "Tensorflow.Keras.Utils.losses_utils";

        [ThreadStatic]
        static FitStep _current;

        // How many losses the last batch left unreduced, until the model has asked for the size of that batch.
        [ThreadStatic]
        static long _unreduced;

        readonly List<Tensor> _penalties = new();
        readonly HashSet<IVariableV1> _penalised = new();
        bool _endsMasked;

        public static bool IsOpen => IsRunning(out _);

        public static void Install() => Stages.Add<Corrections>(StagePlace.Keras);

        public static void NoteMask(Tensor mask)
        {
            if (_current is { } step)
                step._endsMasked = mask is not null;
        }

        /// <summary>Counts once, however often its layer is called.</summary>
        public static void PenaliseWeight(IVariableV1 weight, IRegularizer regularizer)
        {
            if (weight is not null && regularizer is not null && IsRunning(out var step) && step._penalised.Add(weight))
                step._penalties.Add(regularizer.Apply(new RegularizerArgs(Read(weight))));
        }

        public static Tensor PenaliseOutput(Tensor output, IRegularizer regularizer)
        {
            if (regularizer is not null && IsRunning(out var step))
                step._penalties.Add(regularizer.Apply(new RegularizerArgs(output)) / Like(output.shape[0], output));
            return output;
        }

        public static void Penalise(Tensor penalty)
        {
            if (IsRunning(out var step))
                step._penalties.Add(Sum(penalty));
        }

        /// <summary>The loss with the penalties, if a model asked for it. As in Python, a direct call of a loss has none.</summary>
        public static Tensor Finish(Tensor loss)
            => _current is not null && Internals.Callers().First() is var caller && (caller == typeof(LossesContainer) || caller == typeof(Model))
                ? End(AsScalar(loss))
                : loss;

        // While a model is being laid out, its tensors have no values.
        public static bool IsRunning(out FitStep step) => (step = _current) is not null && tf.Context.executing_eagerly();

        /// <summary>Of losses that are not reduced, Python reports the mean and differentiates the sum.</summary>
        static Tensor AsScalar(Tensor losses)
        {
            if (losses.rank == 0)
                return losses;
            var sum = Sum(losses);
            _unreduced = losses.shape.size;
            return Run("StopGradient", sum / Like(losses.shape.size, sum)) + (sum - Run("StopGradient", sum));
        }

        static Tensor End(Tensor loss)
        {
            var penalties = _current._penalties;
            _current = null;
            return penalties.Aggregate(loss, (sum, penalty) => sum + Cast(penalty, sum.dtype));
        }

        static Tensor[] AroundOp(FastPathOpExecInfo op, Func<FastPathOpExecInfo, Tensor[]> run)
        {
            if (_unreduced > 0 && op.op_name == "StridedSlice")
            {
                // In the mean over batches, Python weights each of those losses by the batch's size.
                var count = _unreduced;
                _unreduced = 0;
                return Array.ConvertAll(run(op), size => Run("Mul", Cast(size, tf.float32), tf.constant((float)count)));
            }
            if (op.op_name.Contains("Dataset"))
                return DatasetSizes.Around(op, run);
            if (op.op_name == "IteratorGetNext")
            {
                var taker = ModelMethod();
                _current = taker?.Contains("redict") == false ? new FitStep() : null;
                Slips.Begin(isTraining: _current is not null && (taker.StartsWith("train") || taker.StartsWith("Fit")));
            }
            if (_current is null)
                return StockRmsprop.Around(op, run);
            // These two are inside the binding's Loss class, so they mend a loss that was made with `new`, or by a user.
            if (op.op_name == "Mul" && op.args[0] is Tensor { rank: not (0 or 2) } losses && op.args[1] is Tensor { rank: 2 } weights
                && KerasCallers().FirstOrDefault() == Reducer)
                op.args[1] = CorrectedLoss.Aligned(weights, losses);
            if (op.op_name != "DivNoNan" || KerasCallers() is not { Length: > 0 } callers || callers.Except(new[] { Reducer, typeof(Loss).FullName }).Any())
                return run(op);
            WarnIfMasked();
            return new[] { End(run(op)[0]) };
        }

        static string ModelMethod() => new StackTrace().GetFrames().Select(frame => frame.GetMethod())
            .FirstOrDefault(method => method?.DeclaringType == typeof(Model))?.Name;

        /// <summary>Between an op and the model, outside the binding's core.</summary>
        static string[] KerasCallers() => Internals.Callers()
            .SkipWhile(type => type?.Assembly != typeof(Model).Assembly)
            .TakeWhile(type => type != typeof(Model) && type != typeof(LossesContainer))
            .Where(type => type?.Assembly != typeof(Tensor).Assembly)
            .Select(type => type?.FullName).ToArray();

        /// <summary>A loss that came past none of the above still trains with the penalties.</summary>
        static Tensor[] Targets(Tensor[] targets)
        {
            if (_current is not { } step || Internals.Callers().FirstOrDefault(type => type?.Assembly != typeof(Tensor).Assembly) != typeof(Model))
                return targets;
            WarnIfMasked();
            _current = null;
            if (step._penalties.Count > 0)
                Notices.Once(typeof(FitStep), "penalties", () =>
                    "This loss is not from keras.losses. The regularizers do act on the weights, but the reported loss leaves them out.");
            return targets.Concat(step._penalties).ToArray();
        }

        static void WarnIfMasked()
        {
            if (_current._endsMasked)
                Notices.Once(typeof(FitStep), "mask", () =>
                    "This loss is not from keras.losses, so it counts the time steps that mask_zero masks.");
        }

        sealed class Corrections : Stage
        {
            public override Func<FastPathOpExecInfo, Tensor[]> Around(Func<FastPathOpExecInfo, Tensor[]> next) => op => AroundOp(op, next);

            public override Tensor[] Targets(Tensor[] targets) => FitStep.Targets(targets);
        }
    }
}
