"""One file's bytes → its fields, whether it is a page, a post or plain text."""

import email
import re
from email.header import Header, decode_header
from email.message import Message
from pathlib import PurePosixPath

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, resolve_encoding

PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".shtml"}
MAIL_SUFFIXES = {".eml"}

_BOM = b"\xef\xbb\xbf"
_HEADER_BLOCK = re.compile(
    rb"\s*(?:(?:HTTP/|From )[^\n]*\n)?[\w.-]+:[^\n]*\n(?:(?:[\w.-]+:|[ \t]+\S)[^\n]*\n)*"
)
_MAIL_HEADER = re.compile(rb"^(from|to|subject|newsgroups|path|message-id|received):", re.I | re.M)
_HTTP_HEADER = re.compile(rb"^(HTTP/\d|server:|content-type:|content-length:)", re.I | re.M)
_CONTENT_TYPE = re.compile(rb"^content-type:([^\r\n]*)", re.I | re.M)
_MARKUP = re.compile(
    rb"\s*<(!doctype html|!--|\?xml|(html|head|body|title|meta|script|div|center|h\d|p)[\s>])", re.I
)
_UNSEEN = ["script", "style", "template", "iframe", "noembed", "noframes"]


def decode(name: object, data: bytes, encoding: str | None) -> str:
    """Plain text and tables declare no encoding, so a wrong one is refused, never guessed."""
    try:
        text = data.decode(encoding or "utf-8")
        if "\0" not in text:
            return text.removeprefix("\ufeff")
    except UnicodeError:
        pass
    except LookupError:
        raise ValueError(f"the encoding option {encoding!r} names no known encoding") from None
    raise ValueError(
        f"{name} is not {encoding or 'UTF-8'} text; name its encoding with the encoding option "
        "(such as gb18030, cp1252 or utf-16)"
    )


def read_document(name: str, data: bytes, encoding: str | None, headers: bool) -> dict[str, str]:
    suffix = PurePosixPath(name).suffix.lower()
    start = data.removeprefix(_BOM)
    head = _header_block(start)
    if suffix in MAIL_SUFFIXES or len(_MAIL_HEADER.findall(head)) > 1:
        return read_post(start.lstrip(), encoding, headers)
    if suffix in PAGE_SUFFIXES or _HTTP_HEADER.search(head) or _MARKUP.match(start):
        return read_page(data, encoding)
    return {"text": decode(name, data, encoding)}


def read_page(html: bytes | str, encoding: str | None = None) -> dict[str, str]:
    """A web page's fields: all its text, its title, its headings and its link text."""
    if isinstance(html, str):
        html = _BOM + html.removeprefix("\ufeff").encode()
    start = html.removeprefix(_BOM)
    content_type = ""
    if _HTTP_HEADER.search(head := _header_block(start)):
        html = html[: len(html) - len(start)] + start[len(head) :]
        if declared := _CONTENT_TYPE.search(head):
            content_type = declared[1].decode("latin-1")
    if encoding and "charset" not in content_type.lower() and not html_body_declared_encoding(html):
        content_type = f"text/html; charset={resolve_encoding(encoding) or encoding}"
    tree = LexborHTMLParser(html_to_unicode(content_type, html)[1])
    tree.strip_tags(_UNSEEN)

    def text_of(selector: str) -> str:
        return " ".join(" ".join(node.text(separator=" ") for node in tree.css(selector)).split())

    return {
        "text": text_of("html"),
        "title": text_of("title:not(svg title)"),
        "headings": text_of("h1, h2, h3, h4, h5, h6"),
        "links": text_of("a"),
    }


def read_post(data: bytes, encoding: str | None = None, headers: bool = False) -> dict[str, str]:
    """A mail or news message's subject and body. Its other headers often name its class."""
    message = email.message_from_bytes(data)
    post = {"subject": _header(message["subject"], encoding), "body": _body(message, encoding)}
    if headers:
        others = (item for item in message.items() if item[0].lower() != "subject")
        post["headers"] = "\n".join(f"{key}: {_header(value, encoding)}" for key, value in others)
    return post


def _header_block(data: bytes) -> bytes:
    block = _HEADER_BLOCK.match(data, 0, 100_000)
    return block[0] if block else b""


def _as_declared(data: bytes, charset: str | None, encoding: str | None) -> str:
    return data.decode(resolve_encoding(charset or "") or encoding or "utf-8", "replace")


def _header(value: str | Header | None, encoding: str | None) -> str:
    parts = (
        part if isinstance(part, str) else _as_declared(part, charset, encoding)
        for part, charset in decode_header(value or "")
    )
    return " ".join("".join(parts).split())


def _body(part: Message, encoding: str | None) -> str:
    """The readable text of a message: no attachments, and one of any alternatives."""
    if part.get_content_disposition() == "attachment":
        return ""
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        texts = [text for child in children if (text := _body(child, encoding)).strip()]
        return "\n".join(texts[:1] if part.get_content_subtype() == "alternative" else texts)
    payload = part.get_payload(decode=True)
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(payload, bytes):
        return ""
    text = _as_declared(payload, part.get_content_charset(), encoding)
    return read_page(text)["text"] if part.get_content_subtype() == "html" else text
