"""CTC loss and fused LSTM cells."""

from typing import Any

from gradgap.cases.builder import Op, Output, i64
from gradgap.cases.draw import Draw
from gradgap.cases.rows import WIDE, Scenarios, flags, row


@row("CTCLoss", WIDE, twice="raises")
def ctc_loss(op: Op, d: Draw) -> Scenarios:
    def loss(labels: list[list[int]], lengths: list[int], **attrs: bool) -> Output:
        positions = [[batch, time] for batch, sequence in enumerate(labels) for time in range(len(sequence))]
        values = [label for sequence in labels for label in sequence]
        return op(d.x([max(lengths), len(labels), 4]), i64(positions), values, lengths, **attrs)

    labels = [[0, 0, d.integer(1, 2)], d.integers([2], 0, 2)]
    yield "defaults", loss(labels, [d.integer(5, 6), 4])
    for name, attrs in flags("preprocess_collapse_repeated", "ctc_merge_repeated"):
        yield name, loss(labels, [5, 4], **attrs)
    yield "too-long-ignored", loss([[0, 1, 2], [1]], [2, 3], ignore_longer_outputs_than_inputs=True)
    yield "one-sequence", loss([[1]], [3])
    yield "both-outputs", loss(labels, [5, 4]).outs(2)


@row("BlockLSTM BlockLSTMV2", ("float32", "float16"), twice="raises")
def block_lstm(op: Op, d: Draw) -> Scenarios:
    def run(steps: int = 3, **attrs: Any) -> Output:
        batch, inputs, cells = d.shape(3)
        states = [d.x([batch, cells]) for _ in range(2)]
        weights = d.of(d.array([inputs + cells, 4 * cells]) / 2)
        peepholes = [d.x([cells]) for _ in range(3)]
        x = d.x([3, batch, inputs])
        return op(i64(steps), x, *states, weights, *peepholes, d.x([4 * cells]), **attrs)

    def states(result: Output) -> list[Output]:
        return [result.out(1), result.out(6)]

    yield "use_peephole", states(run(use_peephole=True))
    yield "defaults", states(run())
    yield "hidden-only", run(use_peephole=False).out(6)
    yield "cell-only", run().out(1)
    yield "all-outputs", run().outs(7)
    yield "cell_clip", states(run(cell_clip=d.number(0.25, 0.75)))
    yield "cell_clip-peephole", states(run(cell_clip=d.number(0.25, 0.75), use_peephole=True))
    yield "short", states(run(steps=2, cell_clip=-1.0))
    if op.name == "BlockLSTM":
        yield "forget_bias", states(run(forget_bias=d.number(-1, 0.5)))
