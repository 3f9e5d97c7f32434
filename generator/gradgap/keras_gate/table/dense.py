"""Dense layers, activations, normalisations and merging."""

from collections.abc import Iterator
from typing import Any

from gradgap.keras_gate.case import Both, Input, KerasCase, Node, Style, chain, layers
from gradgap.keras_gate.table.rows import (
    HE_NORMAL,
    IMAGE,
    L1,
    L1L2,
    L2,
    ONES,
    ORTHOGONAL,
    SEQUENCE,
    TOKENS,
    VECTOR,
    activation,
    dense,
    variants,
)

_NAMES = (
    "linear relu relu6 sigmoid softmax tanh mish "
    "elu selu gelu swish softplus softsign exponential hard_sigmoid"
)


def cases() -> Iterator[KerasCase]:
    for family in (_dense, _activations, _normalizations, _merging, _encodings):
        yield from family()


def _made_with_new(**regularizers: Both) -> Both:
    settings = "".join(f", {name.title()}Regularizer = {each.csharp}" for name, each in regularizers.items())
    return Both(
        f"new Dense(new DenseArgs {{ Units = 4, Activation = keras.activations.Tanh{settings} }})",
        lambda keras: keras.layers.Dense(
            4, "tanh", **{f"{n}_regularizer": r.python(keras) for n, r in regularizers.items()}
        ),
    )


def _dense() -> Iterator[KerasCase]:
    tanh = activation("Tanh")
    yield from variants(
        VECTOR,
        {
            "plain": dense(4),
            "no-bias": layers.Dense(4, tanh, use_bias=False),
            "initializers": layers.Dense(4, tanh, kernel_initializer=ORTHOGONAL, bias_initializer=ONES),
            "kernel-regularizer": _made_with_new(kernel=L2),
            "all-regularizers": _made_with_new(kernel=L1L2, bias=L1),
        },
        "Dense",
    )
    yield KerasCase(
        "Dense", "he-normal", chain(Input((64,)), layers.Dense(64, tanh, kernel_initializer=HE_NORMAL))
    )
    yield KerasCase("Dense", "glorot", chain(Input((64,)), dense(48)))
    yield KerasCase("Dense", "rank-3", chain(SEQUENCE, dense(2)))
    yield KerasCase("Dense", "rank-4-unknown", chain(Input((3, 4, 2), unknown=(0, 1)), dense(2), dense(3)))
    yield KerasCase("Dense", "deferred", chain(VECTOR, dense(4, "tanh"), dense(2)), Style.DEFERRED)
    yield KerasCase(
        "Dense", "deferred-regularizer", chain(VECTOR, _made_with_new(kernel=L2), dense(2)), Style.DEFERRED
    )
    shared = _made_with_new(kernel=L2)
    yield KerasCase("Dense", "shared-regularizer", chain(Input((4,)), shared, shared))
    yield from variants(
        SEQUENCE,
        {
            "bias": layers.EinsumDense("abc,cd->abd", (5, 4), bias_axes="d"),
            "no-bias": layers.EinsumDense("abc,cd->abd", (5, 4), bias_axes=None),
            "heads": layers.EinsumDense("abc,cde->abde", (5, 2, 3), bias_axes="de", activation=tanh),
            "inner-bias": layers.EinsumDense("abc,cde->abde", (5, 2, 3), bias_axes="d"),
            "ellipsis": layers.EinsumDense("...c,cd->...d", (4,), bias_axes="d"),
            "regularizers": layers.EinsumDense(
                "abc,cd->abd",
                (5, 4),
                bias_axes="d",
                kernel_regularizer=L2,
                bias_regularizer=L1,
                activity_regularizer=L1L2,
            ),
        },
    )
    yield from variants(SEQUENCE, {"rate-0": layers.Dropout(0.0)}, lead=True)
    dropouts = {
        "half": layers.Dropout(0.5),
        "noise-shape": layers.Dropout(0.5, noise_shape=(4, 1, 3), seed=3),
    }
    yield from variants(SEQUENCE, dropouts, lead=True, is_random=True, samples=8)
    yield from variants(VECTOR, {"offset": layers.Rescaling(0.5, offset=-1.0)}, lead=True)


def _activations() -> Iterator[KerasCase]:
    wide = Input((3,), spread=3)
    for name in _NAMES.split():
        yield KerasCase(name, "by-name", chain(VECTOR if name == "exponential" else wide, dense(4, name)))
    for name in ("Linear", "Relu", "Relu6", "Sigmoid", "Softmax", "Tanh", "Mish"):
        yield KerasCase(
            name.lower(),
            "object",
            chain(Input((5, 3), spread=9 if name == "Relu6" else 3), layers.Dense(4, activation(name))),
            Style.SEQUENTIAL,
        )
    for name in (
        "SELU",
        "Softplus",
        "HardSigmoid",
        "Softsign",
        "Swish",
        "Tanh",
        "Exponential",
        "ReLU6",
        "LeakyReLU",
    ):
        yield from variants(
            VECTOR if name == "Exponential" else wide, {"layer": getattr(layers, name)()}, lead=True
        )
    # exp overflows here, and a formula that uses it has no gradient left.
    for layer in (layers.SELU(), layers.Softplus(), layers.Swish(), layers.ELU(1.0)):
        output = chain(Input((3,), spread=400), dense(3), layer, layers.Rescaling(0.002))
        yield KerasCase(layer.path.partition(".")[2], "large", output)
    yield from variants(wide, {"default": layers.ELU(), "alpha": layers.ELU(0.7)}, lead=True)
    yield from variants(wide, {"alpha": layers.LeakyReLU(0.1)}, lead=True)
    yield from variants(
        IMAGE,
        {
            "last": layers.Softmax(-1),
            "axis-1": layers.Softmax(1),
            "two-axes": Both(
                "keras.layers.Softmax(new Axis(1, 2))", lambda keras: keras.layers.Softmax([1, 2])
            ),
        },
        "Softmax",
        lead=True,
    )


