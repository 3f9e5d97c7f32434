import pytest

from gradgap.sources.wrapper_records import load_wrappers


@pytest.fixture(scope="session")
def recorded():
    return {each.name: each for each in load_wrappers("0.150.0").wrappers}
