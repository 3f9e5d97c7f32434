using System;
using System.Linq;
using Tensorflow;

namespace GradGap.Parity
{
    /// <summary>Runs a case on GradGap's tape, as Python's side does on its own.</summary>
    static class TapeRun
    {
        public static Packed[] Run(Case test)
        {
#if HAS_TAPE
            // On a release that is too old, this throws before a forward op can.
            new GradientTape().Dispose();
            var values = test.Prepare(input => input.ToTensor(), EagerRun.NewVariable);
            var sources = test.Sources.Select(name => values[name]).ToArray();
            var incoming = test.Incoming.Select(each => each.ToTensor()).ToArray();
            var all = sources.Concat(incoming).ToArray();
            using var outer = test.IsSecondOrder ? new GradientTape() : null;
            outer?.watch(all);
            var unconnected = test.ZeroIfUnconnected ? "zero" : "none";
            using var tape = new GradientTape();
            tape.watch(sources);
            var gradients = tape.gradient(test.Forward(values), sources, incoming, unconnected);
            if (test.IsSecondOrder)
            {
                var used = gradients.Zip(test.Weights).Where(pair => pair.Second != null).ToArray();
                if (used.Any(pair => pair.First is null))
                    throw new InvalidOperationException("A first-order gradient is null.");
                var weights = used.Select(pair => pair.Second.ToTensor()).ToArray();
                gradients = outer.gradient(used.Select(pair => pair.First).ToArray(), all, weights, unconnected);
            }
            return gradients.Select(Packed.Of).ToArray();
#else
            throw new NotSupportedException("GradGap's tape needs a library that has it.");
#endif
        }
    }
}
