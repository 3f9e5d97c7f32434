using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    // Python's conversions to a tensor. A tensor keeps its dtype; numbers, lists and arrays take the one that is wanted.
    internal sealed partial class Argument
    {
        public bool HoldsTensors => TensorsDType() is not null;

        public Tensor AsTensor() => _value as Tensor ?? AsTensor(NaturalDType());

        public Tensor AsTensor(TF_DataType dtype) => TryConvert(dtype) ?? throw Mistake($"cannot be converted to {Spelt(dtype)}");

        /// <summary>As that dtype if it can be, and else as its own.</summary>
        public Tensor AsTensorLike(TF_DataType hint) => TryConvert(hint) ?? AsTensor();

        /// <summary>The items of a list. Its plain values take the dtype of its first tensor, and a null stays.</summary>
        public Tensor[] AsTensors()
        {
            if (!IsTensors)
                throw Mistake("must be a list of tensors");
            if (_value is Tensor only)
                return new[] { only };
            var items = Items();
            var dtype = CommonDType(items.Where(each => each is not null).ToArray());
            return Array.ConvertAll(items, each => each?.AsTensorLike(dtype));
        }

        public Tensor[] AsOwnTensors() => IsList ? Array.ConvertAll(Items(), each => each?.AsTensor()) : AsTensors();

        /// <summary>For operands that must agree: the first tensor's dtype, else the first value's own.</summary>
        public static TF_DataType CommonDType(params Argument[] operands)
        {
            foreach (var operand in operands)
                if (operand.TensorsDType() is { } dtype)
                    return dtype;
            return operands.Length == 0 ? TF_FLOAT : operands[0].NaturalDType();
        }

        /// <summary>The same for an op with a default dtype, which it prefers to the own one of an array or a number.</summary>
        public static TF_DataType CommonDType(TF_DataType usual, params Argument[] operands)
            => Array.Exists(operands, each => each.TensorsDType() is not null) || !ArgumentLiteral.Converts(CommonDType(operands), usual)
                || (operands[0].IsArray && !Array.TrueForAll(operands, each => each.IsArray))
                ? CommonDType(operands)
                : usual;

        TF_DataType? TensorsDType() => _value switch
        {
            Tensor tensor when !IsArray => tensor.DType(),
            object[] => Items().Select(each => each?.TensorsDType()).FirstOrDefault(dtype => dtype is not null),
            _ => null,
        };

        TF_DataType NaturalDType() => _value switch
        {
            Tensor tensor => tensor.DType(),
            _ when Literal() is { } literal => literal.NaturalDType,
            object[] => TensorsDType() ?? Items().First(each => each.Literal() is null).NaturalDType(),
            _ => throw Mistake("cannot be converted to a dense tensor"),
        };

        Tensor TryConvert(TF_DataType dtype)
        {
            if (_value is Tensor tensor)
                return tensor.DType() == dtype ? tensor
                    : IsArray && ArgumentLiteral.Converts(tensor.DType(), dtype) ? ApiOps.Run("Cast", new object[] { tensor }, "DstT", dtype)[0]
                    : null;
            if (Literal() is { } literal)
                return literal.TryConvert(dtype);
            if (_value is not object[])
                return null;
            var parts = Array.ConvertAll(Items(), each => each.TryConvert(dtype) ?? (TensorsDType() == dtype ? null : each.TryWiden(dtype)));
            return Array.Exists(parts, part => part is null) ? null : ApiOps.Run("Pack", new object[] { parts })[0];
        }

        // Python casts a list of tensors that has another dtype. Only between the two dtypes of sizes is that sure to be meant.
        Tensor TryWiden(TF_DataType dtype) => _value is Tensor tensor && tensor.DType() is TF_INT32 or TF_INT64 && dtype is TF_INT32 or TF_INT64
            ? ApiOps.Run("Cast", new object[] { tensor }, "DstT", dtype)[0]
            : null;
    }
}
