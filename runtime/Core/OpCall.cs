using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>An op with its inputs and attributes.</summary>
    internal sealed class OpCall
    {
        readonly object[] _arguments;
        readonly object[] _attrs;

        public OpCall(OpSignature signature, object[] arguments, object[] attrs, Func<Tensor[], Tensor[]> instead = null)
        {
            Signature = signature;
            Instead = instead;
            _arguments = arguments;
            _attrs = signature.WithoutLacking(attrs);
            var count = 0;
            foreach (var argument in arguments)
                count += argument is Tensor[] list ? list.Length : 1;
            Inputs = new Tensor[count];
            count = 0;
            foreach (var argument in arguments)
                if (argument is Tensor[] list)
                {
                    list.CopyTo(Inputs, count);
                    count += list.Length;
                }
                else
                    Inputs[count++] = (Tensor)argument;
            foreach (var input in Inputs)
                if (input is null)
                    throw new ArgumentException($"An input of {signature.Name} is null.");
        }

        public OpSignature Signature { get; }
        public Tensor[] Inputs { get; }

        /// <summary>What gives the eager outputs from the inputs, for an op that TensorFlow is not handed as it is. Or null.</summary>
        public Func<Tensor[], Tensor[]> Instead { get; }

        /// <summary>A Tensor or a Tensor[] for each input of the op.</summary>
        public object[] Arguments => _arguments;

        /// <summary>Names and values in turn, as the caller gave them.</summary>
        public object[] GivenAttrs => _attrs;

        /// <summary>The same op on other inputs.</summary>
        public OpCall With(Func<Tensor, Tensor> change) => new(
            Signature,
            Array.ConvertAll(_arguments, each => each is Tensor[] list ? list.Select(change).ToArray() : (object)change((Tensor)each)),
            _attrs, Instead);

        /// <summary>The given attributes, and those that follow from the inputs.</summary>
        public Dictionary<string, object> AllAttrs()
        {
            var attrs = new Dictionary<string, object>();
            for (var i = 0; i < _arguments.Length; i++)
            {
                var arg = Signature.Inputs[i];
                var list = _arguments[i] as Tensor[];
                if (arg.NumberAttr.Length > 0)
                    attrs[arg.NumberAttr] = (long)list.Length;
                if (arg.TypeListAttr.Length > 0)
                    attrs[arg.TypeListAttr] = list.Select(each => each.DType()).ToArray();
                var first = list is null ? (Tensor)_arguments[i] : list.FirstOrDefault();
                if (arg.TypeAttr.Length > 0 && first is not null && !attrs.ContainsKey(arg.TypeAttr))
                    attrs[arg.TypeAttr] = first.DType();
            }
            for (var i = 0; i < _attrs.Length; i += 2)
                if (_attrs[i + 1] != null)
                    attrs[(string)_attrs[i]] = _attrs[i + 1];
            return attrs;
        }

        public int OutputCount() => Signature.HasOutputLists ? OutputLengths().Sum() : Signature.Outputs.Length;

        /// <summary>How many tensors each output of the op has.</summary>
        public int[] OutputLengths()
        {
            var attrs = AllAttrs();
            return Signature.Outputs.Select(OpSignature.LengthAttr).Select(name => name.Length == 0
                ? 1
                : OpSignature.Length(attrs.TryGetValue(name, out var value) ? value : Signature.Defaults[name])).ToArray();
        }

        /// <summary>
        /// The attributes for a tape. The binding's own gradients need the defaults spelt out, as it
        /// returns null for an attribute that was left out.
        /// </summary>
        public object[] TapeAttrs()
        {
            var attrs = AllAttrs();
            foreach (var pair in Signature.Defaults)
                if (!attrs.ContainsKey(pair.Key))
                    attrs[pair.Key] = pair.Value;
            return attrs.SelectMany(pair => new[] { pair.Key, AttrValues.ToBinding(pair.Value) }).ToArray();
        }
    }
}
