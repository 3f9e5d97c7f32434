using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Google.Protobuf;
using Tensorflow;

namespace GradGap
{
    /// <summary>The files of a SavedModel other than its weights. They are kept in memory, as the folder may be gone when it is saved.</summary>
    internal sealed class SavedFiles
    {
        const string Graph = "saved_model.pb", Metadata = "keras_metadata.pb", Extra = "assets.extra";
        // It has a hash of the old weights.
        const string Fingerprint = "fingerprint.pb";

        static readonly string[] Copied = { Graph, Metadata, "assets", Extra };

        readonly Dictionary<string, byte[]> _files;

        public SavedFiles(string folder)
        {
            Folder = SafeWrite.Normal(folder);
            SafeWrite.Recover(Folder);
            var path = Path.Combine(Folder, Graph);
            if (File.Exists(Folder))
                throw new InvalidDataException(
                    $"{Folder} is a file. Give the folder of a SavedModel, which tf.saved_model.save or Keras's model.export writes.");
            if (!Directory.Exists(Folder))
                throw new DirectoryNotFoundException($"There is no folder {Folder}.");
            if (!File.Exists(path))
                throw new FileNotFoundException($"{Folder} is not a SavedModel: it has no {Graph}.", path);
            _files = Copied.SelectMany(name => SafeWrite.FilesUnder(Folder, name))
                .ToDictionary(name => name, name => File.ReadAllBytes(Path.Combine(Folder, name)));
            try
            {
                MetaGraph = Tensorflow.SavedModel.Parser.ParseFrom(_files[Graph]).MetaGraphs.FirstOrDefault()
                    ?? throw new InvalidDataException($"{path} is empty or truncated.");
            }
            catch (InvalidProtocolBufferException error)
            {
                throw new InvalidDataException($"{path} is truncated or damaged.", error);
            }
            if (MetaGraph.ObjectGraphDef is not { Nodes: { Count: > 0 } })
                throw new NotSupportedException($"{path} is in the format of TensorFlow 1. Load it in TensorFlow 2 and save it again.");
        }

        public string Folder { get; }
        public MetaGraphDef MetaGraph { get; }

        public static string CheckpointIn(string folder) => Path.Combine(folder, "variables", "variables");

        public string AssetPath(int index)
        {
            var name = Path.Combine("assets", MetaGraph.AssetFileDef[index].Filename);
            var path = Path.Combine(Folder, name);
            return File.Exists(path) || Directory.Exists(path)
                ? path
                : throw new FileNotFoundException($"The model's asset {path} is missing.", path);
        }

        /// <summary>Replaces the SavedModel in a folder. What else is there, such as a tokenizer, stays.</summary>
        public static void Replace(string folder, Action<string> fill)
        {
            folder = Prepared(folder);
            SafeWrite.ReplaceFolder(folder, staged =>
            {
                Directory.CreateDirectory(Path.Combine(staged, "assets"));
                Directory.CreateDirectory(Path.Combine(staged, "variables"));
                fill(staged);
            }, WeightsIn(folder).Append(Fingerprint).Append(Metadata).ToArray());
        }

        public void Write(string folder, Dictionary<string, Tensor> tensors)
        {
            folder = Prepared(folder);
            // In the model's own folder, an extra file may have been edited since it was loaded.
            var files = _files.Where(pair => !pair.Key.StartsWith(Extra, StringComparison.Ordinal) || folder != Folder).ToArray();
            Replace(folder, staged =>
            {
                foreach (var pair in files)
                {
                    var path = Path.Combine(staged, pair.Key);
                    Directory.CreateDirectory(Path.GetDirectoryName(path));
                    File.WriteAllBytes(path, pair.Value);
                }
                Bundle.Write(CheckpointIn(staged), tensors);
            });
        }

        static string[] WeightsIn(string folder) => SafeWrite.FilesUnder(folder, "variables")
            .Where(name => Path.GetFileName(name).StartsWith("variables.", StringComparison.Ordinal)).ToArray();

        static string Prepared(string folder)
        {
            folder = SafeWrite.Normal(folder);
            SafeWrite.Recover(folder);
            return File.Exists(folder) || (Directory.Exists(folder) && Directory.EnumerateFileSystemEntries(folder).Any() && !File.Exists(Path.Combine(folder, Graph)))
                ? throw new IOException($"{folder} exists and is not a SavedModel, so it is not replaced.")
                : folder;
        }
    }
}
