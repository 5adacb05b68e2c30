"""Inspecting, rewinding, changing, editing, driving and racing, in Chromium."""

import re
import unicodedata

import pytest
from playwright.sync_api import expect

import tdcore as td
from harness import ROOT, TDLAB, Server, Tab
from tdcore.explaining.calculation import entry_name, number
from test_page import finish, library_run, wait_for_steps

pytestmark = pytest.mark.browser


def inspector(tab):
    return tab.page.locator(".inspection > div")


def typeset(tab):
    """The inspector's maths as plain characters."""
    expect(inspector(tab).locator("mjx-container").first).to_be_visible()
    codes = inspector(tab).locator("use").evaluate_all("all => all.map(each => each.dataset.c)")
    return unicodedata.normalize("NFKC", "".join(chr(int(code, 16)) for code in codes))


def pause_at_start(tab):
    tab.pause()
    tab.press("Restart")
    tab.wait_for("Paused · Episode 0 of")


def test_the_inspector_shows_the_steps_own_numbers(tab):
    tab.choose("Agent", "SARSA(λ)")
    tab.wait_for(r"Episode \d\d.*α 0.1 ")
    tab.pause()
    tab.press("Step")
    tab.press("Step")
    tab.wait_for("step 2 ")
    tab.open_tab("Inspect")
    run = td.Run(td.worlds.GaussianGrid(), td.agents.SarsaLambda()).seek(tab.steps())
    expect(inspector(tab)).to_contain_text(f"Step {run.step_count:,}.")
    for update in run.explain().updates:
        assert f"={number(update.new)}".split("e")[0] in typeset(tab)
        expect(inspector(tab)).to_contain_text(
            f"The old value is {entry_name(run.world, update)} = {number(update.old)}"
        )
    expect(tab.page.locator("mjx-merror")).to_have_count(0)
    expect(tab.page.locator(".legend")).to_contain_text("updated in this step")

    tab.click_cell(0, 0, 15, 10)
    expect(tab.page.locator(".keyed .keys")).to_have_text("leftdownrightuptrue")
    ends = "[...Bokeh.documents[0].all_models].flatMap(m => m.data?.y ?? []).map(y => y.at(-1))"
    for value in (run.q[0, 1], td.Truth.of(run).solution.q[0, 1]):
        tab.page.wait_for_function(f"{ends}.includes(Math.fround({value}))")


def test_rewinding_gives_the_same_future_and_a_change_there_branches(tab):
    end = finish(tab)
    tab.page.keyboard.press("b")
    tab.wait_for(f"Paused.* {library_run().step_count - 1:,} steps in all")
    timeline = tab.page.get_by_label("Timeline")
    timeline.click(position={"x": 30, "y": 8})
    tab.wait_for(r"Paused · Episode \d of")
    tab.press("Play")
    assert tab.wait_for("Finished") == end

    tab.page.locator(".curves .bk-Figure").first.click()
    tab.wait_for(r"Paused · Episode 2\d\d of 500 · (ended|cut)")
    run = library_run().seek(tab.steps())
    tab.open_group("Learning")
    tab.choose("Exploration ε schedule", "Constant")
    keys = tab.page.locator(".keyed .keys")
    expect(keys).to_contain_text(f"from step {run.step_count:,}: exploration ε 0.1")
    expect(keys.locator("b")).to_have_count(2)
    run.change(agent=td.agents.Sarsa(epsilon=0.1))
    tab.press("Play")
    wait_for_steps(tab, run.finish())

    timeline.click(position={"x": 30, "y": 8})
    expect(tab.slider("ε half-way episode c")).to_be_visible()
    tab.press("Play")
    wait_for_steps(tab, run)
    expect(tab.slider("ε value")).to_be_visible()


