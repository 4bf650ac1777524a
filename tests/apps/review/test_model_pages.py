"""The pages that use models, in a real browser, on a copy of the demo."""

import json
import shutil
import socket

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from browsing import button, download, open_from_sidebar, reload, sees, textbox
from curlyarrow.apps.api import Question, Workbench
from curlyarrow.curate.formats.write import write_parquet
from curlyarrow.curate.vocabulary import Mode
from support import served, train, wait_for


@pytest.fixture(scope="module")
def site(trained, tmp_path_factory):
    bench = Workbench(shutil.copytree(trained[0].project.folder, tmp_path_factory.mktemp("pages") / "demo"))
    with served("review", "--project", bench.project.folder, env={"CURLYARROW_REVIEWER": "ana"}) as address:
        yield bench, address


@pytest.fixture
def page(site, new_page):
    opened = new_page(base_url=site[1])
    yield opened
    expect(opened.get_by_test_id("stException")).to_have_count(0)


def enter(page, label, text):
    textbox(page, label).fill(text)
    page.keyboard.press("Enter")


def test_predict_continue_step_back_and_send_on(site, page):
    page.goto("/predict")
    enter(page, "Reactants", "CCOC(=O)c1ccccc1.[OH-]")
    expect(page.get_by_role("button", name="Continue reacting")).to_have_count(5)
    expect(page.get_by_role("link", name="alike").first).to_be_visible()
    page.get_by_role("button", name="Continue reacting").first.click()
    button(page, "Back to before step 1").click()
    expect(page.get_by_role("button", name="Back to before")).to_have_count(0)
    expect(page.get_by_text("addition").first).to_be_visible()
    page.get_by_role("button", name="Send to review").first.click()
    sees(page, "and waits for review.")
    (sent,) = site[0].steps(code="model-made")["id"]
    site[0].reject(sent)
    reload(page)
    page.get_by_role("button", name="Send to review").first.click()
    sees(page, f"It was stored already, as step {sent}, which is rejected.")
    page.get_by_role("link", name="Open in the editor").first.click()
    sees(page, "A model proposed this.")
    page.goto("/predict?reactants=C[Po]C.BrBr")
    sees(page, "No training step has Po")


def test_a_mass_is_explained_here_and_in_the_background(page):
    page.goto("/pathways?reactants=CC(=O)O.[OH-]")
    enter(page, "m/z", "59.0139")
    page.get_by_text("Settings and peak list").click()
    page.get_by_role("spinbutton", name="Depth").fill("2")
    button(page, "Search").click()
    sees(page, "a starting material: acetic acid")
    reload(page)
    sees(page, "a starting material: acetic acid")
    assert "m/z 59.0139" in download(page, "Save as HTML").read_text()
    button(page, "In the background").click()
    button(page, "Submit").click()
    sees(page, "Submitted")
    page.keyboard.press("Escape")
    open_from_sidebar(page, "Jobs")
    sees(page, "1 job")
    page.go_back()
    expect(textbox(page, "m/z")).to_have_value("59.0139")
    sees(page, "a starting material: acetic acid")
    page.go_forward()
    sees(page, "Targets: m/z 59.0139")
    (answer,) = json.loads(download(page, "Save as JSON").read_text())
    assert "CC(=O)O" in [route["structure"] for route in answer["routes"]]
    page.get_by_role("link", name="Open", exact=True).click()
    sees(page, "a starting material: acetic acid")
    open_from_sidebar(page, "Pathways")
    expect(textbox(page, "m/z")).to_have_value("")


def test_a_peak_list_outlasts_a_reload_until_it_is_removed(page):
    page.goto("/pathways?reactants=CC(=O)O.[OH-]&depth=2&peaks=lost")
    sees(page, "no longer has the peak list")
    peaks = {"name": "run 7.csv", "mimeType": "text/csv", "buffer": b"m/z,intensity\n59.0139,100"}
    page.locator("input[type=file]").first.set_input_files(peaks)
    sees(page, "1 peak from run 7.csv")
    button(page, "Search").click()
    sees(page, "a starting material: acetic acid")
    reload(page)
    sees(page, "a starting material: acetic acid")
    button(page, "Remove the peak list").click()
    expect(page.get_by_text("run 7.csv")).to_have_count(0)
    expect(page.get_by_text("a starting material: acetic acid")).to_have_count(0)


def test_a_file_is_saved_however_late_the_request_for_it_arrives(page):
    def slow_network(browser):
        server = browser.connect_to_server()

        def send(message):
            if BackMsg.FromString(message).HasField("backend_operation_request"):
                page.wait_for_timeout(1500)  # a redraw of the page, if the click set one off, would withdraw the file
            server.send(message)

        browser.on_message(send)

    page.route_web_socket("**/stream", slow_network)
    page.goto("/pathways?reactants=CC(=O)O.[OH-]&mz=59.0139&depth=2")
    button(page, "Search").click()
    assert "m/z 59.0139" in download(page, "Save as HTML").read_text()


