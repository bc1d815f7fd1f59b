import os

import numpy as np
import pandas as pd
import pytest
from conftest import SUPPORT
from lab import BROWSER, open_lab
from playwright.sync_api import expect

import ppkit
from ppkit.app.explorer import report
from ppkit.lab.player import Film, Layer, Player, Plot
from ppkit.lab.widgets import describe_chaos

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


PANELS = "from ppkit import lab\nlab.setup()\nlab.Attractor()", "lab.Playground()"
BUSY = "import os, time\nprint('busy')\nwhile not os.path.exists('go'): time.sleep(0.05)"


def test_the_panels_from_a_busy_kernel_to_a_reopened_notebook(lab):
    lab.run_new("panels.ipynb", *PANELS, BUSY)
    page = lab.page
    attractor, panel = page.locator(".ppkit-panel").first, page.locator(".ppkit-panel").nth(1)
    status, caption = panel.locator(".ppkit-status"), panel.locator(".caption")
    canvas, stills = panel.get_by_role("img"), page.locator(".jp-RenderedImage img:visible")
    expect(page.locator(".jp-OutputArea").get_by_text("busy")).to_be_visible()

    expect(caption).to_contain_text("Generation 200")
    end = canvas.screenshot()
    assert lab.play(1) > 5
    panel.get_by_role("button", name="Pause").click()
    paused = int(panel.get_by_label("Frame").input_value())
    assert 1 < paused < 200 and canvas.screenshot() != end and lab.kernel_status() == "busy"
    (lab.folder / "go").touch()
    expect(status).to_contain_text(f"At generation {paused}, held-out macro-F1")
    expect(status).to_contain_text(f"n_evaluations={21 * paused}")

    for label, share in [("dimension", 0.05), ("seed", 0.5)]:
        picture, text = canvas.screenshot(), status.text_content()
        assert lab.move(label, share)
        expect(status).not_to_have_text(text)
        expect(caption).to_contain_text("Generation 200")
        assert canvas.screenshot() != picture

    for button in ("As printed", "Pin", "Play"):  # the last two while the first is computed
        panel.get_by_role("button", name=button, exact=True).click()
    expect(panel.locator(".note")).to_contain_text("The paper's settings")
    expect(caption).to_contain_text("index")
    expect(status).to_contain_text("Pinned (this run)")
    panel.get_by_label("Frame").fill("500")
    expect(caption).to_contain_text("Generation 500")
    expect(panel.get_by_role("button", name="Play")).to_be_visible()

    attractor.get_by_role("spinbutton").fill("0.123")
    attractor.get_by_role("spinbutton").press("Enter")
    expect(attractor).to_contain_text(describe_chaos(400, 0.123, 3))
    expect(attractor.get_by_role("spinbutton")).to_have_value("0.123")
    assert not page.locator(".ppkit-note:visible").count() and not stills.count()
    assert not page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()

    lab.reopen_with_a_new_kernel("panels.ipynb")
    expect(page.get_by_text("Error displaying widget")).to_have_count(2)  # JupyterLab gave up
    assert "Error displaying widget" not in page.locator(".jp-Notebook:visible").inner_text()
    assert [still.bounding_box()["width"] > 800 for still in stills.all()] == [True, True]
    expect(page.locator(".ppkit-note:visible")).to_have_count(2)
    assert not lab.errors


