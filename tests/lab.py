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

import nbformat
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Lab:
    def __init__(self, page, url, token, folder):
        self.folder = Path(folder)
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
        self.wait_until_idle()
        self.command("notebook:run-all-cells")

    def run_last_code_cell(self):
        self.wait_until_idle()
        self.page.evaluate(
            """async () => { const notebook = jupyterapp.shell.currentWidget.content;
                const isCode = (cell) => cell.model.type == 'code';
                notebook.activeCellIndex = notebook.widgets.findLastIndex(isCode);
                await notebook.scrollToItem(notebook.activeCellIndex);
                await jupyterapp.commands.execute('notebook:run-cell') }"""
        )

    def move(self, label, share):
        """Click a slider's track; give the seconds until the new picture is on the page."""
        track = self.page.locator(
            ".widget-slider:visible", has=self.page.get_by_text(label, exact=True)
        )
        track = track.locator(".noUi-base")
        track.scroll_into_view_if_needed()
        self.page.evaluate(
            """() => { window.took = new Promise(done => {
                let start; addEventListener('mousedown', () => start = performance.now(), true);
                const finish = () => start && done((performance.now() - start) / 1000);
                for (const event of ['load', 'ppkit-frame'])
                    document.addEventListener(event, finish, true);
                setTimeout(() => done(null), 60000) }) }"""
        )
        track.click(position={"x": share * track.bounding_box()["width"], "y": 1}, force=True)
        return self.page.evaluate("took")

    def play(self, seconds):
        """Press ▶ and watch for so long; give the frames a second."""
        self.page.get_by_role("button", name="Play", exact=True).click()
        return self.page.evaluate(
            """(seconds) => new Promise(done => {
                let frames = 0; const start = performance.now();
                document.addEventListener('ppkit-frame', () => frames++);
                setTimeout(() => done(1000 * frames / (performance.now() - start)), 1000 * seconds)
            })""",
            seconds,
        )

    def command(self, name):
        self.page.evaluate("async (name) => { await jupyterapp.commands.execute(name) }", name)

    def kernel_status(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus"
        )

    def run_new(self, name, *cells):
        """Write a notebook and start its cells, without waiting for them."""
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.open(f"/lab/tree/{name}")
        self.wait_until_idle()
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")

    def reopen_with_a_new_kernel(self, name):
        self.command("docmanager:save")
        self.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        self.open(f"/lab/tree/{name}")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus == 'idle'"
        )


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
                yield Lab(page, f"http://127.0.0.1:{port}", token, folder)
        finally:
            server.terminate()
            server.wait(60)
