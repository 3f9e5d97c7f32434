using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Writes its arguments as a line on the process's standard error, in each call of a compiled step too.</summary>
        /// <exception cref="NotSupportedException">In a session's graph, where nothing would run it.</exception>
        public static void print(params object[] inputs)
        {
            if (!executing_eagerly())
            {
                // Keras calls a layer in a function's graph just to learn its shapes.
                if (ops.get_default_graph().building_function)
                    return;
                throw new NotSupportedException("tf.print cannot run in a graph of the binding's. Call it eagerly or in tf.function.");
            }
            var parts = new List<object>();
            AddAll(parts, inputs ?? new object[1], " ");
            // The mark for a tensor must not be in the text around it.
            var (words, tensors) = (string.Concat(parts.OfType<string>()), parts.OfType<Tensor>().ToArray());
            var mark = Enumerable.Range(0, words.Length + 1).Select(i => $"<{i}>").First(each => !words.Contains(each));
            var template = string.Concat(parts.Select(part => part as string ?? mark));
            var line = tensors.Length == 0 ? TensorOf(nameof(inputs), template)
                : template == mark && tensors[0] is { dtype: TF_DataType.TF_STRING, rank: 0 } ? tensors[0]
                : UserOps.Run("StringFormat", new object[] { tensors }, "template", template, "placeholder", mark)[0];
            UserOps.Run("PrintV2", new object[] { line });
        }

        /// <summary>Adds pieces of text, and tensors for TensorFlow to format.</summary>
        static void AddAll(List<object> parts, IEnumerable values, string separator)
        {
            var isFirst = true;
            foreach (var value in values)
            {
                parts.Add(isFirst ? "" : separator);
                isFirst = false;
                if (value is Tensor or IVariableV1 or Tensors { Length: 1 } or Array { Rank: > 1 })
                    parts.Add(TensorOf("inputs", value));
                else if (((value as Shape)?.dims ?? value) is IEnumerable items and not string)
                {
                    parts.Add("[");
                    AddAll(parts, items, ", ");
                    parts.Add("]");
                }
                else
                    parts.Add(value is null ? "None" : Values.Show(value));
            }
        }
    }
}
