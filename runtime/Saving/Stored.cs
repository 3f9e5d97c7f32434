using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>What one object keeps in a checkpoint: a tensor for each of its suffixes.</summary>
    internal abstract class Stored
    {
        public virtual string Attribute => "VARIABLE_VALUE";
        public virtual string[] Suffixes => new[] { "" };

        /// <summary>Whether a checkpoint may lack it.</summary>
        public virtual bool IsOptional => false;

        /// <summary>New tensors, which the caller frees.</summary>
        public abstract Tensor[] Read();

        /// <summary>What it is, if it cannot take these. Else null.</summary>
        public abstract string Misfit(Tensor[] saved);

        public abstract void Assign(Tensor[] saved);

        public static string Describe(TF_DataType dtype, long[] dims) => $"{dtype.as_numpy_name()} of the shape ({string.Join(", ", dims ?? new long[0])})";

        public static Tensor[] Execute(string op, object[] inputs, params object[] attrs)
            => EagerOps.Execute(new OpCall(OpSignature.Of(op), inputs, attrs));

        /// <summary>A size of -1, or null for all, takes any.</summary>
        protected static string Unless(Tensor saved, TF_DataType dtype, long[] dims)
            => saved.DType() == dtype
                && (dims is null || (saved.rank == dims.Length && dims.Zip(Shapes.ActualDims(saved), (a, b) => a < 0 || a == b).All(same => same)))
                ? null
                : Describe(dtype, dims);
    }

    internal sealed class StoredVariable : Stored
    {
        public StoredVariable(IVariableV1 variable) => Variable = variable;

        public IVariableV1 Variable { get; }

        TF_DataType DType => Variable.dtype.as_base_dtype();

        // The result shares the variable's memory.
        public override Tensor[] Read() => Execute("ReadVariableOp", new object[] { Variable.Handle }, "dtype", DType);

        public override string Misfit(Tensor[] saved) => Unless(saved[0], DType, Variable.shape.ndim == 0 ? new long[0] : Variable.shape.dims);

        public override void Assign(Tensor[] saved) => Variable.assign(saved[0], read_value: false);
    }

    /// <summary>A number in a StrongBox, which Python sees as a variable.</summary>
    internal sealed class StoredNumber : Stored
    {
        readonly IStrongBox _box;
        readonly bool _isOptional;

        public StoredNumber(IStrongBox box, bool isOptional = false) => (_box, _isOptional) = (box, isOptional);

        public override bool IsOptional => _isOptional;

        TF_DataType DType => _box.Value switch { int => tf.int32, long => tf.int64, float => tf.float32, _ => tf.float64 };

        public override Tensor[] Read()
        {
            var one = Array.CreateInstance(_box.Value.GetType(), 1);
            one.SetValue(_box.Value, 0);
            return new[] { ConstantTensors.FromArray(one, new long[0], DType) };
        }

        public override string Misfit(Tensor[] saved) => Unless(saved[0], DType, new long[0]);

        public override void Assign(Tensor[] saved)
        {
            var (one, bytes) = (Array.CreateInstance(_box.Value.GetType(), 1), ConstantTensors.BytesOf(saved[0]));
            System.Buffer.BlockCopy(bytes, 0, one, 0, bytes.Length);
            _box.Value = one.GetValue(0);
        }
    }

    /// <summary>A mutable lookup table.</summary>
    internal sealed class StoredTable : Stored
    {
        readonly Tensor _handle;
        readonly TF_DataType _keys, _values;

        public StoredTable(Tensor handle, TF_DataType keys, TF_DataType values) => (_handle, _keys, _values) = (handle, keys, values);

        public override string Attribute => "table";
        public override string[] Suffixes => new[] { "-keys", "-values" };

        public override Tensor[] Read() => Execute("LookupTableExportV2", new object[] { _handle }, "Tkeys", _keys, "Tvalues", _values);

        public override string Misfit(Tensor[] saved)
        {
            var now = Read();
            var misfit = now.Zip(saved, (own, given) => Unless(given, own.DType(), Shapes.ActualDims(own).Skip(1).Prepend(-1).ToArray()))
                .FirstOrDefault(each => each is not null);
            Array.ForEach(now, NativeMemory.Free);
            return misfit is null ? null : $"a table with {misfit}";
        }

        public override void Assign(Tensor[] saved) => Execute("LookupTableImportV2", new object[] { _handle, saved[0], saved[1] });
    }

    /// <summary>A layer that learns words.</summary>
    internal interface IHasVocabulary
    {
        /// <summary>Null until it is adapted.</summary>
        string[] Vocabulary { get; set; }
    }

    internal sealed class StoredVocabulary : Stored
    {
        readonly IHasVocabulary _layer;

        public StoredVocabulary(IHasVocabulary layer) => _layer = layer;

        // Python's checkpoints have none.
        public override bool IsOptional => _layer.Vocabulary is not null;

        public override Tensor[] Read()
            => new[] { tf.constant(_layer.Vocabulary ?? throw new InvalidOperationException("A TextVectorization has no vocabulary to save. Call adapt first.")) };

        public override string Misfit(Tensor[] saved) => Unless(saved[0], tf.@string, new[] { -1L });

        public override void Assign(Tensor[] saved) => _layer.Vocabulary = saved[0].StringData();
    }
}
