"""`nrs`, installed by pip outside the checkout. Pip builds the decoder on the way."""

import os
import shutil
import sys
import zipfile

import pytest
from shipping.blenders import ROOT, run


def install_and_extract(requirement, package, folder):
    run([sys.executable, "-m", "venv", "venv"], folder)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run([programs / "python", "-m", "pip", "install", "--no-compile", requirement], folder)
    run([programs / "nrs", "extract", package, "-o", "out"], folder)
    return list((folder / "out" / package.stem).rglob("*.png"))


def test_from_a_wheel_built_from_the_sdist(demo_fighter, tmp_path):
    hatchling = (
        "import os, sys, hatchling.build as b; os.chdir(sys.argv[1]); b.build_sdist(sys.argv[2])"
    )
    run([sys.executable, "-c", hatchling, ROOT, tmp_path], tmp_path)
    (sdist,) = tmp_path.glob("*.tar.gz")
    run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist], tmp_path)
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in folders if not name.endswith(".dist-info")} == {"nrs_importer"}
    assert install_and_extract(wheel, demo_fighter, tmp_path)


@pytest.mark.skipif(
    not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs git and a clone"
)
def test_from_a_git_url(demo_fighter, tmp_path):
    assert install_and_extract(f"git+{ROOT.as_uri()}", demo_fighter, tmp_path)
