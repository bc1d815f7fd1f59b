"""HTML and downloads that reach the browser as messages. A notebook saves its widgets' traits."""

from collections.abc import Mapping
from importlib.resources import files

import anywidget

WEB = files("ppkit.app") / "web"


class Private(anywidget.AnyWidget):
    """A button in the markup downloads the file that its `name` names."""

    _esm = (WEB / "private.js").read_text("utf-8")

    def __init__(self, markup: str = ""):
        super().__init__()
        self.on_msg(lambda _, request, __: self._answer(request.get("file")))
        self.show(markup)

    def show(self, markup: str = "", downloads: Mapping[str, bytes] | None = None) -> None:
        self.markup, self.downloads = markup, downloads or {}
        self._answer(None)

    def _answer(self, file: str | None) -> None:
        if file is None:
            self.send({}, [self.markup.encode(errors="replace")])
        elif file in self.downloads:
            self.send({"file": file}, [self.downloads[file]])
