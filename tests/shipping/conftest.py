import shutil

import pytest
from shipping.blenders import PROGRAM, ROOT, Program, build_extension


@pytest.fixture(scope="session")
def zips(tmp_path_factory):
    """Each platform's zip, by the last part of its name."""
    folder = tmp_path_factory.mktemp("zips")
    build_extension(folder)
    return {path.stem.rpartition("-")[2]: path for path in (folder / "dist").iterdir()}


@pytest.fixture(scope="session")
def with_extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build_extension(folder, "--install", PROGRAM)
    return Program(folder)


@pytest.fixture(scope="session")
def fresh_checkout(tmp_path_factory):
    """What a clone holds before it is set up."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("nrs_importer", "scripts"):
        ignore = shutil.ignore_patterns("__pycache__", "*.wasm")
        shutil.copytree(ROOT / name, folder / name, ignore=ignore)
    return folder
