"""JupyterLab in headless Chromium, for the browser tests and the benchmark."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Lab:
    def __init__(self, page, url, token):
        self.page, self.url, self.token, self.errors = page, url, token, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, path):
        self.page.goto(f"{self.url}{path}?token={self.token}&reset")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext")
        self.page.evaluate(
            "async () => { await jupyterapp.shell.currentWidget.sessionContext.ready }"
        )

    def run(self, notebook):
        self.open(f"/lab/tree/notebooks/{notebook}.ipynb")
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus == 'idle'"
        )
        self.page.evaluate(
            "async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }"
        )

    def run_last_code_cell(self):
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus == 'idle'"
        )
        self.page.evaluate(
            """async () => { const notebook = jupyterapp.shell.currentWidget.content;
                const isCode = (cell) => cell.model.type == 'code';
                notebook.activeCellIndex = notebook.widgets.findLastIndex(isCode);
                await notebook.scrollToItem(notebook.activeCellIndex);
                await jupyterapp.commands.execute('notebook:run-cell') }"""
        )

    def move(self, label, share):
        """Click a slider's track; give the seconds until the new picture is on the page."""
        track = self.page.locator(".widget-slider", has=self.page.get_by_text(label, exact=True))
        track = track.locator(".noUi-base")
        track.scroll_into_view_if_needed()
        self.page.evaluate(
            """() => { window.took = new Promise(done => {
                let start; addEventListener('mousedown', () => start = performance.now(), true);
                document.querySelector('.ppkit-panel img').addEventListener(
                    'load', () => done((performance.now() - start) / 1000));
                setTimeout(() => done(null), 60000) }) }"""
        )
        track.click(position={"x": share * track.bounding_box()["width"], "y": 1}, force=True)
        return self.page.evaluate("took")

    def play(self):
        """Press ▶ and wait for the end; give the frames a second."""
        self.page.evaluate(
            """() => { window.shown = []; document.querySelector('.ppkit-panel img')
                .addEventListener('load', () => shown.push(performance.now() / 1000)) }"""
        )
        self.page.locator(".widget-play button").first.click()
        self.page.wait_for_function(
            "shown.length > 3 && performance.now() / 1000 - shown.at(-1) > 2"
        )
        return self.page.evaluate("(shown.length - 2) / (shown.at(-2) - shown[0])")


@contextmanager
def open_page(width=1280, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=_QUIET)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def open_lab(width=1560, height=1400):
    """A server on loopback, over a copy of the notebooks so that autosave changes nothing."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        for part in ("notebooks", "data"):
            shutil.copytree(ROOT / part, Path(folder, part))
        probe.bind(("127.0.0.1", 0))
        port, token = probe.getsockname()[1], secrets.token_hex()
        probe.close()
        options = [
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
            *(f"--IdentityProvider.token={token}", "--LabApp.expose_app_in_browser=True"),
            *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        private = {f"JUPYTER{name}_DIR": f"{folder}/.{name}" for name in ("_CONFIG", "_DATA")}
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=os.environ | private,
            stderr=subprocess.DEVNULL,
        )
        try:
            for _ in range(600):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            with open_page(width, height) as page:
                yield Lab(page, f"http://127.0.0.1:{port}", token)
        finally:
            server.terminate()
            server.wait(60)
