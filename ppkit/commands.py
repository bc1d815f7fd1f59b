"""What each command computes, prints and writes."""

import os
import shlex
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ppkit.corpus import NAMES, Corpus, load_corpus, load_documents
from ppkit.corpus.folders import holds_files
from ppkit.display import figures, plots
from ppkit.display.style import can_draw, literal, png, use_style
from ppkit.outputs import csv_bytes, prepare_folder, write_results
from ppkit.studies import claims, kernels, published, swarms
from ppkit.studies.dataset import Dataset, summarise
from ppkit.studies.evaluation import evaluate
from ppkit.studies.labelling import classify
from ppkit.studies.methods import METHODS, check_methods
from ppkit.studies.runner import Runner, versions


class Report(NamedTuple):
    shown: list[str | pd.DataFrame]
    files: list[Any]  # a table, a figure or None for each of the command's file names


def _table1(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data = Dataset.of(corpus)
    splits = data.folds(options.folds or 10, options.seed)
    scores = swarms.run_swarms(data, splits, runner, generations=options.generations)
    table, source = swarms.table1(scores), literal(corpus.name) if can_draw(corpus.name) else ""
    heading = f"Table 1: mean ± s.d. of {len(splits)} folds. The published rows are on comp-full."
    notes = [swarms.LIBSVM_NOTE]
    if missing := sorted(set(scores.loc[scores["macro_f1"].isna(), "model"])):
        notes.append(
            f"Some folds have no score for {', '.join(missing)}: the archive held too few members, "
            "or the corpus is too large for LIBSVM's kernel."
        )
    pictures = [figures.dimension_figure(scores, search, source) for search in swarms.FIGURES]
    shown = _with_spread(table).drop(columns="seconds")
    return Report([heading, shown, *notes], [table, scores, *pictures])


def _kernels(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data = Dataset.of(corpus, fields=bool(corpus.fields))
    splits = data.splits(options.folds or 5, round(2 * len(corpus) / 3), options.seed)
    methods = [*kernels.STUDY_METHODS, *(["gmkl-fields"] if corpus.fields else [])]
    scores, table, svms = kernels.run_kernels(data, splits, runner, methods)
    first = dict(list(svms[svms["fold"] == 0].groupby("method")))
    flat = svms.drop(columns=["weights", "bounds"]).assign(
        left=svms["left"].str.join(" + "),
        right=svms["right"].str.join(" + "),
        steps=svms["bounds"].map(len) - 1,
        bound=svms["bounds"].str[-1],
    )
    times = flat.loc[first["paper"].index, ["svm", "documents", "steps", "seconds", "converged"]]
    shown = [
        f"The paper's protocol, mean of {len(splits)} splits with two thirds for training:",
        table,
        "Its binary SVMs on the first split (tree.png):",
        times,
        "Beside the alternatives, mean ± s.d.:",
        _with_spread(summarise(scores, ["method"])),
        f"As published. {published.KERNEL_TABLE_NOTE}",
        published.KERNEL_TABLE,
    ]
    drawings = (figures.plot_weights, figures.plot_descent, figures.plot_tree)
    pictures = [draw(first["paper"]).figure for draw in drawings]
    fields = figures.plot_weights(first["gmkl-fields"]).figure if corpus.fields else None
    flat = flat.join(pd.DataFrame(list(svms["weights"])).add_prefix("θ "))
    return Report(shown, [table, scores, flat, *pictures, fields])


def _claims(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data, folds, with_headers = Dataset.of(corpus), options.folds or 5, None
    if options.source == "comp-full":
        with_headers = Dataset.of(load_corpus("comp-full", classes=options.classes, headers=True))
    seeds = range(options.seed, options.seed + options.repeats)
    splits = [split for seed in seeds for split in data.folds(folds, seed)]
    scores = claims.run_claims(data, splits, runner, with_headers, options.generations)
    table = claims.judge(scores, folds).assign(corpus=corpus.name)
    shown: list[Any] = []
    for (claim, statement), part in table.groupby(["claim", "statement"]):
        columns = ["space", "comparison", "measure", "effect", "low", "high", "verdict"]
        shown += [f"{claim}. {statement}", part[columns]]
    if not with_headers:
        shown.append("Claim 7 needs the posts' headers: run it with --corpus comp-full.")
    return Report(shown, [table, scores])


def _evaluate(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    methods, folds = options.methods or METHODS, options.folds or 5
    result = evaluate(
        corpus,
        methods,
        folds=folds,
        train_size=options.train_size,
        seed=options.seed,
        runner=runner,
    )
    classes, confusion = result.per_class(), result.confusion()
    shown = [
        f"Mean ± s.d. of {folds} {'splits' if options.train_size else 'folds'}, the best first:",
        _with_spread(result.ranking),
        *result.notes,
        f"Each class under {result.best}:",
        classes[classes["method"] == result.best].drop(columns="method"),
        "Top terms:",
        *(f"{row.name}: {row.terms}" for row in result.terms.itertuples()),
    ]
    tables = [result.scores, result.ranking, classes, result.terms]
    tables += [result.predictions.drop(columns="row")]
    tables += [confusion.reset_index(names="true class", allow_duplicates=True)]
    picture = plots.plot_map(*result.map).figure if result.map else None
    return Report(
        shown, [*tables, plots.plot_confusion(confusion, title=result.best).figure, picture]
    )


def _classify(corpus: Corpus, options: Namespace, _: Runner) -> Report:
    text = options.new_text or (options.text if not holds_files(Path(options.new)) else None)
    encoding = options.new_encoding or options.encoding
    try:
        new = load_documents(options.new, text=text, encoding=encoding, prefer=corpus.text_columns)
    except ValueError as error:
        hint = "; for NEW alone, use --new-text or --new-encoding" if "option" in str(error) else ""
        raise ValueError(f"{error}{hint}") from None
    labels = classify(corpus, new, options.method, seed=options.seed)
    outcomes = labels["label"].where(labels["note"] == "", "(no label: " + labels["note"] + ")")
    counts = outcomes.value_counts().rename("documents").reset_index()
    return Report([new.summary(), f"Labelled by {labels['method'].iloc[0]}:", counts], [labels])


_COMMANDS: dict[str, tuple[Callable[[Corpus, Namespace, Runner], Report], str]] = {
    "table1": (_table1, "table1.csv scores.csv figure1.png figure2.png figure3.png"),
    "kernels": (
        _kernels,
        "kernel_table.csv scores.csv svms.csv weights.png descent.png tree.png field_weights.png",
    ),
    "claims": (_claims, "claims.csv scores.csv"),
    "evaluate": (
        _evaluate,
        "scores.csv ranking.csv per_class.csv top_terms.csv predictions.csv confusion.csv "
        "confusion.png map.png",
    ),
    "classify": (_classify, "labels.csv"),
}


def run(options: Namespace, argv: Sequence[str]) -> None:
    name = getattr(options, "study", options.command)
    command, names = _COMMANDS[name][0], _COMMANDS[name][1].split()
    out = options.out or Path("results", "" if name == "table1" else name)
    prepare_folder(out, names, [options.source, getattr(options, "new", options.source)])
    if (methods := getattr(options, "methods", None)) is not None:
        check_methods(methods)
    if (name, options.source) == ("kernels", "thucnews"):
        options.classes = options.classes or published.THUCNEWS_CLASSES
    reading = {key: getattr(options, key) for key in ("text", "label", "classes", "encoding")}
    if name == "classify" and (options.source in NAMES or holds_files(Path(options.source))):
        reading["text"] = None
    _show([corpus := load_corpus(options.source, **reading), ""])
    use_style()
    cache = out / ".finished" if options.command == "reproduce" else None
    runner = Runner(options.jobs, getattr(options, "scheduler", None), cache, progress=True)
    report = command(corpus, options, runner)

    files = {
        file: csv_bytes(content) if file.endswith(".csv") else png(content, 300)
        for file, content in zip(names, report.files, strict=True)
        if content is not None
    }
    record = {
        "command": shlex.join(["ppkit", *argv]),
        "seed": options.seed,
        "corpus": {"name": corpus.name, "documents": len(corpus), "sha256": corpus.digest()},
        "versions": versions(),
    }
    write_results(out, names, files, record)
    _show([*report.shown, f"Written to {out}: {', '.join(files)}"])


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


def _with_spread(summary: pd.DataFrame) -> pd.DataFrame:
    """Each F1 column as "mean ± s.d."."""
    table = summary.drop(columns=["macro_sd", "micro_sd"])
    for kind in ("macro", "micro"):
        pairs = zip(summary[f"{kind}_f1"], summary[f"{kind}_sd"], strict=True)
        table[f"{kind}_f1"] = [
            f"{m:.3f}" + (" " * 8 if pd.isna(s) else f" ± {s:.3f}") for m, s in pairs
        ]
    return table
