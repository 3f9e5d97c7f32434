"""Parity on the real binding, one test for each op."""

from dataclasses import replace

import pytest

from gradgap.cases import cases_for, ops_with_cases
from gradgap.parity.dotnet_side import Setup
from gradgap.parity.results import EAGER, MODES, TAPES
from gradgap.parity.run import run_parity, stands_alone
from gradgap.sources import records

# The gate runs seed 0; this draws other shapes, attributes and list lengths.
SEED = 1


def failures(comparisons):
    assert comparisons
    return [f"{each.op} {each.name}: {each.failure.detail}" for each in comparisons if each.failure]


@pytest.mark.parametrize("op", sorted(ops_with_cases()))
def test_parity(subject, harness, tensorflow, op):
    results = run_parity(subject, harness, tensorflow, [op], [SEED], finite_differences=False)
    assert failures(results.comparisons) == []


def test_register_alone_is_enough_for_the_missing_gradients(harness, tensorflow):
    missing = ops_with_cases() - records.load_release("0.150.0").keys
    cases = [
        case for op in sorted(missing) for case in cases_for(tensorflow.op_defs[op])[:2] if stands_alone(case)
    ]
    assert len({case.op for case in cases}) > 230
    assert (
        failures([each for batch in harness.run(cases, Setup.REGISTER, [EAGER, "graph"]) for each in batch])
        == []
    )


@pytest.mark.parametrize(
    "op", ["Svd", "Qr", "ExtractImagePatches", "BatchMatMulV2", "Prod", "GatherV2", "Einsum", "SplitV"]
)
def test_unknown_rank(harness, tensorflow, op):
    batches = harness.run(cases_for(tensorflow.op_defs[op]), Setup.REPAIR, ["graph-unknown-rank"])
    assert failures([each for batch in batches for each in batch]) == []


def test_an_op_that_needs_a_graph_is_verified_there(subject, harness, tensorflow):
    results = run_parity(subject, harness, tensorflow, ["AccumulateNV2", "XlaSharding"])
    modes = {op: {each.mode for each in comparisons} for op, comparisons in results.by_op.items()}
    assert modes == {"AccumulateNV2": {"graph", "graph-unknown-dims"}, "XlaSharding": set(MODES)}
    assert results.verified == set(modes)
    without_tapes = [each for each in results.comparisons if each.mode not in TAPES]
    assert replace(results, comparisons=without_tapes).verified == {"AccumulateNV2"}


def test_the_tape_fault_is_there_until_repaired(harness, tensorflow):
    programs = [
        case
        for op in sorted(ops_with_cases())
        for case in cases_for(tensorflow.op_defs[op])
        if case.name.startswith("program-")
    ]
    registered = [each for batch in harness.run(programs, Setup.REGISTER, [EAGER]) for each in batch]
    faulty = [
        each.case for each in registered if each.failure and "Invalid tape state" in each.failure.detail
    ]
    assert len({case.op for case in faulty}) >= 3
    assert failures([each for batch in harness.run(faulty, Setup.REPAIR) for each in batch]) == []
