using System;
using System.Linq;
using Tensorflow;
using static GradGap.PlainTensors;

namespace GradGap
{
    /// <summary>The ops between a gather's gradient and the update, on its slices alone.</summary>
    internal sealed class SparseOps : Stage
    {
        public override Tensor[] TryRun(ref OpCall call)
        {
            if (!Array.Exists(call.Inputs, input => input is LazyTensor))
                return null;
            if (OnSlices(call) is { } outputs)
                return outputs;
            call = call.With(LazyTensor.Computed);
            return null;
        }

        /// <summary>Null for an op that needs the whole tensor.</summary>
        static Tensor[] OnSlices(OpCall call)
        {
            var (op, inputs) = (call.Signature.Name, call.Inputs);
            if (op is "Shape" or "Rank" or "Size")
                return new[] { Measure(call, ((LazyTensor)inputs[0]).Dims) };
            if (inputs[0] is TableRead table)
                return op == "GatherV2" && Tracing.Current is null && inputs[1] is not LazyTensor
                    && SparseGradient.IsFirstAxis(inputs[2], table)
                    && (!call.AllAttrs().TryGetValue("batch_dims", out var batch) || (long)batch == 0)
                    ? table.Rows(inputs[1])
                    : null;
            if (inputs[0].dtype == TF_DataType.TF_RESOURCE)
                return inputs.Last() is SparseGradient update ? Update(op, inputs, update) : null;
            return Arithmetic(call) is { } result ? new[] { result } : null;
        }

        static Tensor Measure(OpCall call, long[] dims)
        {
            var dtype = call.AllAttrs().TryGetValue("out_type", out var given) ? (TF_DataType)given : TF_DataType.TF_INT32;
            return call.Signature.Name == "Shape"
                ? ConstantTensors.Constant(dims, dtype)
                : ConstantTensors.Constant(call.Signature.Name == "Rank" ? dims.Length : Values.Product(dims), dtype);
        }

        static Tensor[] Update(string op, Tensor[] inputs, SparseGradient update)
        {
            var slices = op switch
            {
                "AssignAddVariableOp" or "AssignSubVariableOp" => update.Slices,
                "ResourceApplyGradientDescent" => Execute("Mul", update.Slices, inputs[1]),
                _ => null,
            };
            // A scatter would take a variable with more rows, which the dense op refuses.
            if (slices is null || !Numbers(Execute("VariableShape", inputs[0])).SequenceEqual(update.Dims.Select(size => (double)size)))
                return null;
            Table.NoteUpdate(inputs[0], update);
            var scatter = op == "AssignAddVariableOp" ? "ResourceScatterAdd" : "ResourceScatterSub";
            return Execute(scatter, new object[] { inputs[0], update.Rows, slices }, "dtype", update.dtype);
        }

        static Tensor Arithmetic(OpCall call)
        {
            var (op, inputs) = (call.Signature.Name, call.Inputs);
            if (inputs.OfType<SparseGradient>().FirstOrDefault() is not { } sparse)
                return null;
            Tensor On(SparseGradient gradient) => OpRunner.Execute(call.With(input => input is SparseGradient ? gradient.Slices : input))[0];
            var isWithScalar = inputs.Length == 2 && inputs.Any(input => input is not LazyTensor && input.rank == 0);
            switch (op)
            {
                case "Identity" or "StopGradient":
                    return sparse.With(sparse.Slices);
                case "AddN" or "AddV2" or "Add" when inputs.All(input => input is SparseGradient):
                    return SparseGradient.Sum(inputs.Cast<SparseGradient>().ToArray());
                case "Neg":
                case "Mul" when isWithScalar:
                case "RealDiv" or "DivNoNan" when isWithScalar && inputs[0] is SparseGradient:
                // Python's clipping takes each slice by itself, also where two are of one row.
                case "Minimum" or "Maximum" when isWithScalar && CallStack.Current.IsClipping() && KeepsZero(op, inputs[1]):
                    return sparse.With(On(sparse));
                case "L2Loss":
                    return On(CallStack.Current.IsClipping() ? sparse : sparse.Merged());
                case "Square" or "Abs":
                case "Mul" when ReferenceEquals(inputs[0], inputs[1]):
                    var merged = sparse.Merged();
                    return merged.With(On(merged));
                case "Sum" when inputs[1] is not (LazyTensor or IMayVary { HasFixedValue: false })
                    && Numbers(inputs[1]).Select(axis => axis < 0 ? axis + sparse.rank : axis).Contains(0):
                    return On(sparse);
                default:
                    return null;
            }
        }

        static bool KeepsZero(string op, Tensor bound)
            => bound is not IMayVary { HasFixedValue: false } && (op == "Minimum" ? Numbers(bound)[0] >= 0 : Numbers(bound)[0] <= 0);
    }
}
