"""The page in headless Chromium, with the server and the browser on the same machine."""

import contextlib
import os
import re
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

import tdcore as td
from harness import LAPTOP, PANEL, ROOT, TDLAB, Server, Tab, launch
from tdlab import materials

SECONDS = 6
REPEATS = 5
STRIDES = ("walk", 1), ("leap", 37)

# Notes the time of each animation frame in which an element's text has changed.
WATCH = """element => {
  window.changes = []
  let last = element.textContent
  const look = () => {
    if (element.textContent != last) changes.push([performance.now(), last = element.textContent])
    requestAnimationFrame(look)
  }
  if (!window.watching) look()
  window.watching = true
  for (const name of ["pointerup", "input"]) {
    addEventListener(name, (event) => { window.released = event.timeStamp }, true)
  }
}"""

# Notes when the status line first shows an episode being played.
FIRST_MOVE = """
const inside = (root) => root.querySelector(".status")
  ?? [...root.querySelectorAll("*")].reduce((found, {shadowRoot}) => (
    found ?? (shadowRoot && inside(shadowRoot))), null)
let line
const look = () => {
  line ??= inside(document)
  if (/Playing.*Episode [1-9]/.test(line?.textContent)) window.firstMove = performance.now()
  else setTimeout(look, 25)
}
look()"""


def report(measure, result):
    print(f"| {measure} | {result} |", flush=True)


def spread(samples):
    return f"{statistics.median(samples):.2f} s (worst {max(samples):.2f})"


def watch(page, element, seconds):
    element.evaluate(WATCH)
    page.wait_for_timeout(1000 * seconds)
    return page.evaluate("changes")


def frame_rate(page, element, seconds=SECONDS):
    times = [moment for moment, _ in watch(page, element, seconds)]
    return 1000 * (len(times) - 1) / (times[-1] - times[0])


def open_tab(browser, server, side=None, episodes=1_000_000, interval=10):
    """`side` makes the grid a square of that size."""
    tab = Tab(browser, server.url).wait_until_moving()
    tab.type("Display interval (ms)", str(interval))
    tab.open_group("Run")
    tab.type("Episodes", str(episodes))
    if side:
        tab.type("Width", str(side))
        tab.type("Height", str(side))
    tab.page.mouse.move(600, 20)
    tab.page.wait_for_timeout(500)
    return tab


def painting(browser, server):
    script = str(Path(__file__).with_name("dynamic_map_page.py"))
    for size, width, height in [(None, 15, 10), (50, 50, 50), (100, 100, 100)]:
        tab = open_tab(browser, server, size)
        ours = frame_rate(tab.page, tab.status)
        tab.close()
        with Server((PANEL, "serve", script), "/dynamic_map_page") as plain:
            page = browser.new_page(viewport=LAPTOP)
            page.goto(f"{plain.url}?width={width}&height={height}")
            counter = page.locator(".frames div").filter(has_not_text="0").first
            counter.wait_for(timeout=120_000)
            theirs = frame_rate(page, counter, 2 * SECONDS)
            page.close()
        report(
            f"painted frames, {width}×{height}",
            f"{ours:.0f} a second; DynamicMap {theirs:.1f}; {ours / theirs:.1f}×",
        )


def scenes(browser, server):
    worlds, learner = td.worlds, td.agents.QLearning(alpha=0.1, epsilon=0.1)
    rows = [(f"s{n}", a, f"s{(n + by) % 5000}", 1, n % 7) for n in range(5000) for a, by in STRIDES]
    cases = {
        "the default grid": worlds.GaussianGrid(),
        "graph, the student": worlds.StudentMDP(),
        "graph, a forest of 30": worlds.Forest(ages=30),
        "axes, the gambler": worlds.Gambler(),
        "axes, the car rental": worlds.CarRental(),
        "axes, blackjack": worlds.Blackjack(),
        "bars, 10 arms": worlds.Bandit(),
        "bars, 200 drifting arms": worlds.Bandit(arms=200, drift=0.01),
        "list, 5,000 states": worlds.as_problem(worlds.from_transitions(rows)),
        "list, a forest of 100,000": worlds.Forest(ages=100_000),
        "the racetrack": worlds.Racetrack(),
    }
    display = {"interval": 10, "layer": "learned", "routes": True, "mistakes": True}
    for name, world in cases.items():
        settings, rates = td.RunSettings(gamma=0.9, episodes=10**6, horizon=100), []
        for rivals in ((), (learner.replace(epsilon=0.3),)):
            experiment = td.Experiment(world, learner, settings, rivals=rivals)
            link = td.Document(experiment, display=display).fragment()
            tab = Tab(browser, f"{server.url}#{link}")
            tab.wait_for(r"Playing.* [1-9]")
            tab.page.wait_for_timeout(3000)
            rates.append(frame_rate(tab.page, tab.status, 4))
            tab.close()
        report(name, f"{rates[0]:.0f} frames a second; in a race of two, {rates[1]:.0f}")


