using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>A call that Python refuses. <see cref="ApiCall"/> adds what the user passed.</summary>
    internal sealed class Rejection : ArgumentException
    {
        public Rejection(string reason, string parameter = null) : base(reason, parameter) => Reason = reason;

        public string Reason { get; }
    }

    /// <summary>One call of a function of <see cref="TF"/>. It keeps the arguments, so that any error can show them.</summary>
    internal sealed partial class ApiCall
    {
        readonly string _function;
        readonly List<(string Name, object Value, object Given)> _arguments = new();

        ApiCall(string function) => _function = function;

        public static Tensor Run(string function, string name, Func<ApiCall, Tensor> body) => Run(function, name, call => new[] { body(call) })[0];

        public static Tensor[] Run(string function, string name, Func<ApiCall, Tensor[]> body) => new ApiCall(function).Results(body, name);

        public Argument Required(string name, object value) => Optional(name, value ?? throw new ArgumentNullException(name, $"{_function} needs {name}."));

        public Argument Optional(string name, object value)
        {
            if (value is null)
                return null;
            var argument = Sliced(new Argument(name, _replayed is null ? value : value = _replayed[name]));
            _arguments.Add((name, argument, value));
            if (argument.Holds(static each => each.op is not null))
                argument.Holds(EnterModel);
            return argument;
        }

        public T Plain<T>(string name, T value)
        {
            _arguments.Add((name, (object)value ?? throw new ArgumentNullException(name, $"{_function} needs {name}."), null));
            return value;
        }

        public static void CheckInGraph(Tensor condition, string complaint) => ThreadContext.Current.Part<GraphChecks>().Add((condition, complaint));

        /// <summary>The results, each of which waits for the checks that were added to the graph on the way.</summary>
        public static Tensor[] Checked(Func<Tensor[]> body)
        {
            var checks = ThreadContext.Current.Part<GraphChecks>();
            var start = checks.Count;
            try
            {
                var results = body();
                for (var i = start; i < checks.Count; i++)
                {
                    var (condition, complaint) = checks[i];
                    // An assertion has no result to wait for it. A function, such as that of a data set's map, runs it anyway.
                    if (Array.TrueForAll(results, each => each is null))
                        Branches.Require(condition, condition, complaint);
                    results = Array.ConvertAll(results, each => each is null ? null : Branches.Require(each, condition, complaint));
                }
                return results;
            }
            finally
            {
                checks.RemoveRange(start, checks.Count - start);
            }
        }

        Tensor[] Results(Func<ApiCall, Tensor[]> body, string name)
        {
            var results = Explaining(body);
            return _model is not null ? AsLayer(body, results)
                : Array.ConvertAll(_sliced is null ? results : Unsliced(results), result => Own(result, name));
        }

        Tensor[] Explaining(Func<ApiCall, Tensor[]> body)
        {
            TF.Start();
            try
            {
                return Checked(() => body(this));
            }
            catch (NotSupportedException error)
            {
                throw new NotSupportedException($"{this} cannot run: {error.Message.Replace("A gradient needs", "it needs").TrimEnd('.')}.", error);
            }
            catch (Exception error) when (IsAboutArguments(error))
            {
                var (reason, parameter) = error is Rejection rejection ? (rejection.Reason, rejection.ParamName) : (error.Message, null);
                throw new ArgumentException($"{this} is rejected: {reason.TrimEnd('.', '\n', ' ')}.",
                    _arguments.Exists(each => each.Name == parameter) ? parameter : null, error is Rejection ? null : error);
            }
            finally
            {
                _model?.Exit();
            }
        }

        // The binding has one exception for most of TensorFlow's errors, so only the text tells a lack of memory.
        static bool IsAboutArguments(Exception error)
            => error is Rejection or IndexOutOfRangeException or ArithmeticException or (ArgumentException and not ArgumentNullException)
                || (error.GetType().Assembly == typeof(Tensor).Assembly && !error.Message.Contains("OOM "));

        /// <summary>A result shares nothing with a constant that is used again, or with an array that the user may write to.</summary>
        static Tensor Own(Tensor result, string name)
        {
            if (result is SparseGradient)
                return result;
            if (result?.op is not null)
                return name is null ? result : new ForwardCall("Identity").Input("input", result).Run(name)[0][0];
            var isRemembered = result?.EagerTensorHandle is not null && Memo.Current.NumberOf(result) > 0;
            return isRemembered ? ApiOps.Run("Identity", new object[] { result })[0] : SharedArrays.Kept(result);
        }

        sealed class GraphChecks : List<(Tensor Condition, string Complaint)> { }

        public override string ToString()
            => $"{_function}({string.Join(", ", _arguments.Select(each => $"{each.Name}: {each.Value as Argument ?? Argument.Of(each.Value)}"))})";
    }
}
