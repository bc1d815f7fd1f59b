"""Mail and news: telling it from plain text, and reading its subject and body."""

import email
import re
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message

from ppkit.corpus.decoding import decode_declared
from ppkit.corpus.pages import header_block, read_page

_MAIL_HEADER = re.compile(rb"^(from|to|subject|newsgroups|path|message-id|received):", re.I | re.M)
# People write "From:" and "To:" in plain text too. These come from a mail program.
_ADDRESSED = re.compile(rb"^(from:.*[@!]|message-id:|newsgroups:|mime-version:)", re.I | re.M)
_ENVELOPE = re.compile(rb"^From .*\n(?=[\w-]+:)", re.M)
_BARE_OR_DATED = re.compile(rb"From (\s*\n|\S+ .*\d:\d\d)")


def is_post(data: bytes) -> bool:
    head = header_block(data)
    has_text = data[len(head) :].strip() or b"\nsubject:" in b"\n" + head.lower()
    return len(_MAIL_HEADER.findall(head)) > 1 and bool(_ADDRESSED.search(head) and has_text)


def mbox_messages(data: bytes) -> list[bytes]:
    """The messages of an mbox file; none if it is something else."""
    is_mbox = _ENVELOPE.match(data) and (_BARE_OR_DATED.match(data) or is_post(data))
    parts = _ENVELOPE.split(data)[1:] if is_mbox else []
    return [re.sub(rb"(?m)^>(?=>*From )", b"", part) for part in parts]


def read_post(data: bytes, encoding: str | None = None, headers: bool = False) -> dict[str, str]:
    """A message's subject and body. Its other headers often name its class."""
    message = email.message_from_bytes(data)
    post = {"subject": _header(message["subject"], encoding), "body": _body(message, encoding)}
    if headers:
        others = (item for item in message.items() if item[0].lower() != "subject")
        post["headers"] = "\n".join(f"{key}: {_header(value, encoding)}" for key, value in others)
    return post


def _header(value: str | Header | None, encoding: str | None) -> str:
    try:
        parts = decode_header(value or "")
    except HeaderParseError:  # broken base64 stays as it was written
        return str(value)
    texts = (p if isinstance(p, str) else decode_declared(p, of, encoding) for p, of in parts)
    return " ".join("".join(texts).split())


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
    text = decode_declared(payload, part.get_content_charset(), encoding)
    return read_page(text)["text"] if part.get_content_subtype() == "html" else text
