using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Tensorflow;
using static GradGap.Shapes;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// Stands in for <see cref="OpRunner"/> and <see cref="ConstantTensors"/>. Most of the ops in a gradient compute shapes
    /// and axes, and give the same answers at every step of training, so in eager mode TensorFlow computes each once.
    /// No tape needs them: they have no gradient.
    /// </summary>
    internal static class CachedOps
    {
        const int MostRememberedItems = 32;

        public static Tensor[] Run(string name, object[] inputs, params object[] attrs)
        {
            var call = new OpCall(OpSignature.Of(name), inputs, attrs);
            if (KeyOf(call) is { } key)
                return ExecuteOnce(call, key);
            var outputs = OpRunner.Run(call, out var isRecorded);
            if (isRecorded)
                Temporaries.KeepAll();
            else
                Temporaries.Add(outputs);
            return outputs;
        }

        public static Tensor Constant(long value, TF_DataType dtype = TF_INT32)
            => Remembered(new Memo.Key("integer").Add(value), value, dtype, static (each, type) => ConstantTensors.Constant(each, type));

        public static Tensor Constant(double value, TF_DataType dtype) => Remembered(
            new Memo.Key("real").Add(BitConverter.DoubleToInt64Bits(value)), value, dtype, static (each, type)
                => ConstantTensors.Constant(each, type));

        public static Tensor Vector(params long[] values) => values.Length > MostRememberedItems
            ? ConstantTensors.Vector(values)
            : Remembered(new Memo.Key("vector").Add(values), values, TF_INT32, static (each, _) => ConstantTensors.Vector(each));

        // These are rare or large, and are made each time.
        public static Tensor Constant(Complex value, TF_DataType dtype) => ConstantTensors.Constant(value, dtype);

        public static Tensor Constant(long[] values, TF_DataType dtype, long[] dims = null)
            => ConstantTensors.Constant(values, dtype, dims);

        public static Tensor Constant(double[] values, TF_DataType dtype, long[] dims = null)
            => ConstantTensors.Constant(values, dtype, dims);

        public static Tensor Constant(Complex[] values, TF_DataType dtype, long[] dims = null)
            => ConstantTensors.Constant(values, dtype, dims);

        static Tensor Remembered<T>(Memo.Key key, T value, TF_DataType dtype, Func<T, TF_DataType, Tensor> make)
        {
            if (Tracing.Current is not null || !tf.Context.executing_eagerly())
                return make(value, dtype);
            if (Memo.Current.Find(key.Add((long)dtype)) is { } known)
                return known[0];
            var tensor = make(value, dtype);
            Memo.Current.Keep(key, tensor);
            return tensor;
        }

        /// <summary>All that the outputs depend on, or null when this is not arithmetic on shapes.</summary>
        static Memo.Key KeyOf(OpCall call)
        {
            var readsShapes = call.Signature.ReadsOnlyShapes;
            if (call.Signature.Definition.IsStateful || call.Inputs.Length == 0)
                return null;
            foreach (var input in call.Inputs)
                if (input.EagerTensorHandle is null || input is IMayVary || !(readsShapes || input.dtype is TF_INT32 or TF_INT64))
                    return null;
            if (Tracing.Current is not null || !tf.Context.executing_eagerly())
                return null;

            var key = new Memo.Key(call.Signature.Name);
            foreach (var argument in call.Arguments)
                if (argument is Tensor[] list)
                    key.Add(list.Length);
            foreach (var input in call.Inputs)
                if (readsShapes)
                    key.Add(KnownDims(input));
                else if (!AddValue(key, input))
                    return null;
            for (var i = 0; i < call.GivenAttrs.Length; i += 2)
            {
                long? word = call.GivenAttrs[i + 1] switch
                {
                    long number => number,
                    bool flag => flag ? 1 : 0,
                    TF_DataType dtype => (long)dtype,
                    _ => null,
                };
                if (word is long value)
                    key.Add(call.Signature.AttrIndex((string)call.GivenAttrs[i])).Add(value);
                else if (call.GivenAttrs[i + 1] != null)
                    return null;
            }
            return key;
        }

        static bool AddValue(Memo.Key key, Tensor integers)
        {
            if (Memo.Current.NumberOf(integers) is var number and > 0)
            {
                key.Add(-number);
                return true;
            }
            var dims = KnownDims(integers);
            var count = Values.Product(dims);
            if (count > MostRememberedItems)
                return false;
            var dtype = integers.dtype;
            key.Add((long)dtype).Add(dims);
            using var native = c_api.TFE_TensorHandleResolve(integers.EagerTensorHandle, NativeStatus.Handle);
            NativeStatus.Check();
            var data = c_api.TF_TensorData(native);
            for (var i = 0; i < count; i++)
                key.Add(dtype == TF_INT32 ? Marshal.ReadInt32(data, 4 * i) : Marshal.ReadInt64(data, 8 * i));
            return true;
        }

        static Tensor[] ExecuteOnce(OpCall call, Memo.Key key)
        {
            if (Memo.Current.Find(key) is { } known)
                return known;
            var outputs = EagerOps.Execute(call.Signature.ReadsOnlyShapes ? call : call.With(SharedArrays.Unshared));
            foreach (var output in outputs)
                if (output.dtype is TF_VARIANT or TF_RESOURCE || Values.Product(KnownDims(output)) > MostRememberedItems)
                {
                    Temporaries.Add(outputs);
                    return outputs;
                }
            if (outputs.Length > 0)
                Memo.Current.Keep(key, (Tensor[])outputs.Clone());
            return outputs;
        }
    }
}
