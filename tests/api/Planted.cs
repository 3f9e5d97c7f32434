using System;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>Stands in for the generated API: some functions that are right, and one with each kind of fault.</summary>
    public static class TF
    {
        static Tensor T(object value) => value switch
        {
            Tensor tensor => tensor is Tensorflow.NumPy.NDArray ? Parity.Packed.Of(tensor).ToTensor() : tensor,
            ResourceVariable variable => variable.AsTensor(),
            Array array when array.GetType().GetElementType().IsPrimitive => Op("Reshape",
                Op("Pack", (object)array.Cast<object>().Select(T).ToArray()),
                ConstantTensors.Vector(Enumerable.Range(0, array.Rank).Select(axis => (long)array.GetLength(axis)).ToArray())),
            Array rows => Op("Pack", (object)rows.Cast<object>().Select(T).ToArray()),
            _ => Parity.Literals.ToTensor(value),
        };

        static Tensor Op(string op, params object[] inputs) => OpRunner.Run(op, inputs)[0];

        static Tensor Zero(object x) => Op("Sub", T(x), Op("StopGradient", T(x)));

        static Tensor Checked(string name, object x)
            => T(x).dtype == TF_DataType.TF_BOOL ? throw new ArgumentException($"{name} cannot be bool") : T(x);

        public static Tensor exp(object x, string name = null) => math.exp(x);
        public static Tensor identity(object input, string name = null) => Op("Identity", T(input));
        public static Tensor stop_gradient(object input, string name = null) => Op("StopGradient", T(input));
        public static Tensor add_n(object inputs) => math.add_n(inputs);
        public static Tensor round(object x) => throw new NotSupportedException("This was not compiled.");

        public static Tensor sin(object x) => Op("Cos", T(x));
        public static Tensor cos(object x) => Op("ExpandDims", Op("Cos", T(x)), T(0));
        public static Tensor tan(object x) => OpRunner.Run("Cast", new object[] { Op("Tan", T(x)) }, "DstT", TF_DataType.TF_DOUBLE)[0];
        public static Tensor[] sign(object x) => new[] { Op("Sign", T(x)) };
        public static Tensor tanh(object x) => Op("StopGradient", Op("Tanh", T(x)));
        public static Tensor ones_like(object input) => Op("AddV2", Op("OnesLike", T(input)), Op("Mul", T(input), T(0f)));
        public static Tensor sinh(object x) => Op("AddV2", Op("Sinh", T(x)), Zero(x));
        public static Tensor cosh(object x) => Op("AddV2", Op("Cosh", T(x)), Op("Square", Zero(x)));
        public static Tensor atan(object x) => T(x).op is null && T(x).ToArray<float>()[0] == 0 ? null : Op("Atan", T(x));
        public static Tensor asinh(object x) => Op("Reshape", Op("Asinh", T(x)), ConstantTensors.Vector(T(x).shape.dims));
        public static Tensor square(object x) => Op("Square", x is ResourceVariable or Array ? null : T(x));
        public static Tensor negative(object x) => Op("Neg", T(x));
        public static Tensor subtract(object y, object x) => Op("Sub", T(x), T(y));
        public static Tensor abs(object x) => Op("Abs", Checked("it", x));

        public static Tensor floor(object x)
        {
            if (T(x).rank == 0)
                System.Diagnostics.Process.GetCurrentProcess().Kill();
            return Op("Floor", T(x));
        }

        public static class math
        {
            public static Tensor exp(object x, string name = null) => Op("Exp", Checked("x", x));
            public static Tensor negative(object x) => T(x);
            public static Tensor add_n(object inputs) => Op("AddN", (object)((Array)inputs).Cast<object>().Select(T).ToArray());
        }

        public static class nn
        {
            public static (Tensor indices, Tensor values) top_k(object input, object k)
                => OpRunner.Run("TopKV2", new object[] { T(input), T(k) }) is var both ? (both[0], both[1]) : default;

            /// <summary>Right for axis 0. For another it has Python's fault.</summary>
            public static (Tensor mean, Tensor variance) moments(object x, object axes)
            {
                var mean = OpRunner.Run("Mean", new object[] { T(x), T(axes) }, "keep_dims", true)[0];
                var squares = Op("SquaredDifference", T(x), axes is int[] list && list[0] == 0 ? mean : Op("StopGradient", mean));
                return (Op("Mean", T(x), T(axes)), Op("Mean", squares, T(axes)));
            }
        }

        public static class random
        {
            static Tensor Draw(string op, object shape) => OpRunner.Run(op, new object[] { T(shape) }, "dtype", TF_DataType.TF_FLOAT)[0];

            public static Tensor uniform(object shape) => Draw("RandomUniform", shape);
            public static Tensor normal(object shape) => Op("Mul", Draw("RandomStandardNormal", shape), T(1.2f));
        }

        public static class sparse
        {
            public sealed record SparseTensor(Tensor indices, Tensor values, Tensor dense_shape);

            public static SparseTensor reorder(SparseTensor sp_input)
                => OpRunner.Run("SparseReorder", new object[] { sp_input.indices, sp_input.values, sp_input.dense_shape }) is var parts
                    ? new(parts[0], parts[1], sp_input.dense_shape)
                    : null;
        }
    }
}