def _normalizations() -> Iterator[KerasCase]:
    batch = layers.BatchNormalization
    for label, given in {
        "rank-2": VECTOR,
        "rank-3": SEQUENCE,
        "rank-4": IMAGE,
        "rank-5": Input((2, 3, 2, 2)),
    }.items():
        yield from variants(
            given,
            {
                label: batch(momentum=0.8),
                f"{label}-axis-1": batch(axis=1, momentum=0.7, epsilon=0.01),
                f"{label}-bare": batch(center=False, scale=False),
                f"{label}-frozen": batch(trainable=False),
            },
            lead=True,
            samples=12,
        )
    yield from variants(
        IMAGE,
        {
            "axis-2": batch(axis=2),
            "initializers": batch(beta_initializer=ONES, moving_mean_initializer=ONES),
        },
        lead=True,
    )
    yield from variants(IMAGE, {"renorm": batch(renorm=True)}, lead=True, stops_gradient=True)
    masked = chain(
        TOKENS, layers.Embedding(7, 3, mask_zero=True), batch(momentum=0.5), layers.GlobalAveragePooling1D()
    )
    yield KerasCase("BatchNormalization", "masked", masked)
    yield from variants(
        SEQUENCE,
        {
            "last": layers.LayerNormalization(-1),
            "axis-1": layers.LayerNormalization(1),
            "small-epsilon": layers.LayerNormalization(-1, epsilon=1e-6),
            "bare": layers.LayerNormalization(-1, center=False, scale=False),
            "gamma": layers.LayerNormalization(
                -1, gamma_initializer=Both("tf.zeros_initializer", lambda keras: "zeros")
            ),
            "two-axes": Both(
                "keras.layers.LayerNormalization(new Axis(1, 2))",
                lambda k: k.layers.LayerNormalization([1, 2]),
            ),
        },
        "LayerNormalization",
        lead=True,
    )
    yield from variants(VECTOR, {"rank-2": layers.LayerNormalization(-1)}, lead=True)
    yield from variants(
        SEQUENCE,
        {
            "weights": layers.Normalization(),
            "given": layers.Normalization(mean=0.5, variance=4.0),
            "inverted": layers.Normalization(mean=0.5, variance=4.0, invert=True),
        },
        lead=True,
    )


def _merging() -> Iterator[KerasCase]:
    for layer in (layers.Add, layers.Subtract, layers.Concatenate):
        name = layer().path.partition(".")[2]
        x = Node(SEQUENCE)
        yield KerasCase(name, "branches", layer()(dense(3)(x), dense(3, "tanh")(x)))
        yield KerasCase(name, "two-inputs", layer()(chain(VECTOR, dense(2)), chain(Input((4,)), dense(2))))
        tokens = Node(TOKENS)
        masked, plain = layers.Embedding(7, 3, mask_zero=True)(tokens), layers.Embedding(7, 3)(tokens)
        yield KerasCase(name, "masked", layers.GlobalAveragePooling1D()(layer()(masked, plain)))
    x = Node(SEQUENCE)
    yield KerasCase("Add", "three", layers.Add()(x, dense(3)(x), dense(3)(x)))
    yield KerasCase("Add", "lower-rank", layers.Add()(x, chain(x, layers.Flatten(), dense(3))))
    yield KerasCase(
        "Concatenate", "masked-in-time", layers.GRU(2)(layers.Concatenate(1)(masked, dense(3)(masked)))
    )
    yield KerasCase("Concatenate", "axis-1", layers.Concatenate(1)(dense(3)(x), x))


def _encodings() -> Iterator[KerasCase]:
    for mode, given in {"one_hot": Input((1,), tokens=7), "multi_hot": TOKENS, "count": TOKENS}.items():
        yield KerasCase(
            "CategoryEncoding", mode, chain(given, layers.CategoryEncoding(7, output_mode=mode), dense(2))
        )
    yield from variants(
        TOKENS,
        {
            "plain": layers.Embedding(7, 3),
            "input-length": layers.Embedding(7, 3, input_length=5),
            "initializer": layers.Embedding(7, 3, embeddings_initializer=ONES),
            "large": layers.Embedding(300, 8),
            "masked-loss": layers.Embedding(7, 3, mask_zero=True),
        },
    )
    first = layers.Embedding(7, 3, input_length=5)
    yield KerasCase(
        "Embedding", "first-layer", chain(TOKENS, first, layers.Flatten(), dense(2)), Style.DEFERRED
    )
    text = Both(
        "new[] { keras.layers.preprocessing.TextVectorization(max_tokens: 5, output_sequence_length: 3) }"
        f'.Select(layer => {{ layer.adapt(tf.constant(new[] {{ "{_CORPUS}" }})); return layer; }}).First()',
        _adapted,
    )
    words = Input((1,), words=("The", "cat,", "sat", "on", "a", "mat!"))
    yield KerasCase("TextVectorization", "tokens", chain(words, text, layers.Embedding(5, 2)))


_CORPUS = "The cat sat on the mat. The cat!"


def _adapted(keras: Any) -> Any:
    """Made anew, since a layer that has learnt its vocabulary lists that as a weight."""
    learner = keras.layers.TextVectorization(5)
    learner.adapt([_CORPUS])
    return keras.layers.TextVectorization(output_sequence_length=3, vocabulary=learner.get_vocabulary())
