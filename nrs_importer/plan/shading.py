"""How the games' maps become a surface. Written once, for Blender's nodes and for baking alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol, TypeVar

from ..assets.material import WHITE, Color

Value = TypeVar("Value")
BLACK: Color = (0.0, 0.0, 0.0)


class Socket(NamedTuple):
    default: float | Color
    description: str = ""


# What is not known about the games' shaders. One node holds these values for all materials.
GUESSES = {
    "Palette Tint": Socket(1.0, "MK11: how much the palette tints the colour; 0 turns it off"),
    "Palette Row": Socket(0.0, "MK11: the colourway; 0 is the top row and 1 the bottom one"),
    "Palette Neutral": Socket(0.498, "MK11: the palette's grey that changes nothing"),
    "Flip Green": Socket(1.0, "1 if the normal maps' green points down, as in DirectX"),
    "Red Is Gloss": Socket(0.0, "MK11: 1 to read the RMA map's red as gloss, not roughness"),
    "Least Mean Red": Socket(
        0.05, "MK11: if the RMA map's red is darker than this, the normal map's alpha is roughness"
    ),
    "Plain Roughness": Socket(0.6, "The roughness of a surface that has no map for it"),
    "Metal": Socket(1.0, "MK11: how much the RMA map's green makes the surface metal"),
    "Mask Tint": Socket(1.0, "MKX: how much the two tints that Pmsk chooses between apply"),
    "Glow": Socket(1.0, "MKX: how much Pmsk's green glows"),
    "Cut Out Below": Socket(0.5, "MKX: where hair becomes see-through"),
    "Opacity Maps": Socket(1.0, "MK11: how much a map named Opacity or Alpha applies"),
    "Eye Film Opacity": Socket(0.08, "The opacity of the wet shell over an eye"),
}

# What each material gives. The defaults are those of a material without that map.
INPUTS = {
    "Color": Socket((0.214, 0.214, 0.214)),
    "Color Alpha": Socket(1.0, "1 where the palette does not apply"),
    "Palette Top": Socket((0.498, 0.498, 0.498)),
    "Palette Bottom": Socket((0.498, 0.498, 0.498)),
    "Normal": Socket((0.5, 0.5, 1.0)),
    "Normal Alpha": Socket(0.0),
    "RMA": Socket(BLACK),
    "Mask": Socket((0.0, 0.0, 0.5)),
    "Mask Alpha": Socket(1.0),
    "Opacity": Socket(1.0),
    "Mean Red": Socket(0.0, "The mean of the RMA map's red"),
    "Normal Alpha Is Rough": Socket(0.0, "1 if the normal map's alpha can stand in for roughness"),
    "Primary Tint": Socket(WHITE),
    "Primary Grey": Socket(0.0),
    "Alternate Tint": Socket(WHITE),
    "Alternate Grey": Socket(0.0),
    "Glow Color": Socket(BLACK),
    "Mask Cuts Out": Socket(0.0),
    "Is Eye Film": Socket(0.0),
}

OUTPUTS = {
    "Base Color": Socket(BLACK),
    "Metallic": Socket(0.0),
    "Roughness": Socket(0.0),
    "Alpha": Socket(1.0),
    "Normal": Socket(BLACK),
    "Emission Color": Socket(BLACK),
}


class Operations(Protocol[Value]):
    """Values are numbers or colours. A number given for a colour is grey."""

    def section(self, title: str) -> None: ...
    def split(self, color: Value) -> tuple[Value, Value, Value]: ...
    def combine(self, red: Value, green: Value, blue: Value) -> Value: ...
    def grey(self, color: Value) -> Value: ...
    def multiply(self, a: Value, b: Value) -> Value: ...
    def reciprocal(self, number: Value) -> Value: ...
    def less(self, a: Value, b: Value) -> Value: ...
    def ramp(self, number: Value, zero_at: float, one_at: float) -> Value: ...
    def mix(self, label: str, factor: Value, a: Value | float, b: Value | float) -> Value: ...


def shade(
    ops: Operations[Value], given: Mapping[str, Value], guess: Mapping[str, Value]
) -> dict[str, Value]:
    """The values of OUTPUTS, from those of INPUTS and GUESSES."""
    ops.section("Palette")
    palette = ops.mix("Row", guess["Palette Row"], given["Palette Top"], given["Palette Bottom"])
    tint = ops.multiply(palette, ops.reciprocal(guess["Palette Neutral"]))
    tinted = ops.mix(
        "Override", given["Color Alpha"], ops.multiply(given["Color"], tint), given["Color"]
    )
    color = ops.mix("Palette tint", guess["Palette Tint"], given["Color"], tinted)

    ops.section("Mask")
    _, glow_mask, tint_mask = ops.split(given["Mask"])
    grey, masked = ops.grey(color), color
    for side, full_at in (("Primary", 0.0), ("Alternate", 1.0)):
        greyed = ops.mix("Grey", given[f"{side} Grey"], color, grey)
        own_tint = ops.multiply(greyed, given[f"{side} Tint"])
        masked = ops.mix(side, ops.ramp(tint_mask, 0.5, full_at), masked, own_tint)
    color = ops.mix("Mask tint", guess["Mask Tint"], color, masked)
    glow = ops.multiply(given["Glow Color"], ops.multiply(glow_mask, guess["Glow"]))

    ops.section("Roughness and metal")
    red, green, _ = ops.split(given["RMA"])
    from_red = ops.mix("Gloss", guess["Red Is Gloss"], red, ops.ramp(red, 1.0, 0.0))
    stand_in = ops.mix(
        "Stand-in", given["Normal Alpha Is Rough"], guess["Plain Roughness"], given["Normal Alpha"]
    )
    red_is_dark = ops.less(given["Mean Red"], guess["Least Mean Red"])
    roughness = ops.mix("Source", red_is_dark, from_red, stand_in)
    roughness = ops.mix("Eye film", given["Is Eye Film"], roughness, 0.05)
    metal = ops.multiply(green, guess["Metal"])

    ops.section("Normal")
    x, y, z = ops.split(given["Normal"])
    normal = ops.combine(x, ops.mix("Flip green", guess["Flip Green"], y, ops.ramp(y, 1.0, 0.0)), z)

    ops.section("Opacity")
    alpha = ops.mix("Opacity map", guess["Opacity Maps"], 1.0, given["Opacity"])
    is_hair = ops.less(guess["Cut Out Below"], ops.multiply(tint_mask, given["Mask Alpha"]))
    alpha = ops.mix("Cut-out", given["Mask Cuts Out"], alpha, is_hair)
    alpha = ops.mix("Eye film", given["Is Eye Film"], alpha, guess["Eye Film Opacity"])
    return dict(zip(OUTPUTS, (color, metal, roughness, alpha, normal, glow), strict=True))
