"""The commands: read, check where the results will go, work, write and print."""

import os
import shlex
import sys
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ppkit.corpus import NAMES, Corpus, load_corpus, load_documents
from ppkit.corpus.folders import holds_files
from ppkit.models.classifier import TextClassifier, load_model
from ppkit.models.methods import estimators
from ppkit.models.storage import check_target, is_model_file
from ppkit.outputs import csv_bytes, latex, prepare_folder, write_results
from ppkit.studies import published
from ppkit.studies.labelling import DEFAULT, classify
from ppkit.studies.runner import Runner, versions


def run(options: Namespace, argv: Sequence[str]) -> None:
    record = {"command": shlex.join(["ppkit", *argv]), "seed": options.seed, "versions": versions()}
    {"train": _train, "classify": _classify}.get(options.command, _study)(options, record)


def _train(options: Namespace, _: dict[str, Any]) -> None:
    check_target(options.model)
    corpus = _read(options, options.text)
    model = TextClassifier(options.encoder, random_state=options.seed)
    model.fit(corpus, corpus.require_classes()).save(options.model)
    weights = pd.DataFrame(model.view_weights_.items(), columns=["view", "weight"])
    _show([weights, f"Written to {options.model}"])


def _classify(options: Namespace, record: dict[str, Any]) -> None:
    out = options.out or Path("results/classify")
    prepare_folder(out, ["labels.csv"], [options.source, options.new])
    method: Any = options.method or DEFAULT
    estimators(method)
    new_is_table = _is_table(options.new)
    train: Corpus | TextClassifier
    if is_model_file(options.source) or options.source.endswith(".ppkit"):
        if options.label or options.classes:
            raise ValueError("--label and --classes are for training, and this model is trained")
        train = load_model(options.source, options.encoder)
        prefer = train.text_columns_
    else:
        only_for_new = new_is_table and not _is_table(options.source)
        train = _read(options, None if only_for_new else options.text)
        prefer, record = train.text_columns, record | _about(train)
        if options.encoder and method != DEFAULT:
            raise ValueError(f"--encoder is for {DEFAULT}, not {method}")
        if options.encoder:
            method = TextClassifier(options.encoder, random_state=options.seed)
    text = options.new_text or (options.text if new_is_table else None)
    try:
        encoding = options.new_encoding or options.encoding
        new = load_documents(options.new, text=text, encoding=encoding, prefer=prefer)
    except ValueError as error:
        hint = "; for NEW alone, use --new-text or --new-encoding" if "option" in str(error) else ""
        raise ValueError(f"{error}{hint}") from error
    labels = classify(train, new, method, threshold=options.threshold, seed=options.seed)
    write_results(out, ["labels.csv"], {"labels.csv": csv_bytes(labels)}, record)
    reasons = labels["note"].str.replace(r" \(.*", "", regex=True)
    outcomes = labels["label"].where(reasons == "", "(no label: " + reasons + ")")
    counts = outcomes.value_counts().rename("documents").reset_index()
    heading = f"Labelled by {labels['method'].iloc[0]}:"
    _show([new, heading, counts, f"Written to {out}: labels.csv"])


def _study(options: Namespace, record: dict[str, Any]) -> None:
    from ppkit.display.style import pdf, png, use_style
    from ppkit.reports import STUDIES

    name, for_print = getattr(options, "study", options.command), options.format == "pdf"
    study, names = STUDIES[name][0], STUDIES[name][1].split()
    names += [file.replace(".png", ".pdf") for file in names if file.endswith(".png")]
    out = options.out or Path("results", "" if name == "table1" else name)
    optional = [] if for_print else [file for file in names if file.endswith((".pdf", ".tex"))]
    prepare_folder(out, names := [file for file in names if file not in optional], [options.source])
    if getattr(options, "methods", None) is not None:
        estimators(options.methods)
    if (name, options.source) == ("kernels", "thucnews"):
        options.classes = options.classes or published.THUCNEWS_CLASSES
    corpus = _read(options, options.text)
    use_style()
    cache = out / ".finished" if options.command == "reproduce" else None
    report = study(corpus, options, Runner(options.jobs, options.scheduler, cache, progress=True))

    files = {}
    for file, content in report.files.items():
        if file.endswith(".png"):
            files[file] = png(content, 200 if file == "map.png" else 300)
            if for_print:
                files[file.replace(".png", ".pdf")] = pdf(content)
        elif file.endswith(".csv"):
            files[file] = csv_bytes(content)
        elif file in names:
            text = latex(content) if file.endswith(".tex") else content
            files[file] = text.encode(errors="replace")
    write_results(out, names, files, record | _about(corpus), optional)
    _show([*report.shown, f"\nWritten to {out}: {', '.join(files)}"])


def _read(options: Namespace, text: list[str] | None) -> Corpus:
    reading = {key: getattr(options, key) for key in ("label", "classes", "encoding")}
    _show([corpus := load_corpus(options.source, text=text, **reading), ""])
    return corpus


def _is_table(source: str) -> bool:
    return source not in NAMES and not holds_files(Path(source).expanduser())


def _about(corpus: Corpus) -> dict[str, Any]:
    return {"corpus": {"name": corpus.name, "documents": len(corpus), "sha256": corpus.digest()}}


def _show(parts: Sequence[object]) -> None:
    try:
        for part in parts:
            if isinstance(part, pd.DataFrame):
                with pd.option_context("display.unicode.east_asian_width", True):
                    print(part.to_string(index=False, float_format="{:.3f}".format), end="\n\n")
            else:
                print("\n".join(textwrap.fill(line, 100) for line in str(part).split("\n")))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has enough; the work goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
