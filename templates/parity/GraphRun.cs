using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap.Parity
{
    /// <summary>Runs a case through the binding's tf.gradients and a Session.</summary>
    sealed class GraphRun
    {
        readonly Case _case;
        readonly string _mode;
        readonly List<Operation> _initializers = new();
        Hidden _hidden = Hidden.Everything;

        enum Hidden { Everything, AllButIntegers, BatchSize, Rank }

        public GraphRun(Case test, string mode) => (_case, _mode) = (test, mode);

        /// <summary>Where TensorFlow will not even build the forward op on unknown inputs, they are hidden in another way.</summary>
        public Packed[] Run()
        {
            while (true)
            {
                try
                {
                    return RunOnce();
                }
                catch (TensorflowException) when (_case.IsInForward && _mode != "graph" && _hidden != Hidden.Rank)
                {
                    _hidden++;
                    _initializers.Clear();
                }
            }
        }

        Packed[] RunOnce()
        {
            var graph = new Graph().as_default();
            try
            {
                var values = _case.Prepare(NewInput, NewVariable);
                var sources = _case.Sources.Select(name => values[name]).ToArray();
                var incoming = _case.Incoming.Select(NewInput).ToArray();
                var targets = _case.Forward(values);
                var gradients = tf.gradients(targets, sources, incoming);
                for (var call = 1; call < _case.Calls; call++)
                    gradients = gradients.Zip(tf.gradients(targets, sources, incoming), Sum).ToArray();
                if (_case.IsSecondOrder)
                {
                    var used = gradients.Zip(_case.Weights).Where(pair => pair.Second != null).ToArray();
                    if (used.Any(pair => pair.First is null))
                        throw new InvalidOperationException("A first-order gradient is null.");
                    var weights = used.Select(pair => NewInput(pair.Second)).ToArray();
                    gradients = tf.gradients(used.Select(pair => pair.First).ToArray(), sources.Concat(incoming).ToArray(), weights);
                }
                return Fetch(gradients);
            }
            finally
            {
                graph.Exit();
                while (!tf.Context.executing_eagerly())
                    tf.Context.restore_mode();
            }
        }

        static Tensor Sum(Tensor first, Tensor second) => first is null ? second : OpRunner.Run("AddV2", new object[] { first, second })[0];

        /// <summary>A placeholder hides its default's value and as much of its shape as the mode says.</summary>
        Tensor NewInput(Packed value)
        {
            if (_mode == "graph" || (_hidden != Hidden.Everything && (TF_DataType)value.dtype is TF_INT32 or TF_INT64))
                return value.ToTensor();
            var dims = value.shape.Select((size, axis) => _hidden != Hidden.BatchSize || (axis == 0 && value.shape.Length > 1) ? -1 : size);
            var hidesRank = _hidden == Hidden.Rank || (_mode == "graph-unknown-rank" && _hidden != Hidden.BatchSize);
            var shape = hidesRank ? Values.UnknownShape : Values.ShapeOf(dims.ToArray());
            return OpRunner.Run("PlaceholderWithDefault", new object[] { value.ToTensor() }, "shape", shape)[0];
        }

        Tensor NewVariable(Packed value)
        {
            var initial = NewInput(value);
            var shape = initial.rank < 0 ? Values.UnknownShape : Values.ShapeOf(initial.shape.dims);
            var name = $"variable{_initializers.Count}";
            var handle = OpRunner.Run("VarHandleOp", new object[0], "dtype", initial.dtype, "shape", shape, "shared_name", name)[0];
            var attrs = new Dictionary<string, AttrValue> { ["dtype"] = AttrValues.ToProto(initial.dtype) };
            _initializers.Add(handle.graph.create_op("AssignVariableOp", new[] { handle, initial }, null, attrs: attrs));
            return handle;
        }

        Packed[] Fetch(Tensor[] gradients) => Sessions.Fetch(gradients, 1, _initializers, _case.IsCompiled ? XlaGraph.Compile : null)[0];
    }
}
