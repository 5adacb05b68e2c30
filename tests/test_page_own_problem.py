"""A problem of one's own, brought to the page."""

import re

import pytest
from playwright.sync_api import expect

import tdcore as td
from test_own_problem import FORMS, ROBOT

pytestmark = pytest.mark.browser


def test_a_csv_is_uploaded_mended_and_kept(tab):
    def upload(text):
        file = {"name": "robot.csv", "mimeType": "text/csv", "buffer": text.encode()}
        tab.page.locator("input[type=file]").set_input_files(file)

    robot = FORMS["European"]
    editor = tab.page.locator(".editor")
    table = editor.get_by_role("textbox", name="Transitions", exact=True)
    tab.open_tab("Edit")
    upload(robot)
    expect(table).to_have_value(robot, timeout=30_000)

    upload(faulty := robot.replace("0,6", "0,5"))
    expect(editor).to_contain_text("but they sum to 0.9", timeout=30_000)
    expect(table).to_have_value(faulty)

    table.fill(mended := faulty.replace("0,4", "1/2").replace("recharge;high", "recharge;<b>hig"))
    table.press("Shift+Enter")
    tab.page.get_by_text("An episode ends at “<b>hig”.").wait_for()
    tab.pause()
    tab.page.wait_for_timeout(1500)  # for the address
    tab.page.reload()
    expect(table).to_have_value(mended, timeout=60_000)


def test_a_table_that_was_left_for_another_world_outlasts_reloads(open_tab):
    plan = td.Experiment(td.worlds.OwnProblem(ROBOT), td.agents.Sarsa(), td.RunSettings())
    tab = open_tab(f"#{td.Document(plan).fragment()}")
    tab.choose("World", "Cliff")
    expect(tab.canvas).to_have_accessible_name(re.compile("of 12 by 4"))
    for _ in range(2):
        tab.page.wait_for_timeout(1500)  # for the address
        tab.page.reload()
        tab.wait_until_moving()
    tab.choose("World", "Your own problem")
    tab.open_tab("Edit")
    table = tab.page.locator(".editor").get_by_role("textbox", name="Transitions", exact=True)
    expect(table).to_have_value(ROBOT)
