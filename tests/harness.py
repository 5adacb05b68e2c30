"""Start a real server and use its page as a person would. The benchmarks share this."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
TDLAB = str(Path(sys.executable).with_name("tdlab"))
PANEL = str(Path(sys.executable).with_name("panel"))
BROWSER_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-quic"]
BROWSER_FLAGS += ["--host-resolver-rules=MAP class.test 127.0.0.1"]  # another name for this machine
LAPTOP = {"width": 1366, "height": 768}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, command=(TDLAB, "serve", "--no-browser"), path="/", prefix="", **options):
        self.port, self._prefix = free_port(), prefix
        self.url = f"http://localhost:{self.port}{path}"
        self._command, self._options = [*command, "--port", str(self.port)], options

    def __enter__(self):
        self._log = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(
            self._command, stdout=self._log, stderr=subprocess.STDOUT, **self._options
        )
        for _ in range(600):
            with contextlib.suppress(OSError):
                urllib.request.urlopen(
                    f"http://127.0.0.1:{self.port}{self._prefix}/static/js/bokeh.min.js"
                ).close()
                return self
            if self.process.poll() is not None:
                break
            time.sleep(0.1)
        self.process.kill()
        raise RuntimeError(f"the server did not start:\n{self.log()}")

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def __exit__(self, *_):
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children(recursive=True):
                child.kill()
        self.process.kill()
        self.process.wait()
        self._log.close()


def find_chromium(playwright):
    """The path of a Chromium: $CHROMIUM, one on PATH, or Playwright's own; or None."""
    names = ["chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path]
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=BROWSER_FLAGS)


class Tab:
    def __init__(self, browser, url, viewport=LAPTOP, cookies=(), slow=False, script="", **options):
        self.page = page = browser.new_page(viewport=viewport, **options)
        page.context.add_cookies([{"name": k, "value": v, "url": url} for k, v in cookies])
        self.errors, self.requests, self.received = [], [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("response", lambda reply: reply.status < 400 or self.errors.append(reply.url))
        page.on("request", lambda request: self.requests.append(request.url))
        if script:
            page.add_init_script(script)
        if slow:
            page.add_init_script(path=ROOT / "tests" / "lagging.js")
            page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 3})
        self.status = page.locator(".status")
        self.canvas = page.locator("canvas.marks")
        page.goto(url)

    def wait_for(self, pattern, seconds=60):
        self.status.filter(has_text=re.compile(pattern)).wait_for(timeout=1000 * seconds)
        return self.status.text_content()

    def wait_until_moving(self):
        self.wait_for(r"Episode [1-9]")
        return self

    def hosts(self):
        return {url.split("/")[2] for url in self.requests if url.startswith("http")}

    def episode(self):
        return int(re.search(r"Episode (\d+)", self.status.text_content())[1])

    def steps(self):
        return int(
            re.search(r"([\d,]+) steps? in all", self.status.text_content())[1].replace(",", "")
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def pause(self):
        self.press("Pause")
        self.wait_for("Paused|Finished")

    def open_group(self, name):
        if self.button(name).get_attribute("aria-expanded") == "false":
            self.press(name)

    def menu(self, label):
        return self.page.get_by_role("combobox", name=label, exact=True)

    def choose(self, menu, option):
        self.menu(menu).select_option(option)

    def box(self, label):
        return self.page.get_by_role("textbox", name=label, exact=True)

    def type(self, label, text):
        self.box(label).fill(text)
        self.box(label).press("Shift+Enter")

    def switch(self, label):
        self.page.get_by_text(label, exact=True).click()

    def slider(self, label):
        return self.page.get_by_role("slider", name=label, exact=True)

    def hold_slider(self, label, fraction):
        """Drag to a fraction of the way along, and keep the mouse button down."""
        rail = self.slider(label)
        rail.hover()
        self.page.mouse.down()
        box = rail.bounding_box()
        self.page.mouse.move(
            box["x"] + fraction * box["width"], box["y"] + box["height"] / 2, steps=2
        )

    def drag(self, label, fraction):
        self.hold_slider(label, fraction)
        self.page.mouse.up()

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.page.wait_for_timeout(500)

    def click_cell(self, *place):
        self.point_at(*place)
        self.page.mouse.down()
        self.page.mouse.up()

    def point_at(self, x, y, width, height):
        box = self.canvas.bounding_box()
        self.page.mouse.move(
            box["x"] + (x + 0.5) / width * box["width"],
            box["y"] + (y + 0.5) / height * box["height"],
        )

    def close(self):
        self.page.close()
