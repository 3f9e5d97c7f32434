import sys

import pytest

from gradgap.errors import GradGapError
from gradgap.parity.worker import Worker, WorkerLost

CHILD = """
import os, signal, sys, time
print("@@ready", flush=True)
for line in sys.stdin:
    if "crash" in line:
        os.kill(os.getpid(), signal.SIGSEGV)
    if "hang" in line:
        time.sleep(600)
    print("noise\\n@@" + line.strip().upper(), flush=True)
"""


@pytest.mark.parametrize(
    ("request_", "kind", "said"), [("crash", "crashes", "SIGSEGV"), ("hang", "hangs", "no answer")]
)
def test_a_loss_costs_one_request(request_, kind, said):
    worker = Worker("child", [sys.executable, "-c", CHILD], timeout=5)
    try:
        with pytest.raises(WorkerLost, match=said) as loss:
            worker.ask(request_)
        assert loss.value.kind == kind
        assert worker.ask("next").strip() == "NEXT"
    finally:
        worker.close()


def test_a_child_that_cannot_start_is_an_error_not_a_finding():
    with pytest.raises(GradGapError, match=r"could not start.*no native library"):
        Worker("child", [sys.executable, "-c", "raise SystemExit('no native library')"], timeout=5).ask("x")
