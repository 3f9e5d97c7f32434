using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>Branches and loops: plain C# when eager, and TensorFlow's If and While in a trace.</summary>
    internal static class ControlFlow
    {
        public static Tensor[] Cond(Tensor condition, Func<Tensor[]> then, Func<Tensor[]> otherwise)
        {
            RequireCondition(condition, "pred");
            if (Trace.Current is { Root: { Problem: null } } trace && condition is IMayVary { HasFixedValue: false }
                && Body.Of(_ => then(), new Tensor[0], new long[0][]) is { } first
                && Body.Of(_ => otherwise(), new Tensor[0], new long[0][]) is { } second)
            {
                RequireAlike(first.OwnResults, second.OwnResults, "The branches of cond");
                if (!first.Attachments.SequenceEqual(second.Attachments))
                    trace.Abandon("has a branch whose result has a mask or logits from a Keras layer, and one whose result has not");
                if (Body.Captures(first, second) is { } captures)
                {
                    var node = TraceGraph.Definition("If", "Tcond", TF_BOOL, "then_branch", first.Export("then", captures),
                        "else_branch", second.Export("else", captures));
                    var dims = first.Dims.Zip(second.Dims, ShapeInference.Common).ToArray();
                    return Attached.Restore(Run(node, Values.Join(new[] { condition }, captures), first.Results, dims), first.Attachments);
                }
            }
            return IsTrue(condition) ? then() : otherwise();
        }

        public static Tensor[] Loop(Func<Tensor[], Tensor> goesOn, Func<Tensor[], Tensor[]> round, Tensor[] state)
        {
            if (ExportWatch.Current is null)
                return While(goesOn, round, state);
            // Python's gradient takes a loop's first two values for a count of its rounds and their limit.
            static Tensor[] Own(Tensor[] all) => all.Between(2, null);
            Tensor[] Counted(Tensor[] all) => Values.Join(
                new[] { OpRunner.Run("AddV2", new object[] { all[0], ConstantTensors.Constant(1) })[0], all[1] },
                RequireAlike(round(Own(all)), Own(all), "The body's results and loop_vars"));
            return Own(While(all => goesOn(Own(all)), Counted, Values.Join(new[] { ConstantTensors.Constant(0), ConstantTensors.Constant(-1) }, state)));
        }

        static Tensor[] While(Func<Tensor[], Tensor> goesOn, Func<Tensor[], Tensor[]> round, Tensor[] state)
        {
            Tensor[] Test(Tensor[] values) => new[] { RequireCondition(goesOn((Tensor[])values.Clone()), "What cond returns") };
            Tensor[] Next(Tensor[] values) => RequireAlike(round((Tensor[])values.Clone()), values, "The body's results and loop_vars");
            if (Trace.Current is { Root: { Problem: null } } && Settled(Next, state, out var dims) is { } body
                && Body.Of(Test, state, dims) is { } test && Body.Captures(test, body) is { } captures)
            {
                var node = TraceGraph.Definition("While", "cond", test.Export("while_cond", captures),
                    "body", body.Export("while_body", captures, handsOn: true));
                var inputs = Values.Join(Attached.Flatten(state, out _), captures);
                return Attached.Restore(Run(node, inputs, inputs, dims).Between(0, dims.Length), body.Attachments);
            }
            while (IsTrue(Test(state)[0]))
                state = Next(state);
            return state;
        }

        /// <summary>Traces a body until it takes for granted no size that it changes.</summary>
        static Body Settled(Func<Tensor[], Tensor[]> round, Tensor[] state, out long[][] dims)
        {
            dims = Array.ConvertAll(Attached.Flatten(state, out var attachments), each => ShapeInference.FixedDims(LazyTensor.Computed(each)));
            while (Body.Of(round, state, dims) is { } body)
            {
                if (!body.Attachments.SequenceEqual(attachments))
                {
                    Trace.Current.Abandon("has a loop whose body adds or drops the mask or the logits that a Keras layer gave to a loop variable");
                    break;
                }
                var common = dims.Zip(body.Dims, ShapeInference.Common).ToArray();
                if (Values.Show(common.Select(Describe)) == Values.Show(dims.Select(Describe)))
                    return body;
                dims = common;
            }
            return null;
        }

        static string Describe(long[] dims) => dims is null ? "?" : Values.Show(dims);

        static Tensor[] Run(NodeDef node, Tensor[] inputs, Tensor[] like, long[][] dims)
        {
            var (trace, op) = (Trace.Current, FunctionalOp.Of(node, NativeFunction.Find));
            // A rehearsed loop might never end, as what it waits for may be an effect.
            trace.StandIns = trace.IsRehearsal ? like : null;
            using var restore = new Scope(() => trace.StandIns = null);
            var outputs = FunctionCall.Run(op, inputs);
            for (var i = 0; i < dims.Length; i++)
                if (outputs[i] is TracedTensor traced)
                    traced.FixedDims = dims[i];
            return outputs;
        }

        static bool IsTrue(Tensor condition) => ConstantTensors.BytesOf(condition)[0] != 0;

        static Tensor RequireCondition(Tensor condition, string name)
            => condition is null ? throw new ArgumentNullException(name)
                : condition.op is not null
                    ? throw new NotSupportedException("Functions.cond and while_loop take eager tensors. In a graph, use the binding's.")
                : condition.dtype == TF_BOOL && condition.rank == 0 ? condition
                : throw new ValueError($"{name} must be a boolean scalar, and is {condition.dtype} of rank {condition.rank}.");

        public static Tensor[] RequireAlike(Tensor[] these, Tensor[] those, string subject)
        {
            static string Types(Tensor[] tensors) => Values.Show(tensors?.Select(each => each?.dtype.ToString() ?? "null") ?? new string[0]);
            return these is not null && these.All(each => each is not null) && Types(these) == Types(those)
                ? these
                : throw new ValueError($"{subject} must be tensors of the same number and dtypes, and are {Types(these)} and {Types(those)}.");
        }

        /// <summary>The trace of one branch, or of one of a loop's two functions.</summary>
        sealed class Body
        {
            Trace _trace;
            TracedTensor[] _arguments;
            long[][] _argumentDims;
            int[] _results;
            long[] _attachments;

            /// <summary>With what is attached to them.</summary>
            public Tensor[] Results { get; private set; }
            public Tensor[] OwnResults => Results.Between(0, Results.Length - _attachments.Length);
            public long[] Attachments => _attachments;
            public long[][] Dims { get; private set; }

            /// <summary>Null when the step's trace has been abandoned. The C# may not be meant to run, so what it changes is put back.</summary>
            public static Body Of(Func<Tensor[], Tensor[]> function, Tensor[] state, long[][] dims)
            {
                var (root, body) = (Trace.Current.Root, new Body { _argumentDims = dims });
                var (before, resources) = (root.Budget is long budget ? new CapturedState(function, budget) : null, root.ResourcesMade);
                if ((before?.Problem ?? before?.TooLarge) is { } problem)
                {
                    root.Abandon($"has a branch or a loop that {problem}");
                    return null;
                }
                body.Rehearse(function, state);
                // As in Python, layers and optimizers build themselves in a branch that is not taken.
                if (before?.Undo(inLibrary: root.ResourcesMade == resources && !before.HasBuiltALayer) is { } name)
                    root.AbandonThisCall($"changes the C# variable {name} in a branch or a loop. Return the value from there, or keep it in a tf.Variable");
                return root.Problem is null ? body : null;
            }

            /// <summary>What any of them uses from outside. Null when the step's trace has been abandoned.</summary>
            public static Tensor[] Captures(params Body[] bodies)
            {
                var captures = bodies.SelectMany(body => body._trace.Captures).Select(each => each.Tensor).GroupBy(Trace.IdentityOf)
                    .Select(same => same.First()).ToArray();
                Trace.Current.RequireOneHome(captures);
                return Trace.Current.Root.Problem is null ? captures : null;
            }

            public NameAttrList Export(string name, Tensor[] captures, bool handsOn = false)
            {
                var captured = Array.ConvertAll(captures, _trace.Capture);
                var definition = _trace.Graph.Export(
                    name, Values.Join(Array.ConvertAll(_arguments, each => each.Number), captured),
                    Values.Join(_argumentDims, Array.ConvertAll(captures, ShapeInference.FixedDims)),
                    handsOn ? Values.Join(_results, captured) : _results);
                return new NameAttrList { Name = NativeFunction.Of(definition).Name };
            }

            void Rehearse(Func<Tensor[], Tensor[]> function, Tensor[] state)
            {
                var plain = Array.ConvertAll(Attached.Flatten(state, out var given), LazyTensor.Computed);
                using var hidden = Recorder.Current.Observe(new List<Step>(), hide: true);
                using var trace = _trace = new Trace();
                try
                {
                    _arguments = plain.Select((each, i) => trace.Argument(each, _argumentDims[i])).ToArray();
                    var returned = function(Attached.Restore(_arguments.ToArray<Tensor>(), given)) ?? new Tensor[0];
                    Results = Array.ConvertAll(Attached.Flatten(returned, out _attachments), LazyTensor.Computed);
                    RequireAlike(Results, Results, "The results of a branch");
                    (_results, Dims) = (Array.ConvertAll(Results, trace.ValueOf), Array.ConvertAll(Results, ShapeInference.FixedDims));
                }
                catch (Exception error)
                {
                    // If this C# is meant to run, the error comes again when it runs eagerly.
                    trace.Abandon($"has a branch or a loop that throws ({error.Message})");
                }
                if (trace.HasOwnGradient)
                    trace.Abandon("has a custom gradient in a branch or a loop");
            }
        }
    }
}
