"""Commands that serve pages."""

import socket
import sys
from pathlib import Path
from typing import Annotated
lazy import threading
lazy import webbrowser

from typer import Argument, Option, Typer

from ...curate.errors import ConflictError, InvalidError
from .files import tell_imports
from .options import HERE, PROJECT_VARIABLE, AsJson, Host, OpenBrowser, Port, ProjectFolder, workbench
from .output import emit, note, say
lazy from ..browse.site import serve as serve_snapshot
lazy from ..review.app import serve as serve_review
lazy from ..serving import Access
lazy from ..workbench import Workbench

commands = Typer()

_LOOPBACK = "127.0.0.1"
_APP_PORT, _BROWSE_PORT = 8501, 8001  # Streamlit's and Datasette's usual ones
_START_UP_SECONDS = 2


def _announce(what: str, access: Access, open_browser: bool) -> None:
    say(f"{what} is at {access.url} (Ctrl+C stops it).")
    sys.stdout.flush()
    if open_browser and sys.stdout.isatty():
        opener = threading.Timer(_START_UP_SECONDS, webbrowser.open, [access.url])
        opener.daemon = True
        opener.start()


@commands.command()
def review(
    port: Port = _APP_PORT, host: Host = _LOOPBACK, open_browser: OpenBrowser = True, project: ProjectFolder = HERE
) -> None:
    """Open the review app: duplicates, mechanisms, spectators, the editor and versions.

    Example: curlyarrow review --port 8600
    """
    bench = workbench(project)
    access = Access.choose(host, port, bench.settings.server.identity_header, invited=bench.invited)
    bench.overview()  # any checking again is done now, and not in the first visitor's time

    bench.keep_jobs_running()
    _announce("The review app", access, open_browser)
    serve_review(bench, access)


@commands.command()
def invite(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="With none, list who is invited.")] = None,
    revoke: Annotated[bool, Option("--revoke", help="End this person's link.")] = False,
    address: Annotated[
        str | None, Option("--url", metavar="URL", help="Where the app is served; by default this host, port 8501.")
    ] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Print a personal link to the review app, which fixes the reviewer's name. It replaces their earlier link.

    Example: curlyarrow invite Ben --url https://lab.example.org
    """
    bench = workbench(project)
    if name is None:
        if revoke:
            raise InvalidError("Say whose link to revoke.")
        for invited in bench.invitees():
            if as_json:
                emit({"name": invited})
            else:
                say(invited)
    elif revoke:
        bench.revoke_invitation(name)
        say(f"{name}'s link no longer works. Their votes stand.")
    else:
        address = address or f"http://{socket.gethostname()}:{_APP_PORT}"
        link = f"{address.rstrip('/')}/?token={bench.invite(name)}"
        if as_json:
            emit({"name": name, "link": link})
        else:
            say(link)
        note(f"Whoever opens this link works as {name}. It cannot be shown again.")


@commands.command()
def browse(
    snapshot: Annotated[str | None, Argument(metavar="[SNAPSHOT]", help="By default the latest.")] = None,
    port: Port = _BROWSE_PORT,
    host: Host = _LOOPBACK,
    public: Annotated[bool, Option("--public", help="Let in anyone who can reach the address.")] = False,
    open_browser: OpenBrowser = True,
    project: ProjectFolder = HERE,
) -> None:
    """Serve a read-only copy of a snapshot with Datasette: pictures, facets, SQL and a JSON API.

    Example: curlyarrow browse v1
    """
    bench = workbench(project)
    chosen = bench.snapshot(snapshot)
    access = Access.choose(host, port, bench.settings.server.identity_header, public, bench.invited)
    serve_snapshot(
        bench.browsable(chosen), chosen, access, lambda: _announce(f"Snapshot {chosen.name}", access, open_browser)
    )


@commands.command()
def demo(
    port: Port = _APP_PORT,
    app: Annotated[bool, Option("--app/--no-app", help="Open the review app, or only import.")] = True,
    open_browser: OpenBrowser = True,
    project: Annotated[
        Path, Option("--project", envvar=PROJECT_VARIABLE, metavar="DIR", help="Where the demo project goes.")
    ] = Path("curlyarrow-demo"),
) -> None:
    """Make a project from the model-written starter set, and open the app.

    Example: curlyarrow demo
    """
    bench = workbench(project, "demo", required=False)
    bench = bench if bench.has_project else Workbench.create(project, "demo")
    if not bench.holds_only_the_demo():
        raise ConflictError(f"{project} holds steps of your own: give the demo a new folder with --project.")
    tell_imports(bench.import_demo())
    if not bench.snapshots():
        bench.snapshot_to_train_on()
    note("The built-in model needs no training. Try: curlyarrow predict 'CCCCBr.[C-]#N'")
    if app:
        review(port, _LOOPBACK, open_browser, project)
