"""One file of the upload form: sent or named, with its own encoding and columns."""

import os
import re
import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from ppkit.corpus import Corpus, load_corpus, load_documents, read_source
from ppkit.corpus.header import Table
from ppkit.display.panel import paragraph, row
from ppkit.display.style import RED

MOST_UPLOAD = 200_000_000  # bytes


class _Chooser(anywidget.AnyWidget):
    _esm = (files("ppkit.display") / "web/upload.js").read_text("utf-8")
    description = traitlets.Unicode().tag(sync=True)


class FileBox:
    """`changed` is called whenever `corpus` changes. It is None while no file has been read."""

    def __init__(self, description: str, labelled: bool, changed: Callable[[], None]):
        self.corpus: Corpus | None = None
        self.prefer: list[str] = []
        self._labelled, self._changed, self._reading = labelled, changed, False
        self._folder, self._source = tempfile.TemporaryDirectory(), ""
        self.chooser = _Chooser(description=description)
        self.path = widgets.Text(description="or a path", continuous_update=False)
        self.encoding = widgets.Text(
            description="encoding", placeholder="UTF-8", continuous_update=False
        )
        self.text = widgets.SelectMultiple(description="text", rows=3)
        self.label = widgets.Dropdown(description="label")
        self.status = widgets.HTML()
        self.chooser.on_msg(lambda _, about, pieces: self.receive(about, pieces[0]))
        self.path.observe(
            lambda change: None if self._reading else self._open(change.new.strip()), "value"
        )
        self.encoding.observe(lambda _: self.read(), "value")
        for control in (self.text, self.label):
            control.observe(lambda _: None if self._reading else self.read(), "value")
        columns = row(self.text, self.label) if labelled else self.text
        self.view = widgets.VBox(
            [row(self.chooser, self.path, self.encoding), columns, self.status]
        )

    def receive(self, about: dict[str, Any], piece: bytes) -> None:
        """Take one piece of an upload, and ask for the next."""
        path, done = Path(self._folder.name, Path(about["name"]).name), about["offset"] + len(piece)
        if not about["offset"]:
            self._open("")
        if about["size"] > MOST_UPLOAD:
            limit = f"{MOST_UPLOAD // 10**6} MB"
            self.status.value = paragraph(
                f"{path.name} is too large to send ({limit} at most); type its path", RED
            )
            return
        with path.open("ab" if about["offset"] else "wb") as file:
            file.write(piece)
        if done < about["size"]:
            self.status.value = paragraph(f"Receiving {path.name}: {done / about['size']:.0%}")
            self.chooser.send({"offset": done})
        else:
            self._open(str(path))

    def read(self) -> None:
        self.corpus, self.status.value = None, ""
        encoding, text = self.encoding.value.strip() or None, list(self.text.value) or None
        try:
            if self._source and not self.text.options:
                found = read_source(self._source, encoding, with_labels=False)
                self._offer(found.header if isinstance(found, Table) else [])
            if self._source and self._labelled:
                corpus = load_corpus(
                    self._source, text=text, label=self.label.value or None, encoding=encoding
                )
                corpus.require_classes()
                self.corpus = corpus
            elif self._source:
                self.corpus = load_documents(
                    self._source, text=text, encoding=encoding, prefer=self.prefer
                )
            self.status.value = paragraph(self.corpus.summary()) if self.corpus else ""
        except Exception as error:  # raised in a callback, it would reach nobody
            self.status.value = paragraph(self._in_the_forms_words(str(error)), RED)
        self._changed()

    def _open(self, source: str) -> None:
        self._source = source
        self._offer([], clear_path=source != self.path.value.strip())
        self.read()

    def _offer(self, header: list[str], clear_path: bool = False) -> None:
        self._reading, names = True, list(dict.fromkeys(name for name in header if name.strip()))
        self.text.options, self.label.options = (
            names,
            [("(find it)", ""), *((n, n) for n in names)],
        )
        self.text.value, self.label.value = (), ""
        if clear_path:
            self.path.value = ""
        self._reading = False

    def _in_the_forms_words(self, message: str) -> str:
        message = re.sub(r" \(--\w+ NAME, or \w+= in Python\)", "", message)
        message = re.sub(r"Give the text option:.*", "Give it a header row: text, label", message)
        message = re.sub(r"the (text|label|encoding) option", r"the \1 box", message)
        return message.replace(f"{self._folder.name}{os.sep}", "")
