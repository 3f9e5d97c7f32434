using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Tensorflow;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>Mends the ops of the binding's own optimizers, which `new` and compile("rmsprop", ...) make.</summary>
    internal sealed class StockOptimizers
    {
        static readonly ConditionalWeakTable<Tensor, object> DTypes = new();

        Tensor _square, _root;

        /// <summary>
        /// The binding's RMSprop adds epsilon to a root where Keras 2.15 adds it under the root. With small gradients their
        /// steps differ severalfold. So that one sum is exchanged as it runs.
        /// </summary>
        public Tensor[] MoveEpsilon(FastPathOpExecInfo op, Func<FastPathOpExecInfo, Tensor[]> run)
        {
            var (square, root) = (_square, _root);
            (_square, _root) = (null, null);
            if (op.op_name != "Sqrt" && square is not null && ReferenceEquals(op.args[0], root) && op.args[1] is Tensor epsilon && Callers.IsStockRmsprop())
                return new[] { Run("Sqrt", Run("AddV2", square, epsilon)) };
            var outputs = run(op);
            if (op.op_name == "Sqrt")
                (_square, _root) = (op.args[0] as Tensor, outputs[0]);
            return outputs;
        }

        /// <summary>For the op that makes a variable, whose handle does not tell its dtype.</summary>
        public static Tensor[] NoteDType(FastPathOpExecInfo op, Tensor[] handles)
        {
            if (op.attrs?.GetValueOrDefault("dtype") is TF_DataType dtype)
                DTypes.AddOrUpdate(handles[0], dtype.as_base_dtype());
            return handles;
        }

        /// <summary>
        /// An update whose operands differ in dtype ends the process. The binding's slots and rates are always float32, so
        /// for any other variable each slot has a stand-in.
        /// </summary>
        public static FastPathOpExecInfo InOneDType(FastPathOpExecInfo op)
        {
            var gradient = op.op_name == "ResourceApplyKerasMomentum" ? 3 : op.args.Length - 1;
            if (op.args[gradient] is not Tensor given)
                return op;
            var dtype = DTypeOf(op.args[0]) ?? given.dtype;
            Updates.RequireDType(given, dtype, "a variable");
            for (var i = 1; i < op.args.Length && dtype != tf.float32; i++)
                if (op.args[i] is Tensor operand)
                    op.args[i] = operand.dtype != TF_DataType.TF_RESOURCE ? Cast(operand, dtype)
                        : DTypeOf(operand) is { } own && own != dtype ? OptimizerState.Wider(operand, own, dtype).Handle
                        : operand;
            return op;
        }

        static TF_DataType? DTypeOf(object handle) => handle is Tensor tensor && DTypes.TryGetValue(tensor, out var dtype) ? (TF_DataType)dtype : null;
    }
}