def test_a_saved_film_plays_offline_and_its_text_stays_text(lab, tmp_path):
    markup = '</script><img src=x onerror="document.title=1">$title'
    names = [markup, *(f"class number {i}" for i in range(13))]

    class Crossing(Player):
        def make_film(self):
            dot = Layer("points", [[(0.1, 0.5)], [(0.9, 0.5)]], "#ff0000", 10)
            classes = Layer("points", np.full((14, 2), np.nan), labels=names)
            arrow = Layer("arrows", [(0.1, 0.9)], labels=[markup])
            plot = Plot(markup, [dot, classes, arrow], xlim=(0, 1), ylim=(0, 1))
            return Film([plot], [markup, "end"], start=1, seconds=1)

        def scenes(self):
            return {markup: Film(self.film.plots, ["first", "last"], "Watch.")}

    Crossing().save(path := tmp_path / "film.html")
    page = lab.page.context.browser.new_page(offline=True, viewport={"width": 700, "height": 600})
    page.on("pageerror", lambda error: lab.errors.append(str(error)))
    page.goto(path.as_uri())
    expect(page.locator(".caption")).to_have_text(markup)
    expect(page.locator(".legend span")).to_have_text(sorted(names))
    for entry in page.locator(".legend span").all():
        expect(entry).to_be_in_viewport(ratio=1)
    page.evaluate(
        """() => { window.places = []; addEventListener('ppkit-frame', () => {
            const canvas = document.querySelector('canvas'), { width, height } = canvas;
            const row = canvas.getContext('2d').getImageData(0, height / 2 - 7, width, 1).data;
            places.push(row.findIndex((v, i) => i % 4 == 0 && v == 255) / 4 / width) }) }"""
    )
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".caption")).to_have_text("end")
    places = page.evaluate("places")  # two frames, so all between them is gliding
    assert places == sorted(places) and len(set(places)) > 3
    assert [places[0], places[-1]] == pytest.approx([0.1, 0.88], abs=0.02)
    page.get_by_role("button", name=markup).click()
    expect(page.locator("p")).to_have_text(["last", "Watch."])
    assert not page.locator("img").count() and page.title() == "ppkit: Crossing"
    assert not lab.errors


def test_a_stored_notebook_shows_the_still_and_says_to_run_it(lab):
    lab.open("/lab/tree/notebooks/03_indices.ipynb")
    notebook = lab.page.locator(".jp-Notebook:visible")
    expect(notebook.get_by_text("Run this cell to bring the panel to life")).to_be_visible()
    assert "Error displaying widget" not in notebook.inner_text()
    stills = notebook.locator(".jp-Cell:has(.ppkit-note) img:visible").all()
    assert sum(still.bounding_box()["width"] > 1 for still in stills) == 1


def test_the_form_runs_alone_from_a_large_chinese_upload_to_downloaded_files(lab, tmp_path):
    lab.open("/lab/tree/notebooks/11_your_documents.ipynb")
    lab.run_last_code_cell()
    form = lab.page.locator(".ppkit-uploads")
    chinese = pd.read_csv(SUPPORT).query("text.str.contains('[一-龥]')")
    chinese["label"] = chinese["label"].replace({"login": "登录"})
    chinese.assign(id="x" * 150_000).to_csv(tmp_path / "mine.csv", index=False)  # over 12 MB
    (tmp_path / "new.csv").write_bytes("ticket,question\n7,忘记登录密码了\n".encode("gbk"))
    for button, file, result in [
        ("Labelled documents", "mine.csv", "mine.csv: 84 documents"),
        ("New documents", "new.csv", "with the encoding box"),
    ]:
        with lab.page.expect_file_chooser() as chooser:
            form.get_by_role("button", name=button).click()
        chooser.value.set_files(tmp_path / file)
        expect(form).to_contain_text(result)
    form.get_by_placeholder("UTF-8").last.fill("gbk")
    form.get_by_placeholder("UTF-8").last.press("Enter")
    form.get_by_role("button", name="Stop").first.click()
    expect(form).to_contain_text("Stopped.", timeout=2000)
    form.get_by_role("button", name="Start again").first.click()
    form.get_by_label("method").select_option("gmkl-views")
    for link in ("Download all 1 rows", "Download the model"):
        with lab.page.expect_download() as download:
            form.get_by_text(link).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert pd.read_csv(tmp_path / "labels.csv")[["label", "ticket"]].values.tolist() == [
        ["登录", 7]
    ]
    assert ppkit.load_model(tmp_path / "model.ppkit").predict(["忘记登录密码了"]) == ["登录"]
    explorer = form.frame_locator("iframe")
    expect(explorer.locator("#where")).to_contain_text("12 classes, 84 documents")

    lab.page.reload()
    lab.wait_for_kernel()
    lab.run_last_code_cell()
    expect(form).to_contain_text("Download all 1 rows")
    expect(form.get_by_placeholder("UTF-8").last).to_have_value("gbk")
    expect(form.locator("[name=label]").first).to_contain_text("label")
    expect(explorer.locator("html")).to_have_css("color-scheme", "light")
    lab.page.evaluate("document.body.dataset.jpThemeLight = false")  # as the dark theme does
    expect(explorer.locator("html")).to_have_css("color-scheme", "dark")
    assert not lab.errors


