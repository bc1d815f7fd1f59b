"""The Corpus, and the cleaning that makes equal documents and labels compare equal."""

import hashlib
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ppkit.base import are_lists, as_lists
from ppkit.corpus.options import OptionError

_FEW_CLASSES = 50  # so few may have one document each
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ]+")


@dataclass(repr=False, eq=False)
class Corpus:
    """Documents in order. `labels` is None if they have none; `fields` holds their parts."""

    texts: list[str]
    labels: np.ndarray | None
    ids: list[str]
    fields: dict[str, list[str]] = field(default_factory=dict)
    name: str = "corpus"
    notes: list[str] = field(default_factory=list)
    unlabelled: "Corpus | None" = None
    columns: pd.DataFrame | None = None  # a table's own cells, as they were written
    text_columns: list[str] = field(default_factory=list)
    label_column: str | None = None

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        starts = [" ".join(text[:200].split())[:100] for text in self.texts[:3]]
        labels = {} if self.labels is None else {"label": self.labels[:3]}
        first = pd.DataFrame({"id": self.ids[:3], **labels, "text": starts})
        return without_mathjax(f"<pre>{html.escape(repr(self))}</pre>{first.to_html(index=False)}")

    @property
    def frame(self) -> pd.DataFrame:
        """The whole text and each field as columns: the input of `FieldVectorizer`."""
        return pd.DataFrame({"text": self.texts, **self.fields}, dtype=object)

    @property
    def several(self) -> bool:
        """Then `labels` has a list for each document."""
        return self.labels is not None and are_lists(self.labels)

    def class_sizes(self) -> Counter[str]:
        labels = self.require_labels()
        return Counter(chain(*labels) if self.several else labels.tolist())

    def take(self, rows: ArrayLike) -> "Corpus":
        """The documents at these positions, or under this mask."""
        chosen = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            texts=[self.texts[i] for i in chosen],
            labels=None if self.labels is None else self.labels[chosen],
            ids=[self.ids[i] for i in chosen],
            fields={name: [part[i] for i in chosen] for name, part in self.fields.items()},
            columns=None if self.columns is None else self.columns.iloc[chosen],
        )

    def sample(self, n: int, seed: int = 0) -> "Corpus":
        """At most n documents, drawn at random and kept in order."""
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:n]))

    def only(self, classes: Sequence[str]) -> "Corpus":
        labels = self.require_labels()
        known = self.class_sizes()
        if not classes or set(classes) - set(known):
            absent = ", ".join(name for name in classes if name not in known) or "was named"
            raise ValueError(f"no class {absent}; {self.name} has {listing(sorted(known))}")
        if self.several:
            return replace(self, labels=as_lists(sorted({*own} & {*classes}) for own in labels))
        return self.take(np.isin(labels, classes))

    def require_labels(self) -> np.ndarray:
        if self.labels is None:
            raise OptionError(
                f"{self.name} has no labels ({'; '.join(self.notes) or 'nor class folders'}). They "
                "come from a subfolder for each class, from lines with a tab, not a space, after "
                "the label, or from a table's column",
                "label",
            )
        return self.labels

    def require_classes(self) -> np.ndarray:
        """The labels, if a model could learn from them."""
        classes, labels = self.class_sizes(), self.require_labels()
        if len(classes) < 2:
            raise ValueError(
                f"{self.name} has one class, {listing(classes)}; at least two are needed"
            )
        if len(classes) > max(len(self) / 2, _FEW_CLASSES):
            source = f"the column {self.label_column}" if self.label_column else "its subfolders"
            raise OptionError(
                f"{self.name} has {len(classes):,} classes in {len(self):,} documents, from "
                f"{source}, which may not be the label",
                "label",
            )
        return labels

    def digest(self) -> str:
        """SHA-256 of the labels, texts and fields, in order."""
        labels = [] if self.labels is None else list(map(str, self.labels))
        digest = hashlib.sha256()
        for column in (labels, self.texts, list(self.fields), *self.fields.values()):
            for value in column:
                digest.update(value.encode(errors="replace") + b"\0")
        return digest.hexdigest()

    def summary(self) -> str:
        """Sizes, and a count of everything that is odd or was set aside."""
        lines = [f"{self.name}: {len(self):,} documents"]
        if self.labels is None:
            lines[0] += " without labels"
        else:
            sizes = [f"{name} ({n:,})" for name, n in sorted(self.class_sizes().items())]
            kind = "labels, of which a document may have several" if self.several else "classes"
            lines.append(f"{len(sizes)} {kind}: {listing(sizes)}")
        if self.fields:
            lines.append(f"fields: {listing(self.fields)}")
        filled = [text for text in self.texts if text]
        lines.append(
            f"empty: {len(self) - len(filled):,}; duplicates: {len(filled) - len(set(filled)):,}; "
            f"without a label, set aside: {len(self.unlabelled or ()):,}"
        )
        if bad := [id_ for id_, text in zip(self.ids, self.texts, strict=True) if "�" in text]:
            lines.append(f"with unreadable characters (see the encoding option): {listing(bad, 3)}")
        return "\n  ".join(lines + self.notes)


