"""The `tdlab` command. It loads the dashboard only to serve it."""

import contextlib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
agents_option = click.option(
    "--agents",
    "agent_files",
    multiple=True,
    type=FILE,
    help="A Python file with agents of your own. It is run. May be repeated.",
)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input, and faults in the user's own agent, get a message instead of a traceback."""
    from tdcore.own_agents import AgentFileError, describe_error, is_users_fault

    try:
        yield
    except Exception as error:
        if is_users_fault(error):
            raise click.ClickException(describe_error(error)) from None
        if isinstance(error, ValueError | AgentFileError | OSError):
            raise click.ClickException(str(error)) from None
        raise


def load_agent_files(paths: tuple[Path, ...]) -> None:
    import tdcore as td

    with plain_errors():
        for path in paths:
            td.load_agents(path)


def assignments(_context: Any, _option: Any, texts: tuple[str, ...]) -> dict[str, Any]:
    """NAME=VALUE, where a value is written as in TOML, or is a bare word."""
    values = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.BadParameter(f"{text!r} must have the form NAME=VALUE")
        values[name] = {"True": True, "False": False}.get(value, value)
        with contextlib.suppress(tomllib.TOMLDecodeError):
            values[name] = tomllib.loads(f"value = {value}")["value"]
    return values


@click.group(invoke_without_command=True)
@click.version_option(package_name="tdlab")
@click.pass_context
def main(context: click.Context) -> None:
    """Watch temporal-difference learning, live. With no command, serves the page."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


@main.command()
@click.option("--port", default=5006, type=click.IntRange(1, 65535), show_default=True)
@click.option(
    "--address",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. 0.0.0.0 lets other machines in.",
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="HOST[:PORT]",
    help="Another name under which browsers open the page. May be repeated.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page in a browser.")
@agents_option
def serve(
    port: int,
    address: str,
    origins: tuple[str, ...],
    no_browser: bool,
    agent_files: tuple[Path, ...],
) -> None:
    """Serve the dashboard."""
    load_agent_files(agent_files)
    from tdlab import server

    server.serve(address, port, origins, open_browser=not no_browser)


@main.command()
@click.argument("file", type=FILE)
@click.option("--against", required=True, metavar="AGENT", help="A built-in agent, such as sarsa.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="A setting for either agent, or both. May be repeated.",
)
def check(file: Path, against: str, settings: dict[str, Any]) -> None:
    """Feed your agent and a built-in one the same steps, and show where they first differ."""
    import tdcore as td
    from tdcore import checking
    from tdcore.settings import look_up

    agreed = True
    with plain_errors():
        reference = look_up(td.agents.AGENTS, against, "agent")
        for kind in td.load_agents(file).values():
            pair = checking.on_equal_terms(kind, reference, settings)
            difference, steps = checking.first_difference(*pair)
            titles = f"Your {kind.title}", reference.title
            if difference:
                click.echo(checking.describe(difference, titles))
            else:
                click.echo(f"{titles[0]} agrees with {titles[1]} after each of {steps:,} steps.")
            agreed &= not difference
    raise SystemExit(0 if agreed else 1)


@main.command(name="compile")
def compile_agents() -> None:
    """Compile every agent now, so that none pauses on first use."""
    from tdlab import compiler

    for title in compiler.compile_all():
        click.echo(f"Compiled {title}")
