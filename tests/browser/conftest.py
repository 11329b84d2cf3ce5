import shutil

import pytest

from nrs_importer.browser.controller import Browser
from nrs_importer.settings import Settings


@pytest.fixture
def game(demo_fighter, tmp_path):
    """A copy of the demo game, to change at will."""
    return shutil.copytree(demo_fighter.parent, tmp_path / "game")


@pytest.fixture
def settings(game, tmp_path):
    return Settings(game_folders=(game,), user_folder=tmp_path / "user")


@pytest.fixture
def browser():
    browser = Browser()
    yield browser
    browser.jobs.stop()


@pytest.fixture
def show(browser, game, settings):
    """Open a package of the game at an export, and wait for all that follows."""

    def show(name="GEARASSETS_DEM_ScriptAssets", export_path=""):
        browser.go_to(game / f"{name}.xxx", settings, export_path)
        browser.jobs.wait()
        return browser.opened

    return show
