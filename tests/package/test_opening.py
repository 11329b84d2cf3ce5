import pytest
from reading import each_game, kinds, listing, reopen

import nrs_importer
from nrs_importer.errors import FormatError
from nrs_importer.findings import Severity
from nrs_writer import Package
from nrs_writer.specimens import with_tables

CONTAINERS = [
    *(("ij2", method) for method in ("none", "stored", "zlib", "lzo", "kraken", "selkie")),
    *(("mk11", method) for method in ("none", "stored", "zlib", "mermaid", "leviathan")),
    *(("mkx", method) for method in ("none", "stored", "zlib", "lzo")),
]


@pytest.mark.parametrize(("game", "method"), CONTAINERS)
def test_tables_and_exports_may_cross_blocks_and_chunks(tmp_path, game, method):
    written = with_tables(Package(game, compression=method, block_size=100, chunk_size=333))
    written.reverse_data = True
    package = reopen(written, tmp_path)
    assert package.game == game.upper()
    assert [(e.path, e.class_name, e.guid) for e in package.exports] == [
        (e.path, e.class_name, str(e.guid)) for e in written.exports
    ]
    assert [row.path for row in package.imports] == [row.path for row in written.imports]
    assert package.names == written.names
    whole = package.find("Things.Whole")
    assert whole.properties == {"Part": "Things.Inner.Part_0"}
    assert whole.tail().take(whole.tail().remaining) == b"native"
    assert kinds(package, Severity.NOTE) == []


@pytest.mark.parametrize(
    ("game", "faults"),
    [
        ("ij2", {"compression": 0x34, "licensee": 1, "cook_version": 1, "package_name": "Other"}),
        ("mk11", {"compression": 0x40, "version": 770, "cook_version": 1}),
        ("mkx", {"folder": "A longer folder"}),
    ],
)
def test_header_fields_that_may_vary(tmp_path, game, faults):
    written = Package(game, compression="lzo" if game == "mkx" else "kraken", faults=faults)
    written.add("Thing", properties={"Text": "again " * 50})
    assert listing(reopen(written, tmp_path)) == written.expected()


@each_game
@pytest.mark.parametrize("method", ["none", "zlib"])
def test_a_package_may_be_empty(tmp_path, game, method):
    assert reopen(Package(game, compression=method), tmp_path).exports == []


def test_the_public_entry_takes_text_and_closes(tmp_path):
    with nrs_importer.open_package(str(with_tables(Package("ij2")).write(tmp_path))) as package:
        assert package.find("Things.Inner").outer is package.find("Things")
        assert [child.name for child in package.children(package.find("Things.Inner"))] == [
            "Part_0"
        ]
        assert package.find("Library.Group.Shared_2.Guest").outer is None


def test_finding_ignores_case_but_prefers_the_exact_one(tmp_path):
    written = Package("mk11")
    for path in ("Body", "BODY"):
        written.add(path)
    package = reopen(written, tmp_path)
    assert [package.find(path).index for path in ("body", "BODY")] == [0, 1]
    assert package.find("Head") is None


@each_game
@pytest.mark.parametrize("method", ["none", "zlib"])
@pytest.mark.parametrize(
    ("faults", "kind"),
    [
        ({"name": 9999}, "name-index"),
        ({"outer": 9999}, "outer"),
        ({"outer": -9999}, "outer"),
        ({"outer": 2}, "outer"),
        ({"class_ref": 9999}, "reference"),
        ({"offset": 2**40}, "range"),
        ({"offset": 0}, "range"),
        ({"size": 2**31}, "range"),
        ({"size": 30}, "tag"),
    ],
)
def test_a_damaged_row_costs_only_itself(tmp_path, game, method, faults, kind):
    written = Package(game, compression=method)
    rows = [written.add(name, properties={"Value": 5}) for name in ("First", "Second", "Third")]
    rows[1].faults = faults
    first, second, third = reopen(written, tmp_path).exports
    assert first.properties == third.properties == {"Value": 5}
    with pytest.raises(FormatError) as raised:
        _ = second.properties
    assert (raised.value.kind, raised.value.file) == (kind, "Test.xxx")
    assert raised.value.export == second.path


@each_game
def test_a_loop_of_imports_is_reported(tmp_path, game):
    written = Package(game)
    inner = written.add_import("Outer.Inner")
    inner.outer.faults["outer"] = -2
    written.add("Thing", properties={"Value": 5})
    package = reopen(written, tmp_path)
    assert kinds(package) == ["outer"]
    assert package.find("Thing").properties == {"Value": 5}


@pytest.mark.parametrize("game", ["ij2", "mkx"])
def test_offsets_past_4_gb(tmp_path, game):
    far = 5 << 30

    def moved(chunks):
        return [*chunks[:-1], chunks[-1]._replace(image_offset=chunks[-1].image_offset + far)]

    written = Package(game)
    thing = written.add("Thing", properties={"Value": 5})
    package = reopen(written, tmp_path)
    written.chunk_size = package.header.tables_end - package.header.names.offset
    written.faults["chunks"], thing.faults["offset"] = moved, lambda offset: offset + far
    assert reopen(written, tmp_path).find("Thing").properties == {"Value": 5}
