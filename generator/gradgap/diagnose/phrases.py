"""The catalogue's facts in words, the same in the terminal, the page and the list."""

from gradgap.model.catalogue import Facts, InputFacts, Second, Verdict

VERDICTS = {
    Verdict.DIFFERENTIABLE: "differentiable",
    Verdict.ZERO: "zero gradient",
    Verdict.NO_GRADIENT: "no gradient",
    Verdict.LEAVES_TAPE: "leaves the tape",
    Verdict.DISABLED: "disabled",
    Verdict.NOT_IMPLEMENTED: "not implemented",
    Verdict.UNKNOWN: "unknown",
}
SECONDS = {
    Second.YES: "yes",
    Second.LACKS: "none",
    Second.DISABLED: "disabled",
    Second.NOT_APPLICABLE: "",
    Second.UNKNOWN: "unknown",
}


def verdict_phrase(facts: Facts) -> str:
    if facts.casts:
        return "differentiable for some pairs of dtypes only"
    opening = {
        Verdict.ZERO: "its gradient is all zeros, so nothing is learnt through it",
        Verdict.LEAVES_TAPE: "the value leaves the tape, so no gradient comes back",
        Verdict.DISABLED: "its gradient is explicitly disabled",
        Verdict.NOT_IMPLEMENTED: "its gradient is not implemented",
    }.get(facts.verdict, VERDICTS[facts.verdict])
    if facts.verdict is Verdict.DIFFERENTIABLE and facts.reason:
        return f"{opening}, by a trace; it was not run ({facts.reason})"
    if facts.verdict is Verdict.UNKNOWN:
        return f"unknown, because it could not be tried ({facts.reason})"
    return f"{opening} ({facts.reason})" if facts.reason else opening


def _second_phrase(facts: Facts) -> str:
    return SECONDS[facts.second] + (f" ({facts.second_reason})" if facts.second_reason else "")


def _input_phrase(facts: InputFacts, with_dtypes: bool) -> str:
    if facts.verdict is Verdict.NO_GRADIENT:
        return "no gradient"
    what = "zeros" if facts.verdict is Verdict.ZERO else "gradient"
    return f"{what} for {', '.join(facts.dtypes)}" if with_dtypes else what


def python_rows(facts: Facts, *, with_dtypes: bool) -> list[tuple[str, str]]:
    """Labels and texts. A function is run in one dtype only, which says nothing about the others."""
    rows = [("cast", line) for line in _cast_phrases(facts)] or [
        (f"input {each.name}", _input_phrase(each, with_dtypes)) for each in facts.inputs
    ]
    if facts.raises_for:
        rows.append(("raises for", ", ".join(facts.raises_for)))
    if facts.second is not Second.NOT_APPLICABLE:
        rows.append(("second derivative", _second_phrase(facts)))
    return rows


def _cast_phrases(facts: Facts) -> list[str]:
    """Sources that behave alike share a line."""
    sources: dict[tuple[str, ...], list[str]] = {}
    for source, targets in facts.casts.items():
        sources.setdefault(targets, []).append(source)
    lines = []
    for targets, group in sorted(sources.items(), key=lambda item: not item[0]):
        others = [dtype for dtype in facts.casts if dtype not in targets]
        if targets:
            lines.append(f"passes a gradient: from {', '.join(group)} to {', '.join(targets)}")
        lines.append(
            f"no gradient: from {', '.join(group)} to {', '.join(others) if targets else 'any dtype'}"
        )
    return lines
