"""Shows that the parity cases catch faults, with oneDNN off and on: `make mutants`."""

import os
import sys
from collections import Counter
from functools import cache
from unittest.mock import patch

from gradgap.cases import cases_for
from gradgap.compiler.compile import compile_library
from gradgap.csharp.expressions import Target
from gradgap.csharp.library import render_library
from gradgap.csharp.methods import gradient_methods, members
from gradgap.csharp.templates import render
from gradgap.errors import GradGapError
from gradgap.parity.dotnet_side import Setup, build_runner
from gradgap.parity.harness import Harness
from gradgap.parity.results import EAGER
from gradgap.sources import records
from gradgap.sources.binding import locate_binding
from gradgap.sources.dotnet import find_dotnet
from gradgap.workers import onednn
from tests.mutation.mutants import mutants_of
from tests.mutation.survivors import explanation, stale_entries

FEWEST_MUTANTS = 300
LEAST_CAUGHT = 0.95


def main(spec, ops=None):
    """With `ops`, separated by commas, only their survivors are judged and not the score."""
    chosen = ops and ops.split(",")
    binding, dotnet, tensorflow = locate_binding(spec), find_dotnet(need_sdk=True), records.load_tensorflow()
    library = compile_library(records.load_generated(), tensorflow)
    verified = records.load_baseline(records.baseline_path(records.load_release().identity.version)).verified
    originals = [each for each in library.gradients if each.program and each.op in verified]
    if unknown := set(chosen or ()) - {each.op for each in originals}:
        raise GradGapError(f"the library has no verified gradient for {', '.join(sorted(unknown))}.")
    originals = [each for each in originals if not chosen or each.op in chosen]
    mutants = [mutant for gradient in originals for mutant in mutants_of(gradient)]
    named = {f"Mutant{number}": mutant.gradient for number, mutant in enumerate(mutants)}
    methods = members(gradient_methods(named, Target(library.op_defs)))
    faulty = {audit.binding.assembly_version: audit.faulty for audit in records.load_audits().values()}
    sources = {
        **render_library(library, faulty),
        "mutants.cs": render("gradients.cs.j2", name="mutants", methods=methods, constants="CachedOps"),
    }
    runner = build_runner(dotnet, binding, sources)

    passes, ever_survived = bool(chosen) or len(mutants) >= FEWEST_MUTANTS, []
    for setting in (onednn.OFF, onednn.ON):
        with patch.dict(os.environ, setting), Harness(dotnet, runner, tensorflow.op_defs) as harness:
            survivors = surviving(mutants, harness, tensorflow.op_defs)
        print(f"With {onednn.VARIABLE}={setting[onednn.VARIABLE]}, on {binding.version}:")
        report(mutants, survivors)
        is_enough = bool(chosen) or 1 - len(survivors) / len(mutants) >= LEAST_CAUGHT
        passes &= is_enough and all(map(explanation, survivors))
        ever_survived += survivors
    for entry in (stale := stale_entries(ever_survived, chosen)):
        print(f"STALE  {entry} survives no more; remove it from survivors.py")
    return 0 if passes and not stale else 1


def surviving(mutants, harness, op_defs):
    """Most mutants fall to their first case, so Python runs a case only when one needs it."""
    reference = cache(harness.reference)
    cases = cache(lambda op: cases_for(op_defs[op], optional=True))

    @cache
    def fails(case, substitute):
        modes = ["graph" if case.graph_only or case.eager_refusal else EAGER]
        compared = harness.compare(case, reference(case), Setup.REPAIR, modes, substitute)
        return any(each.failure for each in compared)

    def is_caught(number, mutant):
        # Only a case that the real gradient passes can be said to catch anything.
        ordered = sorted(cases(mutant.gradient.op), key=lambda case: not is_aimed_at(case, mutant))
        return any(fails(case, f"Mutant{number}") and not fails(case, None) for case in ordered)

    return [mutant for number, mutant in enumerate(mutants) if not is_caught(number, mutant)]


def is_aimed_at(case, mutant):
    if mutant.kind == "dropped conjugate":
        return "complex" in case.name
    return any(mutant.site in step.attrs for step in case.steps)


def report(mutants, survivors):
    for mutant in survivors:
        print(f"survived  {mutant}: {explanation(mutant) or 'UNEXPLAINED'}")
    lost = Counter(mutant.kind for mutant in survivors)
    for kind, count in sorted(Counter(mutant.kind for mutant in mutants).items()):
        print(f"{kind}: {count - lost[kind]} of {count} caught")
    caught = len(mutants) - len(survivors)
    print(f"{caught} of {len(mutants)} mutants caught ({caught / max(len(mutants), 1):.1%}).", flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except GradGapError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