def listing(names: Iterable[str], most: int = 20) -> str:
    shown = [name if len(name) <= 60 else name[:59] + "…" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")


def without_mathjax(markup: str) -> str:
    """So that a notebook takes no `$` in it for mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def clean_text(text: str) -> str:
    """One spelling for line ends, spaces, accents and full-width letters."""
    if not text.isascii():
        text = _FULL_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = unicodedata.normalize("NFC", text.replace("\xa0", " "))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def clean_label(label: str) -> str:
    """Labels are text: `NA` and `007` stay, but a spreadsheet's `1.0` is `1`, its `#N/A` none."""
    label = " ".join(clean_text(label).split())
    return "" if _SPREADSHEET_ERROR.fullmatch(label) else re.sub(r"^(-?\d+)\.0+$", r"\1", label)


def build_corpus(
    name: str,
    documents: Sequence[Mapping[str, str]],
    labels: Sequence[str | list[str]],
    ids: Sequence[str],
    notes: Sequence[str] = (),
) -> Corpus:
    """Assemble documents given as {field: text}; an empty label means none."""
    if not documents:
        raise ValueError("; ".join([f"{name} holds no documents", *notes]))
    names = list(dict.fromkeys(part for document in documents for part in document))
    fields = {part: [clean_text(d.get(part, "")) for d in documents] for part in names}
    # A page's "text" is all of it. Other documents are the sum of their fields.
    texts = [
        fields["text"][i]
        if "text" in document
        else "\n".join(filter(None, (fields[part][i] for part in document)))
        for i, document in enumerate(documents)
    ]
    if "text" in fields:
        fields["text"] = texts
    lists = [[label] if isinstance(label, str) else label for label in labels]
    spelling, merged = _one_spelling([*chain(*lists)])
    classes = as_lists(sorted({spelling[label] for label in own} - {""}) for own in lists)
    single = np.array([isinstance(label, str) for label in labels])
    classes[single] = ["".join(own) for own in classes[single]]
    return Corpus(
        texts,
        (classes.astype(str) if single.all() else classes) if any(spelling.values()) else None,
        list(ids),
        fields if len(fields) > 1 else {},
        name,
        [*notes, *([f"labels merged across letter case: {listing(merged)}"] if merged else [])],
    )


def _one_spelling(labels: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Map each label to the commonest spelling of its class, and list those that changed case."""
    cleaned = {label: clean_label(label) for label, _ in Counter(labels).most_common()}
    if max(map(len, cleaned.values())) > 200:
        raise OptionError("a label has over 200 characters, so its column may be wrong", "label")
    commonest = {label.casefold(): label for label in reversed(cleaned.values())}
    merged = sorted(set(cleaned.values()) - set(commonest.values()))
    return {raw: commonest[label.casefold()] for raw, label in cleaned.items()}, merged
