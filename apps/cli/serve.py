"""Commands that serve pages."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ...curate.errors import CurlyarrowError
from ...train.presets import Preset, Run
from .files import import_all
from .options import HERE, PROJECT_VARIABLE, Host, OpenBrowser, Port, ProjectFolder, open_project
from .output import note, say
from .training import train

if TYPE_CHECKING:
    from ..serving import Access

commands = Typer()

_LOOPBACK = "127.0.0.1"


def _announce(what: str, access: "Access", open_browser: bool) -> None:
    import threading
    import webbrowser

    say(f"{what} is at {access.url} (Ctrl+C stops it).")
    sys.stdout.flush()
    if open_browser and sys.stdout.isatty():
        opener = threading.Timer(2, webbrowser.open, [access.url])
        opener.daemon = True
        opener.start()


@commands.command()
def review(
    port: Port = 8501, host: Host = _LOOPBACK, open_browser: OpenBrowser = True, project: ProjectFolder = HERE
) -> None:
    """Open the review app: duplicates, mechanisms, spectators, the editor and versions.

    Example: curlyarrow review --port 8600
    """
    from ..serving import Access

    opened = open_project(project, checked=True)
    access = Access.choose(host, port, opened.settings)

    from ..review.app import serve

    _announce("The review app", access, open_browser)
    serve(opened, access)


@commands.command()
def browse(
    snapshot: Annotated[str | None, Argument(metavar="[SNAPSHOT]", help="By default the latest.")] = None,
    port: Port = 8001,
    host: Host = _LOOPBACK,
    public: Annotated[bool, Option("--public", help="Let in anyone who can reach the address.")] = False,
    open_browser: OpenBrowser = True,
    project: ProjectFolder = HERE,
) -> None:
    """Serve a read-only copy of a snapshot with Datasette: pictures, facets, SQL and a JSON API.

    Example: curlyarrow browse v1
    """
    from ...db.versions.snapshot import find_snapshot
    from ..browse.site import serve
    from ..serving import Access

    opened = open_project(project)
    chosen, access = find_snapshot(opened.snapshots, snapshot), Access.choose(host, port, opened.settings, public)
    serve(chosen, opened.cache, access, lambda: _announce(f"Snapshot {chosen.name}", access, open_browser))


@commands.command()
def demo(
    port: Port = 8501,
    app: Annotated[bool, Option("--app/--no-app", help="Open the review app, or only import and train.")] = True,
    open_browser: OpenBrowser = True,
    project: Annotated[
        Path, Option("--project", envvar=PROJECT_VARIABLE, metavar="DIR", help="Where the demo project goes.")
    ] = Path("curlyarrow-demo"),
) -> None:
    """Make a project from the model-written starter set, open the app, and train quick models meanwhile.

    Example: curlyarrow demo
    """
    from ...curate.starter import STARTER_FILE, flawed_records, starter_records
    from ...db.overview import first_file
    from ...db.project import Project
    from ...train.registry import list_models
    from ..jobs.tasks import submit_training

    opened = Project(project) if Project.exists(project) else Project.create(project)
    if first_file(opened) not in (None, STARTER_FILE):
        raise CurlyarrowError(f"{project} holds steps of your own: give the demo a new folder with --project.")
    import_all(opened, {STARTER_FILE: starter_records, "flawed submissions": flawed_records}, "demo", as_json=False)
    note(f"Once the models are saved, try: curlyarrow predict 'CCCCBr.[C-]#N' --project {project}")
    if not app:
        train(preset=Preset.QUICK, reviewer="demo", project=project)
        return
    if not list_models(opened.models):
        submit_training(opened, "train", Run(preset=Preset.QUICK), None, "demo")
        note("Quick models are training: the Train page shows how far they are.")
    review(port, _LOOPBACK, open_browser, project)
