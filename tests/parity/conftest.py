import pytest

from gradgap.parity.run import Subject
from gradgap.sources import records


@pytest.fixture(scope="session")
def tensorflow():
    return records.load_tensorflow()


@pytest.fixture(scope="session")
def subject(real_binding):
    return Subject(real_binding("0.150.0"))


@pytest.fixture(scope="session")
def harness(subject, tensorflow):
    with subject.harness(tensorflow) as running:
        yield running
