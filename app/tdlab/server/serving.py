"""Serving the page."""

import errno
import logging
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import threading
import time
import traceback
import webbrowser
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import click
import panel as pn
from tornado.process import task_id
from tornado.websocket import WebSocketClosedError

from tdcore.backend.builds import load_numba
from tdcore.backend.recipes import why_no_compiler
from tdcore.runs.checkpoints import Checkpoints
from tdlab import asset_files, limits
from tdlab.playback.study_pool import POOL
from tdlab.server import housekeeping, precompiling
from tdlab.server.pages import create_page

EVERYWHERE = ("0.0.0.0", "::", "")
NOISY_LOGS = (
    "asyncio",
    "tornado.application",
    "bokeh.server.protocol_handler",
    "bokeh.server.views.ws",
)
BOKEH_CONNECTION = ("bokeh", "server", "connection.py")


class Options(NamedTuple):
    address: str
    port: int
    origins: tuple[str, ...]
    no_browser: bool
    prefix: str
    processes: int
    password: str | None


def _warm_up(first: bool) -> None:
    """Numba loads while the browser starts, and the agents compile in idle time."""
    load_numba()
    if first and not why_no_compiler():
        multiprocessing.get_context("spawn").Process(
            target=precompiling.when_idle, daemon=True
        ).start()


def _as_browsers_send(origin: str) -> set[str]:
    """In small letters and ASCII, and over https without its port 443. It may be a whole URL."""
    host = urlsplit(origin if "//" in origin else f"//{origin}").netloc
    host = host.lower().encode("idna").decode()
    return {host, host.removesuffix(":443")}


def _open_server(options: Options) -> Any:
    address, port = options.address, options.port
    hosts = ["localhost", "127.0.0.1", socket.gethostname() if address in EVERYWHERE else address]
    origins = [*(f"{host}:{port}" for host in hosts if ":" not in host), *options.origins]
    login: dict[str, Any] = {}
    if options.password:
        login = {"basic_auth": options.password, "cookie_secret": secrets.token_urlsafe(32)}
        login["login_template"] = str(asset_files.path("login.html"))
    # The HTML is the same for everyone, and a tab's page is built when its websocket opens. Built
    # for the HTML, it would be built again whenever the websocket reached another process.
    pn.config.reuse_sessions = True
    pn.config.session_key_func = lambda request: b"dark" in request.arguments.get("theme", [])
    try:
        return pn.serve(
            {"/": create_page},
            address=address,
            port=port,
            prefix=options.prefix,
            num_procs=options.processes,
            websocket_origin=[form for each in origins for form in _as_browsers_send(each)],
            # These would be copied into the token, which comes back as one header of the websocket.
            include_cookies=[],
            include_headers=[],
            title="tdlab",
            location=False,  # Panel's would add an entry to the browser's history at every Back
            liveness=True,
            check_unused_sessions_milliseconds=1000,
            unused_session_lifetime_milliseconds=4000,
            start=False,
            show=False,
            verbose=False,
            **login,
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise click.ClickException(
                f"Port {port} is already in use. Stop the program that has it, or choose another: "
                f"tdlab serve --port {port % 65535 + 1}"
            ) from None
        raise click.ClickException(f"Cannot listen on {address}:{port}: {error.strerror}") from None
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--allow-origin") from None


def _worth_logging(record: logging.LogRecord) -> bool:
    """A tab that closes while a message is on its way is no fault."""
    if not record.exc_info:
        return "connection was closed" not in record.getMessage()
    _, error, trace = record.exc_info
    sources = [Path(frame.filename).parts[-3:] for frame in traceback.extract_tb(trace)]
    sessionless = isinstance(error, AssertionError) and sources[-1:] == [BOKEH_CONNECTION]
    return not (sessionless or isinstance(error, WebSocketClosedError))


def _follow_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


def serve(options: Options) -> None:
    Checkpoints.shared_bytes = limits.CHECKPOINT_BYTES // options.processes
    POOL.cores = max(POOL.cores // options.processes, 1)
    housekeeping.prepare_process()
    for name in NOISY_LOGS:
        logging.getLogger(name).addFilter(_worth_logging)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    parent = os.getpid()
    server = _open_server(options)  # with several processes, only the children return from this
    if os.getpid() != parent:
        threading.Thread(target=_follow_parent, args=(parent,), daemon=True).start()
    first = not task_id()
    threading.Thread(target=_warm_up, args=(first,), daemon=True).start()

    host = "localhost" if options.address in (*EVERYWHERE, "127.0.0.1") else options.address
    url = f"http://{host}:{options.port}/{options.prefix.strip('/')}".rstrip("/") + "/"
    if first:
        click.echo(f"tdlab is at {url} (Ctrl-C stops it)")
    if first and not options.no_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.run_until_shutdown()
