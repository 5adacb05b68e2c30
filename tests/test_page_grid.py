"""What the grid draws, and using it by touch."""

import pytest
from playwright.sync_api import expect

import tdcore as td
from test_page_plots import PHONE, eventually, link

pytestmark = pytest.mark.browser
# Keeps the words that have been written on each canvas since it was last cleared.
LISTEN = """{
  const {fillText, clearRect} = CanvasRenderingContext2D.prototype
  Object.assign(CanvasRenderingContext2D.prototype, {
    fillText(text, ...place) {
      (this.canvas.words ??= []).push(text)
      fillText.call(this, text, ...place)
    },
    clearRect(...box) { this.canvas.words = []; clearRect.apply(this, box) },
  })
}"""
PIXELS = """(canvas, [across, y]) => across.map((x) =>
  [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data])"""
# How many pixels are solidly inked on the numbers' canvas, and on the marks' as well.
SHARED_INK = """(marks) => {
  const [ours, theirs] = [marks.nextElementSibling, marks].map(
    (each) => each.getContext("2d").getImageData(0, 0, each.width, each.height).data)
  let inked = 0, shared = 0
  for (let at = 0; at < ours.length; at += 4) {
    if (ours[at + 3] < 200 || ours[at] > 100) continue
    inked += 1
    shared += theirs[at + 3] > 100
  }
  return [inked, shared]
}"""
START_COLOUR = [0, 158, 115, 255]


def listening(open_tab, address):
    tab = open_tab(address, script=LISTEN)
    tab.wait_for("Finished")
    return tab


def words(tab, canvas):
    return tab.page.locator(f"canvas.{canvas}").evaluate("canvas => canvas.words ?? []")


def centre(tab, x, y, width, height):
    box = tab.canvas.bounding_box()
    return {
        "x": box["x"] + (x + 0.5) / width * box["width"],
        "y": box["y"] + (y + 0.5) / height * box["height"],
    }


def touch(tab, *points):
    devtools = tab.page.context.new_cdp_session(tab.page)
    kinds = ["touchStart", *["touchMove"] * (len(points) - 1)]
    for kind, point in zip(kinds, points, strict=True):
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_finger_reads_drives_and_paints(open_tab):
    room = td.Experiment(
        td.worlds.from_text("S...\n....\n...G"), td.agents.Sarsa(), td.RunSettings()
    )
    address = "#" + td.Document(room, position=1).fragment()
    tab = open_tab(address, viewport=PHONE, has_touch=True)
    tab.wait_for("Paused.* 1 step in all")
    tab.page.wait_for_timeout(500)
    touch(tab, centre(tab, 2, 1, 4, 3))
    expect(tab.page.get_by_role("tooltip")).to_contain_text("(2, 1)")
    expect(tab.page.get_by_role("tooltip")).to_be_in_viewport(ratio=1)

    tab.open_tab("Inspect")
    expect(tab.page.locator(".board.driving")).to_be_visible()
    touch(tab, *(centre(tab, x, 1, 4, 3) for x in (0, 1, 2)))
    expect(tab.page.locator(".inspection")).to_contain_text("took right (by hand)")

    tab.open_tab("Edit")
    expect(tab.page.locator(".board.painting")).to_be_visible()
    touch(tab, *(centre(tab, x, 1, 4, 3) for x in (0, 2)))
    drawn = tab.page.locator(".reading").get_by_label("Map", exact=True)
    expect(drawn).to_have_value("S...\n###.\n...G")


def test_the_colour_bar_has_its_own_labels_after_visits(open_tab):
    tab = listening(open_tab, link("cliff-sarsa", layer="true"))
    eventually(tab.page, lambda: "−10" in words(tab, "ground"))
    before = words(tab, "ground")
    tab.open_group("Exact answer")
    tab.choose("Colour the grid by", "Visits")
    eventually(tab.page, lambda: "100" in words(tab, "ground"))
    tab.choose("Colour the grid by", "True value")
    eventually(tab.page, lambda: words(tab, "ground") == before)


def test_wedges_have_all_four_values_and_exits_their_reward(open_tab):
    world = td.worlds.from_text("S.G", goal_reward=8)
    line = td.Experiment(world, td.agents.QLearning(), td.RunSettings(gamma=0.5))
    document = td.Document(line, display={"layer": "true_q", "pace": "fast"})
    tab = listening(open_tab, "#" + document.fragment())
    # Left, down, right and up in each cell, by hand: a move that goes nowhere halves the value.
    wanted = [2, 2, 4, 2, 2, 4, 8, 4, 8]
    eventually(tab.page, lambda: [float(each) for each in words(tab, "numbers")] == wanted)


@pytest.mark.parametrize("layer", ["learned", "q"])
def test_numbers_lie_above_the_marks_and_clear_of_the_arrows(open_tab, layer):
    """Paths and routes may pass beneath them."""
    tab = open_tab(link("cliff-sarsa", layer=layer, paths=0, routes=False))
    tab.wait_for("Finished")
    eventually(tab.page, lambda: tab.canvas.evaluate(SHARED_INK)[0] > 1000)
    inked, shared = tab.canvas.evaluate(SHARED_INK)
    assert shared < 0.001 * inked


def test_a_second_start_is_added_and_drawn(open_tab):
    room = td.Experiment(
        td.worlds.from_text("S...\n#...\n...G"), td.agents.Sarsa(), td.RunSettings()
    )
    tab = open_tab("#" + td.Document(room, display={"arrows": False, "paths": 0}).fragment())
    tab.open_tab("Edit")
    tab.page.get_by_role("radio", name="Start").check()
    tab.click_cell(3, 0, 4, 3)
    drawn = tab.page.locator(".reading").get_by_label("Map", exact=True)
    expect(drawn).to_have_value("S..S\n#...\n...G")
    tab.pause()

    def is_marked(x):
        across = [(x + share / 100) / 4 for share in range(100)]
        return START_COLOUR in tab.canvas.evaluate(PIXELS, [across, 0.5 / 3])

    assert [is_marked(x) for x in range(4)] == [True, False, False, True]


def test_back_and_extend_are_dim_where_they_do_nothing(open_tab):
    longest = td.Experiment(
        td.worlds.Cliff(), td.agents.Sarsa(), td.RunSettings(episodes=4_000_000)
    )
    tab = open_tab("#" + td.Document(longest, position=1).fragment())
    expect(tab.button("Extend")).to_have_css("opacity", "0.4")
    expect(tab.button("Back")).to_have_css("opacity", "1")
    tab.press("Back")
    expect(tab.button("Back")).to_have_css("opacity", "0.4")
    expect(tab.button("Back")).to_be_disabled()
