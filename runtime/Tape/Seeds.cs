namespace GradGap
{
    /// <summary>The seeds of stateful random ops.</summary>
    internal static class Seeds
    {
        const long Default = 87654321;

        /// <summary>
        /// The attributes seed and seed2 of one op, which must be run by <see cref="UserOps.Run"/>. With a seed of its own, an
        /// eager op draws the very numbers that Python's does.
        /// </summary>
        public static long[] Of(long? seed)
        {
            var global = GlobalSeed.Current;
            if (seed is not long own)
                return global is null ? new long[2] : new[] { global.Value, GlobalSeed.OwnStream };
            var (first, second) = (Reduced(global ?? Default), Reduced(own));
            // To a kernel, two zeros mean no seed.
            return new long[] { first, first == 0 && second == 0 ? int.MaxValue : second };
        }

        public static int Reduced(long seed) => (int)Values.FloorMod(seed, int.MaxValue);
    }
}
