"""What each study prints and writes."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from ppkit.corpus import Corpus, load_corpus
from ppkit.display import figures, plots, races
from ppkit.display import svms as svm_plots
from ppkit.display.explorer import report
from ppkit.display.style import can_draw, literal
from ppkit.models.classifier import TextClassifier
from ppkit.studies import claims, kernels, published, swarms
from ppkit.studies.dataset import Dataset
from ppkit.studies.evaluation import evaluate
from ppkit.studies.runner import Runner
from ppkit.studies.scores import summarise
from ppkit.studies.sizes import run_sizes


class Report(NamedTuple):
    shown: list[str | pd.DataFrame]
    files: dict[str, Any]  # a table, a figure or text for each name


def _table1(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data = Dataset.of(corpus)
    splits = data.folds(options.folds or 10, options.seed)
    scores = swarms.run_swarms(data, splits, runner, generations=options.generations)
    table, source = swarms.table1(scores), literal(corpus.name) if can_draw(corpus.name) else ""
    heading = f"Table 1: mean ± s.d. of {len(splits)} folds. The published rows are on comp-full."
    notes = ['"no search" is the best particle of the first generation.', swarms.LIBSVM_NOTE]
    if missing := sorted(set(scores.loc[scores["macro_f1"].isna(), "model"])):
        notes.append(
            f"Some folds have no score for {'; '.join(missing)}: the archive held too few members, "
            "or the corpus is too large for LIBSVM's kernel."
        )
    shown = _with_spread(table).drop(columns="seconds")
    files = {"table1.csv": table, "table1.tex": shown, "scores.csv": scores}
    for number, search in enumerate(swarms.FIGURES, 1):
        files[f"figure{number}.png"] = figures.dimension_figure(scores, search, source)
    return Report([heading, shown, *notes], files)


def _sizes(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    seeds = range(5 * options.seed, 5 * (options.seed + options.repeats))
    runs = run_sizes(corpus, seeds, runner, options.generations)
    table = runs.pivot_table("macro_f1", ["size", "space"], "model").reset_index()
    files = {"sizes.csv": runs, "sizes.tex": table, "sizes.png": races.plot_sizes(runs).figure}
    heading = f"Held-out macro-F1 by the space's size, mean of {len(seeds)} seeds:"
    return Report([heading, table], files)


def _kernels(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    data, size = Dataset.of(corpus), options.train_size or round(2 * len(corpus) / 3)
    splits = data.splits(options.folds or 5, size, options.seed)
    methods = kernels.STUDY_METHODS + (kernels.FIELD_METHODS if corpus.fields else ())
    scores, table, svms = kernels.run_kernels(data, splits, runner, methods)
    first = dict(list(svms[svms["fold"] == 0].groupby("method")))
    flat = svms.drop(columns=["weights", "bounds"]).assign(
        left=svms["left"].str.join(" + "),
        right=svms["right"].str.join(" + "),
        steps=svms["bounds"].map(len) - 1,
        bound=svms["bounds"].str[-1],
    )
    shown = [
        f"The paper's protocol, mean of {len(splits)} splits with {size:,} for training:",
        table,
        "Its binary SVMs on the first split (tree.png):",
        flat.loc[first["paper"].index, ["svm", "documents", "steps", "seconds", "converged"]],
        "Beside the alternatives, mean ± s.d.:",
        ranking := _with_spread(summarise(scores, ["method"])),
        f"As published. {published.KERNEL_TABLE_NOTE}",
        published.KERNEL_TABLE,
    ]
    files = {
        "kernel_table.csv": table,
        "kernel_table.tex": table,
        "scores.csv": scores,
        "scores.tex": ranking,
        "svms.csv": flat.join(pd.DataFrame(list(svms["weights"])).add_prefix("θ ")),
        "weights.png": svm_plots.plot_weights(first["paper"]).figure,
        "descent.png": svm_plots.plot_descent(first["paper"]).figure,
        "tree.png": svm_plots.plot_tree(first["paper"]).figure,
    }
    if corpus.fields:
        files["field_weights.png"] = svm_plots.plot_weights(first["gmkl-fields"]).figure
    return Report(shown, files)


def _claims(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    folds, with_headers = options.folds or 5, None
    if options.source == "comp-full":
        with_headers = load_corpus("comp-full", classes=options.classes, headers=True)
    seeds = range(options.seed, options.seed + options.repeats)
    scores = claims.run_claims(corpus, seeds, folds, runner, with_headers, options.generations)
    table = claims.judge(scores, folds).assign(corpus=corpus.name)
    columns = ["space", "comparison", "measure", "effect", "low", "high", "verdict"]
    shown: list[Any] = []
    for (claim, statement), part in table.groupby(["claim", "statement"]):
        shown += [f"{claim}. {statement}", part[columns]]
    if not with_headers:
        shown.append("Claim 7 needs the posts' headers: run it with --corpus comp-full.")
    files = {"claims.csv": table, "claims.tex": table[["claim", *columns]], "scores.csv": scores}
    return Report(shown, files)


def _evaluate(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    methods, folds = options.methods, options.folds or 5
    if options.encoder:
        encoded = TextClassifier(options.encoder, random_state=options.seed)
        methods = {m: m for m in methods or ["gmkl-views"]} | {"gmkl-views+encoder": encoded}
    settings = {name: getattr(options, name) for name in ("groups", "train_size", "seed")}
    result = evaluate(corpus, methods, folds=folds, runner=runner, explain=True, **settings)
    classes, confusion, terms = result.per_class(), result.confusion(), result.terms
    of_best = classes[classes["method"] == result.best].drop(columns="method")
    shown = [
        f"Mean ± s.d. of {folds} {'splits' if options.train_size else 'folds'}, the best first:",
        ranking := _with_spread(result.ranking),
        *result.remarks(),
        f"\nAccuracy when {result.best} labels only the surest documents:",
        result.coverage().iloc[::-5].iloc[::-1],
        f"Each class under {result.best}:",
        of_best,
        "Top terms:",
        *(f"{row.name}: {row.terms}" for row in terms.itertuples()),
        "\nreport.html contains the documents' text, and so does predictions.csv.",
    ]
    files = {
        "scores.csv": result.scores,
        "ranking.csv": result.ranking,
        "ranking.tex": ranking,
        "per_class.csv": classes,
        "per_class.tex": of_best,
        "coverage.csv": result.coverage(),
        "top_terms.csv": terms,
        "predictions.csv": result.predictions.drop(columns="row"),
        "confusion.csv": confusion.reset_index(names="true class", allow_duplicates=True),
        "confusion.png": plots.plot_confusion(confusion, title=result.best).figure,
        "map.png": plots.plot_maps(result.atlas.maps),
        "report.html": report(result),
    }
    return Report(shown, files)


def _with_spread(summary: pd.DataFrame) -> pd.DataFrame:
    """Each F1 column as "mean ± s.d."."""
    table = summary.drop(columns=["macro_sd", "micro_sd"])
    for kind in ("macro", "micro"):
        spread = summary[f"{kind}_sd"].map(lambda sd: " " * 8 if pd.isna(sd) else f" ± {sd:.3f}")
        table[f"{kind}_f1"] = summary[f"{kind}_f1"].map("{:.3f}".format) + spread
    return table


# Each study, and every file that it may write: those are checked before any work.
STUDIES: dict[str, tuple[Callable[[Corpus, Namespace, Runner], Report], str]] = {
    "table1": (_table1, "table1.csv table1.tex scores.csv figure1.png figure2.png figure3.png"),
    "sizes": (_sizes, "sizes.csv sizes.tex sizes.png"),
    "kernels": (
        _kernels,
        "kernel_table.csv kernel_table.tex scores.csv scores.tex svms.csv weights.png descent.png "
        "tree.png field_weights.png",
    ),
    "claims": (_claims, "claims.csv claims.tex scores.csv"),
    "evaluate": (
        _evaluate,
        "scores.csv ranking.csv ranking.tex per_class.csv per_class.tex coverage.csv top_terms.csv "
        "predictions.csv confusion.csv confusion.png map.png report.html",
    ),
}
