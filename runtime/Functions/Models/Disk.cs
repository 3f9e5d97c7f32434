using System;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace GradGap
{
    /// <summary>What <see cref="SafeWrite"/> needs of a file system, and netstandard2.0 lacks.</summary>
    internal static class Disk
    {
        const int CurrentFolder = -100, ExchangeNames = 2, BasicStatus = 0x7ff, OwnerOnly = 0x1c0, ModeBits = 0xfff, LongestPath = 4096;

        static readonly bool Unix = Path.DirectorySeparatorChar == '/';

        public static bool IsLink(string path)
            => new FileInfo(path).Attributes is var attributes && (int)attributes != -1 && attributes.HasFlag(FileAttributes.ReparsePoint);

        /// <summary>Where a symbolic link leads, or else the path itself.</summary>
        public static string Resolved(string path)
        {
            var buffer = new byte[LongestPath + 1];
            if (Unix && realpath(Bytes(path), buffer) != IntPtr.Zero)
                return Encoding.UTF8.GetString(buffer, 0, Array.IndexOf(buffer, (byte)0));
            if (!IsLink(path))
                return path;
            if (LinkTarget(path) is { } unborn && !IsLink(unborn))
                return unborn;
            FileSystemInfo link = Directory.Exists(path) ? new DirectoryInfo(path) : new FileInfo(path);
            return !Unix && typeof(FileSystemInfo).GetMethod("ResolveLinkTarget") is { } resolve
                ? (resolve.Invoke(link, new object[] { true }) as FileSystemInfo)?.FullName ?? path
                : throw new IOException($"{path} is a link that cannot be followed. Give the path that it leads to.");
        }

        /// <summary>The path in a Unix link, which need not exist; or null.</summary>
        public static string LinkTarget(string path)
        {
            var text = new byte[LongestPath];
            return Unix && (int)readlink(Bytes(path), text, (IntPtr)LongestPath) is > 0 and var length
                ? SafeWrite.Normal(Path.Combine(Resolved(Path.GetDirectoryName(path)), Encoding.UTF8.GetString(text, 0, length)))
                : null;
        }

        public static void FlushAll(string folder)
        {
            foreach (var file in Directory.GetFiles(folder))
                Flush(file);
            foreach (var inner in Directory.GetDirectories(folder))
                FlushAll(inner);
            FlushFolder(folder);
        }

        /// <summary>Makes the names in a folder last, on the file systems that can.</summary>
        public static void FlushFolder(string folder)
        {
            if (Unix && open(Bytes(folder), 0) is >= 0 and var handle)
            {
                fsync(handle);
                close(handle);
            }
        }

        public static void Rename(string file, string target)
        {
            if (!Unix && File.Exists(target))
                File.Replace(file, target, null);
            else if (!Unix)
                File.Move(file, target);
            else if (rename(Bytes(file), Bytes(target)) != 0)
                throw new IOException(new Win32Exception(Marshal.GetLastWin32Error()).Message);
        }

        /// <summary>Swaps two names in one step, if the system can.</summary>
        public static bool Exchange(string a, string b)
            => Offered(() => renameat2(CurrentFolder, Bytes(a), CurrentFolder, Bytes(b), ExchangeNames))
                || Offered(() => renamex_np(Bytes(a), Bytes(b), ExchangeNames));

        /// <summary>A second name for a file or a symbolic link, or else a copy.</summary>
        public static void Duplicate(string entry, string target)
        {
            var text = new byte[LongestPath + 1];
            if (Unix && (IsLink(entry)
                ? (long)readlink(Bytes(entry), text, (IntPtr)LongestPath) > 0 && symlink(text, Bytes(target)) == 0
                : link(Bytes(entry), Bytes(target)) == 0))
                return;
            File.Copy(entry, target);
            if (!new FileInfo(target).IsReadOnly)
                Flush(target);
        }

        /// <summary>The mode, and the owner as far as this user may give it.</summary>
        public static void CopyMode(string from, string to)
        {
            var status = new byte[256];
            if (Offered(() => statx(CurrentFolder, Bytes(from), 0, BasicStatus, status)))
            {
                var (user, group, mode) = (BitConverter.ToInt32(status, 20), BitConverter.ToInt32(status, 24), BitConverter.ToUInt16(status, 28));
                if (chown(Bytes(to), user, group) != 0)
                    chown(Bytes(to), -1, group);
                chmod(Bytes(to), mode & ModeBits);
            }
            else if (Unix && (File.Exists(from) || Directory.Exists(from)) && typeof(File).GetMethod("GetUnixFileMode", new[] { typeof(string) }) is { } get)
                chmod(Bytes(to), Convert.ToInt32(get.Invoke(null, new object[] { from })));
        }

        public static void MakePrivate(string folder) => Offered(() => chmod(Bytes(folder), OwnerOnly));

        /// <summary>Also a folder with read-only folders in it. Links are not followed.</summary>
        public static void Delete(string folder)
        {
            MakePrivate(folder);
            foreach (var inner in Directory.GetDirectories(folder).Where(each => !IsLink(each)))
                Delete(inner);
            Directory.Delete(folder, recursive: true);
        }

        static void Flush(string file)
        {
            using var stream = new FileStream(file, FileMode.Open, FileAccess.Write, FileShare.ReadWrite);
            stream.Flush(flushToDisk: true);
        }

        /// <summary>Whether the C library has the function, and it succeeded.</summary>
        static bool Offered(Func<int> call)
        {
            try
            {
                return Unix && call() == 0;
            }
            catch (EntryPointNotFoundException)
            {
                return false;
            }
        }

        static byte[] Bytes(string path) => Encoding.UTF8.GetBytes(path + "\0");

        [DllImport("libc")] static extern IntPtr realpath(byte[] path, [Out] byte[] resolved);
        [DllImport("libc")] static extern IntPtr readlink(byte[] path, [Out] byte[] text, IntPtr size);
        [DllImport("libc")] static extern int symlink(byte[] text, byte[] path);
        [DllImport("libc")] static extern int link(byte[] from, byte[] to);
        [DllImport("libc")] static extern int open(byte[] path, int flags);
        [DllImport("libc")] static extern int fsync(int handle);
        [DllImport("libc")] static extern int close(int handle);
        [DllImport("libc")] static extern int chmod(byte[] path, int mode);
        [DllImport("libc")] static extern int chown(byte[] path, int user, int group);
        [DllImport("libc")] static extern int statx(int folder, byte[] path, int flags, int mask, [Out] byte[] status);
        [DllImport("libc", SetLastError = true)] static extern int rename(byte[] from, byte[] to);
        [DllImport("libc")] static extern int renameat2(int fromFolder, byte[] from, int toFolder, byte[] to, int flags);
        [DllImport("libc")] static extern int renamex_np(byte[] from, byte[] to, int flags);
    }
}
