"""The page, used in Chromium as a student would."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import tdcore as td

pytestmark = pytest.mark.browser
expect.set_options(timeout=15_000)

PIXEL = """(canvas, [x, y]) =>
  [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""
LONGEST_CURVE = """Math.max(...[...Bokeh.documents[0].all_models]
  .map((model) => model.data?.x?.[0]?.length ?? 0))"""


def finish(tab):
    tab.choose("Update", "As fast as possible")
    return tab.wait_for("Finished")


def library_run(world=None, agent=None, **settings):
    return td.Run(
        world or td.worlds.GaussianGrid(), agent or td.agents.Sarsa(), **settings
    ).finish()


def wait_for_steps(tab, run):
    tab.wait_for(f"Finished.* {run.step_count:,} steps in all")


def colour(tab, x, y):
    return tab.canvas.evaluate(PIXEL, [(x + 0.5) / 15, (y + 0.5) / 10])


def test_the_first_screen_learns_fits_and_stays_local(tab, server):
    tab.wait_for(r"Playing · Episode \d\d of 500")
    plots = tab.page.locator(".bk-Figure").all()
    assert len(plots) == 3
    for part in [*plots, tab.canvas, tab.button("Play"), tab.page.locator(".legend")]:
        box = part.bounding_box()
        assert box["x"] + box["width"] <= 1366
        assert box["y"] + box["height"] <= 768
    assert tab.page.locator(".main-scroll").evaluate("e => e.scrollHeight <= e.clientHeight")
    expect(tab.page.locator("mjx-container")).to_have_count(4)
    hosts = {urlsplit(url).netloc for url in tab.requests if url.startswith("http")}
    assert hosts == {f"localhost:{server.port}"}


def test_the_page_shows_the_librarys_numbers(tab):
    finish(tab)
    run = library_run()
    wait_for_steps(tab, run)
    tab.page.wait_for_function(f"{LONGEST_CURVE} == 500")
    assert colour(tab, 0, 0) == [0, 158, 115, 255]  # the start
    assert colour(tab, 10.3, 4.1) == [215, 48, 31, 255]  # success

    tab.point_at(9, 4, 15, 10)
    tooltip = tab.page.locator(".tooltip")
    expect(tooltip).to_contain_text("Reward 0.01583")
    row = tooltip.locator("tr", has_text="right").locator("td").all_text_contents()
    assert float(row[1]) == pytest.approx(run.q[69, 2], rel=1e-3)
    assert float(row[2]) == pytest.approx(1 - 0.75 * 10 / 509, abs=1e-3)

    tab.press("Extend")
    wait_for_steps(tab, library_run(episodes=1000))
    tab.press("Summary")
    expect(tab.page.get_by_role("dialog").locator(".bk-Figure")).to_have_count(2)


def test_transport_by_mouse_and_keyboard(tab):
    tab.pause()
    tab.press("Restart")
    tab.wait_for("Paused · Episode 0 of 500")
    tab.press("Step")
    tab.wait_for("Episode 1 of 500 · step 1 ")
    tab.page.keyboard.press("s")
    tab.wait_for("step 2 ")
    tab.press("Next episode")
    tab.wait_for("Episode 1 of 500 · cut off at 200")
    tab.page.keyboard.press("n")
    tab.wait_for("Paused · Episode 2 of 500")
    tab.page.keyboard.press("Space")
    tab.wait_for(r"Playing · Episode \d\d")
    tab.page.keyboard.press("Space")
    tab.wait_for("Paused")
    tab.page.keyboard.press("r")
    tab.wait_for("Paused · Episode 0 of")
    tab.press("Play")
    tab.wait_for("Playing")


def test_display_settings_leave_the_run_alone(tab):
    tab.wait_for(r"Episode \d\d")
    tab.pause()
    status = tab.status.text_content()
    tab.open_group("Display")
    for change in (
        lambda: tab.page.get_by_text("Q arrows", exact=True).click(),
        lambda: tab.drag("Paths shown", 0),
    ):
        before = tab.canvas.evaluate("canvas => canvas.toDataURL()")
        change()
        tab.page.wait_for_function(
            "([canvas, before]) => canvas.toDataURL() != before",
            arg=[tab.canvas.element_handle(), before],
        )
    assert tab.status.text_content() == status


def test_sliders_rerun_on_release_and_keep_the_world_valid(tab):
    before = finish(tab)
    tab.hold_slider("Width", 0)
    tab.page.wait_for_timeout(500)
    assert tab.status.text_content() == before
    tab.page.mouse.up()
    wait_for_steps(tab, library_run(td.worlds.GaussianGrid(width=5)))
    expect(tab.slider("Centre μx")).to_have_value("4")

    tab.drag("Centre μx", 0)
    tab.drag("Centre μy", 0)
    expect(tab.page.locator(".notes")).to_contain_text("The start is also a goal")

    # A drag back to the value last released must count after a preset has moved the slider.
    tab.choose("Preset", "SARSA finds the hill")
    wait_for_steps(tab, library_run())
    tab.drag("Width", 0)
    wait_for_steps(tab, library_run(td.worlds.GaussianGrid(width=5)))


def test_agent_schedule_and_run_settings_reach_the_run(tab):
    finish(tab)
    tab.open_group("Learning")
    tab.choose("Step size α schedule", "Constant")
    tab.drag("α value", 1)
    tab.choose("Agent", "Q-learning")
    tab.open_group("Run")
    tab.drag("Horizon", 0)
    tab.type("Seed", "7")
    run = library_run(agent=td.agents.QLearning(alpha=1), horizon=10, seed=7)
    wait_for_steps(tab, run)
    tab.point_at(1, 1, 15, 10)
    expect(tab.page.locator(".tooltip tr", has_text="up")).to_contain_text(f"{-run.q[16, 3]:.4g}")


def test_a_large_grid_is_shown_whole_and_zooms(tab):
    tab.drag("Width", 1)
    tab.drag("Height", 1)
    expect(tab.page.locator(".hint")).to_contain_text("zoom in")
    expect(tab.canvas).to_have_accessible_name(re.compile("100 by 100 cells"))
    tab.page.wait_for_timeout(500)
    tab.point_at(97, 98, 100, 100)
    expect(tab.page.locator(".tooltip")).to_contain_text("(97, 98)")
    for _ in range(12):
        tab.page.mouse.wheel(0, -300)
    expect(tab.page.locator(".hint")).to_contain_text("double-click resets")
    tab.page.mouse.dblclick(600, 400)
    expect(tab.page.locator(".hint")).to_contain_text("zoom in")


@pytest.mark.long
def test_each_tab_has_its_own_run(open_tab):
    first, second = open_tab(), open_tab()
    first.pause()
    paused = first.status.text_content()
    second.drag("Width", 0)
    finish(second)
    assert first.status.text_content() == paused


def test_dark_theme_at_tablet_width(open_tab):
    tab = open_tab(viewport={"width": 768, "height": 1024})
    tab.page.get_by_role("button", name=re.compile("theme", re.I)).click()
    expect(tab.page.locator(".view.dark")).to_be_visible()
    for part in [*tab.page.locator(".bk-Figure").all(), tab.canvas, tab.button("Summary")]:
        box = part.bounding_box()
        assert 0 <= box["x"] <= 768 - box["width"]
    assert tab.canvas.bounding_box()["width"] > 600
