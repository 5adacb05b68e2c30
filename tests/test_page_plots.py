"""The plots fit their room, and can be enlarged."""

import re
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from harness import LAPTOP, TDLAB, Server, Tab
from tdlab import materials

pytestmark = pytest.mark.browser
PHONE, HALL = {"width": 390, "height": 844}, {"width": 1920, "height": 1080}
VIEW = "[...Bokeh.index.query((view) => view.el == element)][0]"
# Where a map's cell is in the window, and how large.
CELL = f"""(element, [x, y]) => {{
  const {{frame}} = {VIEW}, {{left, top}} = element.getBoundingClientRect()
  const [x0, x1] = [x - 0.5, x + 0.5].map((each) => frame.x_scale.compute(each))
  const [y0, y1] = [y - 0.5, y + 0.5].map((each) => frame.y_scale.compute(each))
  return {{x: left + x0, y: top + y0, width: x1 - x0, height: y1 - y0}}
}}"""
FRAME = f"element => {{ const {{width, height}} = {VIEW}.frame.bbox; return [width, height] }}"
STAR = f"""element => {{
  const star = {VIEW}.model.renderers.find((each) => each.glyph.marker?.value == "star")
  return star.data_source.data[star.glyph.size.field][0]
}}"""
POINTS = f"element => {VIEW}.model.renderers.at(-1).data_source.data.x[0].length"


def link(name, **display):
    preset = materials.by_name()[name]
    return "#" + replace(preset, display={**preset.display, "pace": "fast", **display}).fragment()


def eventually(page, check):
    """Bokeh lays a plot out a little after its box has changed."""
    for _ in range(100):
        if check():
            return
        page.wait_for_timeout(100)
    assert check()


def inside(box, outer):
    return all(
        outer.get(start, 0) - 1 <= box[start]
        and box[start] + box[size] <= outer.get(start, 0) + outer[size] + 1
        for start, size in (("x", "width"), ("y", "height"))
    )


def fills(part, window):
    box = part.bounding_box()
    return inside(box, window) and all(box[size] > 0.8 * window[size] for size in window)


def enlarge(within):
    return within.get_by_role("button", name="Enlarge the plot")


def test_the_summarys_map_is_whole_and_uses_the_room(open_tab):
    tab = open_tab(link("cliff-sarsa"), viewport=PHONE)
    tab.wait_for("Finished")
    tab.press("Summary")
    dialog = tab.page.get_by_role("dialog")
    expect(dialog.locator(".bk-Figure")).to_have_count(2, timeout=60_000)
    curve, picture = dialog.locator(".bk-Figure").all()

    def whole():
        goal, box = picture.evaluate(CELL, [11, 3]), picture.bounding_box()
        square = goal["width"] == pytest.approx(goal["height"], abs=0.1)
        ends = inside(goal, box) and inside(picture.evaluate(CELL, [0, 0]), box)
        seen = inside(box, window) and inside(curve.bounding_box(), window)
        return square and goal["width"] > least and ends and seen

    for window, least in [(PHONE, 20), (LAPTOP, 45), (HALL, 70)]:  # noqa: B007 (whole reads it)
        tab.page.set_viewport_size(window)
        eventually(tab.page, whole)
    goal = picture.evaluate(CELL, [11, 3])
    assert picture.evaluate(STAR) == pytest.approx(0.7 * goal["width"])
    tab.page.mouse.move(goal["x"] + goal["width"] / 2, goal["y"] + goal["height"] / 2)
    expect(tab.page.locator(".bk-Tooltip")).to_contain_text(
        re.compile(r"\(11, 3\).*the goal", re.S)
    )

    enlarge(dialog).last.click()
    eventually(tab.page, lambda: fills(picture, window) and whole())
    tab.page.keyboard.press("Escape")
    expect(enlarge(dialog)).to_have_count(2)
    tab.page.wait_for_timeout(500)  # a dialog fades as it closes
    expect(dialog).to_be_visible()


