using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

/// <summary>
/// The binding's own op wrappers. Each records attributes on the tape in its own way, which parity, with
/// its raw ops, does not see.
/// </summary>
static class Wrappers
{
    static readonly Shape Image = new(1, 4, 4, 2);

    // No two values, and no value and a kink, are within a step of each other.
    static readonly float[] Start = Enumerable.Range(0, 32).Select(i => (i * 13 % 32 - 15.5f) * 0.05f).ToArray();
    const float Step = 0.005f;

    static Tensor Ints(params int[] values) => tf.constant(values);

    static Tensor As(Tensor x, params int[] dims) => tf.reshape(x, new Shape(dims));

    static Tensor Square(Tensor x) => As(x, 8, 4)["2:6"];

    static Tensor Channels(Tensor x, int start) => As(x, 32)[$"{start}:{start + 2}"];

    static Tensor Paddings() => tf.constant(new[,] { { 0, 0 }, { 1, 2 }, { 0, 1 }, { 0, 0 } });

    public static readonly Dictionary<string, Func<Tensor, Tensor>> All = new()
    {
        ["arithmetic"] = x => (x * 2f - 1f) / (x * x + 1f) + x * Channels(x, 3),
        ["pow"] = x => tf.pow(x + 1.5f, x) + tf.pow(x, 2f),
        ["unary"] = x => tf.sqrt(x + 1.5f) + tf.log1p(x * 0.5f) * tf.acos(x) + tf.sigmoid(x) - tf.tan(x),
        ["maximum"] = x => tf.maximum(x, 0.1f) + tf.minimum(x, -0.2f) + tf.clip_by_value(x, -0.5f, 0.5f),
        ["activations"] = x => tf.nn.leaky_relu(x, 0.3f) + tf.nn.relu6(x) + tf.nn.elu(x) - tf.math.softplus(x),
        ["leaky_relu, default"] = x => tf.nn.leaky_relu(x),
        ["where"] = x => tf.where(x > 0f, x * x, tf.exp(x)),
        ["matmul"] = x => tf.matmul(As(x, 8, 4), As(x, 4, 8)),
        ["matmul, transposed"] = x => tf.matmul(As(x, 8, 4), As(tf.exp(x), 8, 4), transpose_a: true),
        ["batch_matmul"] = x => tf.batch_matmul(As(x, 2, 4, 4), As(tf.exp(x), 2, 4, 4), adj_x: true),
        ["einsum"] = x => tf.linalg.einsum("bij,bkj->bik", new Tensors(As(x, 2, 4, 4), As(x, 2, 4, 4))),
        ["inv"] = x => tf.linalg.inv(Square(x) + tf.linalg.eye(4) * 3f),
        ["reduce_sum"] = x => tf.reduce_sum(x, axis: new[] { 1, -1 }, keepdims: true),
        ["reduce_mean"] = x => tf.reduce_mean(x, axis: 2) + tf.reduce_mean(x),
        ["reduce_max"] = x => tf.reduce_max(x, axis: 1) + tf.reduce_min(x, axis: 2),
        ["reduce_prod"] = x => tf.reduce_prod(x, axis: -1),
        ["moments"] = x => tf.nn.moments(x, new[] { 1, 2 }).Item2,
        ["cumsum"] = x => tf.cumsum(x, 1, exclusive: true, reverse: true),
        ["concat"] = x => tf.concat(new[] { x, x * x }, -1),
        ["stack"] = x => tf.stack(new[] { x, x * x }, 2),
        ["stack, default"] = x => tf.stack(new[] { x, x * x }),
        ["unstack"] = x => tf.unstack(x, axis: 2)[1],
        ["split"] = x => tf.split(x, 2, 1)[1],
        ["split, sizes"] = x => tf.split(x, new[] { 1, 3 }, 2)[1],
        ["index"] = x => x[0][1][2] + x["0", "1:3", "::2"],
        ["index, ellipsis"] = x => x[Slice.Ellipsis, Slice.NewAxis, new Slice(1, 2)],
        ["slice"] = x => tf.slice(x, new[] { 0, 1, 0, 0 }, new[] { 1, 2, -1, 1 }),
        ["gather"] = x => tf.gather(x, Ints(3, 0, 3), axis: 2),
        ["gather_nd"] = x => tf.gather_nd(x, tf.constant(new[,] { { 0, 1 }, { 0, 1 } })),
        ["boolean_mask"] = x => tf.boolean_mask(As(x, 32), As(x, 32) > 0f),
        ["pad"] = x => tf.pad(x, Paddings()),
        ["tile"] = x => tf.tile(x, Ints(2, 1, 2, 1)),
        ["broadcast_to"] = x => tf.broadcast_to(x, new Shape(3, 4, 4, 2)),
        ["transpose"] = x => tf.transpose(x, new[] { 0, 3, 1, 2 }) * As(x, 1, 2, 4, 4),
        ["reverse"] = x => tf.reverse(x, 1) * tf.exp(x),
        ["top_k"] = x => tf.nn.top_k(As(x, 4, 8), 3)[0],
        ["conv2d"] = x => tf.nn.conv2d(x, As(x, 2, 2, 2, 4), new[] { 1, 2, 2, 1 }, "SAME"),
        ["conv2d, dilated"] = x => tf.nn.conv2d(x, As(x, 2, 2, 2, 4), new[] { 1, 1, 1, 1 }, "VALID", dilations: new[] { 1, 2, 2, 1 }),
        ["max_pool"] = x => tf.nn.max_pool(x, new[] { 1, 2, 2, 1 }, new[] { 1, 1, 1, 1 }, "SAME"),
        ["lrn"] = x => tf.nn.lrn(x, depth_radius: 1),
        ["fused_batch_norm"] = x => tf.nn.fused_batch_norm(x, Channels(x, 0), Channels(x, 4))[0],
        ["fused_batch_norm, inference"] = x
            => tf.nn.fused_batch_norm(x, Channels(x, 0), Channels(x, 4), tf.zeros(2), tf.ones(2), epsilon: 0.5f, is_training: false)[0],
        ["softmax"] = x => tf.nn.softmax(x) + tf.nn.l2_loss(x),
        ["softmax_cross_entropy"] = x => tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(Ints(0, 3, 7, 1), 8), As(x, 4, 8)),
        ["sparse_softmax_cross_entropy"] = x => tf.nn.sparse_softmax_cross_entropy_with_logits(Ints(0, 3, 7, 1), As(x, 4, 8)),
        ["sigmoid_cross_entropy"] = x => tf.nn.sigmoid_cross_entropy_with_logits(tf.ones(Image), x * 2f),
        ["resize_bilinear"] = x => tf.image.resize_bilinear(x, Ints(6, 5), half_pixel_centers: true),
        ["resize_nearest_neighbor"] = x => tf.image.resize_nearest_neighbor(x, Ints(6, 5), align_corners: true),
        ["crop_and_resize"] = x => tf.image.crop_and_resize(x, tf.constant(new[,] { { 0.1f, 0.2f, 0.8f, 0.9f } }), Ints(0), Ints(3, 3)),
    };

    // The sine makes the incoming gradient differ from element to element.
    static Tensor Loss(string name, Tensor x) => tf.sin(All[name](x));

    static NDArray Array(float[] values) => np.array(values).reshape(Image);

    public static Tensor OnTape(string name) => Flows.Differentiated(x => Loss(name, x), tf.constant(Array(Start)));

    public static Tensor ThroughFunction(string name) => Flows.Differentiated(Flows.Wrapped(x => Loss(name, x)), tf.constant(Array(Start)));

    public static Tensor InFunction(string name)
        => Flows.Wrapped(input => Flows.Differentiated(x => Loss(name, x), input))(tf.constant(Array(Start)));

    public static Tensor InGraph(string name)
    {
        var start = Array(Start);
        var graph = tf.Graph().as_default();
        var x = tf.placeholder(tf.float32, Image);
        return tf.Session(graph).run(tf.gradients(Loss(name, x), x)[0], new FeedItem(x, start));
    }

    /// <summary>Central differences of the binding's own forward pass.</summary>
    public static Tensor ByDifferences(string name)
    {
        double At(int index, float step)
            => Loss(name, tf.constant(Array(Start.Select((value, i) => i == index ? value + step : value).ToArray())))
                .ToArray<float>().Sum(each => (double)each);
        return tf.constant(Start.Select((_, i) => (float)((At(i, Step) - At(i, -Step)) / (2 * Step))).ToArray());
    }
}
