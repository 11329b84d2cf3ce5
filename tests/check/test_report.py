import json

import pytest

from nrs_importer.check.inspection import inspect
from nrs_importer.check.report import Report
from nrs_importer.settings import Settings
from nrs_writer import Mip, Package, Packed, add_mips, add_texture, gradient
from nrs_writer import properties as p

PRIVATE = "Jane Doe"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / PRIVATE


def report_on(*paths, **settings):
    report = Report()
    for path in paths:
        report.add(inspect(path, Settings(**settings)))
    return report


def test_findings_are_grouped_with_a_count_and_the_first_place(folder):
    written = Package("ij2", compression="none")
    for name in "ABC":
        written.add(name, properties={"Flag": p.Bool(7)})
    path = written.write(folder)
    report = report_on(path)
    (group,) = report.as_json()["findings"]
    first = group["first"]
    assert (group["level"], group["count"], first["export"]) == ("fault", 3, "A")
    assert path.read_bytes()[first["offset"] - 4] == 7
    assert "1 package and 3 exports: 3 faults" in report.as_text()
    assert (
        f"A: the flag Flag is neither 0 nor 1 (at offset 0x{first['offset']:X})" in report.as_text()
    )


def test_it_tallies_what_was_met_and_what_was_not_read(folder):
    written = Package("ij2", companion_compression="kraken", junk=None)
    add_texture(written, "Body", gradient(64), "G8", streamed=1)
    add_mips(written, "Odd", [Mip(4, 4, Packed([(b"\x8c\x02?", 16)]), "companion")])
    written.add("Roar", "SoundCue", {"Levels": [1, 2]}, tail=bytes(99))
    report = report_on(written.write(folder))
    found = report.as_json()
    assert found["codecs"] == {"zlib": 1, "Kraken": 1, "Oodle 0x02": 1}
    assert found["formats"] == {"G8": 1, "BC7": 1}
    assert (found["unknown_classes"], found["unread_bytes"]) == ({"SoundCue": 1}, {"SoundCue": 99})
    assert "Levels is read as an array of i32" in report.as_text()


@pytest.mark.parametrize("setting", [None, "hints_file", "oodle_library"])
def test_it_holds_no_path_of_the_user(folder, setting):
    written = Package("ij2")
    add_texture(written, "Body", gradient(8), streamed=1, cache="Gone")
    add_mips(written, "Odd", [Mip(4, 4, Packed([(b"\x8c\x02?", 16)]), "companion")])
    path = written.write(folder)
    (folder / "Gone.tfc").unlink()
    (folder / "Folder.xxx").mkdir()
    paths = [path, folder / "Test.tfc", folder / "Vanished.xxx", folder / "Folder.xxx"]
    settings = {setting: folder / "missing"} if setting else {}
    report = report_on(*paths, game_folders=(folder,), **settings)
    assert report.faults == 4
    for text in (report.as_text(), json.dumps(report.as_json())):
        assert PRIVATE not in text
        assert folder.parent.name not in text


def test_a_package_cannot_send_control_codes_to_the_terminal(folder):
    written = Package("ij2")
    written.add("Bad\x1b[2J\n", "Class\x1b", {"Flag\x07": p.Bool(7)})
    lines = report_on(written.write(folder)).as_text().split("\n")
    assert all(line.isprintable() for line in lines)
    assert any("Bad\\x1b[2J\\n" in line for line in lines)


def test_it_stays_short_however_much_is_found(folder):
    written = Package("ij2")
    for number in range(500):
        written.add(f"Thing{number}", f"Class{number}", {f"Flag{number}": p.Bool(7)})
    report = report_on(written.write(folder))
    assert report.faults == 500
    assert len(report.as_text().splitlines()) < 100
