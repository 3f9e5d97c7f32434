using System;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// What <c>tf.Variable</c> makes: the binding's variable with Python's operators. On the binding's own class, <c>2f * v</c> and
    /// <c>-v</c> compute with its address, and <c>x * v</c> does not compile.
    /// </summary>
    public sealed class Variable : ResourceVariable
    {
        internal Variable(Tensor value, bool trainable, string name) : base(value, trainable: trainable, name: name, dtype: value.DType())
        {
        }

        /// <summary>The negative of each element.</summary>
        public static Tensor operator -(Variable x) => Flow.Run("Neg", TF.convert_to_tensor(x));

        /// <summary>The sum, for each element.</summary>
        public static Tensor operator +(Variable x, Variable y) => Run("AddV2", x, y);
        /// <summary>The sum, for each element.</summary>
        public static Tensor operator +(Variable x, Tensor y) => Run("AddV2", x, y);
        /// <summary>The sum, for each element.</summary>
        public static Tensor operator +(Tensor x, Variable y) => Run("AddV2", x, y);
        /// <summary>The sum, for each element.</summary>
        public static Tensor operator +(Variable x, double y) => Run("AddV2", x, y);
        /// <summary>The sum, for each element.</summary>
        public static Tensor operator +(double x, Variable y) => Run("AddV2", x, y);

        /// <summary>The difference, for each element.</summary>
        public static Tensor operator -(Variable x, Variable y) => Run("Sub", x, y);
        /// <summary>The difference, for each element.</summary>
        public static Tensor operator -(Variable x, Tensor y) => Run("Sub", x, y);
        /// <summary>The difference, for each element.</summary>
        public static Tensor operator -(Tensor x, Variable y) => Run("Sub", x, y);
        /// <summary>The difference, for each element.</summary>
        public static Tensor operator -(Variable x, double y) => Run("Sub", x, y);
        /// <summary>The difference, for each element.</summary>
        public static Tensor operator -(double x, Variable y) => Run("Sub", x, y);

        /// <summary>The product, for each element.</summary>
        public static Tensor operator *(Variable x, Variable y) => Run("Mul", x, y);
        /// <summary>The product, for each element.</summary>
        public static Tensor operator *(Variable x, Tensor y) => Run("Mul", x, y);
        /// <summary>The product, for each element.</summary>
        public static Tensor operator *(Tensor x, Variable y) => Run("Mul", x, y);
        /// <summary>The product, for each element.</summary>
        public static Tensor operator *(Variable x, double y) => Run("Mul", x, y);
        /// <summary>The product, for each element.</summary>
        public static Tensor operator *(double x, Variable y) => Run("Mul", x, y);

        /// <summary>The quotient, for each element.</summary>
        public static Tensor operator /(Variable x, Variable y) => Run("RealDiv", x, y);
        /// <summary>The quotient, for each element.</summary>
        public static Tensor operator /(Variable x, Tensor y) => Run("RealDiv", x, y);
        /// <summary>The quotient, for each element.</summary>
        public static Tensor operator /(Tensor x, Variable y) => Run("RealDiv", x, y);
        /// <summary>The quotient, for each element.</summary>
        public static Tensor operator /(Variable x, double y) => Run("RealDiv", x, y);
        /// <summary>The quotient, for each element.</summary>
        public static Tensor operator /(double x, Variable y) => Run("RealDiv", x, y);

        /// <summary>The remainder, for each element.</summary>
        public static Tensor operator %(Variable x, Variable y) => Run("FloorMod", x, y);
        /// <summary>The remainder, for each element.</summary>
        public static Tensor operator %(Variable x, Tensor y) => Run("FloorMod", x, y);
        /// <summary>The remainder, for each element.</summary>
        public static Tensor operator %(Tensor x, Variable y) => Run("FloorMod", x, y);
        /// <summary>The remainder, for each element.</summary>
        public static Tensor operator %(Variable x, double y) => Run("FloorMod", x, y);
        /// <summary>The remainder, for each element.</summary>
        public static Tensor operator %(double x, Variable y) => Run("FloorMod", x, y);

        /// <summary>Less than, for each element.</summary>
        public static Tensor operator <(Variable x, Variable y) => Run("Less", x, y);
        /// <summary>Less than, for each element.</summary>
        public static Tensor operator <(Variable x, Tensor y) => Run("Less", x, y);
        /// <summary>Less than, for each element.</summary>
        public static Tensor operator <(Tensor x, Variable y) => Run("Less", x, y);
        /// <summary>Less than, for each element.</summary>
        public static Tensor operator <(Variable x, double y) => Run("Less", x, y);
        /// <summary>Less than, for each element.</summary>
        public static Tensor operator <(double x, Variable y) => Run("Less", x, y);

        /// <summary>At most, for each element.</summary>
        public static Tensor operator <=(Variable x, Variable y) => Run("LessEqual", x, y);
        /// <summary>At most, for each element.</summary>
        public static Tensor operator <=(Variable x, Tensor y) => Run("LessEqual", x, y);
        /// <summary>At most, for each element.</summary>
        public static Tensor operator <=(Tensor x, Variable y) => Run("LessEqual", x, y);
        /// <summary>At most, for each element.</summary>
        public static Tensor operator <=(Variable x, double y) => Run("LessEqual", x, y);
        /// <summary>At most, for each element.</summary>
        public static Tensor operator <=(double x, Variable y) => Run("LessEqual", x, y);

        /// <summary>Greater than, for each element.</summary>
        public static Tensor operator >(Variable x, Variable y) => Run("Greater", x, y);
        /// <summary>Greater than, for each element.</summary>
        public static Tensor operator >(Variable x, Tensor y) => Run("Greater", x, y);
        /// <summary>Greater than, for each element.</summary>
        public static Tensor operator >(Tensor x, Variable y) => Run("Greater", x, y);
        /// <summary>Greater than, for each element.</summary>
        public static Tensor operator >(Variable x, double y) => Run("Greater", x, y);
        /// <summary>Greater than, for each element.</summary>
        public static Tensor operator >(double x, Variable y) => Run("Greater", x, y);

        /// <summary>At least, for each element.</summary>
        public static Tensor operator >=(Variable x, Variable y) => Run("GreaterEqual", x, y);
        /// <summary>At least, for each element.</summary>
        public static Tensor operator >=(Variable x, Tensor y) => Run("GreaterEqual", x, y);
        /// <summary>At least, for each element.</summary>
        public static Tensor operator >=(Tensor x, Variable y) => Run("GreaterEqual", x, y);
        /// <summary>At least, for each element.</summary>
        public static Tensor operator >=(Variable x, double y) => Run("GreaterEqual", x, y);
        /// <summary>At least, for each element.</summary>
        public static Tensor operator >=(double x, Variable y) => Run("GreaterEqual", x, y);

        static Tensor Run(string op, object x, object y) => ApiCall.Run(op, null, call =>
        {
            var isWhole = (x as Variable ?? y as Variable)?.dtype.as_base_dtype().is_integer() == true;
            // An integer comes as a double. One that may have been rounded on the way stays so, and is refused.
            object Exact(object operand) => isWhole && operand is double number && number % 1 == 0 && Math.Abs(number) < 1L << 53 ? (long)number : operand;
            var (first, second) = (call.Required(nameof(x), Exact(x)), call.Required(nameof(y), Exact(y)));
            var dtype = Argument.CommonDType(first, second);
            var operands = new[] { first.AsTensor(dtype), second.AsTensor(dtype) };
            if (op == "RealDiv" && isWhole)
            {
                var real = dtype is TF_INT8 or TF_UINT8 or TF_INT16 or TF_UINT16 ? TF_FLOAT : TF_DOUBLE;
                operands = Array.ConvertAll(operands, each => UserOps.Run("Cast", new object[] { each }, "DstT", real)[0]);
            }
            return Flow.Run(op, operands[0], operands[1]);
        });
    }
}
