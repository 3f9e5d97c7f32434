using System;
using System.IO;
using Tensorflow;
using Tensorflow.Keras.Engine;

namespace GradGap.Keras
{
    /// <summary>Runs the binding's save, which answers an error in writing the weights with an empty NotImplementedException.</summary>
    internal sealed class StockSave
    {
        Exception _hidden;

        public void Run(IModel model, string folder)
        {
            _hidden = null;
            try
            {
                model.save(folder);
            }
            catch (Exception error) when (_hidden is not null || error is TensorflowException)
            {
                throw new IOException((_hidden ?? error).Message, _hidden ?? error);
            }
        }

        public Tensor[] Watch(FastPathOpExecInfo op, Func<FastPathOpExecInfo, Tensor[]> run)
        {
            try
            {
                return run(op);
            }
            catch (TensorflowException error)
            {
                _hidden = error;
                throw;
            }
        }
    }
}
