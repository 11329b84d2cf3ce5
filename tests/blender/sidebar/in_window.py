"""Run inside Blender's window: use the add-on as a user would, on the game in FOLDER.

The story is a generator. Between its steps Blender handles events, runs timers and draws.
"""

import os
import sys
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

import addon_utils
import bpy

MODULE = "bl_ext.user_default.nrs_importer"
FIGHTER = "GEARASSETS_DEM_ScriptAssets.xxx"
FOLDER, SITE = map(Path, sys.argv[sys.argv.index("--") + 1 :])
PATIENCE = 120

drawn = Counter()
read_on_main_thread = []


def notice_reads(event, arguments):
    is_read = event in ("open", "os.scandir", "sqlite3.connect")
    if is_read and threading.current_thread() is threading.main_thread():
        name = str(arguments[0])
        if name.startswith(str(FOLDER)) or name.endswith(".sqlite"):
            read_on_main_thread.append(name)


def window():
    return bpy.context.window_manager.windows[0]


def area():
    return max(window().screen.areas, key=lambda area: area.width * area.height)


def region(kind):
    return next(region for region in area().regions if region.type == kind)


def call(operator, kind="UI", **properties):
    with bpy.context.temp_override(window=window(), area=area(), region=region(kind)):
        return operator("INVOKE_DEFAULT", True, **properties)


def controls():
    return bpy.context.window_manager.nrs_browser


def browser():
    return sys.modules[f"{MODULE}.blender.ui.sidebar.state"].browser()


def paths_in_scene():
    return {obj["nrs_path"] for obj in bpy.context.scene.objects if "nrs_path" in obj}


def shown():
    listing = browser().opened.listing
    return [listing.exports[index].name for index in listing.rows]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        yield


def is_importing():
    return any(op.bl_idname == "IMPORT_SCENE_OT_nrs" for op in window().modal_operators)


def settled():
    """Until all work is done, and the sidebar has been drawn since."""
    yield from until(lambda: not browser().jobs.running and not is_importing())
    yield from redrawn("VIEW3D_PT_nrs_package")


def redrawn(name):
    count = drawn[name]
    area().tag_redraw()
    yield from until(lambda: drawn[name] > count)


def press(key, **modifiers):
    x, y = area().x + area().width // 3, area().y + area().height // 2
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    window().event_simulate(key, "PRESS", x=x, y=y, **modifiers)
    window().event_simulate(key, "RELEASE", x=x, y=y)
    yield from (None, None, None)


def count_draws(registered):
    draw = registered.draw

    def counting(self, context):
        draw(self, context)
        drawn[registered.__name__] += 1

    registered.draw = counting


def show_tab():
    area().spaces.active.show_region_ui = True
    yield from until(lambda: region("UI").width > 1 and region("UI").active_panel_category)
    yield from (None, None, None)
    region("UI").active_panel_category = "NRS"
    yield from settled()


def enable():
    sys.path.append(str(SITE / "cp{}{}".format(*sys.version_info)))
    bpy.context.preferences.view.smooth_view = 0
    bpy.context.preferences.system.use_region_overlap = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    addon_utils.enable(MODULE, default_set=True)
    for base in (bpy.types.Panel, bpy.types.Menu, bpy.types.Operator, bpy.types.AddonPreferences):
        for registered in base.__subclasses__():
            if registered.__module__.startswith(MODULE) and hasattr(registered, "draw"):
                count_draws(registered)
    sys.addaudithook(notice_reads)
    yield from press("ESC")  # The splash.
    yield from show_tab()
    assert not {"PIL", "sqlite3", "wasmtime"} & set(sys.modules)


def search_the_game():
    call(bpy.ops.nrs.add_game_folder, directory=str(FOLDER))
    yield from until(lambda: browser().catalogue.entries)
    yield from settled()
    assert browser().catalogue.entries[0].kind == "FIGHTER"
    controls().search = "emblem_color"
    call(bpy.ops.nrs.search_class)
    yield from press("ESC")
    yield from settled()
    controls().entries_active = len(controls().entries) - 1
    yield from settled()
    assert browser().opened.details.export.name == "DM_Emblem_Color"
    assert browser().opened.details.thumbnail


def drop(name, kind):
    call(bpy.ops.wm.drop_import_file, kind, directory=f"{FOLDER}{os.sep}", files=[{"name": name}])


def open_filter_tick_import_undo():
    drop(FIGHTER, "UI")
    yield from settled()
    assert browser().path.name == FIGHTER
    controls().is_tree, controls().filter = False, "meshes.*_hair_?"
    call(bpy.ops.nrs.filter_class)
    yield
    for letter in "skeletalm":
        yield from press(letter.upper(), unicode=letter)
    yield from press("RET")
    yield from until(lambda: browser().view.class_name == "SkeletalMesh")
    yield from settled()
    assert shown() == ["DEM_HAIR_A", "DEM_HAIR_B"]
    controls().exports[1].is_ticked = True
    controls().exports_active = 0
    yield from settled()
    call(bpy.ops.nrs.import_chosen)
    yield from settled()
    assert paths_in_scene() == {"DEM.Meshes.DEM_HAIR_B", "DEM.Meshes.DEM_HAIR_B.Skeleton"}
    assert drawn["VIEW3D_PT_nrs_object"]
    yield from press("Z", ctrl=True)
    yield from until(lambda: not paths_in_scene())
    yield from settled()
    assert not any("nrs_path" in image for image in bpy.data.images)
    assert shown() == ["DEM_HAIR_A", "DEM_HAIR_B"]
    assert controls().exports[1].is_ticked
    yield from press("Z", ctrl=True, shift=True)
    yield from until(paths_in_scene)
    yield from settled()


