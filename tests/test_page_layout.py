"""The page fits every screen, as judged from its elements' boxes."""

import re

import pytest
from playwright.sync_api import expect

import tdcore as td
from harness import ROOT
from tdlab import materials
from tdlab.page.tabs import TABS
from test_page_plots import FRAME, eventually, inside, link

pytestmark = pytest.mark.browser
FAULTS = (ROOT / "tests" / "faults_of_layout.js").read_text(encoding="utf-8")
SIZES = [(390, 844), (820, 1180), (1024, 768), (1366, 650), (1920, 1080)]
SHORT = td.RunSettings(episodes=20, horizon=50)
FOUR = (td.agents.Sarsa(), td.agents.QLearning(), td.agents.DynaQ(), td.agents.MonteCarlo())
NO_WAY = td.worlds.from_text("S.#.\n..#G")


def window(size):
    return dict(zip(("width", "height"), size, strict=True))


def hurried(experiment):
    return "#" + td.Document(experiment, display={"pace": "fast"}).fragment()


def assert_fits(tab, where):
    for _ in range(50):
        tab.page.wait_for_timeout(200)  # Bokeh lays a plot out a little after its box has changed
        if not (faults := tab.page.evaluate(FAULTS)):
            break
    assert faults == [], where
    if tab.canvas.is_visible():
        for part in (tab.canvas, tab.status, tab.button("Play"), tab.button("Summary")):
            expect(part, where).to_be_in_viewport(ratio=0.99)


def assert_plots_can_be_read(tab, where):
    for _ in range(50):
        sizes = [each.evaluate(FRAME) for each in tab.page.locator(".curves .bk-Figure").all()]
        if not (small := [each for each in sizes if each[0] < 70 or each[1] < 45]):
            break
        tab.page.wait_for_timeout(200)
    assert small == [], where


SCENES = {
    "first": (link("gaussian-sarsa"), ".legend"),
    "note": (hurried(td.Experiment(NO_WAY, FOUR[0], SHORT)), ".notes"),
    "race": (hurried(td.Experiment(td.worlds.Cliff(), FOUR[0], SHORT, rivals=FOUR[1:])), ".legend"),
    "maps": (link("lake-sampled-on"), ".maps .bk-Figure"),
}


@pytest.mark.parametrize(
    "scene", [x if x == "race" else pytest.param(x, marks=pytest.mark.long) for x in SCENES]
)
def test_nothing_overlaps_or_is_cut_off_in_any_tab(open_tab, scene):
    address, telltale = SCENES[scene]
    tab = open_tab(address, viewport=window(SIZES[0]), has_touch=scene in ("note", "race"))
    tab.wait_for("Finished")
    expect(tab.page.locator(telltale).last).to_be_visible(timeout=60_000)
    for title in TABS:
        tab.open_tab(title)
        expect(tab.canvas).to_be_visible(visible=title != "Study")
        for size in SIZES:
            tab.page.set_viewport_size(window(size))
            assert_fits(tab, f"{title} at {size}")
            if title != "Study":
                assert_plots_can_be_read(tab, f"{title} at {size}")


def test_the_check_sees_an_overlap_and_a_cut(tab):
    tab.pause()
    assert_fits(tab, "at first")
    tab.canvas.evaluate("canvas => { canvas.parentElement.style.translate = '0 -120px' }")
    assert any("canvas.ground" in each and "overlaps" in each for each in tab.page.evaluate(FAULTS))
    tab.button("Summary").evaluate("button => { button.style.translate = '900px' }")
    assert any('Summary" is cut off' in each for each in tab.page.evaluate(FAULTS))


def test_the_default_worlds_sliders_are_all_in_view(tab):
    labels = ["Horizon", "Width", "Height", "Centre μx", "Centre μy", "Display interval (ms)"]
    for name in ("sigma", "rho", "sigma_ratio", "magnitude_ratio"):
        label = td.worlds.GaussianGrid.declared()[name].label
        expect(tab.page.get_by_role("slider", name=label).last).to_be_in_viewport(ratio=1)
    for label in labels:
        expect(tab.slider(label)).to_be_in_viewport(ratio=1)
        expect(tab.box(label)).to_be_in_viewport(ratio=1)


def test_the_cliff_uses_the_room(open_tab):
    tab = open_tab(link("cliff-sarsa"), viewport=window((1280, 720)))
    eventually(tab.page, lambda: tab.canvas.bounding_box()["width"] > 800)
    box = tab.canvas.bounding_box()
    assert box["width"] == pytest.approx(3 * box["height"], abs=3)


@pytest.mark.long
def test_a_lesson_keeps_its_words_and_its_curve_in_view(open_tab):
    tab = open_tab(link("cliff-sarsa"))
    title, lesson = list(materials.lessons().items())[5]
    trial = next(each for each in lesson.parts[1::2] if each.experiment.rivals)
    tab.open_tab("Lessons")
    for size in SIZES:
        tab.page.set_viewport_size(window(size))
        expect(tab.menu("Lesson")).to_be_in_viewport(ratio=1)
    tab.choose("Lesson", title)
    tab.press(f"Try it: {trial.title}")
    plots, keys = tab.page.locator(".curves .bk-Figure"), tab.page.locator(".curves .keys")
    expect(keys.locator("b")).to_have_count(len(trial.experiment.agents), timeout=60_000)
    expect(plots).to_have_count(len(trial.curves))
    tab.pause()
    for size in reversed(SIZES):
        tab.page.set_viewport_size(window(size))
        eventually(tab.page, lambda: plots.last.evaluate(FRAME)[1] >= 70)
        tab.button(f"Try it: {trial.title}").scroll_into_view_if_needed()
        expect(plots.last).to_be_in_viewport(ratio=0.99)
        expect(keys.locator("b").last).to_be_in_viewport(ratio=0.9)


@pytest.mark.long
def test_no_lesson_prints_on_itself_and_a_pressed_card_stays_in_view(open_tab):
    tab = open_tab(link("cliff-sarsa"), viewport=window((1024, 650)))
    tab.open_tab("Lessons")
    for title, lesson in materials.lessons().items():
        tab.choose("Lesson", title)
        tab.button(f"Try it: {lesson.parts[1].title}").scroll_into_view_if_needed()
        assert_fits(tab, title)
    tab.choose("Lesson", list(materials.lessons())[6])
    card = tab.page.locator(".trial").filter(has_text="Try it: ten steps")
    card.get_by_role("button").click()
    tab.wait_for("Stopped|Finished")
    tab.page.wait_for_timeout(500)
    expect(card).to_be_in_viewport(ratio=0.95)


@pytest.mark.long
def test_one_key_presents(open_tab):
    hall = window((1920, 1080))
    tab = open_tab(link("gaussian-sarsa"), viewport=hall)

    def sizes():
        type_size = tab.status.evaluate("line => parseFloat(getComputedStyle(line).fontSize)")
        return type_size, tab.canvas.bounding_box()["width"]

    type_size, width = sizes()
    tab.page.keyboard.press("p")
    for _ in range(2):
        expect(tab.button("Stop presenting")).to_be_visible()
        expect(tab.menu("World")).to_be_hidden()
        eventually(tab.page, lambda: sizes()[0] > 1.5 * type_size and sizes()[1] > width)
        assert_fits(tab, "presenting")
        assert inside(tab.page.locator(".legend").bounding_box(), hall)
        tab.page.wait_for_url(re.compile("presenting=1"))
        tab.page.reload()
        tab.wait_until_moving()
    tab.page.keyboard.press("Escape")
    expect(tab.menu("World")).to_be_visible()
    eventually(tab.page, lambda: sizes() == (type_size, width))
