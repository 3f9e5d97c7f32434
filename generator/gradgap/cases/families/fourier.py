"""Fourier transforms."""

from gradgap.cases.builder import Op
from gradgap.cases.draw import Draw
from gradgap.cases.rows import COMPLEX, WIDE, Scenarios, row


def _rank(op: Op) -> int:
    return int(op.name[-2]) if op.name.endswith("D") else 1


@row("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", COMPLEX)
def transform(op: Op, d: Draw) -> Scenarios:
    rank = _rank(op)
    yield "batch", op(d.x([2, *d.shape(rank)]))
    yield "no-batch", op(d.x(d.shape(rank)))
    yield "rank5", op(d.x(d.shape(5)))
    yield "length1", op(d.x([2, *[1] * rank]))


@row("RFFT RFFT2D IRFFT IRFFT2D", WIDE, rich=2)
def real_transform(op: Op, d: Draw) -> Scenarios:
    # Python's gradient has the wrong shape, or raises, when fft_length crops or pads the input.
    for name, batch, length in [
        ("even", [2], 2 * d.integer(2, 3)),
        ("odd", [2], 2 * d.integer(1, 3) + 1),
        ("defaults", [], 4),
        ("two-batch-axes", [2, 3], 5),
        ("length2", [], 2),
    ]:
        lengths = [*d.shape(_rank(op) - 1), length]
        if op.name.startswith("R"):
            attrs = {} if name == "defaults" else {"Tcomplex": d.complex_dtype}
            yield name, op(d.x([*batch, *lengths]), lengths, **attrs)
        else:
            shape = [*batch, *lengths[:-1], length // 2 + 1]
            spectrum = d.of(d.array(shape) + 1j * d.array(shape), d.complex_dtype)
            yield name, op(spectrum, lengths, **({} if name == "defaults" else {"Treal": d.dtype}))
