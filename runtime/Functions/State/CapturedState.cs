using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.NumPy;

namespace GradGap
{
    /// <summary>
    /// All the memory that some functions can read or write, as it was at one moment. It goes field by field, so it needs
    /// to know no class. A trace holds good while none of it changes.
    /// </summary>
    internal sealed class CapturedState
    {
        // Each call looks at all of it again. The costs are in bytes that take as long to compare.
        public const long UsualBudget = 1 << 20;
        const int CostOfObject = 128, CostOfItem = 16, CostInAMatrix = 512;

        static readonly Type[] Sized = { typeof(Dictionary<,>), typeof(HashSet<>) };

        readonly Reach _reach = new();
        readonly List<Cell> _cells = new();
        readonly List<ILayer> _unbuilt = new();
        readonly Queue<(object Value, Way Way)> _pending = new();
        readonly Dictionary<object, Use> _visited = new(new ByIdentity());
        readonly Dictionary<(Module, int), HashSet<object>> _indices = new();
        readonly bool _trustsKeys;
        bool _hasNewIndex;
        long _left;
        string _problem;

        /// <param name="functions">The step, or a branch.</param>
        /// <param name="budget">How much it may watch.</param>
        /// <param name="trustsKeys">Otherwise it also looks into an inner step that has a key.</param>
        public CapturedState(Delegate functions, long budget, bool trustsKeys = true)
        {
            _trustsKeys = trustsKeys;
            try
            {
                Walk(functions, budget);
            }
            catch (Exception error) when (error is not OutOfMemoryException)
            {
                _problem = Reach.Unwatched($"has state that fails when it is looked at ({error.GetBaseException().Message})");
            }
            (_visited, _pending) = (null, null);
        }

        /// <summary>Why this is not all that the functions depend on, after the word "it". Or null.</summary>
        public string Problem => _problem ?? _reach.Problem;

        /// <summary>The same, where a larger budget would do.</summary>
        public string TooLarge { get; private set; }

        /// <summary>The program's methods that the functions may run.</summary>
        public IEnumerable<(MethodBase Method, Instruction[] Code)> Code => _reach.Code;

        /// <summary>The layers that were not built yet.</summary>
        public IEnumerable<ILayer> Unbuilt => _unbuilt;

        /// <summary>Whether a layer has been called for the first time since.</summary>
        public bool HasBuiltALayer => _unbuilt.Exists(layer => layer.Built);

        /// <summary>Whether the functions may write to an NDArray.</summary>
        public bool WritesArrays => _reach.WritesArrays;

        /// <summary>The NDArrays whose elements it watches.</summary>
        public List<Tensor> Arrays { get; } = new();

        /// <summary>The name of a value that has changed since, or null.</summary>
        public string Changed()
        {
            foreach (var cell in _cells)
                if (cell.HasChanged())
                    return cell.Name;
            return null;
        }

        /// <summary>Puts back what has changed, and gives the name of the first such value.</summary>
        public string Undo(bool inLibrary)
        {
            var changed = _cells.FindAll(cell => (inLibrary || !cell.IsLibrarys) && cell.HasChanged());
            changed.ForEach(cell => cell.Restore());
            return changed.FirstOrDefault()?.Name;
        }

        void Walk(Delegate functions, long budget)
        {
            Delegate[] roots;
            // A tape calls the gradients that the program registered.
            lock (Registry.Registering)
                roots = ops.gradientFunctions?.Values.Where(each => each?.Method.DeclaringType?.IsProgram() == true).ToArray() ?? new Delegate[0];
            // An object brings methods, and those name further fields of any object.
            do
            {
                (_left, TooLarge, _hasNewIndex) = (budget, null, false);
                Array.ForEach(new Action[] { _cells.Clear, _unbuilt.Clear, Arrays.Clear, _visited.Clear, _pending.Clear }, clear => clear());
                foreach (var root in roots.Prepend(functions))
                    Visit(root, new Way("that it captures", Use.Whole, false));
                foreach (var field in _reach.Statics)
                    VisitField(null, field, isCopy: false);
                while (_pending.Count > 0 && Problem is null && TooLarge is null)
                    Open(_pending.Peek().Value, _pending.Dequeue().Way);
            }
            while ((_reach.Grow() || _hasNewIndex) && Problem is null);
        }

        static bool Is(Type type, params Type[] generics) => type.IsGenericType && generics.Contains(type.GetGenericTypeDefinition());

