using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Tensorflow;
using Tensorflow.Eager;

namespace GradGap
{
    /// <summary>
    /// Small eager tensors that one thread has made before, by what they were made from. Nothing here is
    /// ever disposed: a tensor that is forgotten is left to the garbage collector.
    /// </summary>
    internal sealed class Memo
    {
        const int MostEntries = 4096;

        readonly Dictionary<Key, Tensor[]> _entries = new();
        readonly Dictionary<SafeHandle, long> _numbers = new();
        long _lastNumber;

        public static Memo Current => ThreadContext.Current.Part<Memo>();

        /// <summary>Finds the tensors, unless one was returned as a gradient and its receiver disposed it.</summary>
        public Tensor[] Find(Key key)
        {
            if (!_entries.TryGetValue(key, out var tensors))
                return null;
            var found = new Tensor[tensors.Length];
            for (var i = 0; i < found.Length; i++)
            {
                if (tensors[i].EagerTensorHandle.IsClosed)
                    return null;
                // A tape knows tensors by their ids, which old releases hand out again after a reset.
                found[i] = new EagerTensor(tensors[i].EagerTensorHandle);
                GC.SuppressFinalize(found[i]);
            }
            return found;
        }

        public void Keep(Key key, params Tensor[] tensors)
        {
            if (_numbers.Count >= MostEntries)
            {
                _entries.Clear();
                _numbers.Clear();
            }
            _entries[key] = tensors;
            foreach (var tensor in tensors)
                _numbers[tensor.EagerTensorHandle] = ++_lastNumber;
        }

        /// <summary>A positive number that stands for a kept tensor's value, or 0 for any other tensor.</summary>
        public long NumberOf(Tensor tensor) => _numbers.TryGetValue(tensor.EagerTensorHandle, out var number) ? number : 0;

        /// <summary>A name and a list of numbers.</summary>
        public sealed class Key : IEquatable<Key>
        {
            readonly string _name;
            long[] _words = new long[8];
            int _count, _hash;

            public Key(string name) => (_name, _hash) = (name, name.GetHashCode());

            public Key Add(long word)
            {
                if (_count == _words.Length)
                    Array.Resize(ref _words, 2 * _count);
                _words[_count++] = word;
                _hash = unchecked(_hash * 1000003 + word.GetHashCode());
                return this;
            }

            public Key Add(long[] words)
            {
                Add(words.Length);
                foreach (var word in words)
                    Add(word);
                return this;
            }

            public bool Equals(Key other)
            {
                if (other is null || _count != other._count || _name != other._name)
                    return false;
                for (var i = 0; i < _count; i++)
                    if (_words[i] != other._words[i])
                        return false;
                return true;
            }

            public override bool Equals(object other) => Equals(other as Key);

            public override int GetHashCode() => _hash;
        }
    }
}
