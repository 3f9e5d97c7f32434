using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using Tensorflow;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>The objects of a SavedModel, brought to life: variables, constants, assets, tables and functions. Object 0 is the root.</summary>
    internal sealed class SavedObjects
    {
        static long _loads;

        readonly SavedFiles _files;
        readonly FunctionLibrary _library;
        readonly Dictionary<string, Tensor> _stored;
        readonly Dictionary<int, string> _keys = new();
        readonly Dictionary<int, ResourceVariable> _variables = new();
        readonly Dictionary<int, Tensor> _tensors = new();

        public SavedObjects(SavedFiles files)
        {
            (_files, Graph) = (files, files.MetaGraph.ObjectGraphDef);
            var functions = files.MetaGraph.GraphDef.Library ??= new FunctionDefLibrary();
            RequireOps(functions);
            SavedGradients.Embed(files.MetaGraph);
            PlaceSoftly(functions.Function.SelectMany(function => function.NodeDef));
            var load = Interlocked.Increment(ref _loads);
            foreach (var node in functions.Function.SelectMany(function => function.NodeDef))
            {
                MakeAnonymous(node);
                // As in Python, each load draws from the start. With a shared kernel that would depend on when the last was collected.
                if (OpSignature.Exists(node.Op) && NativeStep.IsSeeded(node))
                    node.Attr["_gradgap_load"] = AttrValues.ToProto(load);
            }
            _library = new FunctionLibrary(() => functions);
            _stored = Bundle.Read(SavedFiles.CheckpointIn(files.Folder));
            MatchCheckpoint();
            foreach (var id in _keys.Keys.Where(id => Graph.Nodes[id].Variable is not null).OrderBy(id => id))
                _variables[id] = NewVariable(Graph.Nodes[id].Variable, _keys[id]);
            foreach (var id in Enumerable.Range(0, Graph.Nodes.Count))
                if (Graph.Nodes[id].Resource is not null)
                    Initialise(id);
                else if (Graph.Nodes[id].Asset is not null)
                    TensorOf(id);
        }

        public SavedObjectGraph Graph { get; }

        public int? Child(int? parent, string name)
            => parent is int id ? Graph.Nodes[id].Children.FirstOrDefault(child => child.LocalName == name)?.NodeId : null;

        public ResourceVariable Variable(int id) => _variables.TryGetValue(id, out var variable) ? variable : null;

        /// <summary>Null for any object but a table whose contents are saved.</summary>
        public (Tensor Handle, TF_DataType Keys, TF_DataType Values)? MutableTable(int id)
            => _keys.TryGetValue(id, out var key) && _stored.TryGetValue(key + "-keys", out var keys)
                ? (TensorOf(id), keys.dtype, _stored[key + "-values"].dtype)
                : null;

        /// <summary>The traces of a function, of either kind. Any other object has none.</summary>
        public string[] Traces(int? id) => id is not int index ? new string[0]
            : Graph.Nodes[index].BareConcreteFunction is { } bare ? new[] { bare.ConcreteFunctionName }
            : Graph.Nodes[index].Function?.ConcreteFunctions.ToArray() ?? new string[0];

        public NativeFunction Function(string trace) => _library[trace];

        public Tensor[] Call(string trace, Tensor[] inputs)
        {
            var bound = Graph.ConcreteFunctions[trace].BoundInputs;
            foreach (var variable in bound.Select(Variable).Where(variable => variable.IsTrainable()))
                Recorder.Current.Announce(variable);
            return FunctionCall.Run(FunctionalOp.Call(Function(trace)), Values.Join(inputs, bound.Select(TensorOf).ToArray()));
        }

        /// <summary>Everything that the checkpoint had, with the values of now.</summary>
        public Dictionary<string, Tensor> Snapshot()
        {
            var tensors = new Dictionary<string, Tensor>(_stored);
            foreach (var pair in _keys)
                if (Variable(pair.Key) is { } variable)
                    tensors[pair.Value] = Execute("ReadVariableOp", new object[] { variable.Handle }, "dtype", variable.dtype)[0];
                else if (_stored.TryGetValue(pair.Value + "-keys", out var keys))
                {
                    var table = Execute("LookupTableExportV2", new object[] { TensorOf(pair.Key) }, "Tkeys", keys.dtype, "Tvalues",
                        _stored[pair.Value + "-values"].dtype);
                    (tensors[pair.Value + "-keys"], tensors[pair.Value + "-values"]) = (table[0], table[1]);
                }
            return tensors;
        }

        static Tensor[] Execute(string op, object[] inputs, params object[] attrs)
            => EagerOps.Execute(new OpCall(OpSignature.Of(op), inputs, attrs));

        static void RequireOps(FunctionDefLibrary library)
        {
            var ops = library.Function.SelectMany(function => function.NodeDef).Select(node => node.Op)
                .Except(library.Function.Select(function => function.Signature.Name));
            if (ops.Where(op => !OpSignature.Exists(op)).ToArray() is { Length: > 0 } lacking)
                throw new NotSupportedException(
                    $"The model needs the op {string.Join(" and the op ", lacking)}, which the native TensorFlow {tf.VERSION} lacks. "
                    + "Use a newer native library, or load the library that defines it first.");
        }

        /// <summary>Forgets a device that this machine lacks. A session, or a function of the binding's, would insist on it.</summary>
        static void PlaceSoftly(IEnumerable<NodeDef> nodes)
        {
            foreach (var placed in nodes.GroupBy(node => node.Device))
                if (Regex.Match(placed.Key, @"/device:(\w+):(\d{1,9}|\*)$") is { Success: true } device
                    && (int.TryParse(device.Groups[2].Value, out var index) ? index : 0)
                    >= tf.config.list_physical_devices(device.Groups[1].Value).Length)
                    foreach (var node in placed)
                        node.Device = placed.Key.Substring(0, device.Index);
        }

        /// <summary>A table with a name would be shared by two copies of a model, and unknown to other threads.</summary>
        static void MakeAnonymous(NodeDef node)
        {
            if (node.Op is not ("HashTableV2" or "MutableHashTableV2" or "MutableHashTableOfTensorsV2" or "MutableDenseHashTableV2"))
                return;
            node.Op = "Anonymous" + node.Op.Substring(0, node.Op.Length - 2);
            foreach (var name in new[] { "container", "shared_name", "use_node_name_sharing" })
                node.Attr.Remove(name);
        }

        /// <summary>The checkpoint has a graph of objects too. The two are walked side by side, by the children's names.</summary>
        void MatchCheckpoint()
        {
            if (!_stored.TryGetValue(Bundle.GraphKey, out var text))
                throw new InvalidDataException($"The checkpoint in {_files.Folder} does not say which variable is which.");
            var saved = TrackableObjectGraph.Parser.ParseFrom(
                ConstantTensors.BytesOf(Execute("DecodeRaw", new object[] { text }, "out_type", TF_UINT8)[0])).Nodes;
            var (seen, pending) = (new HashSet<int> { 0 }, new Queue<(int, int)>(new[] { (0, 0) }));
            while (pending.Count > 0)
            {
                var (ours, theirs) = pending.Dequeue();
                if (saved[theirs].Attributes.FirstOrDefault(each => each.Name is "VARIABLE_VALUE" or "table") is { } attribute)
                    _keys[ours] = attribute.CheckpointKey;
                var children = saved[theirs].Children.ToLookup(child => child.LocalName);
                foreach (var child in Graph.Nodes[ours].Children)
                    if (children[child.LocalName].FirstOrDefault() is { } match && seen.Add(child.NodeId))
                        pending.Enqueue((child.NodeId, match.NodeId));
            }
            var unmatched = Graph.ConcreteFunctions.Values.SelectMany(trace => trace.BoundInputs).Except(_keys.Keys);
            if (unmatched.Select(id => Graph.Nodes[id].Variable).FirstOrDefault(each => each is not null) is { } lost)
                throw new InvalidDataException($"The checkpoint in {_files.Folder} has no value for the variable {lost.Name}.");
        }

        ResourceVariable NewVariable(SavedVariable saved, string key)
        {
            if (!_stored.TryGetValue(key, out var value) || value.dtype != (TF_DataType)saved.Dtype || !Shapes.Fits(value, saved.Shape))
                throw new InvalidDataException(
                    $"The checkpoint in {_files.Folder} is another model's: it has no fitting value for the variable {saved.Name}.");
            _stored.Remove(key);
            var variable = new ResourceVariable(value, trainable: saved.Trainable, name: saved.Name, dtype: value.dtype);
            KnownVariables.Add(variable);
            return variable;
        }

        void Initialise(int resource)
        {
            var handle = TensorOf(resource);
            if (_keys.TryGetValue(resource, out var key) && _stored.TryGetValue(key + "-keys", out var keys))
                Execute("LookupTableImportV2", new object[] { handle, keys, _stored[key + "-values"] });
            foreach (var trace in Traces(Child(resource, "_initialize")).Take(1))
                Call(trace, new Tensor[0]);
        }

        Tensor TensorOf(int id)
        {
            if (Variable(id) is { } variable)
                return variable.Handle;
            lock (_tensors)
                return _tensors.TryGetValue(id, out var known) ? known : _tensors[id] = NewTensor(id);
        }

        Tensor NewTensor(int id)
        {
            tf.Context.eager_mode();
            using var restore = new Scope(() => tf.Context.restore_mode());
            var saved = Graph.Nodes[id];
            if (saved.Asset is { } asset)
                return tf.constant(_files.AssetPath(asset.AssetFileDefIndex));
            if (saved.Constant is { } constant)
            {
                var value = _files.MetaGraph.GraphDef.Node.First(node => node.Name == constant.Operation).Attr["value"].Tensor;
                return Execute("Const", new object[0], "dtype", (TF_DataType)value.Dtype, "value", value)[0];
            }
            return Traces(Child(id, "_create_resource")).FirstOrDefault() is { } create
                ? Call(create, new Tensor[0])[0]
                : throw new NotSupportedException(
                    $"A function of the model uses an object of the kind {saved.KindCase}, which cannot be loaded.");
        }
    }
}
