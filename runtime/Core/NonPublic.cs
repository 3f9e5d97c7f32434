using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Threading;
using Tensorflow;
using Tensorflow.Contexts;
using Tensorflow.Eager;
using Tensorflow.Gradients;

namespace GradGap
{
    /// <summary>Every non-public member of the binding that is used. One that a release lacks is null.</summary>
    internal static class NonPublic
    {
        public static readonly FieldInfo GradientFunction = Field(typeof(Operation), "_gradient_function", typeof(Delegate));

        public static readonly FieldInfo NodeOutputs = Field(typeof(Operation), "_outputs", typeof(Tensor[]));

        public static readonly FieldInfo FunctionGraph = Field(typeof(Tensorflow.Functions.ConcreteFunction), "func_graph", typeof(Graph));

        public static readonly FieldInfo TensorId = Field(typeof(Tensor), "_id", typeof(long));

        public static readonly FieldInfo Runners = Field(typeof(tensorflow), "_runner", typeof(ThreadLocal<IEagerRunner>));

        public static readonly FieldInfo Contexts = Field(typeof(tensorflow), "_context", typeof(ThreadLocal<Context>));

        public static readonly FieldInfo ContextHandle = Field(typeof(Context), "_handle", typeof(SafeContextHandle));

        public static readonly FieldInfo ContextModes = Field(typeof(Context), "context_switches", typeof(ContextSwitchStack));

        public static readonly FieldInfo SeedGenerator = Field(typeof(Context), "_rng", typeof(Random));

        public static readonly MethodInfo ContextDevice = typeof(Context).GetMethod("_set_device", BindingFlags.Instance | BindingFlags.NonPublic);

        public static readonly FieldInfo StackOwner = Field(typeof(tensorflow), "_tapeSet", typeof(Tensorflow.Gradients.GradientTape));

        public static readonly FieldInfo TapeStack = Field(typeof(Tensorflow.Gradients.GradientTape), "_tapeSet", typeof(Stack<ITape>));

        public static readonly FieldInfo TapeOps = Field(typeof(Tape), "op_tape_", typeof(IDictionary));

        public static readonly FieldInfo TapeTensors = Field(typeof(Tape), "tensor_tape_", typeof(Dictionary<long, long>));

        public static readonly FieldInfo TapeIsPersistent = Field(typeof(Tape), "_persistent", typeof(bool));

        public static readonly FieldInfo OutputDType = Field(typeof(TapeTensor), "dtype", typeof(TF_DataType));

        public static readonly FieldInfo OutputShape = Field(typeof(TapeTensor), "shape", typeof(object));

        static FieldInfo Field(Type owner, string name, Type type)
            => owner.GetField(name, BindingFlags.Instance | BindingFlags.NonPublic) is { } field && type.IsAssignableFrom(field.FieldType)
                ? field
                : null;
    }
}
