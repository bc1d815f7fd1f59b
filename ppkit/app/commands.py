"""`ppkit evaluate`, `ppkit train` and `ppkit classify`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from ppkit import lab
from ppkit.app import evaluation, new_documents
from ppkit.app.classifier import TextClassifier
from ppkit.app.methods import CHANCE, DEFAULT, estimators
from ppkit.app.storage import check_target
from ppkit.commands import Report, reading, record_of, run_study, show
from ppkit.corpus import NAMES, Corpus, load_corpus, load_documents
from ppkit.corpus.folders import holds_files
from ppkit.corpus.options import OptionError
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import with_spread
from ppkit.outputs import csv_bytes, prepare_folder, write_results

_EVALUATION = (
    "scores.csv ranking.csv ranking.tex per_class.csv per_class.tex coverage.csv top_terms.csv "
    "predictions.csv confusion.csv confusion.png map.png report.html"
)


def evaluate(options: Namespace) -> None:
    if options.methods is not None:
        estimators(options.methods)
    run_study(_evaluation, _EVALUATION.split(), options.out or Path("results/evaluate"), options)


def train(options: Namespace) -> None:
    check_target(options.model)
    corpus = load_corpus(options.source, **reading(options))
    show(corpus, "")
    model = TextClassifier(options.encoder, random_state=options.seed)
    model.fit(corpus, corpus.require_classes()).save(options.model)
    weights = pd.DataFrame(model.view_weights_.items(), columns=["view", "weight"])
    privacy = "The model file holds words of the documents, so keep it as private as they are."
    show(weights, f"Written to {options.model}", privacy)


def classify(options: Namespace) -> None:
    out, method = options.out or Path("results/classify"), options.method or DEFAULT
    prepare_folder(out, ["labels.csv"], [options.source, options.new])
    estimators(method)
    if options.encoder and method != DEFAULT:
        raise ValueError(f"--encoder is for {DEFAULT}, not {method}")
    if options.encoder:
        method = TextClassifier(options.encoder, random_state=options.seed)

    # --text and --header serve whichever of the two is a table.
    text, header = options.new_text, options.new_header
    if _is_table(options.new):
        text, header = text or options.text, options.header if header is None else header
        if not _is_table(options.source):
            options.text = options.header = None
    train = new_documents.read_training(options.source, options.encoder, **reading(options))
    if isinstance(train, Corpus):
        show(train, "")
    encoding, prefer = options.new_encoding or options.encoding, new_documents.text_columns(train)
    try:
        new = load_documents(
            options.new, text=text, encoding=encoding, header=header, prefer=prefer
        )
    except OptionError as error:
        raise ValueError(error.worded("--new-{}")) from error

    labels = new_documents.classify(
        train, new, method, threshold=options.threshold, seed=options.seed
    )
    write_results(out, ["labels.csv"], {"labels.csv": csv_bytes(labels)}, record_of(options, train))
    heading = f"Labelled by {labels['method'].iloc[0]}:"
    odd = f"Unlike the training documents (unfamiliar): {labels['unfamiliar'].eq(True).sum():,}"
    odd += "" if options.threshold else ". They keep their labels unless you give --threshold."
    summary = [odd] if labels["unfamiliar"].notna().any() else []
    show(new, heading, _outcomes(labels), *summary, f"Written to {out}: labels.csv")


def _outcomes(labels: pd.DataFrame) -> pd.DataFrame:
    """How many documents got each label, and how many none for each reason."""
    reasons = labels["note"].str.partition(" (")[0].replace("", "none fits")
    outcomes = labels["label"].where(labels["label"] != "", "(no label: " + reasons + ")")
    if labels.columns.str.startswith(CHANCE).any():
        outcomes = outcomes.str.findall('"[^"]*"|[^; ][^;]*').explode()
    return outcomes.value_counts().rename("documents").reset_index()


def _is_table(source: str) -> bool:
    return source not in NAMES and not holds_files(Path(source).expanduser())


def _evaluation(corpus: Corpus, options: Namespace, runner: Runner) -> Report:
    from ppkit.app.explorer import report  # the other commands need no Bokeh

    methods, folds = options.methods, options.folds or 5
    if options.encoder:
        encoded = TextClassifier(options.encoder, random_state=options.seed)
        methods = {m: m for m in methods or ["gmkl-views"]} | {"gmkl-views+encoder": encoded}
    settings = {name: getattr(options, name) for name in ("groups", "train_size", "seed")}
    result = evaluation.evaluate(
        corpus, methods, folds=folds, runner=runner, explain=True, **settings
    )
    classes = result.per_class()
    of_best = classes[classes["method"] == result.best].drop(columns="method")
    ranking = with_spread(result.ranking)
    shown = [
        f"Mean ± s.d. of {folds} {'splits' if options.train_size else 'folds'}, the best first:",
        ranking,
        *result.remarks(),
        f"\nEach class under {result.best}:",
        of_best,
    ]
    predictions = result.predictions.drop(columns="row")
    files = {
        "scores.csv": result.scores,
        "ranking.csv": result.ranking,
        "ranking.tex": ranking,
        "per_class.csv": classes,
        "per_class.tex": of_best,
        "predictions.csv": predictions,
    }
    if corpus.several:
        for column in ("label", "predicted"):
            predictions[column] = predictions[column].map(new_documents.in_one_cell)
        return Report([*shown, "predictions.csv contains the documents' text."], files)
    confusion, terms = result.confusion(), result.terms
    shown += [
        f"Accuracy when {result.best} labels only the surest documents:",
        result.coverage().iloc[::-5].iloc[::-1],
        "Top terms:",
        *(f"{row.name}: {row.terms}" for row in terms.itertuples()),
        "\nreport.html contains the documents' text, and so does predictions.csv.",
    ]
    files |= {
        "coverage.csv": result.coverage(),
        "top_terms.csv": terms,
        "confusion.csv": confusion.reset_index(names="true class", allow_duplicates=True),
        "confusion.png": lab.plot_confusion(confusion, title=result.best).figure,
        "map.png": lab.plot_maps(result.atlas.maps),
        "report.html": report(result),
    }
    return Report(shown, files)
