"""The papers' steps from a text to its terms: words, stop words, stems."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import cache, lru_cache

import regex
import rjieba

# Only words of grammar. Negations, question words and words such as "top" or 好 carry meaning.
STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being between both
    but by can could d did do does doing during each either else for from had has have having he
    her here hers herself him himself his however i if in into is it its itself just ll m may me
    might mine must my myself of on onto or other our ours ourselves re s shall she should since
    so some such than that the their theirs them themselves then there therefore these they this
    those though through thus to until upon us ve was we were whether while will with within would
    yet you your yours yourself yourselves
    的 地 得 了 着 过 之 是 在 和 与 及 以及 或 或者 而 而且 并 并且 也 都 就 又 把 被 将 对
    对于 从 向 于 以 为 为了 因为 所以 因此 如果 虽然 但 但是 等 其 该 此 这 那 这个 那个 这些
    那些 这样 那样 个 我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 啊 呀 吧 啦
    """.split()  # noqa: SIM905
)
# Scripts without spaces and without a segmenter are cut into overlapping pairs of letters.
UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}ー"
NO_SPACES = "\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff"  # Thai, Lao, kana and Han, for `re`

_HAN = regex.compile(r"(\p{Han}+)")
UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
LETTER = regex.compile(r".\p{M}*")
_UNSEEN = re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ud800-\udfff]")  # hyphens, joiners
_WIDE = {mark: unicodedata.normalize("NFKC", mark) for mark in "，：；！？（）…\u3000\xa0"}
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M} \n]+")
_LETTERS = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256))
# Each of Porter's rules needs one of these endings, so other words skip the slow stemmer.
_STEMMABLE = re.compile(r"[a-z]+(?:[sey]|ed|ing|[clt]i|[au]l|ll|[eo]r|ion|ism|[ae]nt|ic|ou)")


def fold(text: str) -> str:
    """One spelling for letter case, width and accents."""
    if not text.isascii():
        for wide, plain in _WIDE.items():  # without these, most Chinese needs no slow normalising
            text = text.replace(wide, plain)
        text = unicodedata.normalize("NFKC", _UNSEEN.sub("", text))
    return text.lower()


def split_words(folded: str) -> list[bytes]:
    """Runs of letters, with scripts without spaces divided. As UTF-8, which splits fastest."""
    if not folded.isascii():
        # Han runs and what lies between them take turns. Each kind is treated in one piece.
        parts = _HAN.split(folded.replace("\n", " "))
        other, han = "\n".join(parts[0::2]), "\n".join(parts[1::2])
        parts[0::2] = UNSPACED_RUN.sub(_pairs, _NOT_LETTERS.sub(" ", other)).split("\n")
        if han:
            parts[1::2] = " ".join(rjieba.cut(han)).split("\n")
        folded = " ".join(parts)
    return folded.encode().translate(_LETTERS).split()


def _pairs(run: regex.Match) -> str:
    letters = LETTER.findall(run[0])
    return f" {' '.join(map(str.__add__, letters, letters[1:])) or run[0]} "


def term_of(word: str, stop_words: Collection[str] = STOP_WORDS, stem: bool = True) -> str:
    """A word's Porter stem; empty for a stop word."""
    if word in stop_words:
        return ""
    return _stem(word) if stem else word


@lru_cache(2**18)
def _stem(word: str) -> str:
    return _porter()(word, False) if _STEMMABLE.fullmatch(word) else word


@cache
def _porter() -> Callable[..., str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem


def analyze(text: str) -> list[str]:
    """A text's terms, in order."""
    return [term for word in split_words(fold(text)) if (term := term_of(word.decode()))]
