// A custom op, y = scale * x * x, as users load with tf.load_op_library.
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace tensorflow;

REGISTER_OP("ScaledSquare")
    .Input("x: float")
    .Output("y: float")
    .Attr("scale: float = 1.5")
    .SetShapeFn(shape_inference::UnchangedShape);

class ScaledSquare : public OpKernel {
 public:
  explicit ScaledSquare(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("scale", &scale_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &y));
    auto x = context->input(0).flat<float>();
    for (int i = 0; i < x.size(); i++) y->flat<float>()(i) = scale_ * x(i) * x(i);
  }

 private:
  float scale_;
};

REGISTER_KERNEL_BUILDER(Name("ScaledSquare").Device(DEVICE_CPU), ScaledSquare);
