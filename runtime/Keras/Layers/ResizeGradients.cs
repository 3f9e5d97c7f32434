using System;
using System.Collections.Generic;
using Tensorflow;
using static GradGap.Keras.Op;

namespace GradGap.Keras
{
    /// <summary>
    /// TensorFlow cannot differentiate the gradient of a resize, so a gradient penalty could not pass an upsampling layer.
    /// A resize is linear, and so the gradient of its gradient is the resize again.
    /// </summary>
    internal static class ResizeGradients
    {
        public static void Install()
        {
            var gradients = new Dictionary<string, Func<Operation, Tensor[], Tensor[]>>
            {
                ["ScaleAndTranslateGrad"] = (op, grads) => Again(
                    op, "ScaleAndTranslate", grads[0], new[] { op.inputs[2], op.inputs[3] },
                    "kernel_type", op.Attr<string>("kernel_type"), "antialias", op.Attr<bool>("antialias")),
            };
            foreach (var resize in new[] { "ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic" })
                gradients[$"{resize}Grad"] = (op, grads) => Again(
                    op, resize, grads[0], Array.Empty<Tensor>(),
                    "align_corners", op.Attr<bool>("align_corners"), "half_pixel_centers", op.Attr<bool>("half_pixel_centers"));
            Registry.Install(gradients, Array.Empty<string>(), gradient => gradient);
        }

        static Tensor[] Again(Operation op, string resize, Tensor grad, Tensor[] more, params object[] attrs)
        {
            var (resized, results) = (op.inputs[0], new Tensor[op.inputs.Length]);
            var size = Run("Slice", ShapeOf(resized), Ints(1), Ints(2));
            results[0] = Cast(With(resize, Values.Join(new[] { grad, size }, more), attrs), resized.dtype);
            return results;
        }
    }
}
