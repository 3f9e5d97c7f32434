using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text.Json;
using Google.Protobuf;
using Tensorflow;
using Tensorflow.Eager;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap.Parity
{
    /// <summary>A dense tensor on the wire. It has either data or strings.</summary>
    sealed record Packed(int dtype, long[] shape, byte[] data, byte[][] strings = null)
    {
        const int StringSize = 24;

        public static Packed From(JsonElement json) => json.ValueKind == JsonValueKind.Null ? null : json.Deserialize<Packed>();

        public static Packed Of(Tensor tensor) => tensor is null ? null
            : tensor.dtype == TF_STRING ? new Packed((int)TF_STRING, Shapes.StaticShape(tensor), null, StringsOf(tensor))
            : new Packed((int)tensor.dtype, Shapes.StaticShape(tensor), ConstantTensors.BytesOf(tensor));

        public Tensor ToTensor()
        {
            if (strings is null)
                return ConstantTensors.FromBytes(data, shape, (TF_DataType)dtype);
            if (!tf.Context.executing_eagerly())
                return GraphOps.Constant(ops.get_default_graph(), new TensorProto
                {
                    Dtype = DataType.DtString, TensorShape = Values.ShapeOf(shape), StringVal = { strings.Select(each => ByteString.CopyFrom(each)) },
                });
            using var native = c_api.TF_AllocateTensor(TF_STRING, shape, shape.Length, (ulong)(StringSize * strings.Length));
            for (var i = 0; i < strings.Length; i++)
            {
                c_api.TF_StringInit(c_api.TF_TensorData(native) + i * StringSize);
                c_api.TF_StringCopy(c_api.TF_TensorData(native) + i * StringSize, strings[i], strings[i].Length);
            }
            var handle = c_api.TFE_NewTensorHandle(native, NativeStatus.Handle);
            NativeStatus.Check();
            return new EagerTensor(handle);
        }

        static byte[][] StringsOf(Tensor tensor)
        {
            var strings = new byte[Shapes.StaticShape(tensor).Aggregate(1L, (product, size) => product * size)][];
            for (var i = 0; i < strings.Length; i++)
            {
                var item = tensor.buffer + i * StringSize;
                strings[i] = new byte[c_api.TF_StringGetSize(item)];
                Marshal.Copy(c_api.TF_StringGetDataPointer(item), strings[i], 0, strings[i].Length);
            }
            GC.KeepAlive(tensor);
            return strings;
        }
    }
}
