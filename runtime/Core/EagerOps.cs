using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;
using Google.Protobuf;
using Tensorflow;
using Tensorflow.Contexts;
using Tensorflow.Eager;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// Runs eager ops through the binding's c_api. The handle types were renamed between releases, so they are
    /// inferred here and never spelt out.
    /// </summary>
    internal static class EagerOps
    {
        static LastOp Last => ThreadContext.Current.Part<LastOp>();

        public static SafeContextHandle HandleOf(Context context)
        {
            context.ensure_initialized();
            return (SafeContextHandle)(typeof(Context).GetProperty("Handle")?.GetValue(context)
                ?? typeof(Context).GetMethod("op_Implicit").Invoke(null, new object[] { context }));
        }

        static T ReusedOp<T>(Context context, string name, Func<SafeContextHandle, string, T> create)
        {
            var last = Last;
            if (!ReferenceEquals(last.Context, context))
            {
                last.Handle = create(HandleOf(context), name);
                NativeStatus.Check();
                last.Context = context;
            }
            return (T)last.Handle;
        }

        static T[] NewArray<T>(int length, Func<Tensor, T> ofType) => new T[length];

        public static Tensor[] Execute(OpCall call)
        {
            if (call.Instead is { } instead)
                return instead(call.Inputs);
            var (context, status) = (tf.Context, NativeStatus.Handle);
            var op = ReusedOp(context, call.Signature.Name, (handle, name) => c_api.TFE_NewOp(handle, name, NativeStatus.Handle));
            c_api.TFE_OpReset(op, call.Signature.Name, context.DeviceName, status);
            NativeStatus.Check();

            void SetAttr(string name, object value)
            {
                call.Signature.AttrType(name);
                switch (value)
                {
                    case long number: c_api.TFE_OpSetAttrInt(op, name, number); break;
                    case double number: c_api.TFE_OpSetAttrFloat(op, name, (float)number); break;
                    case bool flag: c_api.TFE_OpSetAttrBool(op, name, flag); break;
                    case TF_DataType dtype: c_api.TFE_OpSetAttrType(op, name, dtype); break;
                    case long[] items: c_api.TFE_OpSetAttrIntList(op, name, items, items.Length); break;
                    case TF_DataType[] items: c_api.TFE_OpSetAttrTypeList(op, name, items, items.Length); break;
                    case string text when IsAscii(text):
                        c_api.TFE_OpSetAttrString(op, name, text, (ulong)text.Length);
                        break;
                    case TensorShapeProto shape:
                        var dims = shape.Dim.Select(dim => dim.Size).ToArray();
                        c_api.TFE_OpSetAttrShape(op, name, dims, shape.UnknownRank ? -1 : dims.Length, NativeStatus.Handle);
                        break;
                    default: SetAttrFromProto(op, name, value); break;
                }
                NativeStatus.Check();
            }

            // TensorFlow infers types from single inputs by itself, but not from lists.
            if (call.Signature.HasLists)
                foreach (var pair in call.AllAttrs())
                    SetAttr(pair.Key, pair.Value);
            else
                for (var i = 0; i < call.GivenAttrs.Length; i += 2)
                    if (call.GivenAttrs[i + 1] != null)
                        SetAttr((string)call.GivenAttrs[i], call.GivenAttrs[i + 1]);

            foreach (var input in call.Inputs)
            {
                // An NDArray that was made in graph mode has no eager handle.
                var handle = input.EagerTensorHandle
                    ?? ConstantTensors.FromBytes(ConstantTensors.BytesOf(input), input.shape.dims, input.DType()).EagerTensorHandle;
                c_api.TFE_OpAddInput(op, handle, status);
                NativeStatus.Check();
            }

            var handles = NewArray(call.OutputCount(), tensor => tensor.EagerTensorHandle);
            c_api.TFE_Execute(op, handles, out _, status);
            NativeStatus.Check();
            var outputs = new Tensor[handles.Length];
            for (var i = 0; i < handles.Length; i++)
                outputs[i] = new EagerTensor(handles[i]);
            return outputs;
        }

        static bool IsAscii(string text) => Encoding.UTF8.GetByteCount(text) == text.Length;

        /// <summary>For the values that have no typed setter. Old releases declare this call wrongly.</summary>
        static void SetAttrFromProto(SafeHandle op, string name, object value)
        {
            var parameters = new[] { typeof(IntPtr), typeof(string), typeof(IntPtr), typeof(ulong), typeof(SafeStatusHandle) };
            var setter = typeof(c_api).GetMethod("TFE_OpSetAttrValueProto", BindingFlags.Public | BindingFlags.Static, null, parameters, null)
                ?? throw new NotSupportedException($"This TensorFlow.NET cannot set the attribute {name} in eager mode.");
            var bytes = AttrValues.ToProto(value).ToByteArray();
            var pinned = GCHandle.Alloc(bytes, GCHandleType.Pinned);
            try
            {
                setter.Invoke(null, new object[] { op.DangerousGetHandle(), name, pinned.AddrOfPinnedObject(), (ulong)bytes.Length, NativeStatus.Handle });
            }
            finally
            {
                pinned.Free();
            }
        }

        sealed class LastOp
        {
            public object Handle;
            public Context Context;
        }
    }
}
