"""Losses, optimizers and the arguments of fit."""

from collections.abc import Iterator
from typing import Any

from gradgap.keras_gate.case import (
    Both,
    Call,
    Input,
    KerasCase,
    Labels,
    Node,
    Style,
    chain,
    layers,
    losses,
    optimizers,
)
from gradgap.keras_gate.table.rows import IMAGE, L2, SEQUENCE, TOKENS, VECTOR, activation, dense

# The labels and the last activation that suit each.
LOSSES: dict[str, tuple[Labels, str | None]] = {
    "MeanSquaredError": (Labels.REAL, None),
    "MeanAbsoluteError": (Labels.REAL, None),
    "MeanAbsolutePercentageError": (Labels.POSITIVE, "sigmoid"),
    "MeanSquaredLogarithmicError": (Labels.POSITIVE, "sigmoid"),
    "CosineSimilarity": (Labels.REAL, None),
    "Huber": (Labels.REAL, None),
    "LogCosh": (Labels.REAL, None),
    "BinaryCrossentropy": (Labels.BINARY, "sigmoid"),
    "CategoricalCrossentropy": (Labels.ONE_HOT, "softmax"),
    "SparseCategoricalCrossentropy": (Labels.CLASS, "softmax"),
    "SigmoidFocalCrossEntropy": (Labels.BINARY, "sigmoid"),
}


def cases() -> Iterator[KerasCase]:
    for family in (_losses, _optimizers, _fitting):
        yield from family()


def _network(last: str | None = None, given: Input = VECTOR, units: int = 3) -> Node:
    return chain(given, dense(4, "tanh"), dense(units, last))


def _losses() -> Iterator[KerasCase]:
    def case(
        subject: str, name: str, loss: Call | Both, output: Node | None = None, **options: Any
    ) -> KerasCase:
        labels, last = LOSSES[subject]
        # A percentage has a gradient a hundred times as large.
        optimizer = optimizers.SGD(0.002 if "Percentage" in subject else 0.1)
        return KerasCase(
            subject,
            name,
            output or _network(last),
            loss=loss,
            optimizer=optimizer,
            **{"labels": labels, **options},
        )

    for subject, (_, last) in LOSSES.items():
        make = getattr(losses, subject)
        yield case(subject, "default", make())
        yield case(subject, "sample-weights", make(reduction="sum_over_batch_size"), sample_weight=1)
        yield case(
            subject,
            "sum-of-sequences",
            make(reduction="sum"),
            _network(last, Input((2, 3))),
            style=Style.SEQUENTIAL,
        )
        if "ntropy" in subject:
            yield case(subject, "logits", make(from_logits=True), _network())
    binary, categorical, sparse = (
        "BinaryCrossentropy",
        "CategoricalCrossentropy",
        "SparseCategoricalCrossentropy",
    )
    for subject in (binary, categorical, sparse):
        # The probabilities round to 0 and 1, so only the logits give a gradient.
        saturated = chain(Input((3,), spread=60), dense(3, LOSSES[subject][1]))
        yield KerasCase(
            subject,
            "saturated",
            saturated,
            loss=getattr(losses, subject)(),
            optimizer=optimizers.SGD(0.0001),
            labels=LOSSES[subject][0],
        )
    yield case(binary, "smoothing", losses.BinaryCrossentropy(label_smoothing=0.2))
    yield case(
        binary, "axis", losses.BinaryCrossentropy(axis=1, reduction="sum"), _network("sigmoid", SEQUENCE)
    )
    yield case(binary, "probabilities", losses.BinaryCrossentropy(), layers.HardSigmoid()(_network()))
    one = _network("sigmoid", units=1)
    yield case(binary, "flat-labels", losses.BinaryCrossentropy(), one, labels=Labels.FLAT_BINARY)
    yield case(
        binary,
        "class-weights",
        losses.BinaryCrossentropy(),
        one,
        labels=Labels.FLAT_BINARY,
        class_weight={0: 0.5, 1: 3},
    )
    for subject in (categorical, sparse):
        yield case(subject, "class-weights", getattr(losses, subject)(), class_weight={0: 0.5, 1: 3, 2: 1})
        yield case(subject, "unnormalised", getattr(losses, subject)(), _network("sigmoid"))
    yield case(
        sparse,
        "column-labels",
        losses.SparseCategoricalCrossentropy(),
        _network("softmax", IMAGE),
        labels=Labels.CLASS_COLUMN,
    )
    yield case(
        sparse,
        "step-weights",
        losses.SparseCategoricalCrossentropy(),
        _network("softmax", SEQUENCE),
        sample_weight=2,
    )
    smooth = Both(
        "GradGap.Keras.Losses.CategoricalCrossentropy(label_smoothing: 0.2f)",
        lambda keras: keras.losses.CategoricalCrossentropy(label_smoothing=0.2),
    )
    yield case(categorical, "smoothing", smooth, is_ours=True)
    yield case(
        categorical,
        "smoothing-with-new",
        Both("new CategoricalCrossentropy(label_smoothing: 0.2f)", smooth.python),
    )
    yield case("Huber", "delta", losses.Huber(delta=Both("tf.constant(0.3f)", lambda keras: 0.3)))
    yield case("CosineSimilarity", "axis", losses.CosineSimilarity(axis=1), _network(None, SEQUENCE))
    yield case(
        "SigmoidFocalCrossEntropy", "alpha-gamma", losses.SigmoidFocalCrossEntropy(alpha=0.6, gamma=1.5)
    )
    yield case("MeanSquaredError", "none", losses.MeanSquaredError(reduction="none"))
    with_new = Both("new MeanSquaredError()", lambda keras: keras.losses.MeanSquaredError())
    yield case("MeanSquaredError", "with-new-sample-weights", with_new, sample_weight=1)
    regularized = chain(IMAGE, layers.Conv2D(2, 2, activation=activation("Tanh"), kernel_regularizer=L2))
    yield case("MeanSquaredError", "with-new-regularizer", with_new, regularized)


