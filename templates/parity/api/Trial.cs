using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using Tensorflow;
using Tensorflow.NumPy;

namespace GradGap.Parity
{
    /// <summary>A tensor among a call's arguments. Its form is "tensor", "variable", "ndarray" or "array".</summary>
    sealed record Slot(Packed value, Packed replay, string form, bool is_input)
    {
        public object ToArgument() => form switch
        {
            "tensor" => value.ToTensor(),
            "variable" => new ResourceVariable(value.ToTensor()),
            "ndarray" => NewArray(),
            _ => Literals.Plain(value),
        };

        NDArray NewArray()
        {
            using var scope = Binding.tf.Context.executing_eagerly() ? null : new Scope(Binding.tf.Context.restore_mode);
            if (scope is not null)
                Binding.tf.Context.eager_mode();
            return new NDArray(value.ToTensor(), clone: true);
        }
    }

    /// <summary>One call of a function, what to differentiate in it, and what came of that.</summary>
    sealed class Trial
    {
        readonly JsonElement _json;

        public Trial(JsonElement json)
        {
            _json = json;
            (Slots, Sources, Targets) = (Get<Slot[]>("slots"), Get<int[]>("sources"), Get<int[]>("targets"));
        }

        public Slot[] Slots { get; }
        public int[] Sources { get; }
        public int[] Targets { get; }
        public string Mode => Get<string>("mode");
        public int Order => Get<int>("order");
        public int Repeats => Get<int>("repeats");
        public Packed[] Incoming => Get<Packed[]>("incoming");
        public Packed[] Weights => Get<Packed[]>("weights");

        /// <summary>Takes the slots, and is called in place of the function of GradGap.TF.</summary>
        public Func<object[], object> Callee { get; init; }

        /// <summary>The order of the derivative that is being computed; 0 in the call itself.</summary>
        public int Stage { get; set; }
        public string Structure { get; private set; }
        public string[] Fields { get; private set; }

        /// <summary>For each run: the results, then the derivatives of each order.</summary>
        public List<List<Packed[]>> Runs { get; } = new();

        T Get<T>(string name) => _json.GetProperty(name).Deserialize<T>();

        public object[] NewArguments() => Array.ConvertAll(Slots, slot => slot.ToArgument());

        public (MethodInfo Method, object[] Arguments) Bind(object[] slots)
        {
            var byPosition = Mode == "positional";
            var given = _json.GetProperty("arguments").EnumerateArray().Select(each => new Given(
                each.GetProperty("name").GetString(),
                byPosition ? each.GetProperty("position").Deserialize<int?>() : null,
                each.GetProperty("is_variadic").GetBoolean(),
                Literals.Read(each.GetProperty("value"), slots, isJagged: byPosition || Slots.Any(slot => slot.form == "array"))));
            return Overloads.Resolve(Get<string>("function"), given.ToArray());
        }

        /// <summary>The results, flat.</summary>
        public Tensor[] Call(object[] slots)
        {
            Stage = 0;
            var results = new List<Tensor>();
            if (Callee is not null)
            {
                Structure = Flatten(Callee(slots), results);
                return results.ToArray();
            }
            var (method, arguments) = Bind(slots);
            Structure = Flatten(method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null), results);
            Fields = method.ReturnParameter.GetCustomAttribute<TupleElementNamesAttribute>()?.TransformNames.ToArray();
            return results.ToArray();
        }

        public Tensor[] TargetsOf(Tensor[] results) => Array.ConvertAll(Targets, at => results[at]);

        public void StartRun(Tensor[] results) => Runs.Add(new() { Array.ConvertAll(results, Packed.Of) });

        public void AddToRun(Tensor[] derivatives) => Runs[^1].Add(Array.ConvertAll(derivatives, Packed.Of));

        static string Flatten(object result, List<Tensor> tensors)
        {
            string Each(IEnumerable<object> items) => $"({string.Join(", ", items.Select(item => Flatten(item, tensors)))})";
            switch (result)
            {
                case null or Operation:
                    return "None";
                case ITuple tuple:
                    return Each(Enumerable.Range(0, tuple.Length).Select(i => tuple[i]));
                case IEnumerable items and (Array or Tensors or IList):
                    return Each(items.Cast<object>());
                case var _ when result.GetType() == Literals.SparseType:
                    tensors.AddRange(new[] { "indices", "values", "dense_shape" }
                        .Select(name => (Tensor)result.GetType().GetProperty(name).GetValue(result)));
                    return "sparse";
                default:
                    tensors.Add(Literals.ToTensor(result));
                    return "tensor";
            }
        }
    }
}
