"""The other worlds and agents, the practical and the exact answer, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import tdcore as td
from tdlab import materials
from test_page import finish, library_run, wait_for_steps

pytestmark = pytest.mark.browser


@pytest.mark.long
def test_the_lake_practical_opens_in_one_click(tab):
    keys = tab.page.locator(".keyed .keys")
    for title in ("Lake: SARSA, on-policy", "Lake: 4-step SARSA, off-policy"):
        tab.choose("Preset", title)
        run = materials.presets()[title].experiment.start().finish()
        wait_for_steps(tab, run)
        expect(keys).to_contain_text(f"test AUC {run.history['test_return'].sum():.0f}")
    expect(keys.locator("b")).to_have_count(2)
    maps = tab.page.locator(".maps .bk-Figure")
    expect(maps).to_have_count(2)
    left, right = (each.bounding_box() for each in maps.all())
    assert left["y"] == right["y"] < 768 - right["height"]
    tab.point_at(0, 0, 8, 8)
    expect(tab.page.locator(".tooltip")).to_contain_text(f"V of the learned policy {run.v[0]:.4g}")

    tab.press("Clear earlier runs")
    expect(keys.locator("b")).to_have_count(1)
    tab.choose("Preset", "Lake: 10-step off-policy diverges")
    tab.wait_for("Stopped")
    expect(tab.page.locator(".notes")).to_contain_text("diverged")
    expect(maps).to_have_count(0)


def test_each_agent_shows_its_own_settings(tab):
    finish(tab)
    tab.open_group("Learning")
    expect(tab.slider("Steps n")).to_have_count(0)
    tab.choose("Agent", "n-step SARSA")
    tab.drag("Steps n", 0)
    tab.switch("Off-policy")
    tab.drag("Target ε", 1)
    tab.switch("Softmax instead of ε-greedy")
    expect(tab.page.get_by_text("Exploration ε schedule")).to_have_count(0)
    tab.drag("τ value", 1)
    wait_for_steps(
        tab, library_run(agent=td.agents.NStepSarsa(n=1, target_epsilon=1, temperature=100))
    )
    tab.choose("Agent", "Dyna-Q")
    expect(tab.slider("Planning steps")).to_be_visible()
    expect(tab.slider("Steps n")).to_have_count(0)
    wait_for_steps(tab, library_run(agent=td.agents.DynaQ(temperature=100)))


def test_every_world_is_drawn(tab):
    finish(tab)
    for kind in list(td.worlds.WORLDS.values())[1:]:
        tab.choose("World", kind.title)
        world = kind()
        wait_for_steps(tab, library_run(world, gamma=world.usual_gamma))
        if world.grid:
            expect(tab.canvas).to_have_accessible_name(re.compile(f"of {world.grid.width} by"))


def test_a_typed_map_is_played_or_refused_without_loss(tab):
    finish(tab)
    tab.choose("World", "Your own map")
    box, notes = tab.page.get_by_label("Map", exact=True), tab.page.locator(".notes")

    def type_(field, text):
        field.fill(text)
        field.press("Shift+Enter")

    type_(box, "s h g")
    expect(notes).to_contain_text("The goal is unreachable")
    type_(box, "S.\n<b>G")
    expect(tab.page.get_by_text(re.compile("row 2, cell 1: '<'"))).to_be_visible()
    expect(box).to_have_value("S.\n<b>G")
    expect(notes).to_contain_text("unreachable")
    type_(box, "S" + "." * 100)
    expect(tab.page.get_by_text("at most 100 × 100 cells")).to_be_visible()

    wind = tab.page.get_by_label("Wind", exact=True)
    type_(wind, "0 1 0 0")
    expect(tab.page.get_by_text("Wind must have 3 numbers")).to_be_visible()
    type_(box, "...G\nS...")
    wait_for_steps(tab, library_run(td.worlds.from_text("...G\nS...")))
    wind.press("Shift+Enter")
    wait_for_steps(tab, library_run(td.worlds.from_text("...G\nS...", wind="0100")))
    expect(tab.page.get_by_text("Wind must have")).to_have_count(0)


def test_the_exact_answer_beside_the_learner(tab):
    expect(tab.page.locator(".keyed .keys")).to_contain_text("exact for the optimal policy: 8.099")
    before = finish(tab)
    tab.open_group("Exact answer")
    ground = tab.page.locator("canvas.ground")
    pictures = [ground.evaluate("canvas => canvas.toDataURL()")]
    for layer in ("Visits", "Learned value", "Error: learned − true", "True value"):
        tab.choose("Colour the grid by", layer)
        tab.page.wait_for_function(
            "([canvas, old]) => !old.includes(canvas.toDataURL())",
            arg=[ground.element_handle(), pictures],
        )
        pictures.append(ground.evaluate("canvas => canvas.toDataURL()"))
    expect(tab.page.locator(".caption")).to_have_text(
        "Compared with the optimal policy at γ = 0.99"
    )
    tab.point_at(0, 0, 15, 10)
    expect(tab.page.locator(".tooltip")).to_contain_text("true value 8.099")

    for label in ("Greedy and best routes", "Mark wrong greedy actions", "Exact learning curves"):
        tab.switch(label)
    expect(tab.page.locator(".legend")).to_contain_text("greedy action is not best")
    expect(tab.page.locator(".curves .bk-Figure")).to_have_count(4)
    run = library_run()
    value = td.Truth.of(run).greedy_value(run.q)
    expect(tab.page.locator(".keyed .keys")).to_contain_text(f"greedy policy: {value:.4g}")
    assert tab.status.text_content() == before

    tab.open_group("Run")
    tab.drag("Discount γ", 1)
    expect(tab.page.locator(".notes")).to_contain_text("unbounded, because loitering pays")


def test_planning_sweep_by_sweep(tab):
    tab.choose("Preset", "Policy iteration on the corner grid")
    tab.wait_for("Sweep")
    tab.pause()
    tab.press("Restart")
    tab.wait_for("Sweep 0")
    tab.press("Step")
    tab.press("Step")
    tab.wait_for("Sweep 2 ")
    tab.point_at(1, 0, 4, 4)
    expect(tab.page.locator(".tooltip")).to_contain_text("V −1.75")
    tab.press("Next episode")
    tab.wait_for("policy improved 1 time")
    tab.press("Play")
    tab.wait_for("Finished.*settled")
    tab.press("Summary")
    expect(tab.page.get_by_role("dialog").locator(".bk-Figure")).to_have_count(1)


def test_a_starting_policy_that_a_link_gives_as_a_table(tab):
    cliff, always_up = td.worlds.Cliff(), td.planning.PolicyIteration(policy=[3] * 48)
    document = td.Document(td.Experiment(cliff, always_up, td.RunSettings(gamma=1)))
    tab.page.goto(f"{tab.page.url.partition('#')[0]}#{document.fragment()}")
    tab.wait_for("Sweep")
    tab.open_group("Learning")
    expect(tab.menu("Starting policy")).to_have_value("Your own table")
    tab.switch("Evaluate exactly")
    expect(tab.slider("Most sweeps for a policy")).to_have_count(0)
    from_table = tab.wait_for("Finished.*evaluated exactly.*settled")

    tab.choose("World", "Windy grid")
    expect(tab.page.get_by_text("choose a named policy first")).to_be_visible()
    tab.choose("Starting policy", "An optimal policy")
    tab.wait_for("Finished · Sweep 1 · policy improved 0 times")
    tab.choose("Starting policy", "Your own table")
    assert tab.wait_for(r"Finished · Sweep (?!1 )") == from_table
