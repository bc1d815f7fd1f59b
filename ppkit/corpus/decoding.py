"""Bytes → text. An encoding that is not declared or named is refused, never guessed."""

import codecs
import io
from collections.abc import Iterator

from bs4.dammit import UnicodeDammit
from w3lib.encoding import resolve_encoding, to_unicode

from ppkit.corpus.options import OptionError

# Their bytes can pass for UTF-8, so the option is not second to it.
_LIKE_UTF8 = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")
# The library logs a warning for an empty text.
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ANY_BYTES = "latin_1"  # last in line, it keeps the library from guessing


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise OptionError(f"{encoding!r} names no known encoding", "encoding") from None


def text_of(data: bytes, encoding: str | None) -> str | None:
    """By its byte-order mark, else as UTF-8, else in the named encoding. None if it is not text."""
    if data in _EMPTY:
        return ""
    named = codecs.lookup(encoding or "utf-8").name
    order = [named, "utf-8"] if named.startswith(_LIKE_UTF8) else ["utf-8", named]
    read = UnicodeDammit(data, user_encodings=[*order, _ANY_BYTES])
    text = read.unicode_markup or ""
    return None if read.original_encoding == _ANY_BYTES or "\0" in text else text


def decode(name: object, data: bytes, encoding: str | None) -> str:
    if (text := text_of(data, encoding)) is not None:
        return text
    if b"\0" in data:
        raise OptionError(f"{name} holds NUL bytes, so it is a binary file or utf-16", "encoding")
    others = "it may be gb18030, cp1252 or utf-16"
    raise OptionError(f"{name} is not {encoding or 'UTF-8'} text; {others}", "encoding")


def lines_of(text: str, newline: str | None = None) -> Iterator[str]:
    """As a file gives them. `splitlines` breaks at form feeds; `StringIO` takes far more room."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=newline)


def decode_declared(data: bytes, charset: str | None, encoding: str | None) -> str:
    """A page or a part of a mail, in its own charset if that is known. Broken bytes become �."""
    try:
        if charset and resolve_encoding(charset) not in (None, "replacement"):
            return to_unicode(data, charset)  # as a browser, for which gb2312 is all of GB18030
        if charset:
            return data.decode(charset, "replace")
        return text_of(data, encoding) or data.decode(encoding or "utf-8", "replace")
    except LookupError:
        return decode_declared(data, None, encoding)
