#pragma warning disable CS8981 // Python's names are in lower case.
namespace GradGap
{
    public static partial class TF
    {
        /// <content>The hand-written part.</content>
        public static partial class random
        {
            /// <summary>
            /// Makes the random numbers that follow repeatable: those of this class, of the binding, of Keras's initialisers and
            /// dropout, and of compiled steps. In graph mode it seeds the default graph. Null goes back to no seed.
            /// </summary>
            public static void set_seed(long? seed)
            {
                Start();
                GlobalSeed.Set(seed is long given ? Seeds.Reduced(given) : null);
            }
        }
    }
}
