"""Drawing from Python, from the command line and from a page."""

import json
from xml.etree import ElementTree

import httpx
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from curlyarrow.apps.api import InvalidError, NotFoundError, Record, Workbench
from curlyarrow.apps.cli import app
from curlyarrow.curate.errors import CurlyarrowError
from support import PRIMARY_CATION, SN2, respelled, served

SOLVOLYSIS = ["CC(C)(C)Br>>C[C+](C)C.[Br-]", "C[C+](C)C.O>>CC(C)(C)[OH2+]", "CC(C)(C)[OH2+].O>>CC(C)(C)O.[OH3+]"]


def arrows_and_words(svg):
    root = ElementTree.fromstring(svg)
    return len(root.findall(".//*[@class='arrow']")), ["".join(text.itertext()) for text in root.findall(".//{*}text")]


def draw(*arguments):
    return CliRunner().invoke(app, ["draw", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def bench(bench):
    bench.create_mechanism("RBr > ROH", SOLVOLYSIS, conditions="water, 25 °C", citation="Notebook 3")
    return bench


def test_a_mechanism_is_drawn_with_what_is_on_record_unless_told_otherwise(bench):
    arrows, words = arrows_and_words(bench.draw("RBr > ROH").svg())
    assert arrows == 4 and {"RBr > ROH", "water, 25 °C", "Notebook 3"} <= set(words)
    _, words = arrows_and_words(bench.draw(bench.mechanism(1), title="SN1", citation="").svg())
    assert "SN1" in words and "Notebook 3" not in words


@pytest.mark.parametrize("ending", ["cdxml", "mrv"])
def test_a_scheme_that_comes_back_to_its_project_adds_no_step(bench, tmp_path, ending):
    bench.draw("RBr > ROH", tmp_path / f"back.{ending}")
    summary = bench.import_file(tmp_path / f"back.{ending}")
    assert (summary.added, summary.skipped) == (0, len(SOLVOLYSIS))
    assert [mechanism.name for mechanism in bench.mechanisms()] == ["RBr > ROH"]


@pytest.mark.parametrize("slip", ["roh", "RBr to ROH"])
def test_a_mechanism_that_is_not_found_has_near_names_suggested(bench, slip):
    with pytest.raises(NotFoundError, match=r"Did you mean 'RBr > ROH'\?"):
        bench.draw(slip)


def test_a_models_spelling_of_a_stored_step_is_that_step_but_a_persons_is_a_duplicate(bench):
    bench.add(SN2)
    other = respelled(SN2, 1)
    assert bench.add_records([Record(other, "prediction", metadata={"origin": "model-made"})], "add").added == 0
    assert bench.add(other).added == 1


def test_steps_mechanisms_and_drawings_show_themselves_in_a_notebook(bench):
    shown = bench.step(3), bench.check(SN2), bench.mechanism(1), bench.draw([1, 2])
    assert [arrows_and_words(thing._repr_svg_())[0] for thing in shown] == [2, 2, 4, 2]
    assert bench.check("nonsense")._repr_svg_() is None


@pytest.mark.parametrize(
    ("what", "options", "error", "words"),
    [
        ("Swern", {}, NotFoundError, "no mechanism 'Swern'"),
        (99, {}, NotFoundError, "99"),
        ([SN2, "C(>>C"], {}, InvalidError, "Step 2 cannot be drawn"),
        ([], {}, InvalidError, "no step"),
        ([SN2] * 501, {}, InvalidError, "500 steps"),
        (None, {}, InvalidError, "whole number"),
        (1, {"width": 5}, InvalidError, "width"),
        (1, {"output": "scheme.jpg"}, InvalidError, r"\.cdxml"),
    ],
)
def test_what_cannot_be_drawn_is_refused(bench, what, options, error, words):
    with pytest.raises(error, match=words):
        bench.draw(what, **options)


@pytest.mark.parametrize(
    ("ending", "start"),
    [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("cdxml", b"<?xml"), ("mrv", b"<?xml")],
)
def test_the_ending_sets_the_format_and_no_file_is_replaced_unasked(bench, tmp_path, ending, start):
    arguments = "RBr > ROH", "--output", tmp_path / f"scheme.{ending}", "--project", bench.folder
    assert "3 steps" in draw(*arguments).stdout and arguments[2].read_bytes().startswith(start)
    with pytest.raises(CurlyarrowError, match="already exists"):
        draw(*arguments)
    assert draw(*arguments, "--force", "--plain").exit_code == 0


@pytest.mark.parametrize(
    "dump", [lambda answers: json.dumps(answers, indent=2), lambda answers: json.dumps(answers[0])]
)
def test_a_route_is_drawn_from_a_searchs_answer_without_a_project(tmp_path, dump):
    (tmp_path / "routes.json").write_text(dump([{"routes": [{"steps": [SN2]}, {"steps": SOLVOLYSIS}]}]))
    arguments = "--input", tmp_path / "routes.json", "--output", tmp_path / "route.svg", "--project", tmp_path
    draw(*arguments, "--route", 2)
    assert arrows_and_words((tmp_path / "route.svg").read_text())[0] == 4
    with pytest.raises(InvalidError, match="has 2 routes"):
        draw(*arguments, "--route", 3)


def test_a_picture_on_a_page_zooms_and_downloads(tmp_path, new_page):
    bench = Workbench.create(tmp_path / "lab", "ana")
    bench.add([PRIMARY_CATION])
    with served("review", "--project", bench.folder) as address:
        page = new_page()
        page.set_default_timeout(120_000)  # the server starts cold
        page.goto(f"{address}/step?step=1")
        picture = page.locator(".picture").first
        picture.get_by_label("Zoom").click()
        assert picture.locator("svg").bounding_box()["width"] > 0.9 * page.viewport_size["width"]
        picture.get_by_label("Download").click()
        with page.expect_download() as download:
            picture.get_by_role("link", name="ChemDraw").click()
        assert download.value.suggested_filename == "scheme.cdxml" and b"<curve" in download.value.path().read_bytes()
        expect(picture.get_by_role("link")).to_have_count(8)
        shown, plain = (link.get_attribute("href") for link in picture.get_by_role("link", name="SVG").all())
        assert "class='source'" in httpx.get(address + shown).text
        assert "class='source'" not in httpx.get(address + plain).text
        assert httpx.get(f"{address}/drawings/forgotten/picture.svg").status_code == 404
