"""What the probes share: seeds for the tape, and verdicts from what it returned or raised."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gradgap.model.catalogue import InputFacts, Second, Verdict
from gradgap.model.op_def import INEXACT, TRAINABLE
from gradgap.sources.tf_private import tf

_CAST_DTYPES = ("bool", "uint8", "int32", "int64", *INEXACT)
_NO_ENTRY = re.compile(r"(?:no entry for:|op type:) (\w+)")


class Arrivals:
    """What reached each input, over any number of runs."""

    def __init__(self, names: Iterable[str]) -> None:
        self._dtypes: dict[str, set[str]] = {name: set() for name in names}
        self._nonzero: set[str] = set()

    def add(self, name: str, dtype: str, *, nonzero: bool) -> None:
        self._dtypes[name].add(dtype)
        if nonzero:
            self._nonzero.add(name)

    def inputs(self) -> tuple[InputFacts, ...]:
        return tuple(
            InputFacts(name, self._verdict([name]), tuple(dtype for dtype in TRAINABLE if dtype in dtypes))
            for name, dtypes in self._dtypes.items()
        )

    def verdict(self) -> Verdict:
        return self._verdict(list(self._dtypes))

    def _verdict(self, names: Sequence[str]) -> Verdict:
        if self._nonzero.intersection(names):
            return Verdict.DIFFERENTIABLE
        return Verdict.ZERO if any(self._dtypes[name] for name in names) else Verdict.NO_GRADIENT


def is_inexact(tensor: Any) -> bool:
    return bool(tensor.dtype.is_floating or tensor.dtype.is_complex)


def is_nonzero(gradient: Any) -> bool:
    return not is_inexact(gradient) or bool(np.any(tf.convert_to_tensor(gradient).numpy() != 0))


def seed_for(target: Any) -> Any:
    """Uneven, since ones give zeros through anything that normalises, such as a softmax."""
    if not is_inexact(target):
        return None
    shape = tuple(target.shape)
    values = 0.5 + np.arange(int(np.prod(shape))).reshape(shape) * 0.37 % 1
    values = values * (1 + 0.5j) if target.dtype.is_complex else values
    return tf.constant(np.asarray(values).astype(target.dtype.as_numpy_dtype))


def refusal(error: Exception) -> tuple[Verdict, str, str]:
    """The verdict, a reason and the op to blame. A kernel's own words vary by machine, and stay out."""
    text = str(error)
    if text.startswith("Gradient explicitly disabled"):
        reason = re.sub(r"^b([\"'])(.*)\1$", r"\2", text.partition("Reason: ")[2])  # shown as bytes
        return Verdict.DISABLED, " ".join(reason.split()).rstrip("."), "PreventGradient"
    if isinstance(error, RuntimeError) and "is prohibited" in text:
        return Verdict.DISABLED, "its gradient function always raises", ""
    if isinstance(error, LookupError) and (match := _NO_ENTRY.search(text)):
        return Verdict.NOT_IMPLEMENTED, f"Python registers no gradient for {match[1]}", match[1]
    if isinstance(error, NotImplementedError):
        return Verdict.NOT_IMPLEMENTED, "its gradient function raises NotImplementedError", ""
    if isinstance(error, TypeError) and re.match(r"\w+\(\) takes \d+ positional", text):
        return Verdict.NOT_IMPLEMENTED, "its gradient function takes too few arguments to be called", ""
    return Verdict.UNKNOWN, f"its gradient raises {type(error).__name__}", ""


def second_derivative(differentiate: Callable[[], Sequence[Any]]) -> tuple[Second, str]:
    """`differentiate` gives the gradients of the gradient, by the inputs and by the incoming gradient."""
    try:
        gradients = differentiate()
    except Exception as error:
        verdict, reason, _ = refusal(error)
        return (Second.DISABLED if verdict is Verdict.DISABLED else Second.LACKS), reason
    if all(gradient is None for gradient in gradients):
        return Second.LACKS, "differentiating its gradient gives None"
    return Second.YES, ""


def cast_table(cast: Callable[[Any, str], Any]) -> dict[str, tuple[str, ...]]:
    def passes(source: str, target: str) -> bool:
        x = tf.cast(tf.constant([1.0, 2.0]), source)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = cast(x, target)
        # Asked about an integer's gradient by itself, the tape answers 1 with no op between.
        return is_inexact(y) and tape.gradient(y, x) is not None

    return {source: tuple(to for to in _CAST_DTYPES if passes(source, to)) for source in _CAST_DTYPES}
