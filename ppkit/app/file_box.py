"""One file of the upload form: sent or named, with its own encoding and columns."""

import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import anywidget
import ipywidgets as widgets
import traitlets

from ppkit.corpus import Corpus, load_corpus, load_documents, read_source
from ppkit.corpus.cells import Table
from ppkit.corpus.options import OptionError
from ppkit.lab.panel import paragraph, row
from ppkit.lab.style import RED

MOST_UPLOAD = 200_000_000  # bytes


class _Chooser(anywidget.AnyWidget):
    _esm = (files("ppkit.app") / "web/upload.js").read_text("utf-8")
    description = traitlets.Unicode().tag(sync=True)


class FileBox:
    """`changed` is called whenever `corpus` changes. It is None while no file has been read."""

    def __init__(self, description: str, labelled: bool, changed: Callable[[], None]):
        self.corpus: Corpus | None = None
        self.prefer: list[str] = []
        self._labelled, self._changed, self._filling = labelled, changed, False
        self._folder, self._source = tempfile.TemporaryDirectory(), ""
        self.chooser = _Chooser(description=description)
        self.path = widgets.Text(description="or a path", continuous_update=False)
        self.encoding = widgets.Text(description="encoding", continuous_update=False)
        self.encoding.placeholder = "UTF-8"
        self.text = widgets.SelectMultiple(description="text", rows=3)
        self.label = widgets.Dropdown(description="label")
        self.status = widgets.HTML()
        self.chooser.on_msg(lambda _, about, pieces: self.receive(about, pieces[0]))
        for control in (self.path, self.encoding, self.text, self.label):
            control.observe(self._edited, "value")
        top = row(self.chooser, self.path, self.encoding)
        columns = row(self.text, self.label) if labelled else self.text
        self.view = widgets.VBox([top, columns, self.status])

    def receive(self, about: dict, piece: bytes) -> None:
        """Take one piece of an upload, and ask for the next."""
        path, done = Path(self._folder.name, Path(about["name"]).name), about["offset"] + len(piece)
        if not about["offset"]:
            self._open("")
        if about["size"] > MOST_UPLOAD:
            limit = f"{MOST_UPLOAD // 10**6} MB at most"
            message = f"{path.name} is too large to send ({limit}); type its path"
            self.status.value = paragraph(message, RED)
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
        try:
            if self._source:
                self.corpus = self._load()
                self.status.value = paragraph(self.corpus.summary())
        except OptionError as error:
            self.status.value = paragraph(error.worded("the {} box"), RED)
        except Exception as error:  # raised in a callback, it would reach nobody
            self.status.value = paragraph(error, RED)
        self._changed()

    def _edited(self, change: traitlets.Bunch) -> None:
        if self._filling:  # the form set it, not the user
            return
        if change.owner is self.path:
            self._open(change.new.strip())
        else:
            self.read()

    def _load(self) -> Corpus:
        source, encoding = self._source, self.encoding.value.strip() or None
        if not self.text.options:
            found = read_source(source, encoding, with_labels=False)
            self._offer(found.header if isinstance(found, Table) else [])
        text, label = list(self.text.value), self.label.value or None
        if not self._labelled:
            return load_documents(source, text=text, encoding=encoding, prefer=self.prefer)
        corpus = load_corpus(source, text=text, label=label, encoding=encoding)
        corpus.require_classes()
        return corpus

    def _open(self, source: str) -> None:
        self._source = source
        self._offer([], clear_path=source != self.path.value.strip())
        self.read()

    def _offer(self, header: list[str], clear_path: bool = False) -> None:
        self._filling, names = True, list(dict.fromkeys(name for name in header if name.strip()))
        self.text.options = names
        self.label.options = [("(find it)", ""), *((name, name) for name in names)]
        self.text.value, self.label.value = (), ""
        if clear_path:
            self.path.value = ""
        self._filling = False