def test_painting_while_the_agent_keeps_learning(tab):
    tab.choose("World", "Dyna maze")
    tab.wait_for(r"Episode \d\d")
    tab.pause()
    tab.switch("Keep learning")
    before = tab.status.text_content()
    run = td.Run(td.worlds.DynaMaze(), td.agents.Sarsa(), gamma=0.95).seek(tab.steps())
    tab.open_tab("Edit")
    text = tab.page.locator(".reading").get_by_label("Map", exact=True)
    first = text.input_value()

    tab.point_at(2, 4, 9, 6)
    tab.page.mouse.down()
    tab.point_at(4, 4, 9, 6)
    tab.page.mouse.up()
    painted = td.worlds.paint(run.world, [(2, 4), (3, 4), (4, 4)], "wall")
    expect(text).to_have_value(painted.map)
    tab.press("Undo")
    expect(text).to_have_value(first)
    tab.page.keyboard.press("y")
    expect(text).to_have_value(painted.map)
    tab.page.get_by_role("radio", name="Reward").check()
    expect(tab.box("Reward to paint")).to_be_visible()
    tab.click_cell(0, 0, 9, 6)
    expect(tab.page.get_by_text("Some cells add a reward")).to_be_visible()
    assert tab.status.text_content() == before

    run.change(world=td.worlds.paint(painted, [(0, 0)], -1))
    tab.open_tab("Curves")
    best = number(td.Truth.of(run).expected_return)
    expect(tab.page.locator(".keyed .keys")).to_contain_text(f"optimal policy: {best}")
    expect(tab.page.locator(".changes i")).to_have_count(1)
    tab.press("Play")
    finish(tab)
    wait_for_steps(tab, run.finish())

    tab.choose("Preset", "SARSA finds the hill")
    tab.drag("Width", 0)
    expect(tab.page.locator(".notes")).to_contain_text("started again")


def test_driving_with_the_arrow_keys(tab):
    tab.choose("Preset", "Cliff: Q-learning walks the edge")
    tab.wait_for("α 0.5")
    pause_at_start(tab)
    tab.open_tab("Inspect")
    tab.button("down").wait_for()
    for key in ["ArrowUp", *11 * ["ArrowRight"]]:
        tab.page.keyboard.press(key)
    tab.press("down")
    tab.wait_for("Episode 1 of 500 · ended in 13 steps")
    expect(inspector(tab)).to_contain_text("took down (by hand), was paid −1 and came to (11, 3)")
    assert "Q←0+0.5×(−1)=−0.5" in typeset(tab)


@pytest.mark.long
def test_a_students_own_agent(browser, tmp_path):
    path, good = tmp_path / "my_agent.py", (ROOT / "examples" / "my_agent.py").read_text()
    path.write_text(good.replace("q[step.next_state,", "q[step.next_state + 100,"))
    with Server((TDLAB, "serve", "--no-browser", "--agents", str(path))) as server:
        tab = Tab(browser, server.url).wait_until_moving()
        notes = tab.page.locator(".notes")
        tab.choose("Update", "As fast as possible")
        tab.open_group("Run")
        tab.type("Episodes", "40")
        tab.choose("Agent", "Hopeful SARSA")
        expect(notes).to_contain_text(
            re.compile("my_agent.py, line 21 .*IndexError"), timeout=60_000
        )

        path.write_text(good + "oops(\n")
        tab.press("Restart")
        expect(notes).to_contain_text("SyntaxError")

        path.write_text(good + "\n    def new_memory(self, world, horizon):\n        return []\n")
        tab.press("Restart")
        expect(notes).to_contain_text("runs as plain Python", timeout=60_000)
        wait_for_steps(tab, library_run(episodes=40))
        tab.open_group("Learning")
        tab.drag("Hope h", 1)
        greedy = library_run(
            agent=td.agents.WatkinsQLambda(lam=0, alpha=td.agents.Sarsa.alpha), episodes=40
        )
        assert greedy.step_count != library_run(episodes=40).step_count
        wait_for_steps(tab, greedy)
        tab.open_tab("Inspect")
        assert "(1−h)" in typeset(tab)
        tab.close()
        assert (tab.errors, "Traceback" in server.log()) == ([], False)


