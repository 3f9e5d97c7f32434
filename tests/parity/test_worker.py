import json
import os
import sys

import pytest

from gradgap.errors import GradGapError
from gradgap.workers.worker import ENVIRONMENT, Worker, WorkerLost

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


def test_a_request_gets_a_child_with_the_variables_that_it_names():
    child = 'import os, sys\nprint("@@", flush=True)\nfor _ in sys.stdin:\n'
    child += '    print("@@" + os.environ["SETTING"], os.getpid(), flush=True)'
    worker = Worker("child", [sys.executable, "-c", child], 5, {**os.environ, "SETTING": "0"})
    try:
        asked = [{}, {"SETTING": "1"}, {"SETTING": "0"}, {"SETTING": "1"}]
        replies = [worker.ask(json.dumps({ENVIRONMENT: each})).split() for each in asked]
    finally:
        worker.close()
    assert [setting for setting, _ in replies] == ["0", "1", "0", "1"]
    assert replies[:2] == replies[2:]
    with pytest.raises(ProcessLookupError):
        os.kill(int(replies[1][1]), 0)
