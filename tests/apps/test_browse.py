import httpx
import pytest
from playwright.sync_api import expect

from curlyarrow.apps.api import Workbench
from support import PROTONATION, SN2, served

CYANIDE = "N#[C-:10].[CH3+:20]>>N#[C:10][CH3:20] 10=20"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    bench = Workbench.create(tmp_path_factory.mktemp("browse"), "ana")
    bench.add([SN2, PROTONATION])
    bench.add(CYANIDE, notes="<script>alert(1)</script> nitrile", mechanism="Kolbe", citation="A; B")
    bench.add("CC=O>[BH4-]>CCO overall")
    bench.create_snapshot("v1")
    with served("browse", "--project", bench.project.folder) as address:
        yield address


def ids(address, path, **parameters):
    return [
        row["id"] for row in httpx.get(f"{address}/data{path}.json", params={"_shape": "array", **parameters}).json()
    ]


def test_steps_are_drawn_in_the_cells_and_a_hash_sign_survives(address, new_page):
    page = new_page()
    page.goto(f"{address}/data/steps")
    expect(page.locator(".facet-info", has_text="proton transfer")).to_be_visible()
    expect(page.get_by_text("<script>alert(1)</script>")).to_be_visible()
    pictures = page.locator("td.col-step img")
    expect(pictures).to_have_count(4)
    for picture in pictures.all():
        picture.scroll_into_view_if_needed()
    page.wait_for_function("[...document.querySelectorAll('td img')].every(image => image.naturalWidth > 100)")
    assert "class='arrow'" in httpx.get(address + pictures.nth(2).get_attribute("src")).text


def test_search_and_canned_queries(address):
    assert ids(address, "/steps", _search="nitrile") == [3]
    assert ids(address, "/substructure", pattern="C#N") == [3]
    assert ids(address, "/similar", smiles="CBr")[0] == 1
    assert ids(address, "/mechanisms", name="kol") == [3]
    assert ids(address, "", sql="select id from steps where products_contain(id, '[NH4+]')") == [2]
    for name in ("coverage", "leaks", "substructure", "similar"):
        assert httpx.get(f"{address}/data/{name}").status_code == 200


def test_it_is_read_only_and_bad_input_is_refused(address):
    assert httpx.get(f"{address}/data.json", params={"sql": "delete from steps"}).status_code == 400
    assert httpx.get(f"{address}/-/step.svg", params={"step": "<script>"}).status_code == 400
    assert httpx.get(address, headers={"Host": "elsewhere.example"}).status_code == 403


def test_mechanisms_and_sources_have_tables(address):
    (mechanism,) = httpx.get(f"{address}/data/whole_mechanisms.json?_shape=array").json()
    assert (mechanism["name"], mechanism["steps"], mechanism["citation"]) == ("Kolbe", 1, "A; B")
    sources = httpx.get(f"{address}/data/sources.json?_shape=array&citation=A; B").json()
    assert [source["step_id"] for source in sources] == [3]


@pytest.mark.parametrize(
    ("path", "parameters", "cause"),
    [
        ("/substructure", {"pattern": "C(("}, "neither SMILES nor SMARTS"),
        ("/similar", {"smiles": "C(("}, "C(("),
        ("", {"sql": "select similarity(99, 'C')"}, "no step 99"),
    ],
)
def test_a_bad_structure_is_explained(address, path, parameters, cause):
    error = httpx.get(f"{address}/data{path}.json", params=parameters).json()["error"]
    assert cause in error and "user-defined" not in error
