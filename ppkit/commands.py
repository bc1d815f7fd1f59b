"""The commands on the papers, and what all share: read, check where results go, work, write."""

import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ppkit import lab
from ppkit.corpus import Corpus, load_corpus
from ppkit.experiments import claims, kernels, published
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.runner import Runner, versions
from ppkit.experiments.scores import summarise, with_spread
from ppkit.experiments.sizes import run_sizes
from ppkit.experiments.table1 import FIGURES, LIBSVM_NOTE, paper_table, run_swarms, table1
from ppkit.outputs import csv_bytes, latex, prepare_folder, write_results


class Report(NamedTuple):
    shown: list[str | pd.DataFrame]
    files: dict  # a table, a figure or text for each name


Study = Callable[[Corpus, Namespace, Runner], Report]


def reproduce(options: Namespace) -> None:
    study, names = _STUDIES[options.study]
    out = options.out or Path("results", "" if options.study == "table1" else options.study)
    if (options.study, options.source) == ("kernels", "thucnews"):
        options.classes = options.classes or published.THUCNEWS_CLASSES
    run_study(study, names.split(), out, options, cache=out / ".finished")


def course(options: Namespace) -> None:
    from ppkit.lab.course import write_course

    files = write_course(options.folder, options.student)
    show(f"{len(files)} files written. Start with {options.folder / files[0]}")


def mark(options: Namespace) -> None:
    from ppkit.lab.course import verdicts

    failed = 0
    for path in options.notebooks:
        said = verdicts(path)
        show(f"{path}: {said.count('Right.')} of {len(said)} right")
        show(*(f"  check {n}: {text}" for n, text in enumerate(said, 1) if text != "Right."))
        failed += set(said) != {"Right."}
    if failed:
        raise ValueError(f"{failed} of {len(options.notebooks)} notebooks have a check that fails")


def run_study(
    study: Study, names: list[str], out: Path, options: Namespace, cache: Path | None = None
) -> None:
    """`names` are all the files that it may write. They are checked before any work."""
    from ppkit.lab.style import pdf, png, use_style  # the other commands draw nothing

    for_print = options.format == "pdf"
    names = names + [file.replace(".png", ".pdf") for file in names if file.endswith(".png")]
    optional = [] if for_print else [file for file in names if file.endswith((".pdf", ".tex"))]
    names = [file for file in names if file not in optional]
    prepare_folder(out, names, [options.source])
    corpus = load_corpus(options.source, **reading(options))
    show(corpus, "")
    use_style()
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
    write_results(out, names, files, record_of(options, corpus), optional)
    show(*report.shown, f"\nWritten to {out}: {', '.join(files)}")


def reading(options: Namespace) -> dict:
    keys = ("text", "label", "label_separator", "classes", "encoding", "header")
    return {key: getattr(options, key) for key in keys}


def record_of(options: Namespace, corpus: object) -> dict:
    """What `run.json` says of the run."""
    record = {"command": options.line, "seed": options.seed, "versions": versions()}
    if isinstance(corpus, Corpus):
        record["corpus"] = {
            "name": corpus.name,
            "documents": len(corpus),
            "sha256": corpus.digest(),
        }
    return record


