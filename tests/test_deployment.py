"""A class's server: two processes under a path, with a password, alone and behind nginx."""

import asyncio
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar
from pathlib import Path

import psutil
import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

import tdcore as td
from harness import ROOT, TDLAB, Server, Tab, free_port
from tdlab import materials

PASSWORD = "sarsa"
NAMES = ["Plain.test", "secure.test:443", "https://Pasted.test:8443/tdlab/", "bücher.test"]


@pytest.fixture(scope="module")
def outside():
    return {"http": free_port(), "https": free_port()}


@pytest.fixture(scope="module")
def classroom(outside):
    names = [*NAMES, *(f"Class.Test:{port}" for port in outside.values())]
    flags = [f"--allow-origin={name}" for name in names]
    env = os.environ | {"TDLAB_PASSWORD": PASSWORD, "TDLAB_PREFIX": "/tdlab/"}
    command = (TDLAB, "serve", "--no-browser", "--processes", "2", *flags)
    with Server(command, "/tdlab/", prefix="/tdlab", env=env) as server:
        yield server


@pytest.fixture(scope="module")
def nginx(classroom, outside, tmp_path_factory):
    program = shutil.which("nginx") or pytest.skip("nginx is not installed")
    openssl = shutil.which("openssl") or pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("nginx")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=class.test -keyout key -out certificate"
    subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
    documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} http { access_log off; "
        + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{outside['http']}; listen 127.0.0.1:{outside['https']} ssl; "
        + "ssl_certificate certificate; ssl_certificate_key key; "
        + documented[1].replace("5006", str(classroom.port))
        + "} }"
    )
    proxy = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    while proxy.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", outside["https"])) == 0:
                break
        time.sleep(0.05)
    yield
    proxy.kill()
    proxy.wait()


def signed_in(server):
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(jar := CookieJar()))
    opener.open(f"{server.url}login?next=/tdlab/").close()
    opener.open(f"{server.url}login", f"username=student&password={PASSWORD}".encode()).close()
    return {"Cookie": "; ".join(f"{each.name}={each.value}" for each in jar)}


def page_token(server, headers):
    with urllib.request.urlopen(urllib.request.Request(server.url, headers=headers)) as reply:
        found = re.search(r'"token":\s*"([^"]+)"', reply.read().decode())
    return found and found[1]


def first_message(server, token, headers):
    async def connect():
        request = HTTPRequest(f"ws{server.url.removeprefix('http')}ws", headers=headers)
        connection = await websocket_connect(request, subprotocols=["bokeh", token])
        message = await connection.read_message()
        connection.close()
        return message

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
        return thread.submit(asyncio.run, connect()).result()


@pytest.mark.long
@pytest.mark.parametrize(
    "origin",
    [
        "http://plain.test",
        "https://plain.test",
        "https://secure.test",
        "https://pasted.test:8443",
        "http://xn--bcher-kva.test",
    ],
)
def test_an_allowed_origin_matches_what_a_browser_sends(classroom, origin):
    headers = signed_in(classroom) | {"Origin": origin}
    assert "ACK" in first_message(classroom, page_token(classroom, headers), headers)


@pytest.mark.parametrize("origin", ["http://other.test", "http://plain.test:81"])
def test_any_other_origin_is_refused(classroom, origin):
    headers = signed_in(classroom) | {"Origin": origin}
    with pytest.raises(HTTPClientError, match="403"):
        first_message(classroom, page_token(classroom, headers), headers)


def test_either_process_knows_who_has_signed_in(classroom):
    workers = [
        child
        for child in psutil.Process(classroom.process.pid).children()
        if any(each.status == "LISTEN" for each in child.net_connections())
    ]
    assert len(workers) == 2
    tokens, headers = [], signed_in(classroom)
    for resting in (*workers, workers[0]):
        resting.suspend()
        try:
            assert page_token(classroom, {}) is None
            if tokens:  # from the other process
                assert "ACK" in first_message(classroom, tokens[-1], headers)
            tokens.append(page_token(classroom, headers))
        finally:
            resting.resume()


@pytest.mark.long
@pytest.mark.browser
@pytest.mark.usefixtures("nginx")
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_behind_nginx_with_another_sites_cookies(browser, outside, scheme):
    host = f"class.test:{outside[scheme]}"
    link = td.Document(materials.by_name()["windy"].experiment).fragment()
    cookies = [(f"c{n}", b64encode(random.Random(n).randbytes(1500)).decode()) for n in range(3)]
    url = f"{scheme}://{host}/tdlab/#{link}"
    tab = Tab(browser, url, cookies=cookies, ignore_https_errors=True)
    for password in ("wrong", PASSWORD):
        tab.page.locator("input[name=password]").fill(password)
        assert tab.status.count() == 0
        with tab.page.expect_navigation():
            tab.page.keyboard.press("Enter")
    tab.wait_for(r"Episode \d\d of 200")
    assert (tab.errors, tab.hosts()) == ([], {host})
    assert not [
        each for each in tab.requests if each.startswith("http") and f"{scheme}:" not in each
    ]
    tab.close()


def is_healthy(port, prefix):
    recipe = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    command = re.search(r"^HEALTHCHECK .*? CMD (.*)", recipe, re.M)[1].replace("5006", str(port))
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env |= {} if prefix is None else {"TDLAB_PREFIX": prefix}
    return subprocess.run(["sh", "-c", command], env=env, capture_output=True).returncode == 0


@pytest.mark.long
def test_the_containers_health_check_finds_the_server_however_its_path_is_written(
    classroom, server
):
    for prefix in ("/tdlab", "/tdlab/", "tdlab", "tdlab/"):
        assert is_healthy(classroom.port, prefix), prefix
    for prefix in (None, "", "/"):
        assert is_healthy(server.port, prefix), prefix
    assert not is_healthy(classroom.port, None)
