"""Writes a seeded step that captures, nests and changes C# state, as a class for Harness.cs."""

import random
import re
from dataclasses import dataclass

from tests.random_steps.holders import HOLDERS, HOMES, TENSOR, VALUES, Holder

CALLS = 20


@dataclass(frozen=True)
class Program:
    seed: int
    source: str
    must_compile: bool  # it changes no C# state, and reads only what can be watched
    kinds: frozenset[str]


def fill(template: str, held: str, holder: str = "", value: str = "") -> str:
    parts = {"T": held, "@": holder, "#": value}
    return re.sub(r"\bT\b|@|#", lambda found: parts[found[0]], template)


class State:
    """A variable, with holders inside each other and a value in the last."""

    def __init__(self, name: str, draw: random.Random) -> None:
        self.name, self._draw = name, draw
        holders = draw.choices(
            HOLDERS, [3 if each.is_watched else 1 for each in HOLDERS], k=draw.randint(0, 3)
        )
        self.chain: list[Holder] = [*holders, TENSOR if draw.random() < 0.2 else draw.choice(VALUES)]
        self.is_tensor = self.chain[-1] is TENSOR
        self._types = ["float"]
        for holder in reversed(self.chain):
            self._types.insert(0, fill(holder.type, self._types[0]))
        self.member, self.start = (
            fill(each, self._types[0], name, self._made(0, f"{draw.randint(1, 5)}f"))
            for each in draw.choice(HOMES)
        )

    def read(self, depth: int | None = None) -> str:
        text = self.name
        for level, holder in enumerate(self.chain[:depth]):
            text = fill(holder.get, self._types[level + 1], text)
        return text

    def write(self, number: str) -> str:
        """Changes one of the holders in place, or the variable. For a tensor, `number` may be one too."""
        levels = [level for level, holder in enumerate(self.chain) if holder.put]
        level = self._draw.choice([-1, *levels, *levels[-1:] * 3])
        if level < 0:
            return f"{self.name} = {self._made(0, number)};"
        put = self.chain[level].put or ""
        return fill(put, self._types[level + 1], self.read(level), self._made(level + 1, number)) + ";"

    def _made(self, level: int, number: str) -> str:
        if level == len(self.chain):
            return number
        return fill(self.chain[level].make, self._types[level + 1], value=self._made(level + 1, number))


class Writer:
    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)
        self.states = [State(f"s{i}", self.draw) for i in range(self.draw.randint(1, 3))]
        self.writes = self.draw.random() < 0.45
        self.used: set[State] = set()
        self.has_written = False
        self.functions: list[str] = []
        self._names = 0

    def block(self, y: str, depth: int) -> str:
        """Statements that take the tensor `y` on."""
        return " ".join(self._statement(y, depth) for _ in range(self.draw.randint(1, 3)))

    def _statement(self, y: str, depth: int) -> str:
        kind = self.draw.choice(
            ["read", "read", "variable"]
            + ["count", "store"] * self.writes
            + ["cond", "loop", "compiled", "delegate"] * (depth < 2)
        )
        state = self.draw.choice(self.states)
        if kind in ("read", "count", "store"):
            self.used.add(state)
            self.has_written |= kind != "read"
        if kind == "read":
            return f"{y} = {y} * 0.5f + {state.read()};"
        if kind == "count":
            return state.write(f"{state.read()} + 1f")
        if kind == "store":
            return state.write(y if state.is_tensor else f"{self.draw.randint(1, 5)}f")
        if kind == "variable":
            return f"total.assign_add(tf.tanh({y})); {y} = {y} + 0.25f * total.AsTensor();"
        return self._nested(kind, y, depth + 1)

    def _nested(self, kind: str, y: str, depth: int) -> str:
        self._names += 1
        inner, name = f"y{self._names}", f"f{self._names}"

        def body(start: str, result: str = inner) -> str:
            return f"{{ Tensor {inner} = {start}; {self.block(inner, depth)} return {result}; }}"

        limit = f"{self.draw.randint(-1, 3)}f"
        if kind == "cond":
            return f"{y} = F.cond(tf.greater(x, {limit}), () => {body(y)}, () => {body(y)});"
        if kind == "loop":
            step = body(f"{name}[1]", f"new[] {{ {name}[0] + 1f, {inner} }}")
            start = f"new[] {{ tf.constant({limit}), {y} }}"
            return f"{y} = F.while_loop({name} => tf.less({name}[0], x), {name} => {step}, {start})[1];"
        function = f"(x, given) => {body('given')}"
        made = f"Wrap({function})" if kind == "compiled" else function
        self.functions.append(f"Func<Tensor, Tensor, Tensor> {name} = {made};")
        return f"{y} = {name}(x, {y});"

    def outside(self) -> str:
        draw = self.draw
        return " ".join(
            f"if (call == {call}) {{ {draw.choice(self.states).write(f'{draw.randint(1, 9)}f')} }}"
            for call in draw.choices(range(1, CALLS), k=draw.randint(0, 4))
        )


def generate(seed: int) -> Program:
    writer = Writer(seed)
    step, states = writer.block("y", 0), writer.states
    lines = [
        f"sealed class Step{seed} : Subject",
        "{",
        *(f"    {state.member}" for state in states if state.member),
        "    public override void Make()",
        "    {",
        "        var total = tf.Variable(0f);",
        *(f"        {line}" for line in [*(state.start for state in states), *writer.functions]),
        f"        Step = x => {{ Runs.Mark(); Tensor y = x; {step} return y; }};",
        f"        Before = call => {{ {writer.outside()} }};",
        f"        Look = () => new[] {{ {', '.join(f'(float)({each.read()})' for each in states)}, "
        "(float)total.AsTensor() };",
        "    }",
        "}",
    ]
    holders = [holder for state in writer.used for holder in state.chain]
    # Inside one row of a data set, another is needed whole.
    is_watched = all(each.is_watched for each in holders) and not any(
        holder.name == "row of a data set" for state in writer.used for holder in state.chain[1:]
    )
    kinds, source = frozenset(holder.name for holder in holders), "\n".join(lines)
    # The first read of these changes them, which a branch that is not taken must not do.
    writes = writer.has_written or bool(kinds & {"lazy", "deferred"} and re.search("cond|while_loop", source))
    return Program(seed, source, is_watched and not writes, kinds)
