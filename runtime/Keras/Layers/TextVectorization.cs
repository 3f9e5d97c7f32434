using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Newtonsoft.Json;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Saving;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>Python's options. The binding's cannot be saved, as they hold a function.</summary>
    internal sealed class TextConfig : PreprocessingLayerArgs
    {
        public const string Usual = "lower_and_strip_punctuation";

        [JsonProperty("standardize")] public string Standardize { get; set; }
        [JsonProperty("split")] public string Split { get; set; }
        [JsonProperty("max_tokens")] public int? MaxTokens { get; set; }
        [JsonProperty("output_mode")] public string OutputMode { get; set; }
        [JsonProperty("output_sequence_length")] public int? Length { get; set; }

        /// <summary>With the padding and the unknown token first.</summary>
        [JsonProperty("vocabulary")] public string[] Vocabulary { get; set; }
    }

    /// <summary>Learns a vocabulary, and turns texts into numbers. The binding's layer returns its input.</summary>
    internal sealed class TextVectorization : Stock.TextVectorization, IHasVocabulary
    {
        const string Punctuation = @"[!-/:-@\[-`{-~]", Unknown = "[UNK]";

        readonly TextConfig _args;
        readonly Func<Tensor, Tensor> _standardize;

        public TextVectorization(TextConfig args, Func<Tensor, Tensor> standardize = null) : base(new TextVectorizationArgs { Name = args.Name })
        {
            if (standardize is null && args.Standardize != TextConfig.Usual)
                throw new NotSupportedException("the file does not hold the standardize function of its TextVectorization");
            if (args.OutputMode is "tf_idf" or "tf-idf")
                throw Notices.Refusal("TextVectorization", $"output_mode: {args.OutputMode}");
            (_args, _standardize) = (args, standardize);
            args.OutputMode = Notices.OneOf("output_mode", args.OutputMode, "int", "multi_hot", "binary", "count");
            args.Split = string.IsNullOrEmpty(args.Split) ? null : Notices.OneOf("split", args.Split, "whitespace");
            if (args.MaxTokens <= 1)
                throw new ValueError($"max_tokens must be above 1, not {args.MaxTokens}.");
            if (args.Length is { } length && (length < 1 || !IsSequence))
                throw new ValueError($"output_sequence_length is {length}. It must be above 0, and goes only with the output_mode int.");
        }

        string[] IHasVocabulary.Vocabulary
        {
            get => _args.Vocabulary;
            set => _args.Vocabulary = value;
        }

        bool IsSequence => _args.OutputMode == "int";

        string[] Reserved => IsSequence ? new[] { "", Unknown } : new[] { Unknown };

        public override IKerasConfig get_config()
        {
            _args.Name = Name;
            return _args;
        }

        public override void adapt(Tensor data, int? batch_size = null, int? steps = null)
            => Learn(steps is null ? new[] { data } : throw Notices.Refusal("TextVectorization.adapt", "steps"));

        public override void adapt(IDatasetV2 data, bool reset_state = true)
            => Learn(reset_state ? data.Select(batch => batch.Item1.First()) : throw Notices.Refusal("TextVectorization.adapt", "reset_state: false"));

        /// <summary>The most frequent words first and, as in Python, the later in the alphabet among equals.</summary>
        void Learn(IEnumerable<Tensor> batches)
        {
            // Latin-1 keeps the order of the bytes.
            var (counts, latin) = (new Dictionary<string, long>(), Encoding.GetEncoding("ISO-8859-1"));
            foreach (var word in batches.SelectMany(texts => Words(texts)[1].StringBytes()).Select(bytes => latin.GetString(bytes)))
                counts[word] = counts.GetValueOrDefault(word) + 1;
            var words = counts.OrderByDescending(each => each.Value).ThenByDescending(each => each.Key, StringComparer.Ordinal)
                .Select(each => Encoding.UTF8.GetString(latin.GetBytes(each.Key)));
            _args.Vocabulary = Reserved.Union(words).Take(_args.MaxTokens ?? int.MaxValue).ToArray();
        }

        /// <summary>The places, values and shape of a sparse matrix with a row for each text.</summary>
        Tensor[] Words(Tensor texts)
        {
            if (texts.dtype != tf.@string || texts.rank > 2 || (texts.rank == 2 && texts.shape[1] != 1))
                throw new ValueError($"The layer {Name} takes one string for each sample, and got {texts.dtype.as_numpy_name()} of the shape {texts.shape}.");
            var clean = _standardize?.Invoke(texts) ?? With("StaticRegexReplace", new[] { Run("StringLower", texts) }, "pattern", Punctuation, "rewrite", "");
            // An empty separator is any white space, and no text has the other one.
            return Hooks.Run("StringSplitV2", new object[] { Reshaped(clean, -1), tf.constant(_args.Split is null ? "\u0001" : "") });
        }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
        {
            var x = inputs.Single;
            // A model may be laid out before adapt, unless the width of the output depends on the vocabulary.
            var known = _args.Vocabulary ?? (IsSequence && x.KerasHistory is not null ? Reserved
                : throw new ValueError($"The layer {Name} has no vocabulary. Call adapt first."));
            var words = Words(x);
            // Unique numbers the words in order of appearance, so a known word gets its place in the vocabulary.
            var places = Hooks.Run("Unique", new object[] { Concat(0, tf.constant(known), words[1]) }, "out_idx", tf.int64)[1];
            var ids = Run("Slice", places, Ints(known.Length), Ints(-1));
            ids = Where(Run("Less", ids, tf.constant((long)known.Length)), ids, tf.constant(Reserved.Length - 1L));
            var rows = Run("Slice", words[2], Ints(0), Ints(1));
            var batch = x.rank == 0 ? 1 : x.shape[0];
            var y = IsSequence
                ? Sequences(words, ids, batch)
                : Known(Counts(words[0], ids, Concat(0, rows, tf.constant(new[] { (long)known.Length }))), new[] { batch, known.Length });
            return x.rank == 0 ? Reshaped(y, -1) : y;
        }

        Tensor Sequences(Tensor[] words, Tensor ids, long batch)
        {
            var all = Run("SparseToDense", words[0], words[2], ids, tf.constant(0L));
            if (_args.Length is { } length)
                all = Run("Slice", Run("Pad", all, Reshaped(Ints(0, 0, 0, length), 2, 2)), Ints(0, 0), Ints(-1, length));
            return Known(all, new[] { batch, _args.Length ?? -1 });
        }

        Tensor Counts(Tensor places, Tensor ids, Tensor shape)
        {
            var cells = Concat(1, Run("Slice", places, Ints(0, 0), Ints(-1, 1)), Expand(ids, 1));
            var counts = Run("ScatterNd", cells, Cast(Run("OnesLike", ids), tf.float32), shape);
            return _args.OutputMode == "count" ? counts : Run("Sign", counts);
        }
    }
}
