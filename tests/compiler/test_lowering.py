"""Scheduling, and random programs from their traces to their statements."""

import itertools
import random
from collections import Counter

import pytest

from gradgap.compiler import ir
from gradgap.compiler.ir import Hint, Kind, Program
from gradgap.compiler.ir.forks import Fork
from gradgap.compiler.ir.refusals import as_leaves
from gradgap.compiler.lower.lowering import lower
from gradgap.compiler.lower.naming import Namer
from gradgap.compiler.lower.schedule import schedule
from gradgap.compiler.lower.statements import Assign, If, Let, Return, flattened
from gradgap.compiler.passes.branches import narrow_branches
from gradgap.compiler.passes.merge import merge
from gradgap.compiler.trace.paths import refuse
from tests.compiler.build import GRAD, MUL, OP_DEFS, A, B, C, X, Y, chain, grads, guard, op


def local(name):
    return ir.make(Kind.LOCAL, ir.TENSOR, name)


def scheduled(root, hints=None):
    return schedule(root, Namer(hints or {}, MUL, OP_DEFS))


def test_a_shared_op_gets_pythons_name_and_the_rest_are_written_in_place():
    sine = op("Sin", X)
    assert scheduled(grads(op("Pow", sine, op("Cos", sine))), {sine: Hint("Wave")}) == (
        Let(local("x"), X),
        Let(local("wave"), op("Sin", local("x"))),
        Return(grads(op("Pow", local("wave"), op("Cos", local("wave"))))),
    )


def test_what_one_side_needs_stays_inside_it():
    sine, x = op("Sin", X), local("x")
    assert scheduled(ir.select(A, grads(op("Pow", sine, sine)), grads(X))) == (
        Let(x, X),
        If(ir.negate(A), (Return(grads(x)),)),
        Let(local("sin"), op("Sin", x)),
        Return(grads(op("Pow", local("sin"), local("sin")))),
    )


def test_a_guard_shares_its_op_with_the_result_and_nothing_else_runs_before_it():
    found, sine = op("Where", X), op("Sin", X)
    condition = ir.primitive("has_static_shape", "bool", found)
    body = scheduled(as_leaves(Program((guard(condition),), grads(op("Pow", sine, sine), found))))
    assert [each.local.tag if isinstance(each, Let) else type(each) for each in body] == [
        *("x", "where", If, "sin", Return)
    ]


def test_a_name_that_is_taken_gets_a_word_rather_than_a_number():
    first = op("Reshape", X, Y)
    root = grads(op("Pow", first, first))
    assert scheduled(root, {first: Hint("x")})[2].local is local("x_reshaped")


def random_traces(seed):
    """The paths of a function that now and then does something else for one of three flags."""

    def path(flags):
        draw, values = random.Random(seed), [X, Y, GRAD]
        for step in range(draw.randint(4, 24)):
            operands = values[-1], draw.choice(values)
            flag, change, other = flags[draw.randrange(3)], draw.randrange(8), draw.choice(values)
            name, extra = draw.choice(["Mul", "Sub", "Pow", "Atan2"]), draw.choice(["Sin", "Neg"])
            value = op(name, *operands)
            changed = [op(extra, value), op(name, other, operands[0]), operands[0], op("Maximum", *operands)]
            values.append(changed[change] if flag and change < 4 else value)
            if values[-1] is value:
                hints.setdefault(value, Hint(calls=(f"helper{step // 6}",) if step // 6 % 2 else ()))
        if draw.random() < 0.2 and flags[0] and flags[2]:
            return refuse("no")
        return Program((), grads(values[-1], chain(draw.choice(values), "Exp")))

    def tree(flags):
        if len(flags) == 3:
            paths[flags] = path(flags)
            return paths[flags]
        return Fork((A, B, C)[len(flags)], {value: tree((*flags, value)) for value in (True, False)})

    paths, hints = {}, {}
    return tree(()), paths, hints


class Machine:
    """Runs statements on symbols, and counts the ops."""

    def __init__(self, lowered, flags, needed):
        self.lowered, self.flags, self.needed, self.ran = lowered, flags, needed, Counter()

    def run(self, block, values):
        for each in block:
            match each:
                case Let(_, None):
                    pass
                case Let(name, value) | Assign(name, value):
                    values[name.tag] = self.value(value, values)
                case Return(value):
                    return self.value(value, values)
                case If(test, then, otherwise):
                    if result := self.run(then if self.value(test, values) else otherwise, values):
                        return result
        return None

    def value(self, node, values):
        if node.kind is Kind.SELECT:
            return self.value(node.args[1 if self.value(node.args[0], values) else 2], values)
        args = [self.value(arg, values) for arg in node.args]
        match node.kind:
            case Kind.LOCAL:
                return values[node.tag]
            case Kind.ATTR:
                return self.flags["abc".index(node.tag)]
            case Kind.PRIMITIVE if node.tag == "needs":
                return args[0].tag in self.needed
            case Kind.PRIMITIVE:
                return {"not": lambda each: not each[0], "and": all, "or": any}[node.tag](args)
            case Kind.CALL:
                callee = self.lowered.functions[node.tag]
                given = {port.tag[1]: arg for port, arg in zip(callee.parameters, args, strict=True)}
                return self.run(callee.body, given)
            case Kind.REFUSAL:
                raise LookupError
        self.ran[node.with_args(args)] += node.kind is Kind.OP
        return node.with_args(args)


@pytest.mark.parametrize("longest", [12, 1000], ids=["split", "whole"])
def test_random_programs_compute_what_each_path_did_and_only_what_is_needed(longest):
    for seed in range(30):
        tree, paths, hints = random_traces(seed)
        program = narrow_branches(merge(tree, hints))
        lowered = lower(program, MUL, OP_DEFS, (), lambda body: len(list(flattened(body))) > longest)
        for (flags, path), needed in itertools.product(paths.items(), ([0], [1], [0, 1])):
            machine = Machine(lowered, flags, needed)
            if path.result is None:
                with pytest.raises(LookupError):
                    machine.run(lowered.main.body, {})
                continue
            result = machine.run(lowered.main.body, {})
            assert [result.args[i] for i in needed] == [path.result.args[i] for i in needed], seed
            assert set(+machine.ran) <= set(ir.walk(path.result)), seed
            if len(needed) == 1 and path.result.args[1 - needed[0]] not in ir.walk(result.args[needed[0]]):
                assert not machine.ran[path.result.args[1 - needed[0]]], seed