def test_the_report_opens_offline_and_every_document_can_be_found(lab, support, tmp_path):
    markup = '</script><img src=x onerror="document.title=1">$$'
    frame = pd.DataFrame(
        {"text": [*support.texts, f"My refund {markup}"], "label": [*support.labels, markup]}
    )
    searched = (frame["label"] + " " + frame["text"]).str.lower()
    result = ppkit.evaluate(frame.set_axis(range(1, 242)), ["gmkl-views", "linear-svm"], folds=3)
    (path := tmp_path / "report.html").write_text(report(result), encoding="utf-8")
    page = lab.page.context.browser.new_page(offline=True, color_scheme="dark")
    page.on("pageerror", lambda error: lab.errors.append(str(error)))
    page.add_init_script("delete Map.groupBy; delete Object.groupBy")  # as in Safari before 17.4
    page.goto(path.as_uri())
    expect(page.locator("#where")).to_have_text("13 classes, 241 documents")

    page.get_by_label("Search").press_sequentially("241")
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_have_text(f"My refund {markup}")
    assert not page.locator("img").count() and page.title().endswith("ppkit report")
    page.get_by_label("Search").fill("忘记密码")
    page.locator("#found button").click()
    answer = result.atlas.answers.iloc[support.texts.index("我忘记密码了")]
    verdict = f"Label: login. Predicted: {answer.label} (probability {answer.probability:.2f}"
    expect(page.locator("#verdict")).to_contain_text(verdict)
    expect(page.locator("#text mark.for").first).to_be_visible()
    for query, count in [
        ("ｒｅｆｕｎｄ my", sum("refund" in t and "my" in t for t in searched)),
        ("app_crash", sum(support.labels == "app_crash")),
        ("e", sum("e" in t for t in searched)),
    ]:
        page.get_by_label("Search").fill(query)
        expect(page.locator("#count")).to_have_text(f"{count} found")
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert page.locator("#found button").count() == count > 100
    for _ in range(3):  # past the text and the mistakes
        page.keyboard.press("Tab")
    expect(page.locator("#pairs button").first).to_be_focused()

    page.evaluate("scrollTo(0, 0)")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    box, points = page.locator("#plot").bounding_box(), result.map.points
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    pad = span / 25 + 0.01
    for row in np.argsort(-np.linalg.norm(points, axis=1))[:5]:
        across, up = (points[row] - low + pad) / (span + 2 * pad)
        page.mouse.click(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])
        expect(page.locator("#heading")).to_have_text(str(row + 1))
        page.wait_for_timeout(350)  # or the next is a double click

    page.locator("#legend button").first.click()
    expect(page.locator("#where")).not_to_contain_text("13 classes")
    page.keyboard.press("Enter")  # the focus is on Back out
    expect(page.locator("#where")).to_contain_text("13 classes")
    page.locator("#mistakes button").first.click()
    surest = result.mistakes("gmkl-views").sort_values("probability").iloc[-1]
    expect(page.locator("#heading")).to_have_text(surest["id"])
    expect(page.locator("#key .for")).to_have_text(f"toward {surest['predicted']}")
    page.get_by_label("Search").fill("241")  # its class has a long name
    assert page.locator("#found .start").first.bounding_box()["width"] > 150
    assert not lab.errors


def test_the_form_asks_for_the_label_separator_and_gives_several_labels(lab, tmp_path):
    texts = ["cold soup", "rude waiter", "good soup, kind waiter", "we came by bus"]
    rows = [
        (f"{t} {w}", own)
        for t, own in zip(texts, ["food", "staff", "food;staff", ""], strict=True)
        for w in ("today", "again", "there", "once", "twice", "then")
    ]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "new.txt").write_text("the waiter spilt the soup\n")
    lab.run_new("several.ipynb", "from ppkit import lab\nlab.Uploads()")
    form = lab.page.locator(".ppkit-uploads")
    expect(form.get_by_label("or a path")).to_have_count(2)
    for box, name in zip(
        form.get_by_label("or a path").all(), ("mine.csv", "new.txt"), strict=True
    ):
        box.fill(str(tmp_path / name))
        box.press("Enter")
    expect(form).to_contain_text("label separator box")
    form.get_by_label("label separator").first.fill(";")
    form.get_by_label("label separator").first.press("Enter")
    expect(form).to_contain_text("food; staff", timeout=120_000)
    expect(form).to_contain_text("need one label for each document")