def _optimizers() -> Iterator[KerasCase]:
    rows = {
        "SGD": {"default": {}, "momentum": {"learning_rate": 0.1, "momentum": 0.9}},
        "Adam": {
            "default": {},
            "settings": {"learning_rate": 0.05, "beta_1": 0.7, "beta_2": 0.9, "epsilon": 0.01},
            "amsgrad": {"learning_rate": 0.05, "beta_2": 0.5, "amsgrad": True},
        },
        "AdamW": {
            "default": {},
            "decay": {"learning_rate": 0.05, "weight_decay": 0.5},
            "amsgrad": {"learning_rate": 0.05, "beta_2": 0.5, "amsgrad": True},
            "undecayed": {
                "learning_rate": 0.05,
                "weight_decay": 0.5,
                "no_decay_params": Both('new List<string> { "bias" }', lambda keras: ["bias"]),
            },
        },
        "RMSprop": {
            "default": {},
            "settings": {"learning_rate": 0.02, "rho": 0.7, "epsilon": 0.01},
            "momentum": {"learning_rate": 0.01, "momentum": 0.8},
            "centered": {"learning_rate": 0.01, "centered": True},
            "centered-momentum": {"learning_rate": 0.01, "momentum": 0.5, "centered": True},
        },
    }  # type: dict[str, dict[str, dict[str, Any]]]
    for subject, settings in rows.items():
        make = getattr(optimizers, subject)
        for name, options in settings.items():
            yield KerasCase(subject, name, _network(), optimizer=make(**options))
        # Python updates an embedding from a sparse gradient.
        yield KerasCase(subject, "embedding", chain(TOKENS, layers.Embedding(30, 2)), optimizer=make(0.02))

    def ours(subject: str, name: str, **options: Any) -> KerasCase:
        text = ", ".join(
            f"{key}: {'true' if value is True else f'{value}f'}" for key, value in options.items()
        )
        optimizer = Both(
            f"GradGap.Keras.Optimizers.{subject}({text})",
            lambda keras: getattr(keras.optimizers, subject)(**options),
        )
        return KerasCase(subject, name, _network(), optimizer=optimizer, is_ours=True)

    yield ours("SGD", "nesterov", learning_rate=0.1, momentum=0.9, nesterov=True)
    for subject in ("SGD", "Adam", "RMSprop"):
        yield ours(subject, "clipnorm", learning_rate=0.05, clipnorm=0.1)
        yield ours(subject, "clipvalue", learning_rate=0.05, clipvalue=0.05)
    nesterov = Both(
        "new SGD(0.1f, 0.9f, nesterov: true)", lambda keras: keras.optimizers.SGD(0.1, 0.9, nesterov=True)
    )
    yield KerasCase("SGD", "nesterov-with-new", _network(), optimizer=nesterov)


def _fitting() -> Iterator[KerasCase]:
    yield KerasCase(
        "compile",
        "names",
        _network("softmax"),
        optimizer="adam",
        loss="categorical_crossentropy",
        labels=Labels.ONE_HOT,
    )
    yield KerasCase("compile", "rmsprop-mae", _network(), optimizer="rmsprop", loss="mae", sample_weight=1)
    regularized = chain(
        IMAGE,
        layers.Conv2D(2, 2, activation=activation("Tanh"), kernel_regularizer=L2),
        layers.Flatten(),
        dense(2),
    )
    yield KerasCase("fit", "validation", regularized, validation_split=0.25, samples=12, sample_weight=1)
    yield KerasCase("fit", "batch-of-one", _network(), batch_size=1, samples=3, sample_weight=1)
    yield KerasCase("fit", "sample-weights-of-sequences", _network(None, SEQUENCE), sample_weight=1)
    inner = Both(
        "keras.Sequential(new List<ILayer> { keras.layers.InputLayer(3), "
        'keras.layers.Dense(4, activation: "tanh"), keras.layers.BatchNormalization() })',
        lambda keras: keras.Sequential(
            [keras.Input(3), keras.layers.Dense(4, "tanh"), keras.layers.BatchNormalization()]
        ),
    )
    yield KerasCase("fit", "nested-model", chain(VECTOR, inner, dense(2)), samples=12)
