// Ports of programs.py. The GPT is examples/Gpt.
using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using tf = GradGap.TF;

static class Programs
{
    const int Steps = 30;

    delegate GradGap.Variable Weight(double scale, params int[] shape);

    static Weight Initialiser()
    {
        var count = 0;
        return (scale, shape) => tf.Variable(tf.random.stateless_normal(shape, (0, ++count), stddev: scale));
    }

    static void Report(int step, params Tensor[] losses) => Console.WriteLine($"step {step} loss {string.Join(" ", losses.Select(each => (float)each))}");

    public static void Wgan(string[] args)
    {
        var (weight, batch) = (Initialiser(), 16);
        var (dense, deconv) = (weight(0.3, 4, 4 * 4 * 4), weight(0.3, 3, 3, 1, 4));
        var (conv, bias, head) = (weight(0.3, 3, 3, 1, 6), weight(0.1, 6), weight(0.2, 4 * 4 * 6, 1));
        var (generatorWeights, criticWeights) = (new[] { dense, deconv }, new[] { conv, bias, head });
        var generatorOptimizer = tf.keras.optimizers.Adam(0.002f, beta_1: 0.5f, beta_2: 0.9f);
        var criticOptimizer = tf.keras.optimizers.Adam(0.01f, beta_1: 0.5f, beta_2: 0.9f);

        Tensor Generator(Tensor z)
        {
            var x = tf.reshape(tf.nn.leaky_relu(tf.matmul(z, dense)), (batch, 4, 4, 4));
            return tf.tanh(tf.nn.conv2d_transpose(x, deconv, (batch, 8, 8, 1), strides: 2, padding: "SAME"));
        }

        Tensor Critic(Tensor images)
        {
            var x = tf.nn.bias_add(tf.nn.conv2d(images, conv, strides: 2, padding: "SAME"), bias);
            x -= tf.reduce_mean(x, axis: new[] { 1, 2, 3 }, keepdims: true);
            x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis: new[] { 1, 2, 3 }, keepdims: true) + 1e-3f);
            return tf.matmul(tf.reshape(tf.nn.silu(x), (batch, -1)), head);
        }

        (Tensor, Tensor) Train(Tensor step)
        {
            var phase = tf.random.stateless_uniform((batch, 1, 1, 1), (1, step), maxval: 6.28);
            var real = tf.tile(tf.sin(tf.reshape(tf.linspace(0.0, 6.0, 8), (1, 8, 1, 1)) + phase), (1, 1, 8, 1));
            Tensor score, criticLoss, loss;
            var tape = tf.GradientTape();
            using (tape)
            {
                var fake = Generator(tf.random.stateless_normal((batch, 4), (2, step)));
                var mix = tf.random.stateless_uniform((batch, 1, 1, 1), (3, step));
                var between = real + mix * (fake - real);
                var inner = tf.GradientTape();
                using (inner)
                {
                    inner.watch(between);
                    score = Critic(between);
                }
                var slopes = tf.norm(tf.reshape(inner.gradient(score, between), (batch, -1)), axis: 1);
                var penalty = tf.reduce_mean(tf.math.squared_difference(slopes, 1.0));
                criticLoss = tf.reduce_mean(Critic(fake)) - tf.reduce_mean(Critic(real)) + 10f * penalty;
            }
            criticOptimizer.apply_gradients(tape.gradient(criticLoss, criticWeights).Zip(criticWeights));
            using (tape = tf.GradientTape())
                loss = -tf.reduce_mean(Critic(Generator(tf.random.stateless_normal((batch, 4), (4, step)))));
            generatorOptimizer.apply_gradients(tape.gradient(loss, generatorWeights).Zip(generatorWeights));
            return (criticLoss, loss);
        }

        var train = args.Contains("--eager") ? Train : tf.function(Train);
        for (var step = 0; step < Steps; step++)
        {
            var (criticLoss, loss) = train(tf.constant(step));
            Report(step, criticLoss, loss);
        }
    }

    public static void ActorCritic(string[] args)
    {
        var (agents, rounds) = (16, 5);
        var inputs = tf.keras.Input(2);
        var common = tf.keras.layers.Dense(16, activation: "tanh").Apply(inputs);
        var model = tf.keras.Model(inputs, new Tensors(tf.keras.layers.Dense(3).Apply(common), tf.keras.layers.Dense(1).Apply(common)));
        foreach (var each in model.TrainableVariables)
            each.assign(tf.random.stateless_normal(each.shape, (0, tf.size(each)), stddev: 0.3));
        var optimizer = tf.keras.optimizers.Adam(0.03f);

        (Tensor, Tensor) Train(Tensor step)
        {
            var position = tf.random.stateless_uniform(new[] { agents }, (0, step), -2.0, 2.0);
            List<Tensor> logProbs = new(), entropies = new(), values = new(), rewards = new();
            Tensor returns, loss;
            var tape = tf.GradientTape();
            using (tape)
            {
                for (var t = 0; t < rounds; t++)
                {
                    var (logits, value) = model.Apply(tf.stack((position, tf.fill(new[] { agents }, (double)t / rounds)), axis: 1));
                    var action = tf.random.stateless_categorical(logits, 1, (1 + t, step))[":", "0"];
                    var logPolicy = tf.nn.log_softmax(logits);
                    logProbs.Add(tf.gather(logPolicy, action, batch_dims: 1));
                    entropies.Add(-tf.reduce_sum(tf.exp(logPolicy) * logPolicy, axis: 1));
                    values.Add(tf.squeeze(value, axis: 1));
                    position = tf.clip_by_value(position + 0.5f * tf.cast(action - 1, tf.float32), -2.0, 2.0);
                    rewards.Add(-tf.abs(position));
                }
                returns = tf.scan((later, reward) => reward + 0.9f * later, tf.stack(rewards), reverse: true);
                var error = returns - tf.stack(values);
                var advantage = tf.stop_gradient((error - tf.reduce_mean(error)) / (tf.math.reduce_std(error) + 1e-6f));
                var actorLoss = -tf.reduce_mean(tf.stack(logProbs) * advantage) - 0.01f * tf.reduce_mean(entropies);
                var huber = tf.where(tf.abs(error) <= 1f, 0.5f * tf.square(error), tf.abs(error) - 0.5f);
                loss = actorLoss + tf.reduce_mean(huber);
            }
            var gradients = tape.gradient(loss, model.TrainableVariables).Select(each => tf.clip_by_norm(each, 1.0));
            optimizer.apply_gradients(gradients.Zip(model.TrainableVariables));
            return (loss, tf.reduce_mean(returns[0]));
        }

        var train = args.Contains("--eager") ? Train : tf.function(Train);
        for (var step = 0; step < Steps; step++)
        {
            var (loss, reward) = train(tf.constant(step));
            Report(step, loss, reward);
        }
    }

    public static void Images(string[] args)
    {
        var (weight, batch) = (Initialiser(), 4);
        var labels = tf.range(4 * batch) % 2;
        var stripes = tf.broadcast_to(tf.reshape(tf.range(10) % 4 * 60, (10, 1, 1)), (10, 10, 3));
        var noise = tf.random.stateless_uniform((4 * batch, 10, 10, 3), (1, 0), 0, 70, tf.int32);
        var pictures = tf.cast(tf.gather(new[] { stripes, tf.image.rot90(stripes) }, labels) + noise, tf.uint8);
        var (conv, gain, offset, depthwise, head) =
            (weight(0.3, 3, 3, 3, 4), weight(1.0, 4), weight(0.1, 4), weight(0.3, 3, 3, 4, 2), weight(0.3, 8, 2));
        var weights = new[] { conv, gain, offset, depthwise, head };
        var optimizer = tf.keras.optimizers.SGD(0.2f, momentum: 0.9f);

        Tensor Augment(Tensor image, Tensor seed)
        {
            image = tf.pad(tf.image.convert_image_dtype(image, tf.float32), new[,] { { 1, 1 }, { 1, 1 }, { 0, 0 } }, mode: "REFLECT");
            image = tf.image.stateless_random_crop(image, (10, 10, 3), seed);
            image = tf.image.stateless_random_flip_left_right(image, seed + 1);
            image = tf.image.stateless_random_brightness(image, 0.2, seed + 2);
            image = tf.image.stateless_random_contrast(image, 0.7, 1.3, seed + 3);
            image = tf.image.stateless_random_hue(tf.clip_by_value(image, 0.0, 1.0), 0.1, seed + 4);
            return tf.image.per_image_standardization(tf.image.resize(image, (8, 8), method: "bicubic"));
        }

        Tensor Train(Tensor x, Tensor y, Tensor step)
        {
            var seeds = tf.random.stateless_uniform((batch, 2), (2, step), 0, 1000000, tf.int32);
            x = tf.map_fn(each => Augment(each.Item1, each.Item2), (x, seeds), fn_output_signature: tf.float32);
            Tensor loss;
            var tape = tf.GradientTape();
            using (tape)
            {
                x = tf.nn.conv2d(x, conv, strides: 1, padding: "SAME");
                var (mean, variance) = tf.nn.moments(x, axes: new[] { 0, 1, 2 });
                x = tf.nn.elu(tf.nn.batch_normalization(x, mean, variance, offset, gain, 1e-3));
                x = tf.nn.depthwise_conv2d(tf.nn.avg_pool2d(x, 2, 2, "VALID"), depthwise, new[] { 1, 1, 1, 1 }, "SAME");
                var logits = tf.matmul(tf.reduce_mean(tf.nn.softplus(x), axis: new[] { 1, 2 }), head);
                var smoothed = tf.one_hot(y, 2, on_value: 0.95, off_value: 0.05);
                loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(smoothed, logits));
                loss += 1e-3f * tf.add_n(weights.Select(each => tf.nn.l2_loss(each)).ToArray());
            }
            optimizer.apply_gradients(tape.gradient(loss, weights).Zip(weights));
            return loss;
        }

        var train = args.Contains("--eager") ? Train : tf.function(Train);
        var dataset = tf.data.Dataset.from_tensor_slices(pictures, labels).batch(batch).repeat().take(Steps);
        foreach (var ((x, y), step) in dataset.Select((each, step) => (each, step)))
            Report(step, train(x, y, tf.constant(step)));
    }

    public static void Speech(string[] args)
    {
        var (weight, batch, rate, tones) = (Initialiser(), 4, 8000, 4);
        var (conv, bias, head) = (weight(0.2, 3, 10, 16), weight(0.1, 16), weight(0.2, 16, tones + 1));
        var weights = new[] { conv, bias, head };
        var optimizer = tf.keras.optimizers.Adam(0.02f);

        Tensor Train(Tensor step)
        {
            var labels = tf.random.stateless_uniform((batch, 3), (1, step), 1, tones + 1, tf.int32);
            var pitch = tf.repeat(tf.cast(labels, tf.float32) * 700f, 96, axis: 1);
            var audio = tf.sin(pitch * tf.range(3 * 96, dtype: tf.float32) * (6.2832 / rate));
            audio += tf.random.stateless_normal(tf.shape(audio), (2, step), stddev: 0.3);
            var power = tf.square(tf.abs(tf.signal.stft(audio, frame_length: 64, frame_step: 32)));
            var toMel = tf.signal.linear_to_mel_weight_matrix(10, 33, rate, 100.0, 3800.0);
            var features = tf.math.log(tf.tensordot(power, toMel, 1) + 1e-2f);
            features -= tf.reduce_mean(features, axis: -1, keepdims: true);
            Tensor loss;
            var tape = tf.GradientTape();
            using (tape)
            {
                var hidden = tf.tanh(tf.nn.conv1d(features, conv, stride: 1, padding: "SAME") + bias);
                var logits = tf.matmul(hidden, head);
                var (labelLength, logitLength) = (tf.fill(new[] { batch }, 3), tf.fill(new[] { batch }, tf.shape(logits)[1]));
                var losses = tf.nn.ctc_loss(labels, logits, labelLength, logitLength, logits_time_major: false, blank_index: 0);
                loss = tf.reduce_mean(losses);
            }
            optimizer.apply_gradients(tape.gradient(loss, weights).Zip(weights));
            return loss;
        }

        var train = args.Contains("--eager") ? Train : tf.function(Train);
        for (var step = 0; step < Steps; step++)
            Report(step, train(tf.constant(step)));
    }
}
