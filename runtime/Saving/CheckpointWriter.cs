using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;
using Saved = Tensorflow.TrackableObjectGraph.Types.TrackableObject;

namespace GradGap
{
    /// <summary>Writes objects as Python's tf.train.Checkpoint does: their values, and a graph that says which is which.</summary>
    internal static class CheckpointWriter
    {
        public static void Write(Tracked root, string prefix)
        {
            var tensors = new Dictionary<string, Tensor>();
            try
            {
                var graph = Describe(root, tensors);
                if (tensors.Count == 0)
                    throw new InvalidOperationException($"The checkpoint holds nothing to write to {prefix}.");
                // The binding makes a string only of text, and these bytes are none.
                var value = new TensorProto { Dtype = DataType.DtString, TensorShape = new TensorShapeProto(), StringVal = { graph.ToByteString() } };
                var parts = new Dictionary<string, Tensor> { [Bundle.GraphKey] = Stored.Execute("Const", new object[0], "dtype", tf.@string, "value", value)[0] };
                Replace(prefix, parts, tensors);
            }
            finally
            {
                // While a read lives, the next update of its variable makes a copy.
                foreach (var tensor in tensors.Values)
                    NativeMemory.Free(tensor);
            }
        }

        /// <summary>The data files of a checkpoint, whatever its index says.</summary>
        public static string[] DataFiles(string prefix) => Directory.GetFiles(Path.GetDirectoryName(prefix))
            .Where(file => Regex.IsMatch(Path.GetFileName(file), $@"^{Regex.Escape(Path.GetFileName(prefix))}\.data-\d{{5}}-of-\d{{5}}$")).ToArray();

        static TrackableObjectGraph Describe(Tracked root, Dictionary<string, Tensor> tensors)
        {
            var (graph, all) = (new TrackableObjectGraph(), root.All());
            var ids = Enumerable.Range(0, all.Count).ToDictionary(id => all[id].Node);
            void Add(string path, Stored value)
            {
                graph.Nodes.Add(new Saved());
                if (value is null)
                    return;
                var key = $"{path}/.ATTRIBUTES/{value.Attribute}";
                graph.Nodes.Last().Attributes.Add(new Saved.Types.SerializedTensor { Name = value.Attribute, CheckpointKey = key });
                foreach (var (suffix, tensor) in value.Suffixes.Zip(value.Read(), (suffix, tensor) => (suffix, tensor)))
                    tensors.Add(key + suffix, tensor);
            }
            foreach (var (path, node) in all)
            {
                Add(path, node.Value);
                graph.Nodes.Last().Children.Add(node.Children.Select(child => new Saved.Types.ObjectReference { LocalName = child.Name, NodeId = ids[child.Node] }));
            }
            var variables = all.Where(each => each.Node.Value is StoredVariable)
                .Select(each => (each.Path, Id: ids[each.Node], ((StoredVariable)each.Node.Value).Variable)).ToArray();
            foreach (var (path, node) in all.Where(each => each.Node.Optimizer is not null))
            {
                if (node.Optimizer.SlotOutside(variables.Select(each => each.Variable)) is { } lost)
                    throw new InvalidOperationException(
                        $"The checkpoint's {path} has the slot {lost} for a variable that the checkpoint does not hold. Add that variable, or its model.");
                foreach (var variable in variables)
                    foreach (var (name, slot) in node.Optimizer.SlotsOf(variable.Variable))
                    {
                        graph.Nodes[ids[node]].SlotVariables.Add(new Saved.Types.SlotVariableReference
                        {
                            OriginalVariableNodeId = variable.Id, SlotName = name, SlotVariableNodeId = graph.Nodes.Count,
                        });
                        Add($"{variable.Path}/.OPTIMIZER_SLOT/{path}/{Tracked.Escaped(name)}", new StoredVariable(slot));
                    }
            }
            return graph;
        }

        /// <summary>
        /// A data file's name has the number of shards. So one shard replaces two and two replace one, and the old index has its data
        /// until it is itself replaced.
        /// </summary>
        static void Replace(string prefix, Dictionary<string, Tensor> graph, Dictionary<string, Tensor> values)
        {
            var shards = 1;
            SafeWrite.ReplaceFiles(prefix + ".index", staged =>
            {
                var target = Path.Combine(staged, Path.GetFileName(prefix));
                if (Bundle.Shards(prefix) != 1)
                {
                    Bundle.Write(target, graph.Concat(values).ToDictionary(pair => pair.Key, pair => pair.Value));
                    return;
                }
                shards = 2;
                Bundle.Write(target + "-0", graph);
                Bundle.Write(target + "-1", values);
                try
                {
                    Stored.Execute(
                        "MergeV2Checkpoints", new object[] { tf.constant(new[] { target + "-0", target + "-1" }), tf.constant(target) }, "delete_old_dirs", false);
                }
                catch (TensorflowException error)
                {
                    throw new IOException(error.Message, error);
                }
            }, then: () => Array.ForEach(Array.FindAll(DataFiles(prefix), file => !file.EndsWith($"-of-{shards:00000}", StringComparison.Ordinal)), File.Delete));
        }
    }
}
