import subprocess
import sys
import time
from importlib.metadata import version

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from harness import Server, Tab, find_chromium, launch

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
TOO_LATE = "this machine is too slow to reach it by the deadline"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")
    parser.addoption("--deadline", type=float, help="begin no test after this Unix time")


def pytest_runtest_setup(item):
    deadline = item.config.getoption("deadline")
    if deadline and time.time() > deadline:
        pytest.skip(TOO_LATE)


def skipped(config):
    return config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])


def pytest_terminal_summary(terminalreporter, config):
    if skipped(config):
        warning = f"{len(skipped(config))} TESTS WERE SKIPPED: tdlab has NOT been fully tested"
        terminalreporter.write_sep("!", warning, red=True, bold=True)


def pytest_sessionfinish(session):
    in_charge = not hasattr(session.config, "workerinput")
    strict = in_charge and session.config.getoption("no_skips")
    if strict and any(TOO_LATE not in each.longreprtext for each in skipped(session.config)):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
        if not find_chromium(playwright):
            pytest.skip("no Chromium was found or could be installed; set CHROMIUM to its path")
        yield launch(playwright)


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


def is_old_panels_fault(error):
    """Panel 1.9 unmounts a widget that it never drew. It does no harm, and later versions check."""
    return version("panel").startswith("1.9.") and "null (reading 'unmount')" in error


@pytest.fixture
def open_tab(browser, server):
    """Opens tabs, and fails the test on any error in them or in the server."""
    tabs, logged = [], len(server.log())

    def open_(query="", **options):
        tabs.append(Tab(browser, server.url + query, **options))
        return tabs[-1].wait_until_moving()

    yield open_
    for tab in tabs:
        tab.close()
    assert [each for tab in tabs for each in tab.errors if not is_old_panels_fault(each)] == []
    assert "Traceback" not in server.log()[logged:], server.log()[logged:]


@pytest.fixture
def tab(open_tab):
    return open_tab()
