"""The model file: a zip of one JSON record and NumPy arrays. Nothing in it is code."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from ppkit.app.encoder import probe
from ppkit.app.pieces import PIECES, SHORT_RUNS
from ppkit.app.views import ViewVectorizer
from ppkit.corpus.archives import DAMAGE
from ppkit.corpus.cells import column_key
from ppkit.corpus.folders import is_model_file
from ppkit.corpus.limits import check_limit
from ppkit.outputs import write_files
from ppkit.text.fields import View
from ppkit.text.weights import Vocabulary

FORMAT = 2
_RECORD = "ppkit-model.json"
_KINDS = PIECES | {"short runs": SHORT_RUNS}
_BROKEN = (*DAMAGE, ValueError, LookupError, TypeError, AttributeError, RuntimeError, OSError)


def check_target(path: Path) -> None:
    replaceable = path.is_file() and (is_model_file(path) or not path.stat().st_size)
    if os.path.lexists(path) and not replaceable:
        raise ValueError(f"{path} exists and is not a model file; give another name")


def rounded(coef: np.ndarray) -> np.ndarray:
    """To what the file keeps, so that a saved model is the fitted one exactly."""
    steps, exponents = _in_steps(coef)
    return np.ldexp(steps, exponents, dtype=np.float32)


def _in_steps(coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as whole steps, up to 127, of a power of two."""
    exponents = np.frexp(np.abs(coef).max(axis=1, keepdims=True) * (128 / 127.4))[1] - 7
    exponents = exponents.clip(-100).astype(np.int8)
    return np.rint(np.ldexp(coef, -exponents)).astype(np.int8), exponents


def save(model: BaseEstimator, settings: dict, path: str | os.PathLike) -> None:
    check_target(path := Path(path).expanduser())
    views, vocabularies = model.vectorizer_.views_, model.vectorizer_.vocabularies_
    kinds = {pieces: kind for kind, pieces in _KINDS.items()}
    if isinstance(settings["class_weight"], dict):
        settings["class_weight"] = list(settings["class_weight"].items())
    if not isinstance(settings["random_state"], int | np.integer | list):
        settings["random_state"] = None  # a generator is no data
    if model.encoder is not None:
        settings["encoder"] = True if callable(model.encoder) else os.fspath(model.encoder)
    record: dict = {
        "format": FORMAT,
        "settings": settings,
        "classes": model.classes_.tolist(),
        "sources": model.sources_,
        "views": {name: [kinds[view.pieces], view.field] for name, view in views.items()},
        "view_weights": model.view_weights_,
        "learnt_weights": model.learnt_weights_,
        "form": model.form_,
        "least_familiar": model.least_familiar_,
        "sharpness": model.sharpness_.tolist(),
        "terms": {},
    }
    arrays = {"intercept": model.intercept_, "offsets": model.offsets_, "prior": model.prior_}
    for number, name in enumerate(model.view_weights_):
        arrays[f"coef{number}"], arrays[f"exponents{number}"] = _in_steps(model.coef_[name])
        if name not in vocabularies:
            arrays["centre"], arrays["probe"] = model.centre_, probe(model.encoder)
            continue
        arrays[f"idf{number}"] = vocabularies[name].idf
        if (keys := vocabularies[name].keys).dtype == object:
            record["terms"][name] = keys.tolist()
        else:
            arrays[f"keys{number}"] = keys
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(zipfile.ZipInfo(_RECORD), json.dumps(record, default=np.generic.item))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    write_files(path.parent, {path.name: content.getvalue()})


def load(model: BaseEstimator, path: str | os.PathLike) -> BaseEstimator:
    """Fill an empty model, whose encoder is the one that the caller gave."""
    with Path(path).expanduser().open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            check_limit(path, sum(m.file_size for m in archive.infolist()), "bytes in a model")
            record = json.loads(archive.read(_RECORD))
            if not (newer := record["format"] > FORMAT):
                stored_probe = _fill(model, record, archive)
        except _BROKEN as error:
            raise ValueError(f"{path} is damaged, or not a ppkit model file") from error
    if newer:
        raise ValueError(
            f"{path} is in format {record['format']}, from a newer ppkit; this one reads "
            f"format {FORMAT}. Upgrade ppkit"
        )
    if model.encoder is True:
        raise ValueError(f"{path} was trained with a function as its encoder; pass it as encoder=")
    if len(stored_probe):
        given = probe(model.encoder)
        if given.shape != stored_probe.shape or given @ stored_probe < 0.98:
            raise ValueError(f"{path} was trained with another encoder than this one")
    return model


def _fill(model: BaseEstimator, record: dict, archive: zipfile.ZipFile) -> np.ndarray:
    """It returns the encoder's probe, which is empty if there is none."""

    def array(name: str) -> np.ndarray:
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    settings = record["settings"]
    if isinstance(settings["class_weight"], list):
        settings["class_weight"] = dict(settings["class_weight"])
    if settings["encoder"] and model.encoder:
        settings["encoder"] = model.encoder
    model.set_params(**settings)
    model.classes_ = np.array(record["classes"])
    if record["format"] == 1:
        model.sources_ = _sources_of_format_1(record["text_columns"])
        model.offsets_ = np.zeros(len(model.classes_))
        model.prior_ = model.offsets_ + 1 / len(model.classes_)
    else:
        model.sources_ = record["sources"]
        model.offsets_, model.prior_ = array("offsets"), array("prior")
    model.view_weights_ = record["view_weights"]
    model.sharpness_ = np.array(record["sharpness"], float, ndmin=1)
    model.learnt_weights_ = record.get("learnt_weights")
    model.form_, model.least_familiar_ = record.get("form", "one"), record.get("least_familiar")
    model.intercept_, model.coef_ = array("intercept"), {}
    model.vectorizer_ = views = ViewVectorizer(model.views)
    views.views_ = {
        name: View(_KINDS[kind], field) for name, (kind, field) in record["views"].items()
    }
    views.vocabularies_, views.sources_ = {}, model.sources_
    for number, name in enumerate(model.view_weights_):
        coef = array(f"coef{number}")
        if record["format"] > 1:
            coef = np.ldexp(coef, array(f"exponents{number}"), dtype=np.float32)
        model.coef_[name] = coef
        if name in views.views_:
            terms = record["terms"].get(name)
            keys = array(f"keys{number}") if terms is None else np.array(terms, dtype=object)
            views.vocabularies_[name] = Vocabulary(keys, array(f"idf{number}"), "smooth")
            rows = {len(keys), len(views.vocabularies_[name].idf)}
        else:
            model.centre_ = array("centre")
            rows = {len(model.centre_)}
        svms = 1 if len(model.classes_) == 2 and not model.several_ else len(model.classes_)
        if rows != {len(coef)} or {svms} != {coef.shape[1], len(model.intercept_)}:
            raise ValueError("the arrays do not fit each other")
    return array("probe") if "probe.npy" in archive.namelist() else np.empty(0)


def _sources_of_format_1(columns: list[str]) -> dict[str, str]:
    """It knew its columns only if it was trained on a table that ppkit had read."""
    keys = ["main text" if column_key(name) == "text" else column_key(name) for name in columns]
    return dict(zip(["text"] if len(keys) == 1 else keys, columns, strict=True))
