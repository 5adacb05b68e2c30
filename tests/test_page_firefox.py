"""The page in Firefox, which Mozilla's own driver works, as Playwright needs a build of its own."""

import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import tdcore as td
from harness import free_port

pytestmark = pytest.mark.browser
FIND = """const find = (root) => root.querySelector(arguments[0]) ??
  [...root.querySelectorAll("*")]
    .map((each) => each.shadowRoot && find(each.shadowRoot)).find(Boolean)
return find(document) ?? null"""
INKED = """const canvas = arguments[0], {width, height} = canvas
return canvas.getContext("2d").getImageData(0, 0, width, height).data.some(Boolean)"""


@pytest.fixture
def firefox(tmp_path):
    program, port = shutil.which("firefox-esr") or shutil.which("firefox"), free_port()
    if not program:
        pytest.skip("no Firefox was found")
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});')
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            driver = Marionette("127.0.0.1", port=port)
            driver.start_session(timeout=120)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_firefox_learns_takes_a_number_goes_back_and_reloads(firefox, server):
    def until(found):
        return Wait(firefox, timeout=90).until(lambda _: found())

    def find(selector):
        return until(lambda: firefox.execute_script(FIND, [selector]))

    def wait_for_the_end(horizon):
        run = td.Run(td.worlds.GaussianGrid(), td.agents.Sarsa(), horizon=horizon).finish()
        until(lambda: f"{run.step_count:,} steps in all" in find(".status").text)

    firefox.set_window_rect(width=1366, height=850)
    firefox.navigate(server.url)
    until(lambda: "Playing" in find(".status").text)
    find("[aria-label=Update]").find_element(By.CSS_SELECTOR, "option:last-child").click()
    wait_for_the_end(200)
    for canvas in ("canvas.ground", "canvas.marks"):
        assert firefox.execute_script(INKED, [find(canvas)])

    find("[type=text][aria-label=Horizon]").send_keys(3 * Keys.BACK_SPACE, "22", Keys.ENTER)
    wait_for_the_end(22)
    firefox.refresh()
    wait_for_the_end(22)
    firefox.execute_script("history.back()")
    wait_for_the_end(200)
