using System;
using System.Linq;
using Tensorflow;
using Spec = Tensorflow.Framework.Models.TensorSpec;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Describes a tensor, as for <c>input_signature</c>. A size of -1 is free, and a null shape is any shape.</summary>
        public static Spec TensorSpec(Shape shape, TF_DataType dtype = TF_DataType.TF_FLOAT, string name = null)
            => Started(new Spec(shape ?? Shape.Null, dtype, name));

        /// <summary>
        /// Compiles a step, as <c>Functions.compile</c> does. Unlike in Python, it is traced again when a C# value that it reads changes.
        /// </summary>
        /// <typeparam name="T">A Tensor, an array or a list of them, or a tuple of tensors with at most one array or list.</typeparam>
        /// <param name="func">The step.</param>
        /// <param name="input_signature">Each call checks its arguments against these.</param>
        /// <param name="jit_compile">Compiles it with XLA too.</param>
        /// <param name="key">Gives it Python's contract: only the arguments and the key cause a new trace.</param>
        public static Func<T> function<T>(Func<T> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 0, _ => func(), input_signature, jit_compile, key);
            return () => call(new Tensor[0]);
        }

        /// <summary>Compiles a step of one tensor.</summary>
        public static Func<Tensor, T> function<T>(Func<Tensor, T> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 1, xs => func(xs[0]), input_signature, jit_compile, key);
            return a => call(new[] { a });
        }

        /// <summary>Compiles a step of two tensors.</summary>
        public static Func<Tensor, Tensor, T> function<T>(
            Func<Tensor, Tensor, T> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 2, xs => func(xs[0], xs[1]), input_signature, jit_compile, key);
            return (a, b) => call(new[] { a, b });
        }

        /// <summary>Compiles a step of three tensors.</summary>
        public static Func<Tensor, Tensor, Tensor, T> function<T>(
            Func<Tensor, Tensor, Tensor, T> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 3, xs => func(xs[0], xs[1], xs[2]), input_signature, jit_compile, key);
            return (a, b, c) => call(new[] { a, b, c });
        }

        /// <summary>Compiles a step of four tensors.</summary>
        public static Func<Tensor, Tensor, Tensor, Tensor, T> function<T>(
            Func<Tensor, Tensor, Tensor, Tensor, T> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 4, xs => func(xs[0], xs[1], xs[2], xs[3]), input_signature, jit_compile, key);
            return (a, b, c, d) => call(new[] { a, b, c, d });
        }

        /// <summary>Compiles a step from any number of tensors to any number. Name the type of a lambda's parameter: <c>(Tensor[] xs) => ...</c>.</summary>
        public static Func<Tensor[], Tensor[]> function(
            Func<Tensor[], Tensor[]> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
            => Compiled(func, null, func, input_signature, jit_compile, key);

        /// <summary>Compiles a step that only has effects.</summary>
        public static Action function(Action func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 0, ForEffects(_ => func()), input_signature, jit_compile, key);
            return () => call(new Tensor[0]);
        }

        /// <summary>Compiles a step of one tensor that only has effects.</summary>
        public static Action<Tensor> function(Action<Tensor> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 1, ForEffects(xs => func(xs[0])), input_signature, jit_compile, key);
            return a => call(new[] { a });
        }

        /// <summary>Compiles a step of two tensors that only has effects.</summary>
        public static Action<Tensor, Tensor> function(
            Action<Tensor, Tensor> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 2, ForEffects(xs => func(xs[0], xs[1])), input_signature, jit_compile, key);
            return (a, b) => call(new[] { a, b });
        }

        /// <summary>Compiles a step of three tensors that only has effects.</summary>
        public static Action<Tensor, Tensor, Tensor> function(
            Action<Tensor, Tensor, Tensor> func, Spec[] input_signature = null, bool jit_compile = false, Func<object> key = null)
        {
            var call = Compiled(func, 3, ForEffects(xs => func(xs[0], xs[1], xs[2])), input_signature, jit_compile, key);
            return (a, b, c) => call(new[] { a, b, c });
        }

        static Func<Tensor[], Tensor[]> ForEffects(Action<Tensor[]> action) => xs =>
        {
            action(xs);
            return new Tensor[0];
        };

        static Func<Tensor[], T> Compiled<T>(Delegate func, int? count, Func<Tensor[], T> step, Spec[] input_signature, bool wantsXla, Func<object> key)
        {
            Start();
            Returned<T>.Require(func, nameof(func));
            var specs = input_signature?.ToArray();
            if (specs is not null && (specs.Length != (count ?? specs.Length) || specs.Any(spec => spec is null)))
                throw new ArgumentException("input_signature must have a TensorSpec for each argument of func.", nameof(input_signature));
            var compiled = Functions.Compile(func, xs => Returned<T>.Flatten(step(xs)), key, wantsXla);
            return xs => Returned<T>.Pack(compiled.Call(specs is null ? xs : RequireFit(xs, specs)));
        }

        static Tensor[] RequireFit(Tensor[] arguments, Spec[] specs)
        {
            if (arguments?.Length != specs.Length)
                throw new ArgumentException($"input_signature has {specs.Length} tensors, and the call has {arguments?.Length ?? 0}.");
            for (var i = 0; i < specs.Length; i++)
            {
                var (given, wanted) = (arguments[i], specs[i].shape?.dims);
                var dims = given is null ? null : given.op is null ? Shapes.ActualDims(given) : given.shape.dims;
                if (given?.DType() != specs[i].dtype || (wanted is not null && dims is not null
                    && (wanted.Length != dims.Length || wanted.Where((size, axis) => size >= 0 && dims[axis] >= 0 && size != dims[axis]).Any())))
                    throw new ArgumentException(
                        $"Argument {i} is {(given is null ? "null" : $"{given.DType()} of shape {Values.Show(dims)}")}, "
                        + $"and input_signature has {specs[i].dtype} of {(wanted is null ? "any shape" : $"shape {Values.Show(wanted)}")}.");
            }
            return arguments;
        }
    }
}