def show(*parts: object) -> None:
    try:
        for part in parts:
            if isinstance(part, pd.DataFrame):
                with pd.option_context("display.unicode.east_asian_width", True):
                    print(part.to_string(index=False, float_format="{:.3f}".format), end="\n\n")
            else:
                print(
                    "\n".join(
                        textwrap.fill(line, 100, break_on_hyphens=False)
                        for line in str(part).split("\n")
                    )
                )
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has enough; the work goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _table1(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data = Dataset.of(corpus)
    splits = data.folds(options.folds or 10, options.seed)
    scores = run_swarms(data, splits, runner, generations=options.generations)
    table = table1(scores)
    heading = f"Table 1: mean ± s.d. of {len(splits)} folds. The published rows are on comp-full."
    notes = ['"no search" is the best particle of the first generation.', LIBSVM_NOTE]
    if missing := sorted(set(scores.loc[scores["macro_f1"].isna(), "model"])):
        notes.append(
            f"Some folds have no score for {'; '.join(missing)}: the archive held too few members, "
            "or the corpus is too large for LIBSVM's kernel."
        )
    wide = paper_table(scores)
    shown = wide.reset_index(names="")
    flat = wide.set_axis(wide.columns.map(", ".join), axis=1).reset_index(names="model")
    files = {"table1.csv": table, "table1.tex": flat, "scores.csv": scores}
    for number, search in enumerate(FIGURES, 1):
        files[f"figure{number}.png"] = lab.dimension_figure(scores, search, corpus.name)
    return Report([heading, shown, *notes], files)


def _sizes(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    seeds = range(5 * options.seed, 5 * (options.seed + options.repeats))
    runs = run_sizes(corpus, seeds, runner, options.generations)
    table = runs.pivot_table("macro_f1", ["size", "space"], "model").reset_index()
    files = {"sizes.csv": runs, "sizes.tex": table, "sizes.png": lab.plot_sizes(runs).figure}
    heading = f"Held-out macro-F1 by the space's size, mean of {len(seeds)} seeds:"
    return Report([heading, table], files)


def _kernels(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data, size = Dataset.of(corpus), options.train_size or round(2 * len(corpus) / 3)
    splits = data.splits(options.folds or 5, size, options.seed)
    methods = kernels.STUDY_METHODS + (kernels.FIELD_METHODS if corpus.fields else ())
    scores, table, svms = kernels.run_kernels(data, splits, runner, methods)
    first = dict(list(svms[svms["fold"] == 0].groupby("method")))
    flat = svms.drop(columns=["weights", "shares", "block_shares", "bounds"]).assign(
        left=svms["left"].str.join(" + "),
        right=svms["right"].str.join(" + "),
        steps=svms["bounds"].map(len) - 1,
        bound=svms["bounds"].str[-1],
    )
    ranking = with_spread(summarise(scores, ["method"]))
    shown = [
        f"The paper's protocol, mean of {len(splits)} splits with {size:,} for training:",
        table,
        "Its binary SVMs on the first split (tree.png):",
        flat.loc[first["paper"].index, ["svm", "documents", "steps", "seconds", "converged"]],
        "Beside the alternatives, mean ± s.d.:",
        ranking,
        f"As published. {published.KERNEL_TABLE_NOTE}",
        published.KERNEL_TABLE,
    ]
    kinds = ("weights", "θ "), ("shares", "share of ")
    files = {
        "kernel_table.csv": table,
        "kernel_table.tex": table,
        "scores.csv": scores,
        "scores.tex": ranking,
        "svms.csv": flat.join(
            [pd.DataFrame(list(svms[kind])).add_prefix(mark) for kind, mark in kinds]
        ),
        "weights.png": lab.plot_weights(first["paper"]).figure,
        "descent.png": lab.plot_descent(first["paper"]).figure,
        "tree.png": lab.plot_tree(first["paper"]).figure,
    }
    if corpus.fields:
        files["field_weights.png"] = lab.plot_weights(first["gmkl-fields"]).figure
    return Report(shown, files)


def _claims(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    folds, with_headers = options.folds or 5, None
    if options.source == "comp-full":
        with_headers = load_corpus("comp-full", classes=options.classes, headers=True)
    seeds = range(options.seed, options.seed + options.repeats)
    scores = claims.run_claims(corpus, seeds, folds, runner, with_headers, options.generations)
    table = claims.judge(scores, folds).assign(corpus=corpus.name)
    columns = ["space", "comparison", "measure", "effect", "low", "high", "verdict"]
    shown: list = []
    for (claim, statement), part in table.groupby(["claim", "statement"]):
        shown += [f"{claim}. {statement}", part[columns]]
    if not with_headers:
        shown.append("Claim 7 needs the posts' headers: run it with --corpus comp-full.")
    files = {"claims.csv": table, "claims.tex": table[["claim", *columns]], "scores.csv": scores}
    return Report(shown, files)


_STUDIES: dict[str, tuple[Study, str]] = {
    "table1": (_table1, "table1.csv table1.tex scores.csv figure1.png figure2.png figure3.png"),
    "sizes": (_sizes, "sizes.csv sizes.tex sizes.png"),
    "kernels": (
        _kernels,
        "kernel_table.csv kernel_table.tex scores.csv scores.tex svms.csv weights.png descent.png "
        "tree.png field_weights.png",
    ),
    "claims": (_claims, "claims.csv claims.tex scores.csv"),
}
