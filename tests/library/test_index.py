import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from nrs_importer.errors import FileError
from nrs_importer.library.index import Index
from nrs_importer.library.store import FILE_NAME, VERSION
from nrs_importer.settings import Settings
from nrs_writer import Package


def write(folder, name, *paths, class_name="Item"):
    package = Package("mk11", name)
    for path in paths:
        package.add(path, class_name)
    folder.mkdir(parents=True, exist_ok=True)
    return package.write(folder)


@pytest.fixture
def game(tmp_path):
    write(tmp_path / "game", "One", "Arms.Sword", "Arms.100%_Steel")
    write(tmp_path / "game" / "DLC", "Two", "Arms.Sword", "Arms.Swordfish", class_name="Fish")
    return tmp_path / "game"


@pytest.fixture
def settings(tmp_path):
    return Settings(user_folder=tmp_path / "user")


@pytest.fixture
def index(game, settings):
    index = Index(settings, [game])
    assert index.refresh() == 2
    return index


def found(index, *query):
    return sorted(f"{hit.package.stem}:{hit.path}" for hit in index.search(*query))


def test_any_part_of_a_path_in_any_case_and_by_class(index):
    assert found(index, "MS.sWo") == ["One:Arms.Sword", "Two:Arms.Sword", "Two:Arms.Swordfish"]
    assert found(index, "sword", ["item"]) == ["One:Arms.Sword"]
    assert len(found(index, "", [], 2)) == 2
    assert index.classes() == ["Fish", "Item", "Package"]


@pytest.mark.parametrize("text", ["%", "_", "0%_s"])
def test_text_has_no_meaning_to_sql(index, text):
    assert found(index, text) == ["One:Arms.100%_Steel"]
    assert found(index, "' OR 1=1 --") == found(index, "*") == found(index, "\n") == []


def test_holders_export_exactly_that_path(index):
    assert [path.stem for path in index.holders_of("arms.swordfish")] == ["Two"]
    assert index.holders_of("Arms.Swordf") == []


def test_only_what_changed_is_read_again(index, game):
    assert index.refresh() == 0
    write(game, "One", "Arms.Axe")
    (game / "DLC" / "Two.xxx").unlink()
    assert index.refresh() == 1
    assert found(index, "arms.") == ["One:Arms.Axe"]


def test_stopping_early_keeps_what_is_done(game, settings):
    with closing(Index(settings, [game]).refreshing()) as steps:
        assert next(steps) == (1, 2)
    assert Index(settings, [game]).refresh() == 1


def test_folders_share_the_file_but_not_their_packages(index, game, settings):
    write(game.with_name("game2"), "Other", "Arms.Sword", class_name="Strange")
    assert Index(settings, [game.with_name("game2")]).refresh() == 1
    assert [package.path.stem for package in index.packages()] == ["Two", "One"]
    assert "Strange" not in index.classes()
    assert [package.path.stem for package in Index(settings, [], [game]).packages()] == ["One"]


def test_an_unreadable_package_keeps_its_cause(index, game):
    (game / "Junk.xxx").write_bytes(b"junk" * 50)
    assert (index.refresh(), index.refresh()) == (1, 0)
    assert [p.path.stem for p in index.packages() if "not a" in (p.error or "")] == ["Junk"]


def outdate(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {VERSION + 1}")


def spoil_rows(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE listings SET rows = x'00'")


@pytest.mark.parametrize(
    "damage",
    [
        outdate,
        spoil_rows,
        lambda path: path.write_bytes(b"junk" * 5000),
        lambda path: path.write_bytes(path.read_bytes()[:6000]),
    ],
)
def test_a_damaged_or_outdated_index_is_rebuilt(index, settings, damage):
    damage(settings.user_folder / FILE_NAME)
    assert found(index, "fish") == ["Two:Arms.Swordfish"]


def test_two_threads_may_refresh_at_once(game, settings):
    index = Index(settings, [game])
    with ThreadPoolExecutor() as pool:
        list(pool.map(Index.refresh, [index] * 4))
    assert found(index, "fish") == ["Two:Arms.Swordfish"]


def test_a_user_folder_that_cannot_be_made_is_a_message(game, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FileError, match="cannot make the folder"):
        Index(Settings(user_folder=tmp_path / "file" / "user"), [game]).refresh()
