"""The scenes that are no grid, in a browser."""

import pytest
from playwright.sync_api import expect

import tdcore as td
from test_page_grid import LISTEN, words
from test_page_plots import eventually

pytestmark = pytest.mark.browser


def address(world):
    plan = td.Experiment(world, td.agents.QLearning(), td.RunSettings(gamma=1))
    return "#" + td.Document(plan, position=3, display={"layer": "true"}).fragment()


def test_each_scene_is_painted_and_read_by_keyboard(open_tab):
    rows = [(f"s{state}", "on", f"s{state + 1}", 1, -1) for state in range(99)]
    long = td.worlds.as_problem(td.worlds.from_transitions(rows, start="s0"))
    tab = open_tab(address(td.worlds.StudentMDP()), script=LISTEN)
    tooltip = tab.page.get_by_role("tooltip")
    eventually(tab.page, lambda: "p 0.2, r +1" in words(tab, "numbers"))
    for world, canvas, word, first in [
        (td.worlds.Gambler(), "ground", "Capital", "true value"),
        (td.worlds.Blackjack(), "ground", "Dealer showing", "stick"),
        (td.worlds.Bandit(), "ground", "Times chosen", "arm 1"),
        (long, "numbers", "−99", "s0"),
    ]:
        tab.page.evaluate("address => { location.hash = address }", address(world))
        eventually(tab.page, lambda: word in words(tab, canvas))  # noqa: B023
        tab.page.keyboard.press("Tab")
        tab.canvas.press("ArrowRight")
        if isinstance(world, td.worlds.Gambler):
            tab.canvas.press("ArrowRight")  # no step begins with no capital
        expect(tooltip).to_contain_text(first)
        tab.canvas.blur()

    tab.press("Last page")
    eventually(tab.page, lambda: "s99" in words(tab, "numbers"))
    tab.choose("Sort by", "True value")
    tab.press("Reverse the order")
    eventually(tab.page, lambda: words(tab, "numbers")[1:3] == ["s98", "s97"])


def test_a_driver_is_told_the_hand_and_a_planner_has_no_empty_plot(open_tab):
    plan = td.Experiment(td.worlds.Blackjack(), td.agents.QLearning(), td.RunSettings(gamma=1))
    tab, run = open_tab(f"#{td.Document(plan, position=1).fragment()}&tab=Inspect"), plan.start()
    run.advance(steps=1)
    for _ in range(3):
        hand = run.world.state_name(run.coming_state)
        expect(tab.page.get_by_text(f"The next step begins in {hand}.")).to_be_visible()
        tab.press("stick")
        assert run.act(0).terminated
        expect(tab.page.locator(".inspection")).to_contain_text(f"In {hand} the agent")

    tab.page.keyboard.press("Tab")
    tab.canvas.press("ArrowRight")
    tab.canvas.press("Enter")
    expect(tab.page.locator(".bk-Figure")).to_have_count(1, timeout=30_000)
    tab.choose("Agent", "Value iteration")
    tab.wait_for("Sweep")
    expect(tab.page.locator(".inspection")).to_contain_text("against A was", timeout=30_000)
    expect(tab.page.locator(".bk-Figure")).to_have_count(0)
