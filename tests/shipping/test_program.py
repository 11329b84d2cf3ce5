"""The command line of the real Blender program."""

import pytest
from shipping.blenders import ROOT, Program, needs_program

pytestmark = needs_program


def blend_files(folder):
    return sorted(path.stem for path in folder.rglob("*.blend") if path.stat().st_size)


def test_nrs_info(with_extension, fighter):
    output = with_extension.nrs("info", fighter).stdout
    assert "MK11" in output
    assert "Kraken" in output


def test_nrs_extract(with_extension, fighter, tmp_path):
    with_extension.nrs("extract", fighter, "-o", tmp_path)
    assert (tmp_path / f"{fighter.stem}.json").is_file()
    assert list((tmp_path / fighter.stem).rglob("*.png"))


def test_nrs_convert(with_extension, fighter, tmp_path):
    with_extension.nrs("convert", fighter, "-o", tmp_path)
    assert blend_files(tmp_path) == [fighter.stem]


def test_the_exit_status_of_nrs_reaches_the_shell(with_extension, tmp_path):
    (tmp_path / "Junk.xxx").write_bytes(b"not a package" * 100)
    assert "Junk.xxx" in with_extension.nrs("info", tmp_path / "Junk.xxx", status=1).stderr
    with_extension.nrs("info", "--no-such-option", status=2)


@pytest.fixture(params=["extension", "set-up checkout"])
def convert(request, tmp_path):
    """scripts/convert.py, with only one of the two places that it can take the add-on from."""
    if request.param == "extension":
        program = request.getfixturevalue("with_extension")
        checkout = request.getfixturevalue("fresh_checkout")
    else:
        program, checkout = Program(tmp_path), ROOT
    script = checkout / "scripts" / "convert.py"
    return lambda *arguments, status=0: program.script(script, *arguments, status=status)


def test_the_script_converts_a_game_in_several_processes(convert, fighter, tmp_path):
    convert(fighter.parent, "-o", tmp_path / "out", "--jobs", 2)
    assert fighter.stem in blend_files(tmp_path / "out")


def test_the_exit_status_of_the_script_reaches_the_shell(convert, fighter, tmp_path):
    (tmp_path / "Junk.xxx").write_bytes(b"not a package" * 100)
    convert(tmp_path / "Junk.xxx", fighter, "-o", tmp_path / "out", status=1)
    assert blend_files(tmp_path / "out") == [fighter.stem]
    convert("--no-such-option", status=2)


def test_with_neither_the_script_says_what_to_run(fresh_checkout, fighter, tmp_path):
    script = fresh_checkout / "scripts" / "convert.py"
    result = Program(tmp_path).script(script, fighter, "-o", tmp_path / "out", status=1)
    assert "python scripts/dev.py setup" in result.stderr
    assert not (tmp_path / "out").exists()