        // The elements of a fixed buffer or an inline array are no fields.
        static bool HidesMemory(Type type) => type == typeof(IntPtr) || type == typeof(UIntPtr) || type == typeof(Pointer)
            || (type.IsValueType && type.CustomAttributes.Any(each => each.AttributeType.Name is "UnsafeValueTypeAttribute" or "InlineArrayAttribute"));

        void Visit(object value, Way way)
        {
            if (value is null or string or Enum or MemberInfo || (value.GetType().IsPrimitive && !HidesMemory(value.GetType())))
                return;
            // An object that is met again is opened again, if more of it is needed.
            var isNew = !_visited.TryGetValue(value, out var opened);
            if (isNew)
                _visited[value] = opened = new Use();
            if (opened.Add(way.Use) || isNew)
                _pending.Enqueue((value, way));
        }

        void Open(object value, Way way)
        {
            var type = value.GetType();
            var origin = Origins.Of(type);
            if (value is Delegate function)
                foreach (var part in function.GetInvocationList())
                {
                    _reach.Add(part.Method);
                    Visit(part.Target, new Way(way.Name, Use.Whole, false));
                }
            else if (value is CompiledStep inner)
                OpenCompiled(inner, way);
            else if (value is GradientTape or Tensorflow.Gradients.GradientTape or Tensorflow.Gradients.ITape)
                _problem ??= $"uses the tape {way.Name}, which was opened outside. Open a tape inside the step, or use that one outside";
            else if (SharedArrays.IsShared(value) || value is NDArray)
                OpenArray((Tensor)value, way);
            else if (value is Array items)
                OpenArray(items, way);
            else if (HidesMemory(type) || (origin == Origin.Framework && !Origins.IsPlain(type) && value is not (IFormatProvider or StringComparer)))
                _problem ??= way.IsLibrarys ? null
                    : value is Random ? $"draws random numbers in C#, from {way.Name}. Use tf.random"
                    : Reach.Unwatched($"uses the {type.Title()} in the C# variable {way.Name}");
            else if (origin switch
            {
                Origin.Library => !LibraryParts.IsSettled(type),
                Origin.Framework => value is not (IFormatProvider or StringComparer or System.Text.RegularExpressions.Regex),
                _ => !way.IsLibrarys || !Origins.IsBindingsOwn(type),
            })
                OpenObject(value, way);
        }

        /// <summary>It is traced along with its caller. Its key, if it has one, stands for all its state.</summary>
        void OpenCompiled(CompiledStep inner, Way way)
        {
            if (inner.Key is null || !_trustsKeys)
                Visit(inner.Step, way);
            else
                Watch(new StepKey(inner.Key), way, CostOfObject);
        }

        void OpenObject(object value, Way way)
        {
            var type = value.GetType();
            _reach.Add(type);
            if (value is ILayer { Built: false } layer)
                _unbuilt.Add(layer);
            // Only of these is it known where the size and the items are.
            var isSimple = Is(type, typeof(List<>)) || (Is(type, Sized) && way.Use.Indices.Count == 0)
                || (value is not IEnumerable && (Origins.Of(type) == Origin.Library || value is IStructuralEquatable));
            var use = value is ILayer ? Use.ByOps : isSimple || way.Use.NeedsItems ? way.Use : Use.Whole;
            var fields = Cell.FieldsOf(type);
            var isLibrarys = way.IsLibrarys
                || (value is not (Tensors or Shape) && Array.Exists(fields, field => Origins.Of(field.DeclaringType) == Origin.Library));
            var inside = new Way(way.Name, use, isLibrarys);
            if (!way.IsCopy && ObjectFields.Of(type).Length > 0)
                Watch(new ObjectFields(value), inside, CostOfObject);
            foreach (var field in fields)
                if (field.IsProgram())
                    VisitField(value, field, way.IsCopy);
                else if (LibraryParts.HoldsLayers(field))
                    foreach (var inner in Watch(new LayerList(value, field), inside, CostOfObject).Layers)
                        Visit(inner, inside);
                else if (!LibraryParts.IsScratch(field))
                    Visit(field.GetValue(value), new Way(way.Name, use, isLibrarys, field.FieldType.IsValueType));
        }

