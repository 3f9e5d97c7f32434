"""Five training programs in ordinary Python, which yield their losses. The C# is a port, line by line."""

import itertools

import tensorflow as tf

STEPS = 30


def initialiser():
    count = itertools.count(1)
    return lambda scale, *shape: tf.Variable(
        tf.random.stateless_normal(shape, [0, next(count)], stddev=scale)
    )


def gpt():
    """examples/Gpt/Program.cs"""
    vocabulary, context, width, heads, batch = 12, 8, 16, 2, 16
    weights = []

    def weight(start):
        weights.append(tf.Variable(start))
        return weights[-1]

    def matrix(rows, columns):
        return weight(tf.random.stateless_normal([rows, columns], [0, len(weights)], stddev=0.2))

    def layer_norm():
        gain, bias = weight(tf.ones([width])), weight(tf.zeros([width]))

        def call(x):
            mean, variance = tf.nn.moments(x, axes=[-1], keepdims=True)
            return (x - mean) * tf.math.rsqrt(variance + 1e-5) * gain + bias

        return call

    def block():
        norm_1, qkv, out = layer_norm(), matrix(width, 3 * width), matrix(width, width)
        norm_2, up, down = layer_norm(), matrix(width, 4 * width), matrix(4 * width, width)

        def call(x, seed):
            parts = tf.reshape(tf.matmul(norm_1(x), qkv), [-1, context, 3, heads, width // heads])
            q, k, v = tf.unstack(tf.transpose(parts, [2, 0, 3, 1, 4]))
            scores = tf.matmul(q, k, transpose_b=True) / (width / heads) ** 0.5
            is_past = tf.linalg.band_part(tf.ones([context, context]), -1, 0) > 0.0
            attention = tf.nn.softmax(tf.where(is_past, scores, -1e9), axis=-1)
            x += tf.matmul(tf.reshape(tf.einsum("bhts,bhsd->bthd", attention, v), tf.shape(x)), out)
            hidden = tf.nn.gelu(tf.matmul(norm_2(x), up), approximate=True)
            return (
                x
                + tf.matmul(hidden, down)
                * tf.cast(tf.random.stateless_uniform(tf.shape(x), seed) > 0.1, tf.float32)
                / 0.9
            )

        return call

    embedding, positions = matrix(vocabulary, width), matrix(context, width)
    blocks, final_norm = [block(), block()], layer_norm()
    optimizer = tf.keras.optimizers.Adam(0.01)

    def train(step):
        start = tf.random.stateless_uniform([batch, 1], [1, step], 0, vocabulary, tf.int32)
        stride = tf.random.stateless_uniform([batch, 1], [2, step], 1, 3, tf.int32)
        text = (start + stride * tf.range(context + 1)) % vocabulary
        with tf.GradientTape() as tape:
            x = tf.nn.embedding_lookup(embedding, text[:, :-1]) + positions
            for i, each in enumerate(blocks):
                x = each(x, tf.stack([3 + i, step]))
            logits = tf.matmul(final_norm(x), embedding, transpose_b=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(text[:, 1:], logits))
        gradients, _ = tf.clip_by_global_norm(tape.gradient(loss, weights), 1.0)
        optimizer.apply_gradients(zip(gradients, weights, strict=True))
        return loss

    for step in range(STEPS):
        yield [train(tf.constant(step))]


def wgan():
    weight, batch = initialiser(), 16
    generator_weights = dense, deconv = [weight(0.3, 4, 4 * 4 * 4), weight(0.3, 3, 3, 1, 4)]
    critic_weights = conv, bias, head = [weight(0.3, 3, 3, 1, 6), weight(0.1, 6), weight(0.2, 4 * 4 * 6, 1)]
    generator_optimizer = tf.keras.optimizers.Adam(0.002, beta_1=0.5, beta_2=0.9)
    critic_optimizer = tf.keras.optimizers.Adam(0.01, beta_1=0.5, beta_2=0.9)

    def generator(z):
        x = tf.reshape(tf.nn.leaky_relu(tf.matmul(z, dense)), [batch, 4, 4, 4])
        return tf.tanh(tf.nn.conv2d_transpose(x, deconv, [batch, 8, 8, 1], strides=2, padding="SAME"))

    def critic(images):
        x = tf.nn.bias_add(tf.nn.conv2d(images, conv, strides=2, padding="SAME"), bias)
        # Not tf.nn.moments: Python's second derivative of that is wrong, and ours is not.
        x -= tf.reduce_mean(x, axis=[1, 2, 3], keepdims=True)
        x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis=[1, 2, 3], keepdims=True) + 1e-3)
        return tf.matmul(tf.reshape(tf.nn.silu(x), [batch, -1]), head)

    def train(step):
        phase = tf.random.stateless_uniform([batch, 1, 1, 1], [1, step], maxval=6.28)
        real = tf.tile(tf.sin(tf.reshape(tf.linspace(0.0, 6.0, 8), [1, 8, 1, 1]) + phase), [1, 1, 8, 1])
        with tf.GradientTape() as tape:
            fake = generator(tf.random.stateless_normal([batch, 4], [2, step]))
            mix = tf.random.stateless_uniform([batch, 1, 1, 1], [3, step])
            between = real + mix * (fake - real)
            with tf.GradientTape() as inner:
                inner.watch(between)
                score = critic(between)
            slopes = tf.norm(tf.reshape(inner.gradient(score, between), [batch, -1]), axis=1)
            penalty = tf.reduce_mean(tf.math.squared_difference(slopes, 1.0))
            critic_loss = tf.reduce_mean(critic(fake)) - tf.reduce_mean(critic(real)) + 10.0 * penalty
        critic_optimizer.apply_gradients(
            zip(tape.gradient(critic_loss, critic_weights), critic_weights, strict=True)
        )
        with tf.GradientTape() as tape:
            loss = -tf.reduce_mean(critic(generator(tf.random.stateless_normal([batch, 4], [4, step]))))
        generator_optimizer.apply_gradients(
            zip(tape.gradient(loss, generator_weights), generator_weights, strict=True)
        )
        return critic_loss, loss

    for step in range(STEPS):
        yield train(tf.constant(step))


