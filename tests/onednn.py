"""Shows that nothing depends on whether the processor turns oneDNN on: `make onednn`."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from gradgap.cases import ops_with_cases
from gradgap.workers import onednn

# The ops that oneDNN has kernels for.
SENSITIVE_OPS = re.compile(
    r"Conv[23]D.*|Depthwise.*|(Avg|Max)Pool.*|FusedBatchNorm.*|LRN|BiasAdd.*|(Batch)?MatMul.*|Einsum"
    r"|(Conjugate)?Transpose|Softmax|(Leaky)?Relu6?|Elu|Tanh|AddN|Concat(V2)?|Slice"
)
SENSITIVE_TESTS = (
    "tests/convolutions",
    "tests/library/test_wrappers.py",
    "tests/parity/test_audit.py",
    "tests/parity/test_cases.py",
    "tests/parity/test_decomposition.py",
    "tests/offline/test_committed_library.py",
)


def run(setting: Mapping[str, str], *arguments: str) -> str:
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, env={**os.environ, **setting}, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\n{arguments[0]} failed with {setting}.")
    return done.stdout


def main(binding: str) -> None:
    ops = ",".join(filter(SENSITIVE_OPS.fullmatch, sorted(ops_with_cases())))

    def check(setting: Mapping[str, str]) -> tuple[str, object]:
        summary = run(setting, "pytest", "-q", "-p", "no:cacheprovider", *SENSITIVE_TESTS).splitlines()[-1]
        report = json.loads(
            run(setting, "gradgap", "parity", "--binding", binding, "--ops", ops, "--format", "json")
        )
        print(f"{setting}: {summary}; {report['comparisons']} comparisons agree", flush=True)
        return summary.partition(" in ")[0], report

    with ThreadPoolExecutor() as pool:
        off, on = pool.map(check, (onednn.OFF, onednn.ON))
    if off != on:
        sys.exit("The tests or the gate's report differ between the two settings.")


if __name__ == "__main__":
    main(sys.argv[1])
