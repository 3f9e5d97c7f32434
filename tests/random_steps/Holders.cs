// What the C# in holders.py refers to.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Tensorflow.NumPy;

enum Level
{
}

interface IHolds<T>
{
    T Get();

    void Put(T value);
}

struct Pair<T> : IHolds<T>
{
    public T Second;

    public T Get() => Second;

    public void Put(T value) => Second = value;
}

sealed class Box<T> : IHolds<T>
{
    public Box(T item) => Item = item;

    public T Item { get; set; }

    T IHolds<T>.Get() => Item;

    void IHolds<T>.Put(T value) => Item = value;

    public IEnumerable<T> Repeated()
    {
        while (true)
            yield return Item;
    }

    public async Task<T> GetAsync()
    {
        await Task.CompletedTask;
        return Item;
    }

    public T GetOnAnotherThread() => Task.Run(() => Item).Result;
}

abstract class Base<T>
{
    public T Through() => Get();

    public abstract void Put(T value);

    protected abstract T Get();
}

sealed class Derived<T> : Base<T>
{
    T _value;

    public Derived(T value) => _value = value;

    public override void Put(T value) => _value = value;

    protected override T Get() => _value;
}

sealed record Options<T>(T Value, string Name = "options");

sealed class Items<T> : List<T>
{
    public T Newest => this[Count - 1];
}

static class Holding
{
    public static void Replace<T>(ICollection<T> items, T item)
    {
        items.Clear();
        items.Add(item);
    }

    public static Lazy<Box<T>> Later<T>(T value) => new(() => new Box<T>(value));

    public static (T[] Source, IEnumerable<T> Query) Deferred<T>(T value)
    {
        var source = new[] { value };
        return (source, source.Where(_ => true).Select(each => each));
    }

    public static (Func<T> Get, Action<T> Put) Closed<T>(T value) => (() => value, given => value = given);

    /// <summary>More than a step may watch, whatever the type.</summary>
    public static List<T> Rows<T>(T value) => Enumerable.Repeat(value, 600_000).ToList();

    public static NDArray Numbers(float value) => np.array(Enumerable.Repeat(value, 800_000).ToArray());
}

namespace Microsoft.Mine
{
    sealed class Slot<T>
    {
        public T V;

        public T Read() => V;
    }
}

namespace Tensorflow.Mine
{
    sealed class Slot<T>
    {
        public T V;
    }
}

namespace GradGap
{
    sealed class Slot<T>
    {
        public T V;
    }
}