def live_truth(browser, server):
    for size, name in [(None, "15×10"), (100, "100×100")]:
        tab = open_tab(browser, server, size)
        plain = frame_rate(tab.page, tab.status)
        tab.open_group("Exact answer")
        tab.choose("Colour the grid by", "Error: learned − true")
        for label in (
            "Greedy and best routes",
            "Mark wrong greedy actions",
            "Exact learning curves",
        ):
            tab.switch(label)
        tab.press("Restart")
        tab.page.wait_for_timeout(500)
        rate = frame_rate(tab.page, tab.status)
        tab.close()
        report(
            f"every exact overlay on, {name}",
            f"{rate:.0f} frames a second, {rate / plain:.0%} of the rate without",
        )


def fast_pace(browser, server):
    for size, world in [(None, {}), (100, {"width": 100, "height": 100})]:
        for interval in (100, 10):
            tab = open_tab(browser, server, size, interval=interval)
            tab.pause()
            for _ in range(2):
                tab.press("Extend")
            tab.choose("Update", "As fast as possible")
            tab.page.wait_for_timeout(500)
            shown = [each for each in watch(tab.page, tab.status, 2) if "Playing" in each[1]]
            tab.close()
            (began, first), (ended, last) = shown[0], shown[-1]
            steps = [
                int(text.split(" · ")[-1].split()[0].replace(",", "")) for text in (first, last)
            ]
            live = 1000 * (steps[1] - steps[0]) / (ended - began)

            run = td.Run(
                td.worlds.GaussianGrid(**world),
                td.agents.Sarsa(),
                episodes=8_000_000,
                compiled=True,
            )
            run.advance(steps=steps[0])
            started = time.perf_counter()
            run.advance(steps=steps[1] - steps[0])
            bulk = (steps[1] - steps[0]) / (time.perf_counter() - started)
            report(
                f"as fast as possible, {run.world.width}×{run.world.height}, every {interval} ms",
                f"{live / 1e6:.0f} M steps a second, {live / bulk:.0%} of `finish()`, "
                f"at {1000 * (len(shown) - 1) / (ended - began):.0f} frames a second",
            )


def pausing(browser, server):
    tab = open_tab(browser, server)
    box = tab.button("Pause").bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    delays = []
    for _ in range(2 * REPEATS):
        watch(tab.page, tab.status, 1.5)
        tab.page.mouse.click(*centre)  # no locator: its polling would load the slowed browser
        tab.page.wait_for_timeout(1500)
        (stilled, text), released = tab.page.evaluate("[changes.at(-1), released]")
        assert "Paused" in text
        delays.append((stilled - released) / 1000)
        tab.press("Play")
    tab.close()
    report("Pause to a still picture, browser slowed 4×", spread(delays))


def rerunning(browser, server):
    for size, name in [(None, "15×10"), (100, "100×100")]:
        tab = open_tab(browser, server, size)
        delays = []
        for index in range(2 * REPEATS):
            tab.hold_slider("Centre μx", 0.5 + 0.04 * index)
            watch(tab.page, tab.status, 1)
            tab.page.mouse.up()
            tab.page.wait_for_timeout(800)
            changes, released = tab.page.evaluate("[changes, released]")
            episodes = [int(text.split("Episode ")[1].split()[0]) for _, text in changes]
            first = next(i for i in range(1, len(changes)) if episodes[i] < episodes[i - 1])
            delays.append((changes[first][0] - released) / 1000)
        tab.close()
        report(f"slider release to the new run's first frame, {name}", spread(delays))


def _until_moving(browser, server):
    tab = Tab(browser, server.url, script=FIRST_MOVE)  # a new profile, so nothing is cached
    moment = tab.page.wait_for_function(
        "window.firstMove", polling=200, timeout=90_000
    ).json_value()
    tab.close()
    time.sleep(2.5)  # for the server to tidy up
    return moment / 1000


def opening(browser, server):
    """OTHER_TDLAB names the `tdlab` command of another version, to be timed in turn with this."""
    with contextlib.ExitStack() as stack:
        servers = {"": server}
        if other := os.environ.get("OTHER_TDLAB"):
            command = other, "serve", "--no-browser"
            servers[", the other version"] = stack.enter_context(Server(command))
        rounds = [[_until_moving(browser, each) for each in servers.values()] for _ in range(8)]
    for name, delays in zip(servers, zip(*rounds[1:], strict=True), strict=True):
        report(f"opening the page to a moving agent, empty browser cache{name}", spread(delays))


