"""Work is kept through Back, Undo, reloads and links, on a slow browser too."""

import random
import re
from dataclasses import replace

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import tdcore as td
from tdlab import materials
from test_page_class import download, upload

pytestmark = pytest.mark.browser
MY_MAP = "S..H\n.#.G"
CLIFF = materials.by_name()["cliff-sarsa"].experiment


def test_back_undo_and_reload_return_to_the_students_map_and_lesson(tab):
    tab.open_tab("Edit")
    tab.type("Map", MY_MAP)
    expect(tab.menu("World")).to_have_value("Your own map")
    tab.wait_for(r"Episode \d\d")
    tab.pause()
    mine, box = tab.status.text_content(), tab.page.locator(".settings textarea").first
    title, lesson = list(materials.lessons().items())[3]
    tab.open_tab("Lessons")
    tab.choose("Lesson", title)

    def is_mine():
        expect(tab.status).to_have_text(mine)
        expect(box).to_have_value(MY_MAP)
        expect(tab.menu("Lesson")).to_have_value(title)

    def try_it():
        tab.press(f"Try it: {lesson.parts[1].title}")
        expect(tab.menu("World")).to_have_value(lesson.parts[1].experiment.world.title)

    for go_back in (tab.page.go_back, lambda: tab.press("Undo")):
        try_it()
        go_back()
        is_mine()
    tab.page.reload()
    is_mine()
    try_it()
    tab.page.reload()
    tab.wait_until_moving()
    tab.page.go_back()
    is_mine()
    expect(tab.button("Undo")).to_be_disabled()  # or it would lead forward
    tab.page.go_forward()
    expect(tab.menu("World")).to_have_value(lesson.parts[1].experiment.world.title)


def test_back_goes_through_each_change_and_forward_returns(tab):
    worlds = ["Gaussian grid", "Cliff", "Windy grid", "Dyna maze"]
    for world in worlds[1:]:
        before = tab.page.evaluate("history.length")
        tab.choose("World", world)
        tab.page.wait_for_function(f"history.length == {before + 1}")
    for move, route in ((tab.page.go_back, worlds[-2::-1]), (tab.page.go_forward, worlds[1:])):
        for world in route:
            move()
            expect(tab.menu("World")).to_have_value(world)


@pytest.mark.long
def test_links_pasted_into_a_playing_tab_all_open_on_a_slow_browser(open_tab, server):
    tab = open_tab(slow=True)
    for seed in range(1, 7):
        link = td.Document(CLIFF.with_settings({"seed": seed, "horizon": 100 + seed})).fragment()
        tab.page.goto(f"{server.url}#{link}")
        expect(tab.box("Horizon")).to_have_value(str(100 + seed))
        tab.page.wait_for_url(re.compile(r"&at=[1-9]\d*&play"))
    tab.pause()
    expect(tab.menu("Preset")).to_have_value("Your own settings")
    assert td.load(tab.page.url).experiment.settings.seed == 6


def test_numbers_are_typed_and_a_refused_one_says_why(tab):
    tab.type("Horizon", "22")
    tab.wait_for("cut off at 22 steps")
    tab.open_group("Run")
    tab.type("Seed", "-5")
    reason = tab.page.get_by_text("Seed must be a whole number from 0")
    expect(reason).to_be_visible()
    tab.type("Width", "101")
    expect(tab.page.get_by_text("Width must be a whole number from 2 to 100")).to_be_visible()
    tab.type("Seed", "5")
    expect(reason).to_have_count(0)
    expect(tab.box("Width")).to_have_value("15")


def test_a_shortcut_key_does_not_work_the_menu_that_was_just_used(tab):
    tab.menu("Agent").focus()
    tab.choose("Agent", "Q-learning")
    tab.pause()
    tab.menu("Agent").focus()
    steps = tab.steps()
    tab.page.keyboard.press("s")
    tab.wait_for(f" {steps + 1:,} steps? in all")
    expect(tab.menu("Agent")).to_have_value("Q-learning")


