import os
import unicodedata

import pytest
from reading import each_game, kinds, only_finding, reopen

from nrs_importer import games
from nrs_importer.assets.pictures import picture
from nrs_importer.errors import FileError, MissingFileError
from nrs_importer.package.files import packages_below
from nrs_importer.settings import Settings
from nrs_writer import Package, add_texture, gradient

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need special rights")


def write(folder, game, **options):
    """A package whose 32 and 16 pixel mips are in its companion: the paths of the two files."""
    written = Package(game, "Hero")
    for name in ("Body", "Face"):
        add_texture(written, name, gradient(32), streamed=2, **options)
    path = written.write(folder)
    return path, next(file for file in folder.iterdir() if file != path)


def best_side(package, name="Body"):
    return picture(games.read_texture(package.find(name))).width


def move(file, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    return file.rename(to)


@each_game
@pytest.mark.parametrize("spelling", [str, str.upper, str.lower])
def test_found_in_any_letter_case(tmp_path, game, spelling):
    path, companion = write(tmp_path, game)
    companion.rename(tmp_path / spelling(companion.name))
    package = games.open_package(path)
    assert (best_side(package), kinds(package)) == (32, [])


def test_found_however_the_system_composes_accents(tmp_path):
    path, companion = write(tmp_path, "ij2", cache="Café")
    companion.rename(tmp_path / unicodedata.normalize("NFD", companion.name))
    assert best_side(games.open_package(path)) == 32


@each_game
def test_found_deep_in_the_game_folder(tmp_path, game):
    path, companion = write(tmp_path / "mod", game)
    move(companion, tmp_path / "game" / "Asset" / companion.name.upper())
    assert best_side(games.open_package(path)) == 8
    assert best_side(games.open_package(path, Settings((tmp_path / "game",)))) == 32


@each_game
def test_the_one_beside_the_package_comes_first(tmp_path, game):
    path, companion = write(tmp_path / "mod", game)
    (tmp_path / companion.name).write_bytes(b"the game's own")
    assert best_side(games.open_package(path, Settings((tmp_path,)))) == 32


@each_game
def test_a_missing_one_gives_smaller_mips_and_one_warning(tmp_path, game):
    path, companion = write(tmp_path, game)
    companion.unlink()
    package = games.open_package(path)
    assert [best_side(package, name) for name in ("Body", "Face")] == [8, 8]
    assert f"{companion.name} is not beside Hero.xxx" in only_finding(package).cause


@each_game
def test_with_no_mip_left_the_error_names_it(tmp_path, game):
    path, companion = write(tmp_path, game, mips=2)
    companion.unlink()
    with pytest.raises(MissingFileError, match=companion.name):
        best_side(games.open_package(path))


@each_game
def test_a_cut_one_gives_the_mips_that_are_left(tmp_path, game):
    path, companion = write(tmp_path, game)
    companion.write_bytes(companion.read_bytes()[: companion.stat().st_size // 2 + 40])
    package = games.open_package(path)
    assert [best_side(package, name) for name in ("Body", "Face")] == [32, 8]
    assert f"in {companion.name}, the file is cut off" in only_finding(package).cause


@pytest.mark.parametrize("game", ["ij2", "mkx"])
def test_the_packages_own_tfc_serves_when_the_named_one_is_missing(tmp_path, game):
    path, companion = write(tmp_path, game, cache="Textures")
    companion.rename(tmp_path / "Hero.tfc")
    assert best_side(games.open_package(path)) == 32


def test_a_renamed_package_finds_its_psf(tmp_path):
    path, _ = write(tmp_path, "mk11")
    assert best_side(games.open_package(path.rename(tmp_path / "Hero (copy).xxx"))) == 32


@pytest.mark.parametrize("game", ["ij2", "mk11", "mkx"])
@pytest.mark.parametrize(
    "name", ["../Outside", "..\\Outside", "{root}/Outside", "sub/../../Outside", "Out\0side", ".."]
)
def test_a_name_from_the_package_never_leads_outside(tmp_path, game, name):
    name = name.format(root=tmp_path)
    written = Package(game, "Hero", faults={"package_name": name} if game == "mk11" else {})
    add_texture(
        written, "Body", gradient(32), streamed=2, properties={"TextureFileCacheName": name}
    )
    (tmp_path / "game" / "sub").mkdir(parents=True)
    package = reopen(written, tmp_path / "game", game_folders=(tmp_path / "game",))
    suffix = ".psf" if game == "mk11" else ".tfc"
    move(tmp_path / "game" / f"Hero{suffix}", tmp_path / f"Outside{suffix}")
    assert (best_side(package), kinds(package)) == (8, ["missing-file"])


@each_game
@pytest.mark.parametrize("change", [os.remove, lambda path: os.truncate(path, 100)])
def test_a_package_that_changes_while_open_is_named(tmp_path, game, change):
    path, _ = write(tmp_path, game)
    package = games.open_package(path)
    package.close()
    change(path)
    with pytest.raises(FileError, match=r"cannot read Hero\.xxx|Hero\.xxx has changed"):
        best_side(package)


@needs_links
def test_a_linked_package_looks_beside_its_target(tmp_path):
    path, _ = write(tmp_path / "game", "mk11")
    (tmp_path / path.name).symlink_to(path)
    assert best_side(games.open_package(tmp_path / path.name)) == 32


@needs_links
def test_a_folder_that_links_to_itself_is_listed_once(tmp_path):
    path, _ = write(tmp_path / "Asset", "mk11")
    (tmp_path / "Asset" / "loop").symlink_to(tmp_path)
    (tmp_path / "Asset" / "._Hero.xxx").touch()
    assert packages_below(tmp_path) == [path]
