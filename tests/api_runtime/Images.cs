using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using tf = GradGap.TF;

/// <summary>What the gate cannot see of the image functions. test_images.py has Python's equivalents.</summary>
static class Images
{
    static readonly Dictionary<string, Func<Tensor, Tensor>> Layers = new()
    {
        ["resize"] = x => tf.image.resize(x, (4, 5), tf.image.ResizeMethod.LANCZOS3),
        ["resize in proportion"] = x => tf.image.resize(x, (4, 4), preserve_aspect_ratio: true),
        ["resize_with_pad"] = x => tf.image.resize_with_pad(x, 5, 5),
        ["resize_with_crop_or_pad"] = x => tf.image.resize_with_crop_or_pad(x, 9, 5),
        ["pad_to_bounding_box"] = x => tf.image.pad_to_bounding_box(x, 1, 2, 9, 11),
        ["crop_to_bounding_box"] = x => tf.image.crop_to_bounding_box(x, 1, 2, 3, 4),
        ["central_crop"] = x => tf.image.central_crop(x, 0.5),
        ["transpose"] = x => tf.image.transpose(x),
        ["stateless_random_flip_up_down"] = x => tf.image.stateless_random_flip_up_down(x, (1, 2)),
        ["per_image_standardization"] = x => tf.image.per_image_standardization(x),
        ["rgb_to_yuv"] = x => tf.image.rgb_to_yuv(x),
        ["rgb_to_grayscale and back"] = x => tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(x)),
        ["sobel_edges"] = x => tf.image.sobel_edges(x),
        ["image_gradients"] = x => tf.image.image_gradients(x).dy,
    };

    public static object StaticShape(string name)
    {
        var graph = new Graph().as_default();
        try
        {
            return Layers[name](Binding.tf.placeholder(tf.float32, (-1, 6, 8, 3))).shape.dims;
        }
        finally
        {
            graph.Exit();
        }
    }

    public static object Methods() => typeof(tf.image.ResizeMethod).GetFields().Select(each => $"{each.Name} {each.GetValue(null)}").ToArray();

    public static object DrawOnOneImage() => tf.image.draw_bounding_boxes(tf.zeros((4, 4, 3)), tf.zeros((1, 1, 4)), null);

    public static object SuppressWithoutClasses() => tf.image.combined_non_max_suppression(tf.zeros((1, 2, 1, 4)), tf.zeros((1, 2)), 2, 2);
}
