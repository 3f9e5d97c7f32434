from tests.random_steps import campaign
from tests.random_steps.generate import CALLS, generate
from tests.random_steps.holders import HOLDERS, VALUES

SEEDS = range(200)


def test_random_steps_give_their_eager_results_and_leave_the_same_state(toolchain):
    outcomes = list(campaign.run(toolchain, SEEDS))
    assert [(each.fault, each.program.source) for each in outcomes if each.fault] == []
    assert sum(each.is_compiled for each in outcomes) > len(SEEDS) / 3


def test_these_seeds_use_every_kind_of_state():
    used = frozenset().union(*(generate(seed).kinds for seed in SEEDS))
    assert used >= {each.name for each in HOLDERS + VALUES}


def test_a_frozen_value_and_a_needless_eager_run_are_faults():
    program = next(each for each in map(generate, SEEDS) if each.must_compile)
    counting, frozen = [[call] for call in range(CALLS)], [[0]] * CALLS
    assert campaign.judge(program, [counting, counting, 1, ""]).fault is None
    assert "call 1 gave" in campaign.judge(program, [counting, frozen, 1, ""]).fault
    assert "not compiled" in campaign.judge(program, [counting, counting, CALLS, "runs eagerly"]).fault
