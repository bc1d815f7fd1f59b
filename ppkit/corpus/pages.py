"""A web page's bytes → what a reader sees of it."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from ppkit.corpus.decoding import check_encoding, decode_declared

BOM = b"\xef\xbb\xbf"
_HEADER_BLOCK = re.compile(
    rb"\s*(?:(?:HTTP/|From )[^\n]*\n)?[\w.-]+:[^\n]*\n(?:(?:[\w.-]+:|[ \t]+\S)[^\n]*\n)*"
)
_CONTENT_TYPE = re.compile(rb"^content-type:(\s*\w+/[^\r\n]*)", re.I | re.M)
_MARKUP = re.compile(
    rb"\s*<(!doctype html|!--|\?xml|(html|head|body|title|meta|script|div|center|h\d|p)[\s>])", re.I
)
_UNSEEN = ["script", "style", "template", "iframe", "noembed", "noframes"]
_INLINE = [
    *("abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i"),
    *("ins", "kbd", "mark", "nobr", "s", "samp", "small", "span", "strike", "strong", "sub"),
    *("sup", "time", "tt", "u", "var", "wbr"),
]
# An HTML parser takes XHTML's <script/> for an opening tag, and its CDATA for a comment.
_SELF_CLOSED = re.compile(rf"<({'|'.join(_UNSEEN)}|title|textarea)\b[^<>]*/>(?!\s*</\1)", re.I)
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA|</script).)*?)\]\]>", re.S)


def is_page(data: bytes) -> bool:
    return bool(_http_headers(data) or _MARKUP.match(data))


def read_page(html: bytes | str, encoding: str | None = None) -> dict[str, str]:
    """A web page's fields: all its text, its title, its headings and its link text."""
    check_encoding(encoding)
    if isinstance(html, str):
        html = BOM + html.removeprefix("\ufeff").encode()
    markup = _SELF_CLOSED.sub("", _decoded(html, encoding))
    markup = _CDATA.sub(lambda part: escape(part[1]), markup)
    tree = LexborHTMLParser(re.sub(r"<!--[^<>]*-->", "", markup))  # a comment parts no word
    tree.strip_tags(_UNSEEN)

    def text_of(selector: str) -> str:
        return " ".join(" ".join(node.text(separator=" ") for node in tree.css(selector)).split())

    tree.unwrap_tags(_INLINE, delete_empty=True)
    tree.merge_text_nodes()
    links = text_of("a")
    for link in tree.css("a + a"):  # a menu's links touch, and are still separate words
        link.insert_before(" " if link.prev and link.prev.tag == "a" else "")
    tree.unwrap_tags(["a"], delete_empty=True)
    tree.merge_text_nodes()
    return {
        "text": text_of("html"),
        "title": text_of("title:not(svg title)"),
        "headings": text_of("h1, h2, h3, h4, h5, h6"),
        "links": links,
    }


def header_block(data: bytes) -> bytes:
    block = _HEADER_BLOCK.match(data, 0, 100_000)
    return block[0] if block else b""


def _http_headers(data: bytes) -> bytes:
    """The server's headers, where they were saved above a page."""
    head = header_block(data)
    served = head.lstrip().startswith(b"HTTP/") or _CONTENT_TYPE.search(head)
    return head if served or (b"erver:" in head and _MARKUP.match(data, len(head))) else b""


def _decoded(data: bytes, encoding: str | None) -> str:
    head = _http_headers(data.removeprefix(BOM))
    content_type = found[1].decode("latin-1") if (found := _CONTENT_TYPE.search(head)) else ""
    data = data.replace(head, b"", 1)
    declared = http_content_type_encoding(content_type) or html_body_declared_encoding(data)
    if declared or not encoding:
        return html_to_unicode(content_type, data)[1]
    return decode_declared(data, None, encoding)
