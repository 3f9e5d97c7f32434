using System;
using System.Collections.Generic;
using System.Reflection;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.Engine;

namespace GradGap
{
    /// <summary>The parts of the library's and .NET's objects that no result depends on. Any other part is watched.</summary>
    internal static class LibraryParts
    {
        // These change only through ops, or never.
        static readonly Type[] Settled =
        {
            typeof(Tensor), typeof(IVariableV1), typeof(IDatasetV2), typeof(Graph), typeof(Operation), typeof(tensorflow), typeof(TrainableModel),
            typeof(Tensorflow.Contexts.Context), typeof(Tensorflow.Functions.ConcreteFunction), typeof(INode), typeof(Google.Protobuf.IMessage),
            typeof(ModelSignature), typeof(IScratch),
        };

        public static bool IsSettled(Type type) => Array.Exists(Settled, each => each.IsAssignableFrom(type));

        /// <summary>Whether a field is rewritten to no effect.</summary>
        public static bool IsScratch(FieldInfo field) => Origins.Of(field.DeclaringType) switch
        {
            // A collection counts even the changes that leave it as it was, and a dictionary makes its views on demand.
            Origin.Framework => field.Name is "_version" or "version"
                || (field.FieldType.Name is "KeyCollection" or "ValueCollection" && field.FieldType.DeclaringType?.Name == field.DeclaringType.Name),
            // AdamW notes the variable that it is updating, Rescaling the tensors of its arguments, and the compiler its delegates.
            Origin.Library => IsWiring(field) || field.FieldType.Name == "DeviceDType" || field.Name.StartsWith("<>9", StringComparison.Ordinal)
                || (field.DeclaringType.Name == "Rescaling" && field.FieldType == typeof(Tensor)),
            _ => false,
        };

        public static bool HoldsLayers(FieldInfo field) => field.FieldType == typeof(List<ILayer>) && field.Name == "_self_tracked_trackables";

        /// <summary>A Sequential without an input wires its layers anew for each shape. <see cref="LayerList"/> watches what it wires.</summary>
        static bool IsWiring(FieldInfo field)
            => field.FieldType == typeof(List<INode>) || field.FieldType == typeof(Dictionary<int, List<INode>>) || HoldsLayers(field)
                || field.Name == "_buildInputShape" || typeof(IModel).IsAssignableFrom(field.DeclaringType.BaseType)
                || (typeof(IModel).IsAssignableFrom(field.DeclaringType) && field.Name is "inputs" or "outputs" or "output_names");
    }

    /// <summary>An object of ours that sets each changeable field before it reads it, in every call.</summary>
    internal interface IScratch
    {
    }

    /// <summary>The methods of this class, and of those inside it, read the elements of an NDArray only through ops.</summary>
    [AttributeUsage(AttributeTargets.Class)]
    internal sealed class OnlyOpsAttribute : Attribute
    {
    }

    /// <summary>The layers inside a layer or a model, without the inputs.</summary>
    internal sealed class LayerList : Cell
    {
        readonly Func<List<ILayer>> _read;
        readonly ILayer[] _all;
        readonly ObjectFields _wiring;

        public LayerList(object owner, FieldInfo field)
        {
            (_read, _wiring) = (() => (List<ILayer>)field.GetValue(owner), new ObjectFields(owner));
            Layers = Array.FindAll(_all = _read().ToArray(), IsNoInput);
        }

        public ILayer[] Layers { get; }

        public override bool HasChanged()
        {
            var (now, count) = (_read(), 0);
            for (var i = 0; i < now.Count; i++)
                if (count < Layers.Length && ReferenceEquals(now[i], Layers[count]))
                    count++;
                else if (IsNoInput(now[i]))
                    return true;
            return count < Layers.Length;
        }

        public override void Restore()
        {
            _wiring.Restore();
            _read().Clear();
            _read().AddRange(_all);
        }

        // The class is in Keras's assembly, which this library does not refer to.
        static bool IsNoInput(ILayer layer) => layer?.GetType() is not { Name: "InputLayer" } type || type.IsProgram();
    }
}
