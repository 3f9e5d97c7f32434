using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>An op's definition, as the native library that is loaded has it.</summary>
    internal sealed class OpSignature
    {
        static readonly ConcurrentDictionary<string, OpSignature> Known = new();
        static readonly object Loading = new();
        static Dictionary<string, OpDef> _definitions = new();

        readonly Dictionary<string, OpDef.Types.AttrDef> _attrs;

        OpSignature(OpDef definition)
        {
            Definition = definition;
            Inputs = definition.InputArg.ToArray();
            Outputs = definition.OutputArg.ToArray();
            _attrs = definition.Attr.ToDictionary(attr => attr.Name);
            Defaults = definition.Attr
                .Where(attr => attr.DefaultValue != null && !attr.Type.Contains("func") && !attr.Type.Contains("tensor"))
                .ToDictionary(attr => attr.Name, attr => AttrValues.FromProto(attr.DefaultValue, attr.Type));
            HasLists = Inputs.Concat(Outputs).Any(IsList);
        }

        public OpDef Definition { get; }
        public OpDef.Types.ArgDef[] Inputs { get; }
        public OpDef.Types.ArgDef[] Outputs { get; }
        public Dictionary<string, object> Defaults { get; }
        public bool HasLists { get; }
        public string Name => Definition.Name;

        public static OpSignature Of(string name) => Known.TryGetValue(name, out var known) ? known : Load(name);

        static OpSignature Load(string name)
        {
            lock (Loading)
            {
                // The binding reads the list once, and so misses an op library that is loaded later.
                if (!_definitions.ContainsKey(name))
                    _definitions = OpList.Parser.ParseFrom(new Tensorflow.Buffer(c_api.TF_GetAllOpList()).ToArray())
                        .Op.ToDictionary(op => op.Name);
                if (!_definitions.TryGetValue(name, out var definition))
                    throw new NotSupportedException($"A gradient needs the op {name}, which the native TensorFlow lacks.");
                return Known[name] = new OpSignature(definition);
            }
        }

        public string AttrType(string name) => _attrs.TryGetValue(name, out var attr)
            ? attr.Type
            : throw new NotSupportedException(
                $"A gradient needs the attribute {name} of {Name}, which the native TensorFlow lacks.");

        public static bool IsList(OpDef.Types.ArgDef arg) => LengthAttr(arg).Length > 0;

        public static string LengthAttr(OpDef.Types.ArgDef arg)
            => arg.NumberAttr.Length > 0 ? arg.NumberAttr : arg.TypeListAttr;

        /// <summary>The length that a number attribute or a list of types stands for.</summary>
        public static int Length(object attr) => attr is Array types ? types.Length : (int)(long)attr;
    }
}
