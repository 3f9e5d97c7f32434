using System;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.ArgsDefinition.Reshaping;
using Tensorflow.NumPy;
using static Tensorflow.KerasApi;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    internal sealed partial class LayersApi
    {
        public new ILayer Conv1D(
            int filters, Shape kernel_size, int strides, string padding, string data_format, int dilation_rate, int groups, string activation, bool use_bias,
            string kernel_initializer, string bias_initializer)
            => new Conv1D(new Conv1DConfig
            {
                Filters = filters, KernelSize = kernel_size, Strides = strides, Padding = padding, DataFormat = data_format, DilationRate = dilation_rate,
                Groups = groups, Activation = Activations.Named(activation), UseBias = use_bias,
                KernelInitializer = Kernel(Initializers.Named(kernel_initializer)), BiasInitializer = Initializers.Named(bias_initializer, "zeros"),
            });

        public new ILayer Conv2D(int filters, Shape kernel_size, Shape strides, string padding)
            => Conv2D(filters, kernel_size, strides, padding, null, null, 1, "linear", true, "glorot_uniform", "zeros");

        public new ILayer Conv2D(
            int filters, Shape kernel_size, Shape strides, string padding, string data_format, Shape dilation_rate, int groups, string activation,
            bool use_bias,
            string kernel_initializer, string bias_initializer)
            => Conv2D(
                filters, kernel_size, strides, padding, data_format, dilation_rate, groups, Activations.Named(activation), use_bias,
                Initializers.Named(kernel_initializer), Initializers.Named(bias_initializer, "zeros"), null, null, null);

        public new ILayer Conv2D(
            int filters, Shape kernel_size, Shape strides, string padding, string data_format, Shape dilation_rate, int groups, Activation activation,
            bool use_bias,
            IInitializer kernel_initializer, IInitializer bias_initializer, IRegularizer kernel_regularizer, IRegularizer bias_regularizer,
            IRegularizer activity_regularizer)
            => new Conv2D(new Conv2DConfig
            {
                Filters = filters, KernelSize = kernel_size ?? 5, Strides = strides, Padding = padding, DataFormat = data_format,
                DilationRate = dilation_rate,
                Groups = groups, Activation = activation ?? keras.activations.Linear, UseBias = use_bias,
                KernelInitializer = Kernel(kernel_initializer), BiasInitializer = bias_initializer,
                KernelRegularizer = Penalty.Of(kernel_regularizer), BiasRegularizer = Penalty.Of(bias_regularizer),
                ActivityRegularizer = Penalty.Of(activity_regularizer),
            });

        // The binding calls the padding output_padding.
        public new ILayer Conv2DTranspose(
            int filters, Shape kernel_size, Shape strides, string output_padding, string data_format, Shape dilation_rate, string activation, bool use_bias,
            string kernel_initializer, string bias_initializer, string kernel_regularizer, string bias_regularizer, string activity_regularizer)
            => new Conv2DTranspose(new Conv2DConfig
            {
                Filters = filters, KernelSize = kernel_size ?? 5, Strides = strides, Padding = output_padding, DataFormat = data_format,
                DilationRate = dilation_rate,
                Activation = Activations.Named(activation), UseBias = use_bias,
                KernelInitializer = Kernel(Initializers.Named(kernel_initializer)), BiasInitializer = Initializers.Named(bias_initializer, "zeros"),
                KernelRegularizer = Penalty.Named(kernel_regularizer), BiasRegularizer = Penalty.Named(bias_regularizer),
                ActivityRegularizer = Penalty.Named(activity_regularizer),
            });

        public new ILayer DepthwiseConv2D(
            Shape kernel_size, Shape strides, string padding, string data_format, Shape dilation_rate, int groups, int depth_multiplier, string activation,
            bool use_bias, string kernel_initializer, string bias_initializer, string depthwise_initializer)
            => new DepthwiseConv2D(new Stock.DepthwiseConv2DArgs
            {
                Filters = 1, KernelSize = kernel_size ?? 5, Strides = strides, Padding = padding, DataFormat = data_format, DilationRate = dilation_rate,
                Groups = groups, DepthMultiplier = depth_multiplier, Activation = Activations.Named(activation), UseBias = use_bias,
                DepthwiseInitializer = Kernel(Initializers.Named(depthwise_initializer ?? kernel_initializer)),
                BiasInitializer = Initializers.Named(bias_initializer, "zeros"),
            });

        public new ILayer MaxPooling1D(int? pool_size, int? strides, string padding, string data_format)
            => new MaxPooling1D(new MaxPooling1DArgs { PoolSize = pool_size ?? 2, Strides = strides ?? pool_size ?? 2, Padding = padding,
                DataFormat = Format(data_format) });

        public new ILayer MaxPooling2D(Shape pool_size, Shape strides, string padding, string data_format)
            => new MaxPooling2D(new MaxPooling2DArgs { PoolSize = pool_size ?? 2, Strides = strides, Padding = padding, DataFormat = Format(data_format) });

        public new ILayer AveragePooling2D(Shape pool_size, Shape strides, string padding, string data_format)
            => new AveragePooling2D(
                new AveragePooling2DArgs { PoolSize = pool_size ?? 2, Strides = strides, Padding = padding, DataFormat = Format(data_format) });

        public new ILayer GlobalAveragePooling1D(string data_format)
            => new GlobalAveragePooling1D(new GlobalAveragePooling1DArgs { DataFormat = Format(data_format) });

        public new ILayer Flatten(string data_format) => new Flatten(new FlattenArgs { DataFormat = Format(data_format) });

        public new ILayer Reshape(Shape target_shape) => new Reshape(new ReshapeArgs { TargetShape = target_shape });

        public new ILayer Reshape(object[] target_shape) => Reshape(new Shape(Array.ConvertAll(
            target_shape, size => size is int or long
                ? Convert.ToInt64(size)
                : throw Notices.Refusal("Reshape", "a target_shape that is not whole numbers"))));

        public new ILayer UpSampling1D(int size) => new UpSampling1D(new UpSampling1DArgs { Size = size });

        public new ILayer UpSampling2D(Shape size, string data_format, string interpolation)
            => new UpSampling2D(new UpSampling2DArgs { Size = size ?? (2, 2), DataFormat = Format(data_format), Interpolation = interpolation });

        public new ILayer ZeroPadding2D(NDArray padding)
            => new Stock.ZeroPadding2D(new ZeroPaddingConfig { Padding = Configs.Paired(padding, 2, "padding") });

        public new ILayer Cropping1D(NDArray cropping)
            => new Cropping1D(new Cropping1DConfig { cropping = Configs.Paired(cropping, 1, "cropping").reshape(2) });

        public new ILayer Cropping2D(NDArray cropping, Cropping2DArgs.DataFormat data_format)
            => new Stock.Reshaping.Cropping2D(new Cropping2DConfig { cropping = Configs.Paired(cropping, 2, "cropping"), data_format = data_format });

        public new ILayer Cropping3D(NDArray cropping, Cropping3DArgs.DataFormat data_format)
            => new Stock.Reshaping.Cropping3D(new Cropping3DConfig { cropping = Configs.Paired(cropping, 3, "cropping"), data_format = data_format });

        static string Format(string given) => Notices.OneOf("data_format", given, "channels_last", "channels_first");
    }
}
