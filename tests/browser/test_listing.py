import pytest
from reading import reopen

from nrs_importer.browser.listing import Listing, View
from nrs_writer import Package

PATHS = {"b.Sword[1]": 30, "b.axe": 10, "A.Deep.Sword_Color": 500, "A.Bow": 20}


@pytest.fixture
def listing(tmp_path):
    package = Package("mk11", "Arms")
    for path, size in PATHS.items():
        package.add(path, "Picture" if "Color" in path else "Weapon", {"Text": "x" * size})
    return Listing(reopen(package, tmp_path), View())


def shown(listing, **view):
    if view:
        listing.show(View(**view))
    return [" " * listing.depth_of(row) + listing.exports[row].name for row in listing.rows]


def index(listing, name):
    return next(export.index for export in listing.exports if export.name == name)


def test_a_small_tree_starts_unfolded_and_in_name_order(listing):
    assert shown(listing) == ["A", " Bow", " Deep", "  Sword_Color", "b", " axe", " Sword[1]"]


def test_a_large_tree_starts_folded_below_its_only_root(tmp_path):
    package = Package("mk11", "Large")
    for number in range(40):
        package.add(f"Root.Group{number % 2}.Item{number}", "Item")
    assert shown(Listing(reopen(package, tmp_path), View())) == ["Root", " Group0", " Group1"]


def test_by_size_a_group_counts_with_what_it_holds(listing):
    by_size = ["A", " Deep", "  Sword_Color", " Bow", "b", " Sword[1]", " axe"]
    assert shown(listing, by_size=True) == by_size
    assert shown(listing, by_size=True, is_tree=False)[:2] == ["Sword_Color", "Sword[1]"]
    listing.set_sizes({index(listing, "axe"): 9999})
    assert shown(listing)[0] == "axe"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("SWORD", ["Sword[1]", "Sword_Color"]),
        ("sword a.", ["Sword_Color"]),
        ("s*_c?lor", ["Sword_Color"]),
        ("sword[1]", ["Sword[1]"]),
        ("[", ["Sword[1]"]),
        ("(", []),
    ],
)
def test_a_filter_is_words_or_globs(listing, text, names):
    assert shown(listing, text=text, is_tree=False) == names


def test_a_filtered_tree_shows_the_way_to_each_match_and_keeps_its_folds(listing):
    listing.toggle(index(listing, "A"))
    assert shown(listing, class_name="Picture") == ["A", " Deep", "  Sword_Color"]
    listing.toggle(index(listing, "Deep"))
    assert shown(listing) == ["A", " Deep"]
    assert shown(listing, text="") == ["A", "b", " axe", " Sword[1]"]


def test_a_deep_toggle_takes_all_levels(listing):
    listing.toggle(index(listing, "A"), deep=True)
    listing.toggle(index(listing, "A"))
    assert shown(listing)[:4] == ["A", " Bow", " Deep", "b"]


def test_revealing_unfolds_and_drops_a_filter_in_the_way(listing):
    wanted = index(listing, "Sword_Color")
    listing.toggle(index(listing, "A"), deep=True)
    listing.show(View(text="axe"))
    assert listing.position_of(wanted) == -1
    listing.reveal(wanted)
    assert (listing.view.text, listing.rows[listing.position_of(wanted)]) == ("", wanted)


def test_a_folder_s_tick_takes_what_the_filter_shows(listing):
    listing.show(View(text="axe"))
    listing.tick(index(listing, "b"), True)
    assert listing.ticked == {index(listing, "b"), index(listing, "axe")}
    listing.tick(index(listing, "b"), False)
    assert not listing.ticked


def test_a_package_without_exports_has_no_rows(tmp_path):
    assert shown(Listing(reopen(Package("mk11", "Empty"), tmp_path), View())) == []
