import pytest
from reading import each_game_with_meshes, kinds, reopen

from nrs_importer import games
from nrs_importer.assets.material import Role
from nrs_writer import Package, add_base_material, add_material, add_texture, gradient


def material_of(written, folder, slot_name=""):
    return games.read_material(reopen(written, folder).find("Skin"), slot_name=slot_name)


def texture(written, name, pixel_format="BC7"):
    return add_texture(written, name, gradient(4), pixel_format)


def paths(material):
    return {name: export.path for name, export in material.textures.items()}


@each_game_with_meshes
def test_the_nearest_setting_wins_and_an_empty_one_is_not_set(tmp_path, game):
    written = Package(game)
    near, far = texture(written, "Near"), texture(written, "Far")
    base = add_material(written, "Base", {"A": far, "B": far, "C": far})
    middle = add_material(written, "Middle", {"B": near}, parent=base)
    add_material(written, "Skin", {"A": near, "C": None}, parent=middle)
    assert paths(material_of(written, tmp_path)) == {"A": "Near", "B": "Near", "C": "Far"}


@each_game_with_meshes
def test_a_loop_of_parents_ends(tmp_path, game):
    written = Package(game)
    base = add_material(written, "Base", {"A": texture(written, "Color")})
    base.properties["Parent"] = add_material(written, "Skin", parent=base)
    material = material_of(written, tmp_path)
    assert (paths(material), kinds(material.export.package)) == ({"A": "Color"}, ["parent-loop"])


@pytest.mark.parametrize(
    ("game", "damaged"),
    [("mk11", "Base"), ("mkx", "Base"), ("mkx", "Base.MaterialExpressionScalarParameter_0")],
)
def test_a_damaged_parent_leaves_the_materials_own_settings(tmp_path, game, damaged):
    written = Package(game)
    base = add_base_material(written, "Base", {"Gloss": 1.0})
    add_material(written, "Skin", {"A": texture(written, "Color")}, parent=base)
    written[damaged].faults["offset"] = 2**40
    material = material_of(written, tmp_path)
    assert (paths(material), kinds(material.export.package)) == ({"A": "Color"}, ["range"])


def test_mk11s_roles(tmp_path):
    written = Package("mk11")
    names = ["ColorOverride", "normal", "RMA", "Id", "Tone", "HairAlpha"]
    textures = {name: texture(written, f"T_{name}") for name in names}
    add_material(written, "Skin", textures, class_name="MaterialInstanceConstantTemplate")
    material = material_of(written, tmp_path)
    assert list(material.textures) == names
    assert material.roles == {
        Role.COLOR: "ColorOverride",
        Role.NORMAL: "normal",
        Role.RMA: "RMA",
        Role.ID: "Id",
        Role.OPACITY: "HairAlpha",
    }


@pytest.mark.parametrize(
    ("parameters", "palette"),
    [
        (["Raw", "MyPalette", "Lookup"], "Lookup"),
        (["Raw", "MyPalette"], "MyPalette"),
        (["Raw", "Tone"], "Raw"),
        (["Raw", "Raw2"], None),
    ],
)
def test_mk11s_palette_is_guessed_in_order(tmp_path, parameters, palette):
    written = Package("mk11")
    textures = {
        name: texture(
            written, "Body_CPT" if name == "Lookup" else name, "RGBA8" if "Raw" in name else "BC1"
        )
        for name in parameters
    }
    add_material(written, "Skin", textures)
    assert material_of(written, tmp_path).roles.get(Role.PALETTE) == palette


@pytest.mark.parametrize(
    ("slot", "parent", "is_film"),
    [("Eye", "Eyes", False), ("L_EyeFilm", "Eyes", True), ("Eye", "CHAR_EyeFilm_MIC", True)],
)
def test_an_eye_film_is_known_by_slot_or_by_a_parent_elsewhere(tmp_path, slot, parent, is_film):
    written = Package("mk11")
    add_material(written, "Skin", parent=written.add_import(f"Library.{parent}"))
    assert material_of(written, tmp_path, slot).is_film is is_film


def test_mkxs_tints_fall_back_on_the_base_materials_defaults(tmp_path):
    written = Package("mkx")
    defaults = {"PRIMARY_AlbedoTint": (0, 0, 1, 1), "GLOW_Color": (4, 2, 0, 1)}
    add_material(
        written,
        "Skin",
        {"DiffuseMap": texture(written, "Color"), "Pmsk": texture(written, "Mask")},
        scalars={"PRIMARY_AlbedoTintDesaturate": 0.5, "ALTERNATE_AlbedoTintDesaturate": 7},
        vectors={"ALTERNATE_AlbedoTint": (1, 0, 0, 1)},
        parent=add_base_material(written, "CostumeGlow", defaults),
    )
    material = material_of(written, tmp_path)
    assert material.roles == {Role.COLOR: "DiffuseMap", Role.MASK: "Pmsk"}
    assert (material.primary_tint, material.alternate_tint) == (((0, 0, 1), 0.5), ((1, 0, 0), 1))
    assert material.glow == (4, 2, 0)