def test_a_run_starts_and_is_cancelled_and_a_miss_opens_in_the_editor(site, page, schedule):
    schedule("chain", 3)
    train(site[0], mode=Mode.POLAR, start="scratch")
    page.emulate_media(color_scheme="dark")
    page.goto("/train")
    button(page, "Start").click()
    sees(page, "Training chain")
    button(page, "Cancel").click()
    sees(page, "cancelled: train")
    page.get_by_role("combobox", name="Report on").fill("chain-polar")
    page.keyboard.press("Enter")
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_contain_text("chain-polar")
    expect(report.locator("body")).to_have_css("color", "rgb(232, 232, 234)")  # as the app is dark
    with page.context.expect_page() as opened:
        report.get_by_role("link", name="Draw a corrective example").first.click()
    expect(opened.value.get_by_role("button", name="Save anyway", exact=False).first).to_be_visible()


def test_rolling_back_a_model_that_a_colleague_has_replaced_does_nothing(site, page, schedule):
    bench = site[0]
    schedule("chain", 1)
    train(bench, start="scratch", seed=1, promote=False)
    name = bench.promote(bench.models()[-1].name)
    page.goto(f"/train?report={name}")
    expect(button(page, "Roll back")).to_be_enabled()
    bench.roll_back()
    button(page, "Roll back").click()
    sees(page, "meanwhile, so nothing was done")
    expect(button(page, "Make it current")).to_be_visible()
    page.goto("/train?report=builtin")
    expect(button(page, "Roll back")).to_be_disabled()


def test_jobs_come_in_pages_and_say_what_became_of_their_mail(site, page):
    bench, settings = site[0], site[0].folder / "curlyarrow.toml"
    before = settings.read_text()
    bench.submit_searches({line: Question("O", id=f"paged-{line}") for line in range(15)})
    with socket.socket() as deaf:  # it holds a port, and refuses whoever connects
        deaf.bind(("127.0.0.1", 0))
        mail = f'[mail]\nhost = "127.0.0.1"\nport = {deaf.getsockname()[1]}\nsender = "lab@example.org"\n'
        settings.write_text(mail)
        bench.submit_searches({1: Question("O", id="paged-last")}, email="ana@example.org")
        wait_for(lambda: all(job.is_settled for job in bench.jobs()))
    settings.write_text(before)
    page.goto("/jobs?text=paged")
    sees(page, "Page 1 of 2")
    expect(page.get_by_text("Mail: not sent")).to_have_count(1)
    expect(page.get_by_role("link", name="Open", exact=True)).to_have_count(15)
    button(page, "Next").click()
    sees(page, "Page 2 of 2")
    reload(page)
    sees(page, "paged-0 O")
    expect(page.get_by_role("link", name="Open", exact=True)).to_have_count(1)


def test_a_later_addition_is_predicted_from_what_the_flask_has_become(page):
    page.goto("/predict?reactants=BnOH,NaH&then1=MeI")
    expect(page.locator(".flask figcaption")).to_have_text(["BnOH", "NaH", "MeI"])
    sees(page, "substitution")


def test_a_step_unlike_any_curated_one_is_given_no_precedents(page):
    page.goto("/predict?reactants=PhBr,Pd(PPh3)4")
    sees(page, "No curated step is like this one")
    expect(page.get_by_role("link", name="alike")).to_have_count(0)


def test_a_suspect_is_shown_beside_the_models_step_and_rejected(site, page):
    first = site[0].snapshot().steps().filter(status="pending").head(1)
    suspects = first.select("id", "step", "mode", probability=0.001, instead="step", instead_probability=0.9)
    write_parquet(suspects, site[0].project.models / "suspects.parquet")
    page.goto("/suspects")
    expect(page.locator(".picture")).to_have_count(2)
    button(page, "Reject").click()
    sees(page, "No suspect is waiting.")
    assert site[0].step(first["id"][0]).status == "rejected"


def test_a_template_is_made_from_a_step_previewed_and_added(site, page):
    page.goto("/generate?step=7")
    expect(page.locator(".picture")).to_have_count(6)
    button(page, "Add to the project").click()
    sees(page, "Added 100 new steps")
    sees(page, "Last: generate, 100 steps")
    assert len(site[0].steps(text="like step 7")) == 100


def test_an_overall_reaction_is_drawn_and_edited_as_text(site, page):
    site[0].add("CCO>>CCBr overall")
    page.goto(f"/editor?step={site[0].steps(mode='overall')['id'][0]}")
    sees(page, "The products have Br")
    enter(page, "Molecules", "CCO.Br>O>CCBr overall")
    expect(page.get_by_text("The products have Br")).to_have_count(0)
    page.get_by_role("button", name="Save", exact=False).first.click()
    sees(page, "Saved.")
    assert site[0].steps(mode="overall")["step"].to_list() == ["Br.CCO>O>CCBr overall"]
