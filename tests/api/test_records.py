"""What the committed records say of `GradGap.TF`. `make regenerate` and `make api` keep them true."""

from gradgap.model.api import Status
from gradgap.sources.api_generated import load_generated_functions
from gradgap.sources.api_users import load_users
from gradgap.sources.api_verified import load_verified

GENERATED = load_generated_functions()
VERIFIED = {name for name, each in load_verified().items() if each.is_verified}


def test_every_compiled_function_is_verified():
    compiled = {name for name, each in GENERATED.items() if each.status in (Status.TRACED, Status.RULE)}
    assert len(compiled) >= 420 and compiled - VERIFIED == set()


def test_what_the_models_call_is_there():
    used = set().union(*(user.functions for user in load_users()))
    provided = {name for name, each in GENERATED.items() if each.status is Status.PROVIDED}
    assert len(used) >= 189 and used - VERIFIED - provided == set()


def test_a_rule_and_an_absent_function_say_why():
    explained = [each for each in GENERATED.values() if each.status in (Status.RULE, Status.ABSENT)]
    assert explained and all(each.reason and "trace of it ends" not in each.reason for each in explained)
