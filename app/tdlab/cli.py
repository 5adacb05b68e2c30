"""The `tdlab` command. It loads the dashboard only to serve it."""

import click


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
def serve(port: int, address: str, origins: tuple[str, ...], no_browser: bool) -> None:
    """Serve the dashboard."""
    from tdlab import server

    server.serve(address, port, origins, open_browser=not no_browser)


@main.command(name="compile")
def compile_agents() -> None:
    """Compile every agent now, so that none pauses on first use."""
    from tdlab import compiler

    for title in compiler.compile_all():
        click.echo(f"Compiled {title}")