def test_refused_text_waits_through_strokes_and_never_applies_itself(tab):
    tab.open_tab("Edit")
    editor = tab.page.locator(".editor")
    text, played = editor.get_by_label("Map", exact=True), tab.page.locator(".settings textarea")

    def type_(box, words):
        box.fill(words)
        box.press("Shift+Enter")

    type_(text, MY_MAP)
    expect(tab.canvas).to_have_accessible_name(re.compile("4 by 2"))
    type_(text, "S..?\n.#.G")
    expect(editor.get_by_text("row 1, cell 4")).to_be_visible()
    tab.click_cell(1, 0, 4, 2)
    expect(played.first).to_have_value("S#.H\n.#.G")
    type_(editor.get_by_label("Wind", exact=True), "0 0 1 0")
    expect(played.nth(1)).to_have_value("0 0 1 0")
    expect(played.first).to_have_value("S#.H\n.#.G")
    expect(text).to_have_value("S..?\n.#.G")

    editor.get_by_role("button", name="Discard").click()
    expect(text).to_have_value("S#.H\n.#.G")
    text.focus()
    for _ in range(2):
        tab.page.keyboard.press("Control+z")
    expect(text).to_have_value(MY_MAP)


@pytest.mark.long
def test_a_studys_results_show_only_beside_their_own_experiment(tab):
    status = tab.page.locator(".study-status .form")
    plots = tab.page.locator(".study-results .bk-Figure")
    tab.open_tab("Study")
    tab.choose("Study", "Example 6.6: the cliff")
    expect(status).to_contain_text(re.compile("Example 6.6.*Finished 1,000 runs"), timeout=60_000)
    finished = status.text_content()
    tab.choose("World", "Windy grid")
    expect(plots).to_have_count(0)
    expect(status).to_contain_text("choose one of these")
    tab.press("Undo")
    expect(status).to_have_text(finished)
    expect(plots.first).to_be_visible()
    tab.type("Runs", "4")
    expect(status).to_contain_text("from before your last change")
    tab.press("Run the study")
    expect(status).to_contain_text("Finished 8 runs", timeout=60_000)
    expect(status).not_to_contain_text("Example 6.6")


def deeds(tab, rng):
    def paint():
        tab.open_tab("Edit")
        expect(tab.page.locator(".board.painting")).to_be_visible()
        tab.click_cell(rng.randrange(2, 9), 1, 12, 4)

    def wind_back():
        tab.open_tab("Curves")
        tab.page.get_by_label("Timeline").click(position={"x": rng.randrange(20, 90), "y": 8})

    def open_file():
        tab.open_tab("Share")
        changed = replace(CLIFF, events=(td.Change(50, CLIFF.world, td.agents.Sarsa(alpha=1)),))
        upload(tab, td.Document(changed, position=rng.choice([30, 900])).text().encode())

    return [
        paint,
        wind_back,
        open_file,
        lambda: tab.choose("Agent", rng.choice(["SARSA", "Q-learning"])),
        lambda: tab.choose("Preset", "Cliff: Q-learning walks the edge"),
        lambda: tab.type("Horizon", str(rng.randrange(20, 90))),
        lambda: tab.type("α value", str(rng.randrange(1, 9) / 8)),
        lambda: tab.switch("Keep learning"),
        lambda: tab.open_tab(rng.choice(["Inspect", "Study", "Lessons"])),
        lambda: [tab.page.keyboard.press(rng.choice(" snbez")) for _ in range(3)],
    ]


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 1])
def test_any_sequence_on_a_slow_browser_leaves_one_story(open_tab, seed):
    """The status, the controls, the address, the downloads and a reload all agree."""
    tab, rng = open_tab(f"#{td.Document(CLIFF).fragment()}", slow=True), random.Random(seed)
    expect(tab.menu("World")).to_have_value("Cliff")
    tab.open_group("Learning")
    for deed in rng.sample(2 * deeds(tab, rng), 14):
        deed()
    tab.open_tab("Share")
    download(tab, "Experiment (TOML)")  # by when any upload has been read
    tab.pause()
    values = pd.read_csv(download(tab, "Values (CSV)"))["q"]
    saved = td.load(download(tab, "Run so far (TOML)"))
    run = saved.resume()
    assert_allclose(values, run.q[run.world.standable].ravel())
    tab.page.wait_for_url(re.compile(f"&at={run.step_count}&"))
    assert td.load(tab.page.url).experiment == saved.experiment
    for _ in range(2):
        tab.wait_for(f" {run.step_count:,} steps? in all")
        tab.open_group("Learning")
        expect(tab.menu("World")).to_have_value(run.world.title)
        expect(tab.menu("Agent")).to_have_value(run.agent.title)
        expect(tab.box("Horizon")).to_have_value(str(run.settings.horizon))
        expect(tab.box("α value")).to_have_value(f"{run.agent.alpha.value:g}")
        tab.page.reload()
