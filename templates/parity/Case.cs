using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap.Parity
{
    /// <summary>A program of raw ops, and what to differentiate in it.</summary>
    sealed class Case
    {
        readonly JsonElement _json;

        public Case(JsonElement json) => _json = json;

        public bool IsInForward { get; private set; }
        public string[] Sources => Strings(_json.GetProperty("sources"));
        public string[] Targets => Strings(_json.GetProperty("targets"));
        public Packed[] Incoming => _json.GetProperty("incoming").EnumerateArray().Select(Packed.From).ToArray();
        public Packed[] Weights => _json.GetProperty("weights").EnumerateArray().Select(Packed.From).ToArray();
        public bool IsSecondOrder => _json.GetProperty("order").GetInt32() == 2;
        public bool ZeroIfUnconnected => _json.GetProperty("zero_if_unconnected").GetBoolean();
        public bool IsCompiled => _json.GetProperty("compiled").GetBoolean();
        public int Calls => _json.GetProperty("calls").GetInt32();
        int Setup => _json.GetProperty("setup").GetInt32();

        static string[] Strings(JsonElement list) => list.EnumerateArray().Select(each => each.GetString()).ToArray();

        public Dictionary<string, Tensor> Prepare(Func<Packed, Tensor> tensor, Func<Packed, Tensor> variable)
        {
            IsInForward = true;
            AddFunctions(_json.GetProperty("functions").GetBytesFromBase64());
            var variables = Strings(_json.GetProperty("variables"));
            var values = _json.GetProperty("inputs").EnumerateObject().ToDictionary(
                input => input.Name, input => (variables.Contains(input.Name) ? variable : tensor)(Packed.From(input.Value)));
            RunSteps(values, 0, Setup);
            return values;
        }

        static void AddFunctions(byte[] graphDef)
        {
            if (graphDef.Length == 0)
                return;
            if (!tf.Context.executing_eagerly())
            {
                ops.get_default_graph().Import(graphDef);
                return;
            }
            var add = tf.Context.GetType().GetMethod("add_function_def")
                ?? throw new NotSupportedException("This release cannot add a function to the eager context.");
            foreach (var function in GraphDef.Parser.ParseFrom(graphDef).Library.Function)
                add.Invoke(tf.Context, new object[] { function });
        }

        public Tensor[] Forward(Dictionary<string, Tensor> values)
        {
            IsInForward = true;
            RunSteps(values, Setup, _json.GetProperty("steps").GetArrayLength());
            IsInForward = false;
            return Targets.Select(name => values[name]).ToArray();
        }

        void RunSteps(Dictionary<string, Tensor> values, int start, int end)
        {
            for (var index = start; index < end; index++)
            {
                var step = _json.GetProperty("steps")[index];
                var signature = OpSignature.Of(step.GetProperty("op").GetString());
                var inputs = step.GetProperty("inputs").EnumerateArray().Select(each => each.ValueKind == JsonValueKind.Array
                    ? Strings(each).Select(name => values[name]).ToArray()
                    : (object)values[each.GetString()]);
                var attrs = step.GetProperty("attrs").EnumerateObject()
                    .SelectMany(attr => new[] { attr.Name, ReadAttr(attr.Value, signature.AttrType(attr.Name)) });
                var call = new OpCall(signature, inputs.ToArray(), attrs.ToArray());
                // This drops the cached kernel, so that it draws its first samples again.
                if (signature.Definition.IsStateful && call.GivenAttrs.Contains("seed"))
                    tf.Context.set_global_seed(null);
                var outputs = OpRunner.Execute(call);
                // As the binding's ExecuteOp does, record no attribute that was left at its default.
                var recorded = call.AllAttrs().SelectMany(pair => new[] { pair.Key, AttrValues.ToBinding(pair.Value) });
                if (tf.Runner.MustRecordGradient())
                    tf.Runner.RecordGradient(signature.Name, call.Inputs, recorded.ToArray(), outputs);
                for (var i = 0; i < outputs.Length; i++)
                    values[$"{index}:{i}"] = outputs[i];
            }
        }

        static object ReadAttr(JsonElement value, string type)
        {
            T[] Items<T>(string item) => value.EnumerateArray().Select(each => (T)ReadAttr(each, item)).ToArray();
            return type switch
            {
                "int" => value.GetInt64(),
                "float" => double.Parse(value.GetString(), System.Globalization.CultureInfo.InvariantCulture),
                "bool" => value.GetBoolean(),
                "string" => value.GetString(),
                "type" => (TF_DataType)value.GetInt32(),
                "shape" => value.ValueKind == JsonValueKind.Null ? Values.UnknownShape : Values.ShapeOf(Items<long>("int")),
                "func" => new NameAttrList { Name = value.GetString() },
                "list(func)" => Items<NameAttrList>("func"),
                "list(int)" => Items<long>("int"),
                "list(float)" => Items<double>("float"),
                "list(bool)" => Items<bool>("bool"),
                "list(string)" => Items<string>("string"),
                "list(type)" => Items<TF_DataType>("type"),
                "list(shape)" => (object)Items<TensorShapeProto>("shape"),
                _ => throw new NotSupportedException($"A case cannot have an attribute of type {type}."),
            };
        }
    }
}
