using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Threading;
using Tensorflow;
using Tensorflow.Eager;
using Tensorflow.Gradients;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// Puts <see cref="Backprop"/> in place of the tape's own backward pass, on every thread. That takes
    /// members that the binding keeps private, and all of them are looked up before anything changes.
    /// </summary>
    internal sealed class TapeRepair
    {
        const BindingFlags Members = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        static readonly object Installing = new();
        static TapeRepair _installed;

        readonly FieldInfo _runner = Field(typeof(tensorflow), "_runner", typeof(ThreadLocal<IEagerRunner>));
        readonly FieldInfo _ops = Field(typeof(Tape), "op_tape_", typeof(IDictionary));
        readonly FieldInfo _tensors = Field(typeof(Tape), "tensor_tape_", typeof(Dictionary<long, long>));
        readonly FieldInfo _persistent = Field(typeof(Tape), "_persistent", typeof(bool));
        readonly FieldInfo _dtype = Field(typeof(TapeTensor), "dtype", typeof(TF_DataType));
        readonly FieldInfo _shape = Field(typeof(TapeTensor), "shape", typeof(object));
        readonly PropertyInfo _shapeValue;
        readonly Func<object, Entry> _entry;

        TapeRepair()
        {
            _shapeValue = Property(_shape.FieldType, "Value", typeof(object));
            var entryType = _ops.FieldType.GetProperty("Values")?.PropertyType.GetGenericArguments().Last()
                ?? throw Differs(typeof(Tape), "op_tape_");
            var entry = Expression.Parameter(typeof(object));
            Expression Read(string name, Type type)
                => Expression.Property(Expression.Convert(entry, entryType), Property(entryType, name, type));
            var copy = Expression.New(
                typeof(Entry).GetConstructors()[0],
                Read("op_type", typeof(string)),
                Read("input_tensor_id", typeof(long[])),
                Read("output_tensor_info", typeof(TapeTensor[])),
                Read("backward_function", typeof(BackwardFunction)));
            _entry = Expression.Lambda<Func<object, Entry>>(copy, entry).Compile();
        }

        /// <summary>True when this call changed the tape.</summary>
        public static bool Install()
        {
            lock (Installing)
            {
                var parameters = typeof(IEagerRunner).GetMethod(nameof(Runner.TFE_TapeGradient))?.GetParameters();
                // Releases whose tape takes no unconnected_gradients have neither of its faults.
                if (_installed != null || parameters?.Length == 4)
                    return false;
                var map = typeof(Runner).GetInterfaceMap(typeof(IEagerRunner));
                if (!map.TargetMethods.Any(method => method.DeclaringType == typeof(Runner)))
                    throw Differs(typeof(IEagerRunner), nameof(Runner.TFE_TapeGradient));
                _installed = new TapeRepair();
                _installed._runner.SetValue(tf, new ThreadLocal<IEagerRunner>(() => new Runner()));
                return true;
            }
        }

        static FieldInfo Field(Type owner, string name, Type type)
            => owner.GetField(name, Members) is { } field && type.IsAssignableFrom(field.FieldType) ? field : throw Differs(owner, name);

        static PropertyInfo Property(Type owner, string name, Type type)
            => owner.GetProperty(name, Members) is { } property && property.PropertyType == type ? property : throw Differs(owner, name);

        static Exception Differs(Type owner, string member) => new NotSupportedException(
            $"Repair() cannot mend the tape of TensorFlow.NET {Seam.BindingVersion}: {owner.Name}.{member} is missing or has changed. "
            + "Nothing was changed. Register() still adds the missing gradients.");

        /// <summary>The recorded ops, last first. A tape that is not persistent gives them up.</summary>
        public List<Entry> TakeEntries(ITape tape)
        {
            var recorded = (IDictionary)_ops.GetValue(tape);
            var ids = new long[recorded.Count];
            var entries = new object[recorded.Count];
            recorded.Keys.CopyTo(ids, 0);
            recorded.Values.CopyTo(entries, 0);
            Array.Sort(ids, entries);
            if (!IsPersistent(tape))
                recorded.Clear();
            var result = new List<Entry>(entries.Length);
            for (var i = entries.Length - 1; i >= 0; i--)
                result.Add(_entry(entries[i]));
            return result;
        }

        public bool IsPersistent(ITape tape) => (bool)_persistent.GetValue(tape);

        public Dictionary<long, long> Watched(ITape tape) => (Dictionary<long, long>)_tensors.GetValue(tape);

        /// <summary>An output's dtype, and its Shape or, where that is unknown, the Tensor itself.</summary>
        public (TF_DataType, object) Describe(TapeTensor output)
            => ((TF_DataType)_dtype.GetValue(output), _shapeValue.GetValue(_shape.GetValue(output)));

        public readonly struct Entry
        {
            public Entry(string op, long[] inputs, TapeTensor[] outputs, BackwardFunction backward)
                => (Op, Inputs, Outputs, Backward) = (op, inputs, outputs, backward);

            public string Op { get; }
            public long[] Inputs { get; }
            public TapeTensor[] Outputs { get; }
            public BackwardFunction Backward { get; }
        }

        sealed class Runner : EagerRunner, IEagerRunner
        {
#pragma warning disable CS0109 // Old releases have no such member to hide.
            public new Tensor[] TFE_TapeGradient(
                ITape tape, Tensor[] target, Tensor[] sources, List<Tensor> output_gradients, Tensor[] sources_raw, string unconnected_gradients)
                => new Backprop(_installed, tape).Run(target, sources, output_gradients, unconnected_gradients);
#pragma warning restore CS0109
        }
    }
}
