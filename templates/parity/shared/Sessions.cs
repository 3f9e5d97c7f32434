using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap.Parity
{
    /// <summary>Runs a graph. A Session cannot return half or complex values, so numbers come back as bytes.</summary>
    static class Sessions
    {
        // Optimising a graph that runs once costs more than running it, and could hide a fault.
        static readonly ConfigProto Plain = new()
        {
            InterOpParallelismThreads = -1,
            GraphOptions = new GraphOptions
            {
                OptimizerOptions = new OptimizerOptions { OptLevel = OptimizerOptions.Types.Level.L0 },
                RewriteOptions = new RewriterConfig { DisableMetaOptimizer = true },
            },
        };

        /// <summary>The tensors' values in each of some runs. Null stays null.</summary>
        public static Packed[][] Fetch(Tensor[] tensors, int runs, IEnumerable<Operation> initializers, Func<Tensor[], Tensor[]> rewrite = null)
        {
            var fetches = tensors.Where(tensor => tensor is not null)
                .SelectMany(tensor => new[] { OpRunner.Run("Shape", new object[] { tensor }, "out_type", TF_INT64)[0], Fetchable(tensor) })
                .ToArray();
            if (fetches.Length == 0)
                return new[] { new Packed[tensors.Length] };
            fetches = rewrite?.Invoke(fetches) ?? fetches;
            using var session = new Session(fetches[0].graph, Plain);
            foreach (var initializer in initializers)
                session.run(initializer);
            return Enumerable.Range(0, runs).Select(_ =>
            {
                var results = new Queue<Tensor>(session.run(fetches));
                return Array.ConvertAll(tensors, tensor => tensor is null ? null : Pack(tensor.dtype, results.Dequeue(), results.Dequeue()));
            }).ToArray();
        }

        static Tensor Fetchable(Tensor tensor) => tensor.dtype switch
        {
            // A Session spoils bytes that are not UTF-8.
            TF_STRING => OpRunner.Run("EncodeBase64", new object[] { tensor }, "pad", true)[0],
            TF_BOOL => OpRunner.Run("Cast", new object[] { tensor }, "DstT", TF_UINT8)[0],
            _ => OpRunner.Run("Bitcast", new object[] { tensor }, "type", TF_UINT8)[0],
        };

        static Packed Decoded(Packed texts) => texts with
        {
            strings = Array.ConvertAll(texts.strings, text
                => Convert.FromBase64String(System.Text.Encoding.ASCII.GetString(text).Replace('-', '+').Replace('_', '/'))),
        };

        static Packed Pack(TF_DataType dtype, Tensor shape, Tensor value) => dtype == TF_STRING
            ? Decoded(Packed.Of(value))
            : new Packed((int)dtype, MemoryMarshal.Cast<byte, long>(ConstantTensors.BytesOf(shape)).ToArray(), ConstantTensors.BytesOf(value));
    }
}
