"""A problem of one's own, brought to the page."""

import pytest
from playwright.sync_api import expect

from test_own_problem import FORMS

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
