using System;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using Tensorflow;

/// <summary>Prints each overload of the binding's tf, of the namespaces that the arguments name, and of Tensor's operators.</summary>
static class Signatures
{
    static void Main(string[] namespaces)
    {
        var operators = typeof(Tensor).GetMethods().Where(method => method.Name.StartsWith("op_")).Select(method => Describe("Tensor", method));
        var functions = namespaces.SelectMany(name => (TypeOf(name)?.GetMethods() ?? new MethodInfo[0]).Select(method => Describe(name, method)));
        Console.WriteLine(JsonSerializer.Serialize(functions.Concat(operators)));
    }

    static Type TypeOf(string name) => name == "tf"
        ? typeof(tensorflow)
        : typeof(tensorflow).GetProperty(name[3..])?.PropertyType ?? typeof(tensorflow).GetField(name[3..])?.FieldType;

    static object Describe(string owner, MethodInfo method) => new
    {
        name = $"{owner}.{method.Name}",
        member = $"{method.DeclaringType.FullName.Replace('+', '.')}.{method.Name}",
        parameters = method.GetParameters().Select(each => new
        {
            name = each.Name,
            type = Name(each.ParameterType),
            default_text = !each.IsOptional ? null : each.DefaultValue is null ? "null" : Convert.ToString(each.DefaultValue, CultureInfo.InvariantCulture),
        }),
    };

    static string Name(Type type)
        => type.IsGenericParameter ? "T"
            : type.IsArray ? $"{Name(type.GetElementType())}[{new string(',', type.GetArrayRank() - 1)}]"
            : Nullable.GetUnderlyingType(type) is { } value ? Name(value)
            : type.Name == "IEnumerable`1" ? $"{Name(type.GenericTypeArguments[0])}[]"
            : type.Name;
}
