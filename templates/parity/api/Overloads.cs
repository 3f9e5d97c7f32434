using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace GradGap.Parity
{
    /// <summary>An argument, given by name unless it has a position.</summary>
    sealed record Given(string Name, int? Position, bool IsVariadic, object Value);

    /// <summary>The C# compiler would refuse the call.</summary>
    sealed class NoOverload : Exception
    {
        public NoOverload(string message) : base(message) { }
    }

    /// <summary>Chooses a method for some arguments, as the C# compiler would.</summary>
    static class Overloads
    {
        static readonly Dictionary<string, MethodInfo[]> Known = new();
        static readonly Type[] Widening = { typeof(int), typeof(long), typeof(float), typeof(double) };

        /// <summary>Such as "tf.sparse.SparseTensor". Null if there is none.</summary>
        public static Type TypeNamed(string name) => typeof(Overloads).Assembly.GetType("GradGap.TF" + name[2..].Replace('.', '+'));

        public static MethodInfo[] Named(string function)
        {
            var dot = function.LastIndexOf('.');
            return Known.TryGetValue(function, out var methods) ? methods : Known[function] =
                TypeNamed(function[..dot])?.GetMethods(BindingFlags.Public | BindingFlags.Static)
                    .Where(method => method.Name == function[(dot + 1)..] && !method.IsGenericMethod).ToArray() ?? new MethodInfo[0];
        }

        public static (MethodInfo Method, object[] Arguments) Resolve(string function, Given[] given)
        {
            var fits = Named(function).Select(method => (Method: method, Arguments: Bind(method, given, out var cost), Cost: cost))
                .Where(each => each.Arguments is not null).OrderBy(each => each.Cost).ToArray();
            if (fits.Length > 0)
                return (fits[0].Method, fits[0].Arguments);
            var offered = Named(function).Select(method => List(method.GetParameters().Select(each => $"{Title(each.ParameterType)} {each.Name}")));
            var asked = List(given.Select(each => $"{each.Position?.ToString() ?? each.Name}: {Title(each.Value?.GetType())}"));
            throw new NoOverload($"no {function} takes {asked}; there is {string.Join(" and ", offered.DefaultIfEmpty("none"))}");
        }

        static string List(IEnumerable<string> items) => $"({string.Join(", ", items)})";

        static string Title(Type type) => type is null ? "null" : Nullable.GetUnderlyingType(type) is { } inner ? $"{inner.Name}?" : type.Name;

        static object[] Bind(MethodInfo method, Given[] given, out int cost)
        {
            var parameters = method.GetParameters();
            var arguments = Array.ConvertAll(parameters, DefaultOf);
            cost = parameters.Length;
            foreach (var each in given)
            {
                var at = each.Position ?? Array.FindIndex(parameters, parameter => parameter.Name == each.Name);
                if (at < 0 || at >= parameters.Length || Convert(each, parameters[at].ParameterType, out arguments[at]) is not int steps)
                    return null;
                cost += 100 * steps;
            }
            return arguments.Contains(Type.Missing) ? null : arguments;
        }

        static object DefaultOf(ParameterInfo parameter)
        {
            var type = Nullable.GetUnderlyingType(parameter.ParameterType) ?? parameter.ParameterType;
            return parameter.IsDefined(typeof(ParamArrayAttribute)) ? Array.CreateInstance(type.GetElementType(), 0)
                : !parameter.HasDefaultValue ? Type.Missing
                : type.IsEnum && parameter.DefaultValue is { } number ? Enum.ToObject(type, number)
                : parameter.DefaultValue;
        }

        static int? Convert(Given given, Type type, out object converted)
        {
            if (!given.IsVariadic || !type.IsArray)
                return Convert(given.Value, type, out converted);
            var items = (object[])given.Value;
            var array = Array.CreateInstance(type.GetElementType(), items.Length);
            converted = array;
            for (var i = 0; i < items.Length; i++)
                if (Convert(items[i], type.GetElementType(), out var item) is null)
                    return null;
                else
                    array.SetValue(item, i);
            return 0;
        }

        /// <summary>How far the implicit conversion goes, or null if there is none.</summary>
        static int? Convert(object value, Type type, out object converted)
        {
            converted = value;
            if (value is null)
                return type.IsValueType && Nullable.GetUnderlyingType(type) is null ? null : 0;
            var (from, to) = (value.GetType(), Nullable.GetUnderlyingType(type) ?? type);
            if (to.IsAssignableFrom(from))
                return from == to ? 0 : to == typeof(object) ? 5 : 1;
            if (Array.IndexOf(Widening, from) is var start and >= 0 && Array.IndexOf(Widening, to) > start)
            {
                converted = System.Convert.ChangeType(value, to);
                return Array.IndexOf(Widening, to) - start;
            }
            var conversion = to.GetMethods().Concat(from.GetMethods()).FirstOrDefault(method =>
                method.Name == "op_Implicit" && method.ReturnType == to && method.GetParameters()[0].ParameterType.IsAssignableFrom(from));
            converted = conversion?.Invoke(null, new[] { value });
            return conversion is null ? null : 4;
        }
    }
}
