"""Every documented way to install and start the page."""

import ast
import re
import shutil
import subprocess
import sys
import time
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import psutil
import pytest

from harness import PANEL, ROOT, TDLAB, Server, Tab


def call(*command, **options):
    subprocess.run(command, check=True, **options)


def assert_learns(browser, url):
    tab = Tab(browser, url)
    tab.wait_for(r"Episode [2-9]")
    tab.close()
    assert tab.errors == []


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.long
def test_a_taken_port_is_explained(server):
    command = [TDLAB, "serve", "--no-browser", "--port", str(server.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert f"Port {server.port} is already in use" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.browser
def test_it_opens_under_the_numeric_address_too(browser, server):
    assert_learns(browser, server.url.replace("localhost", "127.0.0.1"))


@pytest.mark.browser
def test_panel_serve(browser):
    with Server((PANEL, "serve", "app", "--address", "127.0.0.1"), "/app", cwd=ROOT) as server:
        assert_learns(browser, server.url)


@pytest.mark.long
@pytest.mark.browser
def test_no_view_needs_another_host(open_tab, server):
    open_tab().close()  # only a server's first page is built along with its HTML
    tab = open_tab()
    for name in ("Inspect", "Edit", "Lessons", "Share", "Study"):
        tab.open_tab(name)
    tab.press("Run the study")
    tab.page.locator(".study-results .bk-Figure").wait_for(timeout=60_000)
    assert tab.hosts() == {f"localhost:{server.port}"}


@pytest.mark.long
@pytest.mark.parametrize("processes", ["1", "2"])
def test_sigterm_stops_every_process_cleanly(processes):
    with Server((TDLAB, "serve", "--no-browser", "--processes", processes)) as server:
        time.sleep(2)
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.terminate()
        assert server.process.wait(20) == 0
        _, left = psutil.wait_procs(family, timeout=10)
        assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
        assert "Traceback" not in server.log()


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {re.match(r"[\w-]+", each)[0].replace("-", "_") for each in wanted}
    sources = [path for folder in ("tdcore", "app") for path in (ROOT / folder).rglob("*.py")]
    imported = set()
    for node in (node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if hasattr(node, "module") else [x.name for x in node.names]
            imported.update(name.split(".")[0] for name in names)
    homes = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"tdcore", "tdlab"}:
        assert declared & {each.lower().replace("-", "_") for each in homes[module]}, module


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("tdcore", "app", "assets"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "test"]):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    call(sys.executable, "-m", "build", "--wheel", str(source))
    return next((source / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", str(folder))
    return folder / "bin"


@pytest.mark.install
def test_the_wheel_holds_every_file(source, wheel):
    homes = {"tdcore": "tdcore", "app/tdlab": "tdlab", "assets": "tdlab/assets"}
    expected = {
        f"{home}/{path.relative_to(source / folder).as_posix()}"
        for folder, home in homes.items()
        for path in (source / folder).rglob("*.*")
    }
    assert expected <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.install
@pytest.mark.browser
@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_copy_serves_from_any_folder(
    origin, source, wheel, environment, browser, tmp_path
):
    target = str(wheel) if origin == "wheel" else f"git+{source.as_uri()}"
    call(environment / "pip", "uninstall", "-qy", "tdlab")
    call(environment / "pip", "install", "-q", "--no-compile", target)
    with Server((environment / "tdlab", "serve", "--no-browser"), cwd=tmp_path) as server:
        assert_learns(browser, server.url)
