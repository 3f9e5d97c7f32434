using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

/// <summary>Either tape behind one face.</summary>
sealed class EitherTape : IDisposable
{
    readonly GradGap.GradientTape _ours;
    readonly Tensorflow.Gradients.GradientTape _bindings;

    public EitherTape(bool isOurs) => (_ours, _bindings) = (isOurs ? new GradGap.GradientTape() : null, isOurs ? null : tf.GradientTape());

    public Tensor Watch(Tensor x)
    {
        _ours?.watch(x);
        _bindings?.watch(x);
        return x;
    }

    public Tensor Gradient(Tensor target, Tensor source, Tensor seed = null)
        => _ours is not null ? _ours.gradient(target, source, seed) : _bindings.gradient(target, source, seed is null ? null : new() { seed });

    public void Dispose() => ((IDisposable)_ours ?? _bindings).Dispose();
}

static class Ways
{
    /// <summary>Three calls of a step, so that a compiled one gets past its trace. Each is a result or an error.</summary>
    public static object[] Thrice(Func<Tensor> step, bool compiles, Action between = null)
    {
        GradGap.Gradients.Repair();
        var run = compiles ? GradGap.Functions.compile(step) : step;
        return Enumerable.Range(0, 3).Select(_ =>
        {
            var outcome = Scenarios.Outcome(run);
            between?.Invoke();
            return tf.executing_eagerly() ? outcome : "left in graph mode";
        }).ToArray();
    }
}
