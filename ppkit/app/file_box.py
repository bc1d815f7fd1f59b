"""One file of the upload form: sent or named, with its own encoding, header and columns."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import anywidget
import traitlets

from ppkit.app.private import WEB
from ppkit.corpus import Corpus, load_corpus, load_documents, read_source
from ppkit.corpus.cells import Table
from ppkit.corpus.options import OptionError

MOST_UPLOAD = 200_000_000  # bytes


class FileBox(anywidget.AnyWidget):
    """`changed` is called whenever `corpus` changes. It is None while no file has been read."""

    _esm = (WEB / "file_box.js").read_text("utf-8")
    _css = (WEB / "file_box.css").read_text("utf-8")
    description = traitlets.Unicode().tag(sync=True)
    labelled = traitlets.Bool().tag(sync=True)

    def __init__(self, description: str, labelled: bool, changed: Callable[[], None]):
        super().__init__(description=description, labelled=labelled)
        self.corpus: Corpus | None = None
        self.prefer: list[str] = []
        self.columns: list[str] = []
        self.choices: dict = {"path": "", "encoding": "", "header": "", "text": [], "label": ""}
        self.choices["label_separator"] = ""
        self.message, self.failed = "", False
        self._folder, self._source, self._changed = tempfile.TemporaryDirectory(), "", changed
        self.on_msg(self._heard)

    def choose(self, **choices: str | list[str]) -> None:
        """Set controls, as the user does. `header` is "yes", "no" or ""."""
        if "path" in choices:
            self._source = str(choices["path"]).strip().strip("\"'“”")
            self.choices["header"] = ""
        if choices.keys() & {"path", "encoding", "header"}:  # these decide the columns' names
            self.columns = []
            self.choices |= {"text": [], "label": ""}
        self.choices |= choices
        self.read()

    def receive(self, about: dict, piece: bytes) -> None:
        """Take one piece of an upload, and ask for the next."""
        path, done = Path(self._folder.name, Path(about["name"]).name), about["offset"] + len(piece)
        if not about["offset"]:
            self.choose(path="")
        if about["size"] > MOST_UPLOAD:
            limit = f"{MOST_UPLOAD // 10**6} MB at most"
            self._say(f"{path.name} is too large to send ({limit}); type its path", failed=True)
            return
        with path.open("ab" if about["offset"] else "wb") as file:
            file.write(piece)
        if done < about["size"]:
            self._say(f"Receiving {path.name}: {done / about['size']:.0%}", offset=done)
        else:
            self._source = str(path)
            self.read()

    def read(self) -> None:
        self.corpus = None
        try:
            self.corpus = self._load() if self._source else None
            self._say(self.corpus.summary() if self.corpus else "")
        except OptionError as error:
            self.columns = self.columns or list(error.columns)
            self._say(error.worded("the {2} box"), failed=True)
        except FileNotFoundError as error:
            self._say(f"{error}. Looked for {Path(self._source).expanduser().resolve()}", True)
        except Exception as error:  # raised in a callback, it would reach nobody
            self._say(str(error), failed=True)
        self._changed()

    def _load(self) -> Corpus:
        encoding = self.choices["encoding"].strip() or None
        header = {"yes": True, "no": False}.get(self.choices["header"])
        text, label = self.choices["text"], self.choices["label"] or None
        reading: dict = {"source": self._source, "encoding": encoding, "header": header}
        if not self.columns:
            found = read_source(**reading, wanted=self.prefer, with_labels=False)
            self.columns = found.header if isinstance(found, Table) else []
        if not self.labelled:
            return load_documents(**reading, text=text, prefer=self.prefer)
        typed = self.choices["label_separator"]
        separator = typed.strip('"') if typed else None
        corpus = load_corpus(**reading, text=text, label=label, label_separator=separator)
        corpus.require_classes()
        return corpus

    def _heard(self, _: object, content: dict, pieces: list[bytes]) -> None:
        if "offset" in content:
            self.receive(content, pieces[0])
        elif "choose" in content:
            self.choose(**content["choose"])
        else:  # a new view
            self._say(self.message, self.failed)

    def _say(self, message: str, failed: bool = False, offset: int = 0) -> None:
        self.message, self.failed = message, failed
        names = list(dict.fromkeys(filter(str.strip, self.columns)))
        controls = {"columns": names, "choices": self.choices, "offset": offset}
        self.send(controls | {"message": message, "failed": failed})
