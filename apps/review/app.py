"""The app's frame: its server, navigation, reviewer's name and undo."""

from collections.abc import Callable
from importlib import import_module
from importlib.resources import files
from urllib.parse import quote, unquote

import streamlit as st
from starlette.middleware import Middleware

from ...curate.errors import CurlyarrowError
from ..serving import Access, Gate
from ..workbench import Workbench
from . import show
from .picture import DOWNLOADS
from .visit import Visit

# By section, each page's name and icon. A page's module is loaded when it is first visited.
_PAGES = {
    "Curate": {
        "overview": "dashboard",
        "duplicates": "content_copy",
        "mechanisms": "fact_check",
        "spectators": "water_drop",
        "suspects": "help",
        "editor": "gesture",
        "step": "link",
    },
    "Data": {"browse": "search", "import": "upload", "generate": "auto_awesome", "versions": "history"},
    "Models": {"train": "model_training", "predict": "east", "pathways": "alt_route", "jobs": "schedule"},
}
_NAME_COOKIE = "curlyarrow_reviewer"
_STYLE = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("style.css", "picture.css"))


def serve(bench: Workbench, access: Access) -> None:
    def main() -> None:
        _frame(bench, access)

    config = {
        "server.address": access.host,
        "server.port": access.port,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        "runner.postScriptGC": False,  # a full collection after every click costs more than the click
        "theme.light.primaryColor": "#0072b2",
        "theme.dark.primaryColor": "#2b8fd0",
    }
    st.App(main, routes=[DOWNLOADS], middleware=[Middleware(Gate, access=access)]).run(config=config)


def _frame(bench: Workbench, access: Access) -> None:
    st.set_page_config(page_icon="⤻", layout="wide", initial_sidebar_state=220)
    st.html(f"<style>{_STYLE}</style>")
    visit = Visit(bench.as_reviewer(_reviewer(bench, access)), {})
    for name, icon in (entry for section in _PAGES.values() for entry in section.items()):
        visit.pages[name] = st.Page(
            _bound(name, visit),
            title=name.title(),
            icon=f":material/{icon}:",
            url_path="home" if name == "mechanisms" else name,
            default=name == "mechanisms",
            visibility="hidden" if name == "step" else "visible",
        )
    # The default page answers only at the root, so its name gets an entry of its own.
    by_name = st.Page(_bound("mechanisms", visit), title="Mechanisms", url_path="mechanisms", visibility="hidden")
    sections = {section: [visit.pages[name] for name in names] for section, names in _PAGES.items()}
    page = st.navigation(sections | {"Curate": [*sections["Curate"], by_name]}, expanded=True)
    _undo_button(visit)
    with st.container():  # always present, so that a notice does not move the page's widgets
        visit.show_notice()
    try:
        page.run()
    except CurlyarrowError as error:
        show.message(str(error), "error")


def _bound(name: str, visit: Visit) -> Callable[[], None]:
    module = "importing" if name == "import" else name
    return lambda: import_module(f".pages.{module}", __package__).page(visit)


def _reviewer(bench: Workbench, access: Access) -> str:
    if access.identity_header:
        name = st.context.headers.get(access.identity_header, "")
        with st.sidebar:
            show.text(f"Signed in as {name}")
        return name
    # On a shared server the login is the server's, not the visitor's.
    usual = unquote(st.context.cookies.get(_NAME_COOKIE, "")) or ("" if access.token else bench.reviewer)
    name = st.sidebar.text_input("Your name", usual, key="reviewer").strip()
    if name != usual:  # so that a reload does not lose it
        cookie = f"{_NAME_COOKIE}={quote(name, safe='')}; path=/; max-age=31536000; samesite=strict"
        st.sidebar.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)
    return name


def _undo_button(visit: Visit) -> None:
    latest, undone = visit.bench.undo_and_redo()
    with st.sidebar:
        visit.button(
            "Undo",
            f"undo-{latest and latest.id}",
            lambda: latest and visit.bench.undo(latest.id),
            "Undone.",
            shortcut="U",
            disabled=not latest,
            width="stretch",
        )
        if undone:
            visit.button("Redo", f"redo-{undone}", lambda: visit.bench.undo(undone), "Redone.", width="stretch")
        if latest:
            show.text(f"Your last change: {latest.action} {latest.why}", muted=True)
