using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Tensorflow;
using Tensorflow.Eager;
using Tensorflow.NumPy;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// A program can write to an NDArray at any time, and TensorFlow shares its elements with the results of ops such as Reshape.
    /// So what is kept for later is a copy, as it is in Python.
    /// </summary>
    internal sealed class SharedArrays
    {
        // By eager handle, which a traced tensor shares with its source.
        static readonly ConditionalWeakTable<object, object> Views = new(), Copies = new();
        static readonly ConditionalWeakTable<object, WeakReference<Tensor>> LastCopies = new();
        static volatile bool _viewsExist;

        // Only to save the look: an op that is not listed is checked.
        static readonly HashSet<string> AlwaysAllocate = new((
            "Abs Add AddV2 BatchMatMulV2 BiasAdd Conv2D Cos Exp GatherV2 Log MatMul Maximum Minimum Mul Neg Pow RealDiv Relu "
            + "ResourceGather Rsqrt Shape Sigmoid Sin Softmax Sqrt Square SquaredDifference Sub Tanh").Split(' '));

        readonly byte[] _bytes = new byte[8192];
        readonly long[] _words = new long[1024], _otherWords = new long[1024];
        bool _isKeeping;

        static SharedArrays Current => ThreadContext.Current.Part<SharedArrays>();

        public static bool IsShared(object value) => value is Tensor { EagerTensorHandle: { } handle } tensor
            && (tensor is NDArray ? HasPlainBytes(tensor) : _viewsExist && Views.TryGetValue(handle, out _));

        /// <summary>Notes which results of an op share the elements of an array.</summary>
        public static Tensor[] NoteViews(string op, object[] inputs, Tensor[] outputs)
        {
            foreach (var input in inputs)
                if (IsShared(input))
                    NoteViewsOf(op, (Tensor)input, outputs);
                else if (input is not Tensor and IEnumerable<object> list)
                    NoteViews(op, new List<object>(list).ToArray(), outputs);
            return outputs;
        }

        /// <summary>The tensor with the elements that it has now. Tapes and a trace take it for the same tensor.</summary>
        public static Tensor Kept(Tensor tensor)
        {
            if (!IsShared(tensor))
                return tensor;
            var kept = Tracing.Current is null ? new EagerTensor(LatestCopy(tensor).EagerTensorHandle) : Traced(tensor);
            NonPublic.TensorId.SetValue(kept, TensorIds.Of(tensor));
            GC.SuppressFinalize(kept);
            return kept;
        }

        public static Tensor[] Kept(Tensor[] tensors)
        {
            foreach (var tensor in tensors)
                if (IsShared(tensor))
                    return Array.ConvertAll(tensors, Kept);
            return tensors;
        }

        /// <summary>The same for an op that no tape or trace sees.</summary>
        public static Tensor Unshared(Tensor tensor) => IsShared(tensor) ? Copy(tensor) : tensor;

        /// <summary>Gives a copy to an op that would go on sharing the array: a variable's assignment, or <see cref="Traced"/>.</summary>
        public static OpCall Prepare(OpCall call) => call.Signature.Name switch
        {
            "AssignVariableOp" when IsShared(call.Inputs[1]) => call.With(Unshared),
            "Identity" when Current._isKeeping => call.With(LatestCopy),
            _ => call,
        };

        /// <summary>For a gradient that holds the arrays themselves, and so cannot be given copies.</summary>
        public static BackwardFunction Guarded(string op, Tensor[] inputs, BackwardFunction backward)
        {
            var arrays = Array.FindAll(inputs, IsShared);
            var copies = Array.ConvertAll(arrays, LatestCopy);
            return arrays.Length == 0 ? backward : (grads, unneeded) =>
            {
                for (var i = 0; i < arrays.Length; i++)
                    if (!AreEqual(arrays[i], copies[i]))
                        throw new InvalidOperationException(
                            $"An NDArray that {op} read was overwritten before its gradient was computed. Give it a copy, such as array.numpy().");
                return backward(grads, unneeded);
            };
        }

        static bool HasPlainBytes(Tensor tensor) => tensor.dtype is not (TF_STRING or TF_RESOURCE or TF_VARIANT);

        static void NoteViewsOf(string op, Tensor array, Tensor[] outputs)
        {
            if (AlwaysAllocate.Contains(op))
                return;
            foreach (var output in outputs)
                // To look at the elements on another device would fetch them. Only int32 stays on the host there.
                if ((output.dtype == array.dtype || op == "Bitcast") && (output.Device.Contains("CPU:") || output.dtype == TF_INT32))
                {
                    using Elements whole = new(array), part = new(output);
                    if (part.Start < whole.Start || part.Start >= whole.Start + whole.Length)
                        continue;
                    _viewsExist = true;
                    Views.GetValue(output.EagerTensorHandle, static _ => Views);
                }
        }

        /// <summary>In the graph it is the same value, so later calls see the array as it then is.</summary>
        static Tensor Traced(Tensor tensor)
        {
            var copy = LatestCopy(tensor);
            Tracing.AtTheEnd(tracer =>
            {
                if (!AreEqual(tensor, copy))
                    tracer.Abandon("writes to an NDArray that it has used. Make a new array instead");
            });
            Current._isKeeping = true;
            try
            {
                return Stages.Current.Run(new OpCall(OpSignature.Of("Identity"), new object[] { tensor }, Array.Empty<object>()))[0];
            }
            finally
            {
                Current._isKeeping = false;
            }
        }

        /// <summary>A loop that uses one large array in each round must not keep a copy for each.</summary>
        static Tensor LatestCopy(Tensor array)
        {
            var last = LastCopies.GetValue(array.EagerTensorHandle, static _ => new(null));
            if (last.TryGetTarget(out var copy) && !copy.EagerTensorHandle.IsClosed && AreEqual(array, copy))
                return copy;
            last.SetTarget(copy = Copy(array));
            // It is to be found for as long as any tensor has its handle.
            Copies.Add(copy.EagerTensorHandle, copy);
            return copy;
        }

        static Tensor Copy(Tensor array)
        {
            var (dims, bytes) = (Shapes.ActualDims(array), Current._bytes);
            using var source = new Elements(array);
            using var native = c_api.TF_AllocateTensor(array.dtype, dims, dims.Length, (ulong)source.Length);
            var target = (long)c_api.TF_TensorData(native);
            for (var done = 0L; done < source.Length; done += bytes.Length)
            {
                var count = (int)Math.Min(bytes.Length, source.Length - done);
                Marshal.Copy((IntPtr)(source.Start + done), bytes, 0, count);
                Marshal.Copy(bytes, 0, (IntPtr)(target + done), count);
            }
            var handle = c_api.TFE_NewTensorHandle(native, NativeStatus.Handle);
            NativeStatus.Check();
            var copy = new EagerTensor(handle);
            GC.SuppressFinalize(copy);
            return copy;
        }

        static bool AreEqual(Tensor array, Tensor copy)
        {
            using Elements first = new(array), second = new(copy);
            var (these, those, done) = (Current._words, Current._otherWords, 0L);
            for (int count; (count = (int)Math.Min(these.Length, (first.Length - done) / 8)) > 0; done += 8L * count)
            {
                Marshal.Copy((IntPtr)(first.Start + done), these, 0, count);
                Marshal.Copy((IntPtr)(second.Start + done), those, 0, count);
                for (var i = 0; i < count; i++)
                    if (these[i] != those[i])
                        return false;
            }
            for (; done < first.Length; done++)
                if (Marshal.ReadByte((IntPtr)(first.Start + done)) != Marshal.ReadByte((IntPtr)(second.Start + done)))
                    return false;
            return true;
        }

        /// <summary>Where a tensor's elements are. A traced tensor does not notice this look.</summary>
        readonly struct Elements : IDisposable
        {
            readonly IDisposable _native;

            public Elements(Tensor tensor)
            {
                var native = tensor is NDArray ? tensor.Handle : c_api.TFE_TensorHandleResolve(tensor.EagerTensorHandle, NativeStatus.Handle);
                NativeStatus.Check();
                (_native, Start, Length) = (tensor is NDArray ? null : native, (long)c_api.TF_TensorData(native), (long)c_api.TF_TensorByteSize(native));
            }

            public long Start { get; }
            public long Length { get; }

            public void Dispose() => _native?.Dispose();
        }
    }
}