def racing(browser, server):
    tab = Tab(browser, server.url).wait_until_moving()
    tab.choose("Preset", "Race: SARSA against Q-learning")
    tab.drag("Display interval (ms)", 0)
    tab.press("Restart")
    report("a race of two", f"{frame_rate(tab.page, tab.status, 4):.0f} frames a second")
    tab.close()


def figures(browser, server):
    tab, delays = Tab(browser, server.url).wait_until_moving(), {}
    tab.status.evaluate(WATCH)
    tab.open_tab("Study")
    tab.page.wait_for_timeout(3000)  # the workers start while the user reads the menu
    plot = tab.page.locator(".study-results .bk-Figure").first
    for title in (title for title, each in materials.presets().items() if each.study):
        tab.choose("Study", title)
        tab.page.locator(".study-status .heading").filter(has_text=title).wait_for()
        plot.wait_for(timeout=60_000)  # the last study's went as the heading changed
        delays[title] = tab.page.evaluate("(performance.now() - released) / 1000")
        tab.button("Cancel").dispatch_event("click")  # a short study has finished by now
        tab.page.wait_for_timeout(2500)
    tab.close()
    slowest = max(delays, key=delays.get).split(":")[0]
    report("a book figure's first picture", f"{spread(delays.values())}, which is {slowest}")


def long_runs(browser, _):
    for target in (1000, 1_000_000):
        with Server() as server:
            sizes = []
            tab = open_tab(browser, server, episodes=target)
            tab.choose("Update", "As fast as possible")
            tab.wait_for(f"Finished · Episode {target} ")
            memory = psutil.Process(server.process.pid).memory_info().rss
            tab.choose("Update", "After every episode")
            devtools = tab.page.context.new_cdp_session(tab.page)
            devtools.send("Network.enable")
            devtools.on(
                "Network.webSocketFrameReceived",
                lambda event, sizes=sizes: sizes.append(len(event["response"]["payloadData"])),
            )
            tab.press("Extend")
            tab.wait_for("Playing")
            sizes.clear()
            rate = frame_rate(tab.page, tab.status)
            tab.close()
            report(
                f"playing on after {target:,} episodes",
                f"{rate:.0f} frames a second, {sum(sizes) / rate / SECONDS / 1000:.1f} kB a frame, "
                f"server memory {memory / 1e6:.0f} MB",
            )


def until_moving_again(tab, act):
    """The seconds from a press or a choice to the first picture of the run that it starts."""
    tab.page.wait_for_timeout(3000)
    tab.status.evaluate(WATCH)
    act()
    tab.page.wait_for_function("changes.some(([, text]) => /Episode [12] of/.test(text))")
    changes, released = tab.page.evaluate("[changes, released]")
    return next(at - released for at, text in changes if re.search("Episode [12] of", text)) / 1000


def first_uses(browser, _):
    with tempfile.TemporaryDirectory() as folder:
        path, empty = Path(folder, "mine.py"), {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        path.write_text(text := (ROOT / "examples" / "my_agent.py").read_text())
        command = TDLAB, "serve", "--no-browser", "--agents", path
        with Server(command, env=os.environ | empty) as server:
            tab = open_tab(browser, server, interval=100)
            titles = "Dyna-Q", "SARSA(λ)", "Prioritised sweeping", "Tree backup", "Hopeful SARSA"
            delays = [until_moving_again(tab, partial(tab.choose, "Agent", t)) for t in titles]
            report("an agent's first use to a moving picture, empty cache", spread(delays))

            delays = []
            for edit in range(REPEATS):
                path.write_text(text.replace("future = 0.0", f"future = 0.{edit}1"))
                delays.append(until_moving_again(tab, partial(tab.press, "Restart")))
            report("Restart after editing one's own agent", spread(delays))
            tab.close()


MEASURES = [
    painting,
    scenes,
    live_truth,
    fast_pace,
    pausing,
    rerunning,
    opening,
    racing,
    figures,
    long_runs,
    first_uses,
]

if __name__ == "__main__":
    print("| measure | result |\n|---|---|")
    with sync_playwright() as playwright, Server() as server:
        browser = launch(playwright)
        Tab(browser, server.url).wait_until_moving().close()
        for measure in MEASURES:
            if measure.__name__ in sys.argv or len(sys.argv) == 1:
                measure(browser, server)
