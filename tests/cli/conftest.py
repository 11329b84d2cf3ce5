from typing import NamedTuple

import pytest

from nrs_importer.cli import main


class Run(NamedTuple):
    out: str
    err: str


@pytest.fixture
def nrs(capsys):
    def run(*arguments, status=0):
        found = main([str(argument) for argument in arguments])
        result = Run(*capsys.readouterr())
        assert found == status, result.err
        assert "internal error" not in result.err
        return result

    return run
