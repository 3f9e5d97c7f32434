using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    // A call on the tensors of a functional Keras model becomes a layer of that model, as in Python.
    internal sealed partial class ApiCall
    {
        // GradGap.Keras cannot be referenced from here. Without it, the binding tries to make a layer of each op.
        static readonly Lazy<Type> FunctionLayer = new(
            () => typeof(TF).Assembly.GetType("GradGap.Keras.FunctionLayer") ?? Type.GetType("GradGap.Keras.FunctionLayer, GradGap.Keras"));

        Graph _model;
        // The arguments of a layer's call, in place of those that its function was first given.
        Dictionary<string, object> _replayed;

        static T OfKeras<T>(string method) where T : Delegate => (T)FunctionLayer.Value?.GetMethod(method).CreateDelegate(typeof(T));

        /// <summary>The rest of the call adds its ops to the model's graph.</summary>
        bool EnterModel(Tensor tensor)
        {
            if (tensor.op is not null && Binding.tf.Context.executing_eagerly() && OfKeras<Predicate<Graph>>("IsOfModels")?.Invoke(tensor.graph) == true)
                _model = tensor.graph.as_default();
            return _model is not null;
        }

        Tensor[] AsLayer(Func<ApiCall, Tensor[]> body, Tensor[] results)
        {
            var inputs = new List<Tensor>();
            int PlaceOf(Tensor tensor) => inputs.FindIndex(each => ReferenceEquals(each, tensor));
            Tensor Noted(Tensor tensor)
            {
                if (tensor.op is not null && PlaceOf(tensor) < 0)
                    inputs.Add(tensor);
                return tensor.op is null ? SharedArrays.Unshared(tensor) : tensor;
            }
            var given = _arguments.Where(each => each.Given is not null).ToDictionary(each => each.Name, each => Argument.Replaced(each.Given, Noted));
            if (Array.TrueForAll(results, each => each is null || PlaceOf(each) >= 0))
                return results;
            var connect = OfKeras<Func<Tensor[], Func<Tensor[], Tensor[]>, Tensor[]>>("Connect");
            var made = new Queue<Tensor>(connect(inputs.ToArray(), actual => ApiOps.Present(new ApiCall(_function)
            {
                _replayed = given.ToDictionary(
                    each => each.Key, each => Argument.Replaced(each.Value, tensor => tensor.op is null ? tensor : actual[PlaceOf(tensor)])),
            }.Results(body, null))));
            return Array.ConvertAll(results, each => each is null ? null : made.Dequeue());
        }
    }
}