def actor_critic():
    """Steers points on a line towards 0."""
    agents, rounds = 16, 5
    inputs = tf.keras.Input(2)
    common = tf.keras.layers.Dense(16, activation="tanh")(inputs)
    model = tf.keras.Model(inputs, [tf.keras.layers.Dense(3)(common), tf.keras.layers.Dense(1)(common)])
    for each in model.trainable_variables:
        each.assign(tf.random.stateless_normal(each.shape, [0, tf.size(each)], stddev=0.3))
    optimizer = tf.keras.optimizers.Adam(0.03)

    def train(step):
        position = tf.random.stateless_uniform([agents], [0, step], -2.0, 2.0)
        log_probs, entropies, values, rewards = [], [], [], []
        with tf.GradientTape() as tape:
            for t in range(rounds):
                logits, value = model(tf.stack([position, tf.fill([agents], t / rounds)], axis=1))
                action = tf.random.stateless_categorical(logits, 1, [1 + t, step])[:, 0]
                log_policy = tf.nn.log_softmax(logits)
                log_probs.append(tf.gather(log_policy, action, batch_dims=1))
                entropies.append(-tf.reduce_sum(tf.exp(log_policy) * log_policy, axis=1))
                values.append(tf.squeeze(value, axis=1))
                position = tf.clip_by_value(position + 0.5 * tf.cast(action - 1, tf.float32), -2.0, 2.0)
                rewards.append(-tf.abs(position))
            returns = tf.scan(lambda later, reward: reward + 0.9 * later, tf.stack(rewards), reverse=True)
            error = returns - tf.stack(values)
            advantage = tf.stop_gradient((error - tf.reduce_mean(error)) / (tf.math.reduce_std(error) + 1e-6))
            actor_loss = -tf.reduce_mean(tf.stack(log_probs) * advantage) - 0.01 * tf.reduce_mean(entropies)
            huber = tf.where(tf.abs(error) <= 1.0, 0.5 * tf.square(error), tf.abs(error) - 0.5)
            loss = actor_loss + tf.reduce_mean(huber)
        gradients = [tf.clip_by_norm(each, 1.0) for each in tape.gradient(loss, model.trainable_variables)]
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        return loss, tf.reduce_mean(returns[0])

    for step in range(STEPS):
        yield train(tf.constant(step))


