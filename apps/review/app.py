"""The app's frame: its server, its pages, and the notice that tells what an action did."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.resources import files
from typing import Literal

import streamlit as st
from starlette.middleware import Middleware

from ...curate.errors import CurlyarrowError
from ..serving import Access, Gate
from ..workbench import Workbench
from . import address, show, sidebar
from .picture import DOWNLOADS
from .queue import shown_step
from .visit import Memory, Notice, Visit

# By section, each page's name and icon. A page's module is loaded when it is first visited.
_PAGES = {
    "Curate": {
        "overview": "dashboard",
        "mechanisms": "account_tree",
        "flagged": "flag",
        "review": "fact_check",
        "disputes": "forum",
        "duplicates": "content_copy",
        "spectators": "water_drop",
        "suspects": "help",
        "editor": "gesture",
    },
    "Data": {"browse": "search", "import": "upload", "generate": "auto_awesome", "versions": "history"},
    "Models": {
        "train": "model_training",
        "predict": "east",
        "pathways": "alt_route",
        "explain": "psychology_alt",
        "jobs": "schedule",
    },
}
_UNLISTED = ("step", "mechanism")
_HOME = "flagged"
_NOTICE_SECONDS = 6  # for plain success, as in style.css; any other notice waits to be dismissed
_STYLE = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("style.css", "picture.css"))
_SCRIPT = files(__package__).joinpath("frame.js").read_text("utf-8")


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
        "client.showErrorLinks": False,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        "runner.postScriptGC": False,  # a full collection after every click costs more than the click
        "runner.fastReruns": False,  # or a second press would be handled while the first is still writing
        "theme.light.primaryColor": "#0072b2",
        "theme.dark.primaryColor": "#2b8fd0",
    }
    st.App(main, routes=[DOWNLOADS], middleware=[Middleware(Gate, access=access)]).run(config=config)


def _frame(bench: Workbench, access: Access) -> None:
    st.set_page_config(page_icon="⤻", layout="wide", initial_sidebar_state=220)
    st.markdown(f"<style>{_STYLE}</style>", unsafe_allow_html=True)  # `st.html` loads later, and the page would jump
    st.sidebar.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    memory: Memory = st.session_state.setdefault("memory", Memory())
    visit = Visit(bench, partial(sidebar.name_now, access), memory)
    page = _navigation(visit)
    _arrive(visit, page)
    notices = st.container(key="notices")
    try:
        visit.bench = bench.as_reviewer(sidebar.name_field(bench, access))
        try:
            page.run()
        except CurlyarrowError as error:
            _explain(visit, error)
        with notices:
            _notice(visit)
        sidebar.undo_buttons(visit)  # last, so that it knows of a change that the page has just made
        for task in visit.afterwards:
            task()
    except CurlyarrowError as error:
        _explain(visit, error)


def _navigation(visit: Visit) -> st.Page:
    def run(name: str) -> Callable[[], None]:
        module = "importing" if name == "import" else name
        return lambda: import_module(f".pages.{module}", __package__).page(visit)

    def page(name: str, icon: str | None = None) -> st.Page:
        visibility: Literal["visible", "hidden"] = "visible" if icon else "hidden"
        visit.pages[name] = st.Page(run(name), title=name.title(), icon=icon, url_path=name, visibility=visibility)
        return visit.pages[name]

    sections = {
        section: [page(name, f":material/{icon}:") for name, icon in icons.items()] for section, icons in _PAGES.items()
    }
    # The default page answers only at the root, and links to it are faulty, so it is a second, hidden entry.
    home = st.Page(run(_HOME), title=_HOME.title(), url_path="home", default=True, visibility="hidden")
    sections["Curate"] += [home, *map(page, _UNLISTED)]
    return st.navigation(sections, expanded=True)


def _arrive(visit: Visit, page: st.Page) -> None:
    """Go where the last action leads, and forget what belonged to the page before."""
    memory, name = visit.memory, page.title.lower()
    if memory.go_to:
        (target, parameters), memory.go_to = memory.go_to, None
        visit.go(target, **parameters)
    was_sent_here, memory.is_being_sent = memory.is_being_sent, False
    if memory.page == name:
        return
    memory.page, memory.on_page = name, {}
    if memory.notice and time.monotonic() - memory.notice.made > _NOTICE_SECONDS:
        memory.notice = None
    if not was_sent_here and (sent := address.as_sent()).keys() - st.query_params.keys():
        st.switch_page(page, query_params=sent)


def _explain(visit: Visit, error: CurlyarrowError) -> None:
    show.message(Notice.of_error(error).text, "error")
    visit.show_remedy(error.remedy)


def _notice(visit: Visit) -> None:
    """It floats over the page, so that nothing moves under the pointer."""
    if not (notice := visit.memory.notice):
        return
    if notice.tone == "success" and not notice.step:
        if time.monotonic() - notice.made < _NOTICE_SECONDS:
            show.passing_message(notice.text, notice.made)
        return
    with st.container(key="notice", gap="xsmall"):
        show.message(notice.text, notice.tone)
        if notice.step and notice.step != shown_step(visit):
            show.step(visit.bench.step(notice.step), small=True, narrow=True)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Dismiss", on_click=setattr, args=(visit.memory, "notice", None))
            visit.show_remedy(notice.remedy)
            if notice.step:
                visit.link("step", f"Open step {notice.step}", step=notice.step)
