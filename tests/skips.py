"""Sums up the skipped tests in one last line. With GRADGAP_STRICT set, one that "needs" something fails."""

import os
import re
from collections import Counter

import pytest

from gradgap import paths

_BINDING = re.compile(r"needs (?:the real (TensorFlow\.NET [\d.]+)|(Tensorflow\.Keras\.dll))")
_NEED = re.compile(r"(?:this )?needs ([^:,;]+)")


def _reason(report) -> str:
    return report.longrepr[2].removeprefix("Skipped: ") if isinstance(report.longrepr, tuple) else ""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if os.environ.get("GRADGAP_STRICT") and report.skipped and _NEED.match(reason := _reason(report)):
        report.outcome, report.longrepr = "failed", f"GRADGAP_STRICT is set, and this test {reason}"
    return report


def summary(reasons: list[str]) -> str:
    def cause(reason: str) -> str:
        if found := _BINDING.match(reason) or _NEED.match(reason):
            return f"for want of {found[found.lastindex]}"
        return "by design"

    causes = ", ".join(f"{count} {each}" for each, count in Counter(map(cause, reasons)).most_common())
    how = (
        "To run them, `make bindings test` restores the binding from NuGet; "
        f"or put your own build in {paths.cache_dir() / 'bindings' / 'VERSION'}."
        if any(map(_BINDING.match, reasons))
        else "`make test ARGS=-rs` says why, and how to run each."
    )
    return f"Skipped {causes}. {how}"


def pytest_unconfigure(config):
    """After pytest's own last line."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal and not hasattr(config, "workerinput") and (skipped := terminal.stats.get("skipped")):
        terminal.write_line(summary(list(map(_reason, skipped))), yellow=True)
