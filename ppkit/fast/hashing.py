"""Tokens and runs of characters as 64-bit keys, found in one pass over code points.

A key is a polynomial hash whose lowest bit says whether the piece is *telling*: enough, if it is
known, to go on. Model files hold these keys, so they must never change.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from ppkit.fast import compiled

SPACE, LETTER, SIGN, PUNCTUATION, MARK = range(5)  # a sign, such as 好 or 😍, is a token alone
LONGEST_RUN = 5
BREAK = "\x1e"  # a space that parts texts which are searched together
_BREAK = ord(BREAK)
_HAN = 0x3400, 0x9FFF
_TELLING_BYTES = 5  # of UTF-8: five Latin letters, three Cyrillic or two Korean
_BASE, _SEED = np.uint64(0x9E3779B97F4A7C15), np.uint64(1)

Found = tuple[np.ndarray, np.ndarray, np.ndarray]  # keys, and where each starts and ends


def plain_key(piece: str, telling: bool) -> int:
    key = int(_SEED)
    for character in piece:
        key = key * int(_BASE) + ord(character)
    return (2 * key + telling) % 2**64


def plain_runs(text: str, most_han: int) -> Iterator[int]:
    for word in (f" {word} " for word in text.split()):
        for start in range(len(word) - 1):
            for end in range(max(start + 1, 2), min(start + LONGEST_RUN, len(word)) + 1):
                piece = word[start:end]
                if sum(_HAN[0] <= ord(letter) <= _HAN[1] for letter in piece) <= most_han:
                    yield plain_key(piece, len(piece.strip().encode()) >= _TELLING_BYTES)


def plain_tokens(text: str, kinds: list[int]) -> Iterator[int]:
    """For one text without marks, which join the token before them."""
    keys = []
    for kind, group in groupby(zip(text, kinds, strict=True), lambda pair: pair[1]):
        run = "".join(character for character, _ in group)
        if kind != SPACE:
            keys += [plain_key(t, kind != PUNCTUATION) for t in ([run] if kind == LETTER else run)]
    yield from keys
    for first, second in pairwise(keys):
        yield ((first ^ first >> 31) * int(_BASE) + second | 1) % 2**64


def is_telling(keys: np.ndarray) -> np.ndarray:
    return keys & 1 == 1


@compiled
def _key(hashed: np.uint64, telling: bool) -> np.uint64:
    return hashed + hashed + np.uint64(telling)


@compiled
def span_keys(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """`plain_key` of each of these slices."""
    keys = np.empty(len(starts), np.uint64)
    for i in range(len(starts)):
        hashed = _SEED
        for code in codes[starts[i] : ends[i]]:
            hashed = hashed * _BASE + np.uint64(code)
        keys[i] = _key(hashed, False)
    return keys


@compiled
def _room_for(size: int) -> Found:
    return np.empty(size, np.uint64), np.empty(size, np.int32), np.empty(size, np.int32)


@compiled
def runs(codes: np.ndarray, kinds: np.ndarray, most_han: int) -> Found:
    """Runs of one to five characters within each word and its two spaces. Spaces end the text.

    A run holds at most `most_han` Han characters, each of which says as much as a short word.
    """
    keys, starts, ends = _room_for(LONGEST_RUN * len(codes))
    count = 0
    for start in range(len(codes) - 1):
        if kinds[start] == SPACE and kinds[start + 1] == SPACE:
            continue
        hashed, length, han = _SEED, 0, 0
        for end in range(start, start + LONGEST_RUN):
            code = 32 if kinds[end] == SPACE else codes[end]
            han += _HAN[0] <= code <= _HAN[1]
            if han > most_han:
                break
            hashed = hashed * _BASE + np.uint64(code)
            length += (code != 32) + (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF)
            if length:
                keys[count] = _key(hashed, length >= _TELLING_BYTES)
                starts[count], ends[count], count = start, end + 1, count + 1
                if code == 32:
                    break
    return keys[:count], starts[:count], ends[:count]


@compiled
def tokens(codes: np.ndarray, kinds: np.ndarray, with_pairs: bool) -> Found:
    """Each run of letters and digits, each other character, and each pair. It ends in a space."""
    keys, starts, ends = _room_for(2 * len(codes))
    count, end, previous = 0, 0, -1
    while end < len(codes):
        start, kind, hashed = end, kinds[end], _SEED * _BASE + np.uint64(codes[end])
        end += 1
        if kind == SPACE:
            previous = -1 if codes[start] == _BREAK else previous
            continue
        while kinds[end] == MARK or kinds[end] == kind == LETTER:
            hashed, end = hashed * _BASE + np.uint64(codes[end]), end + 1
        key = _key(hashed, kind != PUNCTUATION)
        if with_pairs and previous >= 0:
            mixed = keys[previous] ^ keys[previous] >> np.uint64(31)
            keys[count] = mixed * _BASE + key | _SEED
            starts[count], ends[count] = starts[previous], end
            count += 1
        keys[count], starts[count], ends[count] = key, start, end
        previous, count = count, count + 1
    return keys[:count], starts[:count], ends[:count]
