"""The `tdlab` command. It loads the dashboard only to serve it."""

import atexit
import contextlib
import gc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

import tdcore as td
from tdlab.commands import console, interruption
from tdlab.typed_values import many_values, one_value

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _own_option(things: str, what: str) -> Any:
    about = f"A Python file with {what} of your own. It is run. May be repeated."
    return click.option(f"--{things}", f"own_{things}", multiple=True, type=FILE, help=about)


agents_option = _own_option("agents", "agents")
worlds_option = _own_option("worlds", "worlds or Gymnasium environments")
measures_option = _own_option("measures", "measures for studies")
Paths = tuple[Path, ...]


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input, and faults in the user's own code, get a message instead of a traceback."""
    from tdcore.experiments.user_files import UserFileError, describe_error, is_users_fault

    try:
        yield
    except Exception as error:
        if is_users_fault(error):
            raise click.ClickException(describe_error(error)) from None
        if isinstance(error, ValueError | UserFileError | OSError):
            raise click.ClickException(str(error)) from None
        raise


def load_own(
    agents: Paths, worlds: Paths, measures: Paths = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the agents and the worlds. A loader is imported only if there is a file for it."""
    found: tuple[dict[str, Any], dict[str, Any]] = {}, {}
    if agents or worlds or measures:
        from tdcore.experiments.user_measures import load_measures

        with plain_errors():
            for path in agents:
                found[0].update(td.load_agents(path))
            for path in worlds:
                found[1].update(td.load_worlds(path))
            for path in measures:
                load_measures(path)
    return found


def _assignments(read: Callable[[str], Any]) -> Any:
    def parse(_context: Any, _option: Any, texts: tuple[str, ...]) -> dict[str, Any]:
        values = {}
        for text in texts:
            name, equals, value = text.partition("=")
            if not equals:
                raise click.BadParameter(f"{text!r} must have the form NAME=VALUE")
            with plain_errors():
                values[name.strip().lower().replace("-", "_")] = read(value)
        return values

    return parse


set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_assignments(one_value),
    help="Gives the value to whatever has a setting of that name. May be repeated.",
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to, in place of a new one under tdlab-results.",
)


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        console.spell_what_cannot_be_printed()  # before --help, which comes before any callback
        atexit.register(gc.freeze)  # a last search for garbage only delays the exit
        return super().main(*arguments, **options)


@click.group(cls=Commands, invoke_without_command=True)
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
@click.option(
    "--prefix",
    default="",
    envvar="TDLAB_PREFIX",
    metavar="PATH",
    help="Serve under this path, behind a proxy.",
)
@click.option(
    "--processes",
    default=1,
    type=click.IntRange(1, 64),
    show_default=True,
    help="Server processes. For a class, one for each core.",
)
@click.option(
    "--password",
    envvar="TDLAB_PASSWORD",
    help="Ask visitors for this. Safer given as TDLAB_PASSWORD in the environment.",
)
@click.option(
    "--materials",
    "folders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of your own lessons (.md) and presets (.toml). May be repeated.",
)
@agents_option
@worlds_option
@measures_option
def serve(
    own_agents: Paths, own_worlds: Paths, own_measures: Paths, folders: Paths, **options: Any
) -> None:
    """Serve the dashboard."""
    from tdlab import limits, materials
    from tdlab.server import serving

    load_own(own_agents, own_worlds, own_measures)
    with plain_errors():
        for folder in folders:
            materials.add_folder(folder)
        for title, document in materials.everything():
            try:
                limits.check_document(document)
            except ValueError as error:
                raise ValueError(f"{title}: {error}") from None
    serving.serve(serving.Options(**options))


@main.command()
@click.argument("experiment")
@set_option
@out_option
@agents_option
@worlds_option
def run(
    experiment: str,
    settings: dict[str, Any],
    out: Path | None,
    own_agents: Paths,
    own_worlds: Paths,
) -> None:
    """Play a preset, experiment file, link or CSV problem once, and write CSV and a report."""
    with interruption.listening() as signals, plain_errors():
        from tdlab.commands import batch

        load_own(own_agents, own_worlds)
        document = batch.override(batch.find(experiment), settings)
        batch.run(document, batch.OutputFolder(out, experiment), signals)


@main.command()
@click.argument("experiment")
@click.option("--runs", type=int, help="Seeds for each setting.")
@set_option
@click.option(
    "--sweep",
    "sweeps",
    multiple=True,
    metavar="NAME=A,B,…",
    callback=_assignments(many_values),
    help="Run each of these values. At most twice.",
)
@click.option(
    "--without-changes",
    is_flag=True,
    help="Leave out the experiment's mid-run changes and actions, which a study cannot repeat.",
)
@click.option("--workers", type=click.IntRange(1), help="Cores to use, instead of all.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@out_option
@agents_option
@worlds_option
@measures_option
def study(
    experiment: str,
    runs: int | None,
    settings: dict[str, Any],
    sweeps: dict[str, Any],
    without_changes: bool,
    out: Path | None,
    own_agents: Paths,
    own_worlds: Paths,
    own_measures: Paths,
    **where: Any,
) -> None:
    """Run a preset, an experiment file or a link from many seeds, and write CSV and a report."""
    settings |= {} if runs is None else {"runs": runs}
    with interruption.listening() as signals, plain_errors():
        from tdlab.commands import batch

        load_own(own_agents, own_worlds, own_measures)
        document = batch.plan_study(batch.find(experiment), settings, sweeps, without_changes)
        batch.study(document, batch.OutputFolder(out, experiment), signals, **where)


@main.command(name="list")
@agents_option
@worlds_option
def list_names(own_agents: Paths, own_worlds: Paths) -> None:
    """Name the worlds, agents and presets."""
    from tdcore import agents, planning, worlds
    from tdlab import material_files

    users_agents, users_worlds = load_own(own_agents, own_worlds)
    methods: dict[str, Any] = {**agents.AGENTS, **planning.PLANNERS, **users_agents}
    kinds = worlds.WORLDS | users_worlds
    presets = list(material_files.preset_titles())
    sections = {
        "Worlds": {name: kind.title for name, kind in kinds.items()},
        "Agents": {name: kind.title for name, kind in methods.items()},
        "Presets, for tdlab run": {name: title for name, title, study in presets if not study},
        "Presets, for tdlab study": {name: title for name, title, study in presets if study},
    }
    for heading, titles in sections.items():
        click.echo("\n".join([heading, *(f"  {name:<26}{titles[name]}" for name in titles), ""]))


@main.command()
@click.argument("file", type=FILE)
@click.option("--against", required=True, metavar="AGENT", help="A built-in agent, such as sarsa.")
@set_option
def check(file: Path, against: str, settings: dict[str, Any]) -> None:
    """Feed your agent and a built-in one the same steps, and show where they first differ."""
    from tdcore.explaining import checking
    from tdcore.settings import look_up

    agreed = True
    with plain_errors():
        reference = look_up(td.agents.AGENTS, against, "agent")
        for kind in td.load_agents(file).values():
            pair = checking.on_equal_terms(kind, reference, settings)
            agrees, report = checking.check(*pair)
            click.echo(report)
            agreed &= agrees
    raise SystemExit(0 if agreed else 1)


@main.command(name="compile")
def compile_agents() -> None:
    """Compile every agent now, so that long runs reach full speed sooner."""
    from tdcore.backend.recipes import why_no_compiler
    from tdlab.server import precompiling

    if reason := why_no_compiler():
        click.echo(f"Nothing was compiled, as {reason}. Everything runs as plain Python.")
        return
    for title in precompiling.compile_all():
        click.echo(f"Compiled {title}")
