"""Bytes → text. An encoding that is not declared or named is refused, never guessed."""

import codecs
import io
import re
from collections.abc import Iterator

from w3lib.encoding import read_bom, resolve_encoding, to_unicode

from ppkit.corpus.options import OptionError

# Text in a legacy encoding can be valid UTF-8 by chance, but only as a few two-byte characters.
_SURELY_UTF8 = re.compile(r"[^\0-\u07ff]|[A-Za-z][^\0-\x7f]|(?:[^\0-\x7f] ?){6}")


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise OptionError(f"{encoding!r} names no known encoding", "encoding") from None


def encoding_of(data: bytes, encoding: str | None) -> str:
    """The encoding option serves bytes that are not marked, or evidently written, as Unicode."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if marked := read_bom(data)[0]:
        return marked
    try:
        return encoding if encoding and not _SURELY_UTF8.search(data.decode()) else "utf-8"
    except UnicodeError:
        return encoding or "utf-8"


def decode(name: object, data: bytes, encoding: str | None) -> str:
    try:
        text = data.decode(encoding_of(data, encoding))
        if "\0" not in text:
            return text.removeprefix("\ufeff")
    except UnicodeError:
        pass
    if b"\0" in data:
        raise OptionError(f"{name} holds NUL bytes, so it is a binary file or utf-16", "encoding")
    others = "it may be gb18030, cp1252 or utf-16"
    raise OptionError(f"{name} is not {encoding or 'UTF-8'} text; {others}", "encoding")


def lines_of(text: str, newline: str | None = None) -> Iterator[str]:
    """As a file gives them. `splitlines` breaks at form feeds; `StringIO` takes far more room."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=newline)


def decode_declared(data: bytes, charset: str | None, encoding: str | None) -> str:
    """A part of a mail, in its own charset if that is known. Broken bytes become �."""
    try:
        if charset and resolve_encoding(charset) not in (None, "replacement"):
            return to_unicode(data, charset)  # as a browser, for which gb2312 is all of GB18030
        return data.decode(charset or encoding_of(data, encoding), "replace")
    except LookupError:
        return decode_declared(data, None, encoding)
