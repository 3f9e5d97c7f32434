using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>The variables and other resources that a traced call makes. The call makes them; its function only uses them.</summary>
    internal sealed class NewVariables
    {
        readonly HashSet<object> _handles = new(), _uninitialised = new();

        /// <summary>
        /// Whether it matters if the next call makes its own. For a variable that only holds a constant it does not,
        /// and the binding's l2_normalize makes one of those each time.
        /// </summary>
        public bool Matter { get; private set; }

        public int Count => _handles.Count;

        public Tensor[] Note(string op, Tensor[] outputs)
        {
            Matter |= op != "VarHandleOp";
            _handles.Add(outputs[0].EagerTensorHandle);
            _uninitialised.Add(outputs[0].EagerTensorHandle);
            return outputs;
        }

        /// <summary>Whether this op gives one its first value.</summary>
        public bool IsInitialising(OpCall call)
        {
            if (call.Signature.Name != "AssignVariableOp" || !_uninitialised.Remove(call.Inputs[0].EagerTensorHandle))
                return false;
            Matter |= !Trace.HasFixedValue(call.Inputs[1]);
            return true;
        }

        public void NoteUse(NodeDef node, Tensor[] inputs)
            => Matter |= _handles.Count > 0 && inputs.Any(input => _handles.Contains(input.EagerTensorHandle))
                && NodeEffects.Of(node) == Effect.Acts;
    }
}