def test_a_live_plot_is_enlarged_by_keyboard_and_goes_on(tab):
    curves = tab.page.locator(".curves")
    plot, small = curves.locator(".bk-Figure").nth(1), curves.bounding_box()
    enlarge(curves).nth(1).press("Enter")
    eventually(tab.page, lambda: fills(plot, LAPTOP) and plot.evaluate(FRAME)[0] > 1100)
    assert inside(curves.locator(".keys").bounding_box(), LAPTOP)
    points = plot.evaluate(POINTS)
    eventually(tab.page, lambda: plot.evaluate(POINTS) > points)
    tab.page.keyboard.press("Tab")
    expect(tab.button("Shrink the plot")).to_be_focused()
    tab.page.keyboard.press("Escape")
    eventually(tab.page, lambda: plot.evaluate(FRAME)[0] < small["width"])
    assert inside(plot.bounding_box(), small)


@pytest.mark.long
def test_seven_runs_leave_the_return_plot_its_height(open_tab):
    tab = open_tab(viewport={"width": 1366, "height": 650}, has_touch=True)
    lakes = [title for title in materials.presets() if title.startswith("Lake")][:7]
    curves = tab.page.locator(".curves")
    for count, title in enumerate(lakes, 1):
        tab.choose("Preset", title)
        expect(curves.locator(".keys b")).to_have_count(count, timeout=60_000)
        tab.wait_for("Finished|Stopped")
    plot, keys = curves.locator(".bk-Figure").nth(1), curves.locator(".keys")
    assert plot.evaluate(FRAME)[1] > keys.bounding_box()["height"]
    enlarge(curves).nth(1).tap()
    eventually(tab.page, lambda: plot.evaluate(FRAME)[1] > 350)
    assert keys.evaluate("keys => keys.scrollHeight <= keys.clientHeight")
    tab.button("Shrink the plot").tap()
    expect(enlarge(curves)).to_have_count(3)


def test_a_reports_map_is_whole(browser, tmp_path):
    subprocess.run([TDLAB, "run", "cliff-sarsa", "--out", tmp_path], check=True)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    picture = page.locator(".bk-Figure").nth(1)
    eventually(page, lambda: inside(picture.evaluate(CELL, [11, 3]), picture.bounding_box()))
    page.close()


@pytest.mark.long
def test_a_card_opens_a_study_whose_plots_fit(browser, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'format = 1\ntitle = "<i>Mine</i>"\nabout = "<b>Look</b>"\n'
        'world.kind = "cliff"\nagent.kind = "sarsa"\nrun.episodes = 5\nstudy.runs = 2'
    )
    with Server((TDLAB, "serve", "--no-browser", "--materials", tmp_path)) as server:
        tab = Tab(browser, server.url, viewport=PHONE).wait_until_moving()
        tab.open_tab("Study")
        cards, plots = tab.page.locator(".card"), tab.page.locator(".study-results .bk-Figure")
        expect(cards).to_have_count(22, timeout=60_000)
        expect(cards.last).to_have_text("<i>Mine</i><b>Look</b>")
        drawn = cards.locator("img").evaluate_all("all => all.map(e => e.naturalWidth > 0)")
        assert drawn == 21 * [True]

        cards.filter(has_text="Figure 7.2").press("Enter")
        expect(plots).to_have_count(3, timeout=60_000)
        enlarge(tab.page.locator(".study-results")).first.click()
        expect(tab.page.locator(".study-status .form")).to_contain_text("Finished", timeout=60_000)
        tab.page.wait_for_timeout(2000)  # for the last picture
        eventually(tab.page, lambda: fills(plots.first, PHONE))
        tab.page.keyboard.press("Escape")

        for window, least in [(PHONE, 210), (HALL, 450)]:
            tab.page.set_viewport_size(window)

            def fit(window=window, least=least):
                sizes = [each.evaluate(FRAME) for each in plots.all()]
                boxes = [each.bounding_box() for each in plots.all()]
                across = all(0 <= box["x"] <= window["width"] - box["width"] for box in boxes)
                return across and all(width > least and height > 220 for width, height in sizes)

            eventually(tab.page, fit)
        assert tab.errors == []
        tab.close()
