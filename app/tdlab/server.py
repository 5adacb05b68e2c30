"""Serving the page."""

import errno
import gc
import multiprocessing
import socket
import threading
import webbrowser

import click
import panel as pn

from tdlab import compiler, resources
from tdlab.dashboard import create_page

EVERYWHERE = ("0.0.0.0", "::", "")


def _warm_up() -> None:
    """The first agent compiles while the browser starts, and the rest in idle time."""
    resources.first_experiment().start()
    multiprocessing.get_context("spawn").Process(target=compiler.when_idle, daemon=True).start()


def serve(address: str, port: int, origins: tuple[str, ...], open_browser: bool) -> None:
    hosts = ["localhost", "127.0.0.1", socket.gethostname() if address in EVERYWHERE else address]
    try:
        server = pn.serve(
            {"/": create_page},
            address=address,
            port=port,
            websocket_origin=[*(f"{host}:{port}" for host in hosts if ":" not in host), *origins],
            title="tdlab",
            liveness=True,
            start=False,
            show=False,
            verbose=False,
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

    # The libraries' objects live for ever. Scanning them would stall every tab now and then.
    gc.freeze()
    threading.Thread(target=_warm_up, daemon=True).start()

    url = f"http://{'localhost' if address in (*EVERYWHERE, '127.0.0.1') else address}:{port}/"
    click.echo(f"tdlab is at {url} (Ctrl-C stops it)")
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.run_until_shutdown()
