from dataclasses import dataclass

import pytest

from gradgap.cli.main import main
from tests.patch import fake_checkout


@dataclass
class Done:
    code: int
    output: bytes
    errors: str


@pytest.fixture
def checkout(tmp_path):
    return fake_checkout.write(tmp_path / "a chëckout")


@pytest.fixture
def patch(checkout, capfdbinary):
    """Runs the command in this process, which imports TensorFlow only once."""

    def run(*arguments, root=checkout):
        with pytest.raises(SystemExit) as ended:
            main(["patch", "--checkout", str(root), *map(str, arguments)])
        output, errors = capfdbinary.readouterr()
        assert b"Traceback" not in errors, errors.decode()
        return Done(ended.value.code, output, errors.decode())

    return run
