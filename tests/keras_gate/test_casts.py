"""A cast that works on the stock binding works after Training.Repair(), and gives the corrected numbers."""

import numpy as np
import pytest
from keras import layers, losses

from gradgap.keras_gate.verdict import TOLERANCE
from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close

LOSSES = [
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "SparseCategoricalCrossentropy",
    "MeanSquaredError",
    "MeanSquaredLogarithmicError",
    "MeanAbsolutePercentageError",
    "MeanAbsoluteError",
    "CosineSimilarity",
    "Huber",
    "LogCosh",
    "SigmoidFocalCrossEntropy",
]


def test_each_factory_makes_a_subclass_of_what_the_bindings_makes(start, repaired):
    stock, ours = start()("Casts.Classes"), repaired("Casts.Classes")
    assert len(stock) > 90 and stock.keys() == ours.keys()
    assert {name: made for name, made in [*stock.items(), *ours.items()] if isinstance(made, str)} == {}
    assert [name for name, classes in stock.items() if classes[0] not in ours[name]] == []


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("reduction", ["sum_over_batch_size", "sum", "none"])
@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_the_same_through_its_class(repaired, name, reduction, is_masked):
    answer = repaired("Casts.LossThroughItsClass", name, reduction, is_masked)
    assert isinstance(answer, list), answer
    assert_close(answer[0::2], answer[1::2], 1e-6)
    if hasattr(losses, name):
        model = chain(3, layers.Embedding(3, 2, mask_zero=is_masked), layers.Dense(2, "softmax"))
        output = model(np.array([[1, 2, 0], [2, 0, 0], [1, 1, 2]]))
        classes = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1]])
        truth = classes if name.startswith("Sparse") else np.eye(2, dtype=np.float32)[classes]
        loss = getattr(losses, name)(reduction=reduction)
        expected = [loss(truth, output, np.float32([[1], [0.5], [3]])), loss(truth, output)]
        np.testing.assert_allclose(answer[0::2], expected, TOLERANCE, TOLERANCE)


def test_apply_gives_the_loss_of_each_sample_with_its_options(repaired):
    assert repaired("Casts.OwnProduct") == [[1, 2], [1, 2]]
    assert_close(repaired("Casts.Logits"), [np.logaddexp(3, -1) + 1], TOLERANCE)


def test_a_recurrent_layer_is_corrected_through_its_class(repaired):
    *outputs, members = repaired("Casts.Recurrent")
    for output, layer in zip(outputs, [layers.GRU(2), layers.Bidirectional(layers.LSTM(2))], strict=True):
        assert_close(output, chain((4, 3), layer)(noise(1, 2, 4, 3)).numpy(), TOLERANCE)
    assert members == [2, True, "tanh", True]


def test_recurrent_layers_keep_the_names_that_files_have(start):
    call = start()
    call("Behaviour.Repair")
    assert call("Casts.Names") == ["gru", "bidirectional", "gru_2", "bidirectional_1"]


def test_a_metric_is_corrected_through_its_class(repaired):
    assert_close(repaired("Casts.Metrics"), [0.25, 0.75, 0], TOLERANCE)
