using System.Runtime.InteropServices;
using Tensorflow;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    // Most of the ops in a gradient compute shapes and axes, and give the same answers at every step of
    // training. In eager mode TensorFlow computes each once. No tape needs them: they have no gradient.
    internal static partial class Seam
    {
        const int MostRememberedItems = 32;

        /// <summary>All that the outputs depend on, or null when this is not arithmetic on shapes.</summary>
        static Memo.Key KeyOf(OpCall call)
        {
            var readsShapes = call.Signature.ReadsOnlyShapes;
            if (call.Signature.Definition.IsStateful || call.Inputs.Length == 0)
                return null;
            foreach (var input in call.Inputs)
                if (input.EagerTensorHandle is null || !(readsShapes || input.dtype is TF_INT32 or TF_INT64))
                    return null;
            if (!tf.Context.executing_eagerly())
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
            using var native = c_api.TFE_TensorHandleResolve(integers.EagerTensorHandle, Status);
            CheckStatus();
            var data = c_api.TF_TensorData(native);
            for (var i = 0; i < count; i++)
                key.Add(dtype == TF_INT32 ? Marshal.ReadInt32(data, 4 * i) : Marshal.ReadInt64(data, 8 * i));
            return true;
        }

        static Tensor[] ExecuteOnce(OpCall call, Memo.Key key)
        {
            if (Memo.Current.Find(key) is { } known)
                return known;
            var outputs = ExecuteEagerly(call);
            foreach (var output in outputs)
                if (output.dtype is TF_VARIANT or TF_RESOURCE || Values.Product(KnownDims(output)) > MostRememberedItems)
                    return outputs;
            // They are the last that were added, and now outlive the gradient.
            _temporaries?.RemoveRange(_temporaries.Count - outputs.Length, outputs.Length);
            if (outputs.Length > 0)
                Memo.Current.Keep(key, (Tensor[])outputs.Clone());
            return outputs;
        }
    }
}
