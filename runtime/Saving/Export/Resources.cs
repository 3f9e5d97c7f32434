using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>The variables and tables that a trace uses. A handle does not say what it holds, but the ops that take it do.</summary>
    internal sealed class Resources : IDisposable
    {
        readonly Dictionary<object, Resource> _all = new();
        readonly Dictionary<Resource, Tensor[]> _before = new();

        public Resource this[Tensor handle] => _all.TryGetValue(handle.EagerTensorHandle, out var known) ? known
            : _all[handle.EagerTensorHandle] = new Resource(handle);

        /// <summary>Runs an op that no tape or trace sees.</summary>
        public static Tensor[] Run(string op, object[] inputs, params object[] attrs)
        {
            using var unseen = Dispatch.PauseTracing();
            return EagerOps.Execute(new OpCall(OpSignature.Of(op), inputs, attrs));
        }

        public static TensorProto Serialized(Tensor tensor) => TensorProto.Parser.ParseFrom(
            ConstantTensors.BytesOf(Run("DecodeRaw", new object[] { Run("SerializeTensor", new object[] { tensor })[0] }, "out_type", TF_UINT8)[0]));

        /// <summary>Before an op runs.</summary>
        public void Note(NodeDef node, Tensor[] inputs)
        {
            for (var i = 0; i < inputs.Length; i++)
            {
                if (inputs[i].dtype != TF_RESOURCE)
                    continue;
                var resource = this[inputs[i]];
                Learn(resource, node, i);
                if (resource.IsWritten && resource.IsKnown && !_before.ContainsKey(resource))
                    _before[resource] = resource.HasValue ? resource.Read() : null;
            }
        }

        /// <summary>Puts back what the trace changed.</summary>
        public void Dispose()
        {
            foreach (var pair in _before.Where(pair => pair.Value is not null))
                pair.Key.Write(pair.Value);
            _before.Clear();
        }

        static void Learn(Resource resource, NodeDef node, int input)
        {
            TF_DataType? Type(params string[] names) => (TF_DataType?)names.Where(node.Attr.ContainsKey).Select(name => (DataType?)node.Attr[name].Type).FirstOrDefault();
            if (FunctionalOp.Is(node.Op))
            {
                var op = FunctionalOp.Of(node, NativeFunction.Find);
                foreach (var body in op.Functions.Select(function => function.Body))
                    foreach (var (inner, inputs, _) in body.Nodes)
                        for (var i = 0; i < inputs.Length; i++)
                            if (body.HandleBehind(inputs[i]) == input - op.FirstArgument)
                                Learn(resource, inner, i);
                return;
            }
            if (node.Op is "Identity" or "IdentityN")
                return;
            if (node.Op.Contains("Table"))
                (resource.KeyType, resource.DType) = (resource.KeyType ?? Type("Tin", "Tkeys", "Tkey"), resource.DType ?? Type("Tout", "Tvalues", "Tval"));
            else if (node.Op.Contains("Variable") || node.Op.StartsWith("Resource", StringComparison.Ordinal))
                (resource.IsVariable, resource.DType) = (true, resource.DType ?? Type("dtype", "T"));
            resource.IsGathered |= node.Op.StartsWith("ResourceGather", StringComparison.Ordinal);
            resource.IsWritten |= NodeEffects.Of(node) == Effect.Acts && node.Op != "LookupTableExportV2";
            resource.User = node.Op;
        }
    }

    /// <summary>A variable or a table.</summary>
    internal sealed class Resource
    {
        public Resource(Tensor handle) => Handle = handle;

        public Tensor Handle { get; }

        /// <summary>Of a variable, or of a table's values.</summary>
        public TF_DataType? DType { get; set; }

        public TF_DataType? KeyType { get; set; }
        public bool IsVariable { get; set; }
        public bool IsWritten { get; set; }
        public bool IsGathered { get; set; }

        /// <summary>An op that takes it.</summary>
        public string User { get; set; }

        public bool IsKnown => DType is not null && (IsVariable || KeyType is not null);

        public bool HasValue => !IsVariable || ConstantTensors.BytesOf(Resources.Run("VarIsInitializedOp", new object[] { Handle })[0])[0] != 0;

        /// <summary>A variable's value, or a table's keys and values.</summary>
        public Tensor[] Read() => IsVariable
            ? Resources.Run("ReadVariableOp", new object[] { Handle }, "dtype", DType.Value)
            : Resources.Run("LookupTableExportV2", new object[] { Handle }, "Tkeys", KeyType.Value, "Tvalues", DType.Value);

        public void Write(Tensor[] values)
            => Resources.Run(IsVariable ? "AssignVariableOp" : "LookupTableImportV2", values.Prepend(Handle).ToArray<object>());

        /// <summary>Adds what another signature knows of it.</summary>
        public void Join(Resource other) => (DType, KeyType, IsVariable, IsWritten, IsGathered)
            = (DType ?? other.DType, KeyType ?? other.KeyType, IsVariable || other.IsVariable, IsWritten || other.IsWritten, IsGathered || other.IsGathered);
    }
}
