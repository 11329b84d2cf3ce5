import uuid

import pytest
from reading import kinds, reopen

from nrs_importer import games
from nrs_importer.errors import ChoiceError
from nrs_writer import Package, mk11

ROLES = {
    "DLC.Pack.ABC_SKIN_A": "body",
    "Skins.ABC_SKIN_A": "body",
    "Skins.ABC_SKIN_B": "body",
    "Skins.ABC_FACE_A": "face",
    "Skins.ABC_HAIR_A": "hair",
    "Skins.ABC_EyesMouth": "eyes",
    "Skins.Cloak": "outfit",
    "ABC_GEAR.Masks.Mask1": "gear",
    "ABC_GEAR.Masks.Mask2": "gear",
    "ABC_GEAR.Masks.Unlisted": "gear",
    "ABC_GEAR.Swords.Sword": "weapon",
    "ABC_GEAR.Swords.Driver": "template",
    "ABC.DISM.Arm": "gore",
    "ABC.ABC_PROPS.Chair": "prop",
    "ABC.ABC_VCAM": "camera rig",
    "ABC.ABC_Story_A": "story model",
    "ABC_TEMPLATE.Body": "spare body",
}


def fighter():
    written = Package("mk11")
    for path in ROLES:
        written.add(path, "SkeletalMesh")
    dlc, a, b, face, hair, eyes, cloak, mask1, mask2, _, sword, driver, *_ = (
        written[path] for path in ROLES
    )
    mk11.add_item_presets(written, "DLC.Pack.ABC_Skin", [[dlc]])
    outfits = [[b, cloak, eyes], [face, a, hair, uuid.UUID(int=7)], [a, hair, face], []]
    mk11.add_item_presets(written, "Sets.ABC_Skin", outfits)
    mk11.add_item_presets(written, "Sets.ABC_GearA", [[mask1], [mask2]])
    mk11.add_item_presets(written, "Sets.ABC_GearB", [[sword]])
    mk11.add_character_preset(written, "Sets.ABC", [driver])
    return written


@pytest.fixture
def wardrobe(tmp_path):
    return games.read_wardrobe(reopen(fighter(), tmp_path))


def test_every_mesh_has_its_role(wardrobe):
    assert {mesh.path: role for mesh, role in wardrobe.roles.items()} == ROLES


def test_outfits_with_the_same_meshes_are_listed_once_by_their_body(wardrobe):
    assert [item.label for item in wardrobe.distinct_outfits()] == [
        "ABC_Skin[0] (ABC_SKIN_B)",
        "ABC_Skin[1] (ABC_SKIN_A)",
        "DLC.Pack.ABC_Skin[0] (ABC_SKIN_A)",
    ]


@pytest.mark.parametrize(
    ("outfit", "gear", "names"),
    [
        ("", "", "ABC_SKIN_A ABC_FACE_A ABC_HAIR_A Mask1 Sword"),
        ("abc_skin[0]", "none", "ABC_SKIN_B Cloak ABC_EyesMouth"),
        ("ABC_SKIN_B", "ABC_GearA[1]", "ABC_SKIN_B Cloak ABC_EyesMouth Mask2"),
        ("none", "ABC_GearA[1], Sword", "Mask2 Sword"),
    ],
)
def test_a_choice_comes_to_its_meshes(wardrobe, outfit, gear, names):
    assert [mesh.name for mesh in wardrobe.meshes(outfit, gear)] == names.split()


def test_a_wrong_choice_lists_the_right_ones(wardrobe):
    with pytest.raises(ChoiceError, match=r"no outfit 'Tuxedo'.*ABC_Skin\[0\]"):
        wardrobe.meshes("Tuxedo")


def test_a_damaged_set_leaves_the_others(tmp_path):
    written = fighter()
    written["Sets.ABC_GearA"].faults["size"] = 9
    package = reopen(written, tmp_path)
    assert list(games.read_wardrobe(package).gear_sets()) == ["ABC_GearB"]
    assert kinds(package) == ["tag"]


def test_the_props_package_has_no_wardrobe_and_names_its_partner(tmp_path):
    package = reopen(Package("mk11", "char_liu_scriptassets"), tmp_path)
    assert games.read_wardrobe(package) is None
    advice = games.game_of(package).advice(package)
    assert "For Liu Kang, import GEARASSETS_LIU_ScriptAssets.xxx" in advice
