"""Models in float64, and float64 data for models in float32. Each option is exact as a C# float."""

from collections.abc import Iterator
from typing import Any

from gradgap.keras_gate.case import (
    Both,
    Call,
    Doubles,
    Input,
    KerasCase,
    Node,
    chain,
    layers,
    losses,
    optimizers,
)
from gradgap.keras_gate.csharp_text import expression
from gradgap.keras_gate.table.rows import IMAGE, SEQUENCE, TOKENS, VECTOR, dense
from gradgap.keras_gate.table.training import LOSSES

_RATE, _EPSILON = 0.125, 2.0**-10


def cases() -> Iterator[KerasCase]:
    for family in (_layers, _losses, _optimizers, _data):
        yield from family()


def _case(subject: str, name: str, output: Node, **options: Any) -> KerasCase:
    settings = {"optimizer": optimizers.SGD(_RATE), "doubles": Doubles.ALL, "is_ours": True, **options}
    return KerasCase(subject, f"float64-{name}", output, **settings)


def _layer(kind: str, **options: Any) -> Both:
    """keras.layers has no parameter for a dtype."""

    def setting(name: str, value: Any) -> str:
        text = expression(value)
        if name == "activation":
            text = f"keras.activations.GetActivationFromName({text})"
        return f"{name.title().replace('_', '')} = {text}"

    settings = ", ".join(setting(name, value) for name, value in options.items())
    return Both(
        f"GradGap.Keras.Layers.{kind}(new {kind}Args {{ DType = tf.float64, {settings} }})",
        lambda keras: getattr(keras.layers, kind)(**options),
    )


def _dense(units: int, activation: str | None = None) -> Both:
    return _layer("Dense", units=units, activation=activation or "linear")


def _gelu(x: Any) -> Any:
    import tensorflow as tf  # the table is also read without it

    return x * (1 + tf.math.erf(x / 2**0.5)) / 2


def _layers() -> Iterator[KerasCase]:
    for name in ("elu", "selu", "swish", "softplus", "softsign", "mish", "relu", "softmax"):
        yield _case(name, "by-name", chain(VECTOR, _dense(4, name)))
    # Python's gelu rounds its root of 2 to float32.
    gelu = Both(_dense(4, "gelu").csharp, lambda keras: keras.layers.Dense(4, _gelu))
    yield _case("gelu", "by-name", chain(VECTOR, gelu))
    normal = {"momentum": 0.75, "epsilon": _EPSILON}
    rows: list[tuple[str, str, Input, Call | Both]] = [
        (
            "Conv1D",
            "causal",
            SEQUENCE,
            _layer("Conv1D", filters=2, kernel_size=2, padding="causal", use_bias=True),
        ),
        ("Conv2D", "plain", IMAGE, _layer("Conv2D", filters=2, kernel_size=2, use_bias=True)),
        ("BatchNormalization", "rank-2", VECTOR, _layer("BatchNormalization", **normal)),
        ("BatchNormalization", "rank-4", IMAGE, _layer("BatchNormalization", **normal)),
        ("LayerNormalization", "last", SEQUENCE, _layer("LayerNormalization", axis=-1, epsilon=_EPSILON)),
        ("LSTM", "last", SEQUENCE, _layer("LSTM", units=2, unit_forget_bias=True)),
        ("GRU", "sequences", SEQUENCE, _layer("GRU", units=2, reset_after=True, return_sequences=True)),
        ("SimpleRNN", "backwards", SEQUENCE, _layer("SimpleRNN", units=2, go_backwards=True)),
        ("Bidirectional", "concat", SEQUENCE, layers.Bidirectional(_layer("GRU", units=2, reset_after=True))),
    ]
    weightless = [
        (IMAGE, layers.MaxPooling2D()),
        (IMAGE, layers.AveragePooling2D()),
        (IMAGE, layers.GlobalAveragePooling2D()),
        (IMAGE, layers.Flatten()),
        (IMAGE, layers.UpSampling2D((2, 2))),
        (SEQUENCE, layers.GlobalMaxPooling1D()),
        (SEQUENCE, layers.Softmax(1)),
        (VECTOR, layers.ELU(0.5)),
        (VECTOR, layers.LeakyReLU(0.25)),
        *(
            (VECTOR, getattr(layers, name)())
            for name in ("SELU", "Softplus", "Softsign", "Swish", "Tanh", "ReLU6")
        ),
    ]
    rows += [(layer.path.partition(".")[2], "layer", given, layer) for given, layer in weightless]
    for subject, name, given, layer in rows:
        yield _case(subject, name, chain(given, _dense(given.shape[-1]), layer), samples=12)
    x = Node(SEQUENCE)
    yield _case("Attention", "self", layers.Attention()(_dense(3)(x), x))
    yield _case("Add", "branches", layers.Add()(_dense(3)(x), x))


def _losses() -> Iterator[KerasCase]:
    for subject, (labels, last) in LOSSES.items():
        # A percentage has a gradient a hundred times as large.
        optimizer = optimizers.SGD(_RATE / (64 if "Percentage" in subject else 1))
        loss = getattr(losses, subject)(reduction="sum_over_batch_size")
        output = chain(VECTOR, _dense(3, last))
        yield _case(
            subject, "weights", output, loss=loss, labels=labels, optimizer=optimizer, sample_weight=1
        )
    with_new = Both("new MeanSquaredError()", lambda keras: keras.losses.MeanSquaredError())
    yield _case("MeanSquaredError", "with-new", chain(VECTOR, _dense(3)), loss=with_new, sample_weight=1)


def _optimizers() -> Iterator[KerasCase]:
    adam = {"beta_1": 0.75, "beta_2": 0.9375, "epsilon": _EPSILON}
    rmsprop = {"rho": 0.875, "epsilon": _EPSILON}
    rows = {
        "momentum": optimizers.SGD(_RATE, 0.5),
        "plain": optimizers.Adam(_RATE, **adam),
        "amsgrad": optimizers.Adam(_RATE, amsgrad=True, **adam),
        "decay": optimizers.AdamW(_RATE, 0.5, **adam),
        "uncentered": optimizers.RMSprop(_RATE / 4, **rmsprop),
        "centered-momentum": optimizers.RMSprop(_RATE / 4, momentum=0.5, centered=True, **rmsprop),
    }
    for name, optimizer in rows.items():
        output = chain(VECTOR, _dense(4, "tanh"), _dense(3))
        yield _case(optimizer.path.partition(".")[2], name, output, optimizer=optimizer)


def _data() -> Iterator[KerasCase]:
    """An array of C# doubles is float64."""
    rows = [
        (VECTOR, dense(2)),
        (IMAGE, layers.Conv2D(2, 2, activation="tanh")),
        (VECTOR, layers.BatchNormalization()),
        (SEQUENCE, layers.LSTM(2)),
        (TOKENS, layers.Embedding(7, 3, mask_zero=True)),
        (IMAGE, layers.Flatten()),
        (VECTOR, layers.Rescaling(0.5)),
    ]
    for given, layer in rows:
        output = chain(given, layer, dense(2))
        yield _case(layer.path.partition(".")[2], "data", output, doubles=Doubles.DATA, samples=12)
    x = Node(VECTOR)
    yield _case("Add", "data", layers.Add()(dense(3)(x), x), doubles=Doubles.DATA)
    yield _case("Concatenate", "data", layers.Concatenate()(dense(3)(x), x), doubles=Doubles.DATA)
    x = Node(SEQUENCE)
    yield _case("Attention", "data", layers.Attention()(dense(3)(x), x), doubles=Doubles.DATA)
