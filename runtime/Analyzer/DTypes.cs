using System.Collections.Generic;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Operations;

namespace GradGap.Analyzer
{
    /// <summary>Reads dtypes from the source, where it shows them. Each is named as in TF_DataType, and null is unknown.</summary>
    internal static class DTypes
    {
        static readonly Dictionary<string, string> ByName = new()
        {
            ["float16"] = "TF_HALF", ["half"] = "TF_HALF", ["float32"] = "TF_FLOAT", ["float64"] = "TF_DOUBLE",
            ["Single"] = "TF_FLOAT", ["Double"] = "TF_DOUBLE", ["Boolean"] = "TF_BOOL", ["Byte"] = "TF_UINT8", ["SByte"] = "TF_INT8",
        };

        /// <summary>For TF_DataType.TF_FLOAT or tf.float32.</summary>
        public static string Named(IOperation value)
            => Condition.Bare(value) is IMemberReferenceOperation { Type: { Name: "TF_DataType" }, Member: var member }
                && member.ContainingType.ToString() is "Tensorflow.TF_DataType" or "Tensorflow.tensorflow" or "Tensorflow.dtypes" or "GradGap.TF"
                ? Constant(member.Name)
                : null;

        /// <summary>For a tensor that is made or cast on the spot, or kept in a local variable that is never assigned again.</summary>
        public static string Of(IOperation value) => Condition.Bare(value) switch
        {
            ILocalReferenceOperation local => Initializer(local) is { } initializer ? Of(initializer) : null,
            IArrayCreationOperation { Initializer: { ElementValues: { Length: > 0 } items } } => Of(items[0]),
            IInvocationOperation call when IsTensorFlows(call.TargetMethod.ContainingType) => OfCall(call),
            _ => null,
        };

        static string OfCall(IInvocationOperation call)
        {
            var dtype = call.Arguments.FirstOrDefault(each => each.Parameter?.Name is "dtype" or "out_type" && each.ArgumentKind != ArgumentKind.DefaultValue);
            return call.TargetMethod.Name switch
            {
                "cast" or "constant" or "Variable" or "array" or "zeros" or "ones" or "range" or "normal" or "uniform" or "shape" when dtype is not null
                    => Named(dtype.Value),
                "zeros" or "ones" or "normal" or "uniform" when !IsNumPys(call) => "TF_FLOAT",
                "shape" or "size" or "rank" => "TF_INT32",
                "range" when call.Arguments.All(each => each.ArgumentKind == ArgumentKind.DefaultValue || OfNumbers(each.Value) == "TF_INT32") => "TF_INT32",
                // GradGap.TF makes a float32 of a double, and the binding a float64.
                "constant" or "Variable" or "array" when call.Arguments.FirstOrDefault(each => each.Parameter?.Ordinal == 0) is { } first
                    => OfNumbers(first.Value) is "TF_DOUBLE" or "TF_INT64" && IsOurs(call.TargetMethod.ContainingType) ? null
                        : OfNumbers(first.Value) ?? Of(first.Value),
                _ => null,
            };
        }

        static string OfNumbers(IOperation value)
        {
            var type = Condition.Bare(value).Type;
            var element = type is IArrayTypeSymbol array ? array.ElementType : type;
            return element?.SpecialType is >= SpecialType.System_Boolean and <= SpecialType.System_Double ? Constant(element.Name) : null;
        }

        static IOperation Initializer(ILocalReferenceOperation local)
        {
            IOperation body = local;
            while (body.Parent is not null)
                body = body.Parent;
            var isAssigned = body.Descendants().OfType<ILocalReferenceOperation>().Any(
                each => SymbolEqualityComparer.Default.Equals(each.Local, local.Local) && IsWritten(each));
            var declaration = body.Descendants().OfType<IVariableDeclaratorOperation>().FirstOrDefault(
                each => SymbolEqualityComparer.Default.Equals(each.Symbol, local.Local));
            // Code that is being typed may read a variable in its own declaration.
            return isAssigned || declaration?.Syntax.Span.End > local.Syntax.SpanStart ? null : declaration?.Initializer?.Value;
        }

        static bool IsWritten(IOperation reference) => reference.Parent switch
        {
            ICompoundAssignmentOperation => false,
            IAssignmentOperation assignment => assignment.Target == reference,
            ITupleOperation tuple => IsWritten(tuple),
            IArgumentOperation argument => argument.Parameter?.RefKind is RefKind.Ref or RefKind.Out,
            _ => false,
        };

        static string Constant(string name)
            => ByName.TryGetValue(name, out var constant) ? constant : name.StartsWith("TF_") || name == "DtInvalid" ? name : $"TF_{name.ToUpperInvariant()}";

        static bool IsOurs(INamedTypeSymbol type) => (type.ContainingType ?? type).ToString() == "GradGap.TF";

        static bool IsNumPys(IInvocationOperation call) => call.TargetMethod.ContainingType.ToString() == "Tensorflow.NumPy.np";

        static bool IsTensorFlows(INamedTypeSymbol type) => IsOurs(type) || (type.ContainingType ?? type).ToString() is "Tensorflow.tensorflow" or "Tensorflow.NumPy.np";
    }
}
