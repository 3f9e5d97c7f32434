using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace GradGap
{
    /// <summary>
    /// The one way to write: under a lock, into a hidden folder beside the target, flushed, and then renamed into place.
    /// A symbolic link is followed, and the target keeps its mode. A rival writer gets an IOException.
    /// </summary>
    internal static class SafeWrite
    {
        public static string Normal(string path)
        {
            if (string.IsNullOrWhiteSpace(path))
                throw new ArgumentException("The model's folder is empty.", "folder");
            var full = Path.GetFullPath(path);
            return full == Path.GetPathRoot(full) ? full : full.TrimEnd(Path.DirectorySeparatorChar);
        }

        /// <summary>The file of this name, or all those in the folder of this name, as paths from <paramref name="root"/>.</summary>
        public static IEnumerable<string> FilesUnder(string root, string name) => Directory.Exists(Path.Combine(root, name))
            ? Directory.GetFiles(Path.Combine(root, name), "*", SearchOption.AllDirectories).Select(path => path.Substring(root.Length + 1))
            : new[] { name }.Where(each => File.Exists(Path.Combine(root, each)));

        /// <summary>Replaces one file. <paramref name="write"/> gets the path to write.</summary>
        public static void ReplaceFile(string path, Action<string> write)
        {
            path = Disk.Resolved(Normal(path));
            ReplaceFiles(path, staged => write(Path.Combine(staged, Path.GetFileName(path))));
        }

        /// <summary>
        /// Puts the files that <paramref name="fill"/> writes into its folder beside <paramref name="index"/>, which is one of them and goes
        /// last. The others must have names that the old index does not refer to. <paramref name="then"/> runs afterwards, still under the lock.
        /// </summary>
        public static void ReplaceFiles(string index, Action<string> fill, Action then = null)
        {
            index = Normal(index);
            if (Directory.Exists(index))
                throw new IOException($"{index} is a folder, so it is not replaced by a file.");
            var folder = Path.GetDirectoryName(index);
            Staged(index, staged =>
            {
                fill(staged);
                var last = Path.Combine(staged, Path.GetFileName(index));
                Disk.FlushAll(staged);
                foreach (var file in Directory.GetFiles(staged).Where(each => each != last).Append(last))
                {
                    var target = Path.Combine(folder, Path.GetFileName(file));
                    Disk.CopyMode(File.Exists(target) ? target : index, file);
                    Disk.Rename(file, target);
                    Disk.FlushFolder(folder);
                }
                then?.Invoke();
            });
        }

        /// <summary>Replaces a folder by what <paramref name="fill"/> writes into an empty one.</summary>
        /// <param name="folder">It need not exist.</param>
        /// <param name="fill">Runs under the lock.</param>
        /// <param name="dropped">Paths from the folder that go. Whatever else <paramref name="fill"/> does not write stays.</param>
        public static void ReplaceFolder(string folder, Action<string> fill, params string[] dropped)
        {
            folder = Disk.Resolved(Normal(folder));
            if (File.Exists(folder))
                throw new IOException($"{folder} is a file, so it is not replaced by a folder.");
            var current = Directory.GetCurrentDirectory();
            Staged(folder, staged =>
            {
                fill(staged);
                Disk.FlushAll(staged);
                if (!Directory.Exists(folder))
                    Directory.Move(staged, folder);
                else
                {
                    Carry(folder, staged, new HashSet<string>(dropped.Select(name => Path.Combine(folder, name))));
                    if (!Disk.Exchange(staged, folder))
                    {
                        Directory.Move(folder, Beside(folder, "old"));
                        Directory.Move(staged, folder);
                    }
                    // Else the process would be left in the old folder, which is about to go.
                    if ((current + Path.DirectorySeparatorChar).StartsWith(folder + Path.DirectorySeparatorChar, StringComparison.Ordinal))
                        Directory.SetCurrentDirectory(Directory.Exists(current) ? current : folder);
                }
                Disk.FlushFolder(Path.GetDirectoryName(folder));
            });
        }

        /// <summary>Where two folders cannot be exchanged it takes two renames. A reader calls this to undo a stop between them.</summary>
        public static void Recover(string folder)
        {
            // A link whose folder is away leads nowhere.
            folder = Directory.Exists(folder) ? folder : Disk.LinkTarget(folder) ?? folder;
            if (Directory.Exists(folder) || !Directory.Exists(Beside(folder, "old")))
                return;
            Lock(folder).Dispose();
        }

        /// <summary>Keeps other writers of this path out until it is disposed, and clears up after one that was killed.</summary>
        public static IDisposable Lock(string path)
        {
            var file = Beside(path, "lock");
            Directory.CreateDirectory(Path.GetDirectoryName(file));
            FileStream held = null;
            try
            {
                held = new FileStream(file, FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.None, 1, FileOptions.DeleteOnClose);
                Tidy(path);
                return held;
            }
            catch (IOException error) when (held is null && File.Exists(file))
            {
                throw new IOException($"Another save to {path} is under way.", error);
            }
            catch
            {
                held?.Dispose();
                throw;
            }
        }

        /// <summary>What a killed writer of this name may have left beside it.</summary>
        public static IEnumerable<string> Leftovers(string name) => new[] { "new", "old", "lock" }.Select(role => Beside(name, role));

        static void Staged(string path, Action<string> work)
        {
            using var held = Lock(path);
            try
            {
                var staged = Directory.CreateDirectory(Beside(path, "new")).FullName;
                // What is private stays so while it is written.
                if (File.Exists(path) || Directory.Exists(path))
                    Disk.MakePrivate(staged);
                work(staged);
            }
            catch (IOException error)
            {
                throw new IOException($"{path} could not be written: {error.Message}", error);
            }
            finally
            {
                Tidy(path);
            }
        }

        /// <summary>Gives the new folder what only the old one has, and the old one's modes.</summary>
        static void Carry(string old, string staged, HashSet<string> dropped)
        {
            foreach (var entry in Directory.GetFileSystemEntries(old).Where(each => !dropped.Contains(each)))
            {
                var target = Path.Combine(staged, Path.GetFileName(entry));
                if (Directory.Exists(entry) && !File.Exists(target) && (!Disk.IsLink(entry) || Directory.Exists(target)))
                    Carry(entry, Directory.CreateDirectory(target).FullName, dropped);
                else if (File.Exists(target) || Directory.Exists(target))
                    Disk.CopyMode(entry, target);
                else
                    Disk.Duplicate(entry, target);
            }
            Disk.CopyMode(old, staged);
            Disk.FlushFolder(staged);
        }

        static string Beside(string path, string role) => Path.Combine(
            Path.GetDirectoryName(path) ?? throw new IOException($"{path} is the root of a file system, which cannot be replaced."),
            $".{Path.GetFileName(path)}.gradgap-{role}");

        static void Tidy(string path)
        {
            if (!Directory.Exists(path) && Directory.Exists(Beside(path, "old")))
                Directory.Move(Beside(path, "old"), path);
            foreach (var left in new[] { Beside(path, "old"), Beside(path, "new") }.Where(Directory.Exists))
                Disk.Delete(left);
        }
    }
}
