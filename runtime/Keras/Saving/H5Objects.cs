using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using HDF.PInvoke;

namespace GradGap.Keras
{
    /// <summary>One use of HDF5, which closes all that it opened. The binding's own wrapper ignores every error.</summary>
    internal sealed class H5Objects : IDisposable
    {
        // Not every build of HDF5 is safe for two threads.
        static readonly object Using = new();

        readonly Stack<Action> _closers = new();

        public H5Objects()
        {
            H5E.set_auto(H5E.DEFAULT, null, IntPtr.Zero);
            Monitor.Enter(Using);
        }

        public static long Checked(long result, string what) => result >= 0 ? result : throw new InvalidDataException($"HDF5 fails on {what}");

        public static byte[] Bytes(string name) => Encoding.UTF8.GetBytes(name + "\0");

        public long Own(long id, Func<long, int> close, string what)
        {
            Checked(id, what);
            _closers.Push(() => close(id));
            return id;
        }

        public IntPtr Memory(long size)
        {
            var memory = Marshal.AllocHGlobal((IntPtr)Math.Max(1, size));
            _closers.Push(() => Marshal.FreeHGlobal(memory));
            return memory;
        }

        public IntPtr Pinned(Array array)
        {
            var pin = GCHandle.Alloc(array, GCHandleType.Pinned);
            _closers.Push(() => pin.Free());
            return pin.AddrOfPinnedObject();
        }

        /// <summary>The strings of an attribute, or null without it. Python splits a long list into name0, name1 and so on.</summary>
        public string[] Texts(long owner, string name)
        {
            bool Has(string each) => H5A.exists(owner, each) > 0;
            return Has(name) ? Read(owner, name)
                : Has($"{name}0") ? Enumerable.Range(0, int.MaxValue).Select(i => $"{name}{i}").TakeWhile(Has).SelectMany(each => Read(owner, each)).ToArray()
                : null;
        }

        public void Write(long owner, string name, string[] texts, bool isList = true)
        {
            var type = Own(H5T.copy(H5T.C_S1), H5T.close, name);
            Checked(H5T.set_size(type, H5T.VARIABLE), name);
            Checked(H5T.set_cset(type, H5T.cset_t.UTF8), name);
            var attribute = Own(H5A.create(owner, name, type, Space(isList ? new long[] { texts.Length } : new long[0])), H5A.close, name);
            if (texts.Length > 0)
                Checked(H5A.write(attribute, type, Pinned(Array.ConvertAll(texts, text => Pinned(Bytes(text))))), name);
        }

        public long Space(long[] dims) => Own(
            dims.Length == 0 ? H5S.create(H5S.class_t.SCALAR) : H5S.create_simple(dims.Length, Array.ConvertAll(dims, size => (ulong)size), null),
            H5S.close, "a shape");

        public void Dispose()
        {
            while (_closers.Count > 0)
                _closers.Pop()();
            Monitor.Exit(Using);
        }

        string[] Read(long owner, string name)
        {
            var attribute = Own(H5A.open(owner, name), H5A.close, name);
            var (type, space) = (Own(H5A.get_type(attribute), H5T.close, name), Own(H5A.get_space(attribute), H5S.close, name));
            var count = (int)Checked(H5S.get_simple_extent_npoints(space), name);
            if (count == 0)
                return new string[0];
            if (H5T.get_class(type) != H5T.class_t.STRING)
                throw new InvalidDataException($"its {name} is not text");
            if (H5T.is_variable_str(type) > 0)
            {
                var pointers = new IntPtr[count];
                Checked(H5A.read(attribute, type, Pinned(pointers)), name);
                var texts = Array.ConvertAll(pointers, Text);
                H5D.vlen_reclaim(type, space, H5P.DEFAULT, Pinned(pointers));
                return texts;
            }
            var size = (int)H5T.get_size(type);
            var bytes = new byte[checked(count * size)];
            Checked(H5A.read(attribute, type, Pinned(bytes)), name);
            return Enumerable.Range(0, count).Select(i => Encoding.UTF8.GetString(bytes, i * size, size).TrimEnd('\0')).ToArray();
        }

        static string Text(IntPtr text) => text == IntPtr.Zero ? "" : Encoding.UTF8.GetString(
            Enumerable.Range(0, int.MaxValue).Select(i => Marshal.ReadByte(text, i)).TakeWhile(each => each != 0).ToArray());
    }
}
