"""Whole Keras models in the real binding, weight by weight against Python."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache

import numpy as np
import pytest

from gradgap.parity.dotnet_side import Setup
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from tests.models.agreement import TOLERANCE, errors, peak, scales
from tests.models.binding_side import MODES, BindingSide
from tests.models.export import Exported, export
from tests.models.zoo import MODELS

# Keras 2 passes a float to randrange once it has a seed.
pytestmark = pytest.mark.filterwarnings("ignore:non-integer arguments to randrange")

Export = Callable[[str], Exported]


@pytest.fixture(scope="module")
def exported(tmp_path_factory: pytest.TempPathFactory) -> Export:
    folder = tmp_path_factory.mktemp("models")
    return cache(lambda name: export(name, folder))


@pytest.fixture(scope="module")
def stock(dotnet: Dotnet, real_binding: Callable[[str], Binding]) -> Iterator[BindingSide]:
    with closing(BindingSide(dotnet, real_binding("0.150.0"), Setup.STOCK)) as side:
        yield side


@pytest.fixture(scope="module")
def repaired(dotnet: Dotnet, real_binding: Callable[[str], Binding]) -> Iterator[BindingSide]:
    with closing(BindingSide(dotnet, real_binding("0.150.0"), Setup.REPAIR)) as side:
        yield side


@pytest.mark.parametrize("name", MODELS)
def test_a_model_fails_on_the_stock_binding_and_matches_after_repair(
    stock: BindingSide, repaired: BindingSide, exported: Export, name: str
) -> None:
    model = exported(name)
    scale = scales(model.gradients)
    assert min(scale.values()) > 1e-5, "the gradients have vanished"
    assert sum(scale[weight] != peak(each) for weight, each in model.gradients.items()) < len(scale) / 8
    for mode in MODES:
        result = repaired.run(model, mode)
        assert (result.failure, result.wrong) == ("", {}), mode
        assert result.loss == pytest.approx(model.loss, rel=TOLERANCE)
        # In the backward pass: a stock binding that could not load the model would prove nothing.
        failure = stock.run(model, mode).failure
        assert "gradient" in failure or "Invalid tape state" in failure, mode


@pytest.mark.parametrize(("name", "op"), [("MLP", "Elu"), ("Transformer", "Erf"), ("MobileNetV2", "Relu6")])
def test_a_gradient_that_is_off_by_one_percent_is_caught(
    repaired: BindingSide, exported: Export, name: str, op: str
) -> None:
    for mode in MODES:
        assert repaired.run(exported(name), mode, skew=op).wrong, mode


def test_each_weight_answers_to_its_own_scale_unless_its_gradient_is_noise() -> None:
    expected = {
        name: np.full(2, size, "float32") for name, size in zip("abcde", (9, 1, 1, 1e-2, 1e-8), strict=True)
    }
    found = errors(expected, [each * np.float32(2) for each in expected.values()])
    assert found == pytest.approx({"a": 1, "b": 1, "c": 1, "d": 1, "e": 1e-8})


@pytest.mark.parametrize("got", [None, np.ones(1, "float32"), np.ones(2), np.array([1, np.nan], "float32")])
def test_a_null_a_nan_or_another_shape_or_dtype_never_matches(got: np.ndarray | None) -> None:
    assert errors({"w": np.ones(2, "float32")}, [got]) == {"w": np.inf}