        void VisitField(object owner, FieldInfo field, bool isCopy)
        {
            if (_reach.UseOf(field) is not { } use)
                return;
            var cell = new OneValue(() => field.GetValue(owner), value => field.SetValue(owner, value), use);
            var way = new Way(field.Name == "<>4__this" ? "this" : field.Title(), Resolved(use), false, field.FieldType.IsValueType);
            if (!isCopy && (!field.IsInitOnly || _reach.Writes(field)))
                Watch(cell, way, CostOfObject);
            _hasNewIndex |= _indices.TryGetValue(Reach.KeyOf(field), out var values) && values.Add(cell.Was);
            Visit(cell.Was, way);
        }

        /// <summary>With numbers for the indices: what the field holds in any object. One that the code itself sets may be any number.</summary>
        Use Resolved(Use use)
        {
            if (use.Indices.Count == 0)
                return use;
            if (use.NeedsItems || use.Indices.OfType<FieldInfo>().Any(field => field.FieldType != typeof(int) || _reach.Writes(field)))
                return Use.Whole;
            return use.With(use.Indices.SelectMany(index => index is FieldInfo field ? ValuesOf(field) : new HashSet<object> { index }));
        }

        // A new object has 0.
        HashSet<object> ValuesOf(FieldInfo index)
        {
            _hasNewIndex |= !_indices.ContainsKey(Reach.KeyOf(index));
            return _indices.TryGetValue(Reach.KeyOf(index), out var values) ? values : _indices[Reach.KeyOf(index)] = new() { 0 };
        }

        void OpenArray(Tensor numbers, Way way)
        {
            // A trace takes the elements of a small one for granted, and the library reads some in C#, as conditions or shapes.
            var isRead = Trace.IsSmall(numbers) ? way.Use.NeedsItems : way.Use.NeedsArrayElements && _reach.TouchesArrays;
            if ((isRead || way.Use.Indices.Count > 0) && Affords((long)numbers.bytesize, way))
            {
                Watch(new Elements(numbers), way, CostOfObject);
                Arrays.Add(numbers);
            }
        }

        void OpenArray(Array items, Way way)
        {
            var type = items.GetType().GetElementType();
            Way Inside(Use use) => new(way.Name, use, way.IsLibrarys, type.IsValueType);
            if (!way.Use.NeedsItems)
                foreach (int index in way.Use.Indices.Where(index => items.Rank == 1 && (uint)(int)index < items.Length))
                {
                    var item = new OneValue(() => items.GetValue(index), value => items.SetValue(value, index), way.Use.OfItem);
                    Visit(Watch(item, way, CostOfObject).Was, Inside(Resolved(way.Use.OfItem)));
                }
            else if (type.IsPrimitive && !HidesMemory(type))
            {
                if (Affords(items.LongLength > _left ? items.LongLength : System.Buffer.ByteLength(items), way) && items.Length > 0)
                    Watch(new Elements(items), way, CostOfObject);
            }
            else if (items.Length > 0 && Affords(items.LongLength * (items.Rank == 1 ? CostOfItem : CostInAMatrix), way))
                foreach (var item in Watch(new ArrayItems(items), way, 0).Were)
                    Visit(item, Inside(way.Use));
        }

        T Watch<T>(T cell, Way way, int cost) where T : Cell
        {
            (cell.Name, cell.IsLibrarys) = (way.Name, way.IsLibrarys);
            if (Affords(cost, way))
                _cells.Add(cell);
            return cell;
        }

        bool Affords(long cost, Way way)
        {
            if ((_left -= cost) < 0)
                TooLarge ??= $"reads the C# variable {way.Name}, which is too large to check in every call. "
                    + "Pass a batch as an argument, keep the data in a tensor, or compile it with key:";
            return _left >= 0;
        }

        /// <summary>How a value was reached.</summary>
        readonly struct Way
        {
            public Way(string name, Use use, bool isLibrarys, bool isCopy = false) => (Name, Use, IsLibrarys, IsCopy) = (name, use, isLibrarys, isCopy);

            public string Name { get; }
            public Use Use { get; }

            /// <summary>Through a field of the library's. The locks and native handles there are its own affair.</summary>
            public bool IsLibrarys { get; }

            /// <summary>It is a copy of a struct, which is watched where it lies.</summary>
            public bool IsCopy { get; }
        }

        sealed class ByIdentity : IEqualityComparer<object>
        {
            bool IEqualityComparer<object>.Equals(object first, object second) => ReferenceEquals(first, second);

            public int GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);
        }
    }
}
