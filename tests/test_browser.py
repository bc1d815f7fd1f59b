import os

import pytest
from lab import BROWSER, ROOT, open_lab
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"),
    reason="no Chromium on the PATH, so no widget was driven",
)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def lab():
    assert BROWSER, "CI must have Chromium"
    with open_lab(height=4000) as lab:
        yield lab


def test_jupyter_lab_opens_on_the_first_notebook(lab):
    lab.open("/")
    expect(lab.page.locator(".jp-Notebook h1")).to_contain_text("00. Start here")


def test_the_playground_follows_its_sliders(lab):
    lab.run("07_playground")
    panel, status = lab.page.locator(".ppkit-panel"), lab.page.locator(".ppkit-status")
    expect(status).to_contain_text("macro-F1")
    for label, share in [("dimension", 0.05), ("seed", 0.5), ("shown", 0.01)]:
        picture, text = panel.locator("img").screenshot(), status.inner_text()
        assert lab.move(label, share)
        expect(status).not_to_have_text(text, use_inner_text=True)
        assert "macro-F1" in status.inner_text() and panel.locator("img").screenshot() != picture
    assert panel.locator("img").count() == 1

    panel.locator(".widget-play button").first.click()
    expect(status).to_contain_text("Generation 2", use_inner_text=True)
    panel.get_by_role("button", name="Paper's settings").click()
    expect(status).to_contain_text("As printed")
    assert not lab.errors
    assert not lab.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()


def test_choosing_a_point_shows_its_document_and_uploads_are_labelled(lab, tmp_path):
    lab.run("11_your_documents")
    point = lab.page.locator(".ppkit-map input").first
    document = lab.page.locator(".ppkit-map input + div").first
    expect(document).to_be_hidden()
    point.dispatch_event("click")
    expect(document).to_be_visible()
    expect(document).to_contain_text(point.get_attribute("title"))

    form, table = lab.page.locator(".ppkit-uploads"), tmp_path / "mine.tsv"
    table.write_text(
        "".join(f"sport\tcup match {'z' * i}\nfood\tsalt {'q' * i}\n" for i in range(6))
    )
    for button, file, result in [
        ("Labelled", table, "mine.tsv: 12 documents"),
        ("New", ROOT / "data/samples/questions.csv", "Download all 6 rows"),
    ]:
        with lab.page.expect_file_chooser() as chooser:
            form.get_by_role("button", name=button).click()
        chooser.value.set_files(file)
        expect(form).to_contain_text(result)
    assert not lab.errors