def every_kind_of_export():
    for name in (FIGHTER, "BGND_Demo.xxx", "MK11ItemDatabase.xxx", "Awkward.xxx"):
        call(bpy.ops.nrs.close_package)
        call(bpy.ops.nrs.open_package, filepath=str(FOLDER / name))
        controls().is_tree = True
        yield from settled()
        for export in {e.class_name: e for e in browser().opened.package.exports}.values():
            browser().activate(export)
            yield from settled()
            for position in range(3):
                call(bpy.ops.nrs.unfold_value, position=position)
            yield from settled()
    call(bpy.ops.nrs.check)
    yield from settled()
    call(bpy.ops.nrs.open_package, filepath=str(FOLDER / "Broken.xxx"))
    yield from settled()
    assert browser().jobs.messages["open"].is_error


def esc_stops_work():
    before = paths_in_scene(), len(bpy.data.objects), len(bpy.data.collections)
    call(bpy.ops.import_scene.nrs, filepath=str(FOLDER / "Many.xxx"), show_dialog=False)
    assert is_importing()
    yield from press("ESC")
    yield from settled()
    assert (paths_in_scene(), len(bpy.data.objects), len(bpy.data.collections)) == before

    def endless(job):
        while True:
            job.advance()
            time.sleep(0.01)

    browser().jobs.start("save", "Working", endless, print)
    yield from press("ESC")
    yield from settled()


def a_long_list_fills_up():
    call(bpy.ops.nrs.open_package, filepath=str(FOLDER / "Many.xxx"))
    yield from settled()
    controls().is_tree = False
    area().tag_redraw()
    yield from until(lambda: len(controls().exports) == len(shown()) > 4000)


def dialogs():
    path = str(FOLDER / FIGHTER)
    bpy.context.preferences.addons[MODULE].preferences.memory_budget = 5
    drop(FIGHTER, "WINDOW")
    yield from until(lambda: drawn["IMPORT_SCENE_OT_nrs"])
    choices = sys.modules[f"{MODULE}.blender.ui.choices"]
    yield from until(lambda: "DEM_GearA[1]" in choices.choices_of(path).gear)
    yield from press("RET")
    yield from until(lambda: drawn["NRS_OT_offer_smaller_textures"])
    yield from press("RET")
    yield from until(lambda: "DEM.Meshes.DEM_SKIN_A" in paths_in_scene())
    yield from settled()
    assert max(bpy.data.images["DEM_Body_A_Color"].size) == 128

    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    count = drawn["IMPORT_SCENE_OT_nrs"]
    call(bpy.ops.import_scene.nrs, "WINDOW")
    yield from until(lambda: area().type == "FILE_BROWSER" and drawn["IMPORT_SCENE_OT_nrs"] > count)
    call(bpy.ops.file.cancel, "WINDOW")
    yield from until(lambda: area().type == "VIEW_3D")


def menus_and_closed_panels():
    for name in ("VIEW3D_MT_nrs", "VIEW3D_MT_nrs_game"):
        call(bpy.ops.wm.call_menu, name=name)
        yield from until(lambda name=name: drawn[name])
        yield from press("ESC")
    for name in ("VIEW3D_PT_nrs_unreadable", "VIEW3D_PT_nrs_guesses"):
        call(bpy.ops.wm.call_panel, name=name)
        yield from until(lambda name=name: drawn[name])
        yield from press("ESC")


def another_file_and_the_preferences():
    assert not read_on_main_thread, read_on_main_thread
    rows = len(shown())
    bpy.ops.wm.read_homefile(use_empty=True)
    yield
    yield from show_tab()
    yield from until(lambda: len(controls().exports) == rows)
    area().type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "NRS"
    addon_utils.modules(refresh=True)
    addon_utils.module_bl_info(addon_utils.addons_fake_modules[MODULE])["show_expanded"] = True
    yield from redrawn("NRS_AP_preferences")


def story():
    for chapter in (
        enable,
        search_the_game,
        open_filter_tick_import_undo,
        every_kind_of_export,
        esc_stops_work,
        a_long_list_fills_up,
        dialogs,
        menus_and_closed_panels,
        another_file_and_the_preferences,
    ):
        print("Chapter:", chapter.__name__, flush=True)
        yield from chapter()
    panels = [p.__name__ for p in bpy.types.Panel.__subclasses__() if "_nrs_" in p.__name__]
    assert all(drawn[name] for name in panels), drawn
    print("The end", flush=True)


def step(steps=story()):  # noqa: B008
    try:
        next(steps)
    except StopIteration:
        bpy.ops.wm.quit_blender()
        return None
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    return 0.02


bpy.context.preferences.view.use_save_prompt = False
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