def test_a_race(tab):
    finish(tab)
    tab.choose("Preset", "Race: SARSA against Q-learning")
    settings = {"gamma": 1, "horizon": 20_000}
    field = [kind(alpha=0.5, epsilon=0.1) for kind in (td.agents.Sarsa, td.agents.QLearning)]
    runs = td.Race(td.worlds.Cliff(), field, **settings).finish().runs
    tab.wait_for(f"Finished.* {sum(run.step_count for run in runs):,} steps in all")
    keys = tab.page.locator(".keyed .keys")
    for run in runs:
        expect(keys).to_contain_text(
            f"{run.agent.title}training AUC {number(run.history['return'].sum())}"
        )
    tab.point_at(0, 9, 12, 10)  # the lower grid's start
    expect(tab.page.locator(".tooltip tr", has_text="up")).to_contain_text("−13")

    tab.open_group("Race")
    tab.press("Add a rival")
    tab.choose("Agent", "Dyna-Q")
    expect(keys.locator("b")).to_have_text(["SARSA", "Q-learning", "Dyna-Q"])
    tab.open_group("Run")
    tab.type("Episodes", "5")  # as the same experience runs as plain Python
    tab.switch("Same experience")
    wait_for_steps(tab, td.Run(td.worlds.Cliff(), field[0], episodes=5, **settings).finish())
    expect(keys.locator("b")).to_have_count(1)  # only the first agent earns anything
    tab.press("Summary")
    expect(tab.page.get_by_role("dialog").locator(".bk-Figure")).to_have_count(4, timeout=60_000)
    tab.page.keyboard.press("Escape")
    tab.press("Remove")
    expect(tab.menu("Racer to set up").locator("option")).to_have_text(
        ["1. SARSA", "2. Q-learning"]
    )


def test_the_grid_is_read_and_painted_by_keyboard_alone(tab):
    keys = tab.page.keyboard

    def tab_to(selector):
        focused = tab.page.locator(selector)
        assert any(keys.press("Tab") or focused.count() for _ in range(60))

    keys.press(" ")
    tab.wait_for("Paused")
    tab_to(".board :focus")
    for key in ("ArrowRight", "ArrowRight", "ArrowUp", "ArrowDown", "ArrowDown"):
        keys.press(key)
    expect(tab.page.get_by_role("tooltip")).to_contain_text("(1, 2)")

    tab_to("[role=tab]:focus")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    expect(tab.page.locator(".board.painting")).to_be_visible()
    tab_to(".board :focus")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    drawn = tab.page.locator(".reading").get_by_label("Map", exact=True)
    expect(drawn).to_have_value(re.compile(r"^S#\.#"))


def test_a_race_is_rewound_and_inspected(open_tab):
    field = td.agents.QLearning(), td.agents.Sarsa()
    race = td.Experiment(
        td.worlds.Cliff(), field[0], td.RunSettings(episodes=5), (), field[1:], True
    )
    tab, steps = open_tab("#" + td.Document(race).fragment()), race.start().finish().step_count
    tab.wait_for("Finished")
    tab.open_tab("Inspect")
    tab.press("Back")
    text = tab.page.locator(".inspection")
    expect(text.get_by_text(f"Step {steps - 1:,}.")).to_have_count(2)
    expect(text.locator("h3")).to_contain_text(["Q-learning", "SARSA"])
    tab.slider("Timeline").fill("7")
    expect(text.get_by_text("Step 7.")).to_have_count(2)
    tab.page.wait_for_url(re.compile(f"at=7&to={steps}"))
    tab.page.reload()
    expect(text.get_by_text("Step 7.")).to_have_count(2, timeout=60_000)
    expect(tab.slider("Timeline")).to_have_attribute("max", str(steps))
