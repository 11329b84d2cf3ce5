"""The sidebar and the import's dialogs, in the window of the real Blender program."""

import re
import shutil
from pathlib import Path

import pytest
from shipping.blenders import PROGRAM, ROOT, needs_program, run

from benchmarks.inputs.packages import write_exports
from nrs_writer import Package

pytestmark = [needs_program, pytest.mark.skipif(not shutil.which("xvfb-run"), reason="no Xvfb")]


def write_game(demo_folder, folder):
    shutil.copytree(demo_folder, folder)
    (folder / "DM_MSTR.tfc").unlink()
    (folder / "Broken.xxx").write_bytes(b"not a package" * 10)
    write_exports(folder, 5000).rename(folder / "Many.xxx")
    awkward = Package("mk11", "Awkward")
    tags = {"Long": "x" * 5000, "Odd\x07": "a\nb\0c", "Empty": "", "List": list(range(500))}
    awkward.add("Group.%s{0}\x1b*[" + "W" * 200, "Cla\nss", tags)
    awkward.add("Group.Bad", "Texture2D", {"SizeX": 4})
    awkward.write(folder)


def test_a_user_s_way_through_the_sidebar(demo_fighter, tmp_path):
    write_game(demo_fighter.parent, tmp_path / "game")
    extension = tmp_path / "profile" / "extensions" / "user_default" / "nrs_importer"
    shutil.copytree(ROOT / "nrs_importer", extension)
    shutil.copy(ROOT / "blender_manifest.toml", extension)
    result = run(
        [
            *("xvfb-run", "--auto-servernum", "--server-args=-screen 0 900x700x24", PROGRAM),
            *("--factory-startup", "--enable-event-simulate", "-noaudio"),
            *("--python", Path(__file__).with_name("in_window.py")),
            *("--", tmp_path / "game", ROOT / "build" / "site"),
        ],
        tmp_path,
    )
    output = result.stdout + result.stderr
    assert "The end" in output
    # Blender prints its complaints about a layout, and draws on.
    assert not re.findall(r"(?m)^.*(?:Error|NRS_|nrs[._][a-z]+'|rna_ui|uiItem|ui_item).*$", output)
