using System.Diagnostics;
using System.Linq;
using System.Text.Json;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap.Benchmarks
{
    /// <summary>Writes variables full of ones, or reads them into variables full of twos. checkpoint_side.py does the same.</summary>
    static class Saving
    {
        public static object Measure(JsonElement request)
        {
            var (writes, prefix) = (request.GetProperty("do").GetString() == "write", request.GetProperty("prefix").GetString());
            var shape = new Shape(request.GetProperty("size").GetInt32());
            var weights = Enumerable.Range(0, request.GetProperty("count").GetInt32()).Select(_ => tf.Variable(tf.fill(shape, writes ? 1f : 2f))).ToArray();
            var checkpoint = new Checkpoint(("weights", weights));
            var clock = Stopwatch.StartNew();
            if (writes)
                checkpoint.write(prefix);
            else
                checkpoint.read(prefix);
            return new
            {
                seconds = clock.Elapsed.TotalSeconds,
                peak_mib = Process.GetCurrentProcess().PeakWorkingSet64 / 1048576.0,
                largest = weights.Max(weight => (float)tf.reduce_max(weight.AsTensor())),
            };
        }
    }
}
