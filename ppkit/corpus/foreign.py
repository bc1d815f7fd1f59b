"""Formats that ppkit does not read: how each is known, and what to do instead."""

import re
from pathlib import PurePath

from ppkit.corpus.cells import WITH_PANDAS

NOT_TEXT = (
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".webp", ".bmp", ".tif", ".tiff", ".heic"),
    *(".mp3", ".mp4", ".css", ".js", ".woff", ".woff2", ".pdf", ".doc", ".docx", ".rtf", ".odt"),
    *(".ppt", ".pptx", ".xls", ".ods", ".7z", ".rar"),
)
_RIS = "RIS; export the references as CSV from a reference manager, such as Zotero"
_YAML = "YAML; pass pandas.DataFrame(yaml.safe_load(file)), or save the records as JSON"
_SUFFIXES = {".ris": _RIS, ".yaml": _YAML, ".yml": _YAML} | {
    suffix: f"a {suffix} file, not text or a table that ppkit reads; export its text as CSV or xlsx"
    for suffix in NOT_TEXT
}
_STARTS = {
    _RIS: re.compile(r"\s*TY  - "),
    _YAML: re.compile(r"%YAML|(---\s*\n)?- \w+: .*\n  \w+:"),
    f"ARFF; {WITH_PANDAS}": re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.I),
    "svmlight, numbers and no text": re.compile(r"(#.*\n)*\S+( \w+:[-\d.e]+)+ ?[\r\n#]"),
}


def refuse_by_suffix(name: str) -> None:
    if kind := _SUFFIXES.get(PurePath(name).suffix.lower()):
        raise ValueError(f"{name} is {kind}")


def refuse_by_start(name: str, text: str) -> None:
    for kind, start in _STARTS.items():
        if start.match(text, 0, 100_000):
            raise ValueError(f"{name} is {kind}")