def images():
    """Tells stripes across from stripes down."""
    weight, batch = initialiser(), 4
    labels = tf.range(4 * batch) % 2
    stripes = tf.broadcast_to(tf.reshape(tf.range(10) % 4 * 60, [10, 1, 1]), [10, 10, 3])
    noise = tf.random.stateless_uniform([4 * batch, 10, 10, 3], [1, 0], 0, 70, tf.int32)
    pictures = tf.cast(tf.gather([stripes, tf.image.rot90(stripes)], labels) + noise, tf.uint8)
    weights = conv, gain, offset, depthwise, head = [
        weight(0.3, 3, 3, 3, 4),
        weight(1.0, 4),
        weight(0.1, 4),
        weight(0.3, 3, 3, 4, 2),
        weight(0.3, 8, 2),
    ]
    optimizer = tf.keras.optimizers.SGD(0.2, momentum=0.9)

    def augment(image, seed):
        image = tf.pad(
            tf.image.convert_image_dtype(image, tf.float32), [[1, 1], [1, 1], [0, 0]], mode="REFLECT"
        )
        image = tf.image.stateless_random_crop(image, [10, 10, 3], seed)
        image = tf.image.stateless_random_flip_left_right(image, seed + 1)
        image = tf.image.stateless_random_brightness(image, 0.2, seed + 2)
        image = tf.image.stateless_random_contrast(image, 0.7, 1.3, seed + 3)
        image = tf.image.stateless_random_hue(tf.clip_by_value(image, 0.0, 1.0), 0.1, seed + 4)
        return tf.image.per_image_standardization(tf.image.resize(image, [8, 8], method="bicubic"))

    def train(x, y, step):
        seeds = tf.random.stateless_uniform([batch, 2], [2, step], 0, 1000000, tf.int32)
        x = tf.map_fn(lambda each: augment(*each), (x, seeds), fn_output_signature=tf.float32)
        with tf.GradientTape() as tape:
            x = tf.nn.conv2d(x, conv, strides=1, padding="SAME")
            mean, variance = tf.nn.moments(x, axes=[0, 1, 2])
            x = tf.nn.elu(tf.nn.batch_normalization(x, mean, variance, offset, gain, 1e-3))
            x = tf.nn.depthwise_conv2d(tf.nn.avg_pool2d(x, 2, 2, "VALID"), depthwise, [1, 1, 1, 1], "SAME")
            logits = tf.matmul(tf.reduce_mean(tf.nn.softplus(x), axis=[1, 2]), head)
            smoothed = tf.one_hot(y, 2, on_value=0.95, off_value=0.05)
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(smoothed, logits))
            loss += 1e-3 * tf.add_n([tf.nn.l2_loss(each) for each in weights])
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    dataset = tf.data.Dataset.from_tensor_slices((pictures, labels)).batch(batch).repeat().take(STEPS)
    for step, (x, y) in enumerate(dataset):
        yield [train(x, y, tf.constant(step))]


def speech():
    """Reads tunes of three tones."""
    weight, batch, rate, tones = initialiser(), 4, 8000, 4
    weights = conv, bias, head = [weight(0.2, 3, 10, 16), weight(0.1, 16), weight(0.2, 16, tones + 1)]
    optimizer = tf.keras.optimizers.Adam(0.02)

    def train(step):
        labels = tf.random.stateless_uniform([batch, 3], [1, step], 1, tones + 1, tf.int32)
        pitch = tf.repeat(tf.cast(labels, tf.float32) * 700.0, 96, axis=1)
        audio = tf.sin(pitch * tf.range(3 * 96, dtype=tf.float32) * (6.2832 / rate))
        audio += tf.random.stateless_normal(tf.shape(audio), [2, step], stddev=0.3)
        power = tf.square(tf.abs(tf.signal.stft(audio, frame_length=64, frame_step=32)))
        to_mel = tf.signal.linear_to_mel_weight_matrix(10, 33, rate, 100.0, 3800.0)
        features = tf.math.log(tf.tensordot(power, to_mel, 1) + 1e-2)
        features -= tf.reduce_mean(features, axis=-1, keepdims=True)
        with tf.GradientTape() as tape:
            hidden = tf.tanh(tf.nn.conv1d(features, conv, stride=1, padding="SAME") + bias)
            logits = tf.matmul(hidden, head)
            label_length, logit_length = tf.fill([batch], 3), tf.fill([batch], tf.shape(logits)[1])
            losses = tf.nn.ctc_loss(
                labels, logits, label_length, logit_length, logits_time_major=False, blank_index=0
            )
            loss = tf.reduce_mean(losses)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    for step in range(STEPS):
        yield [train(tf.constant(step))]
