import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import pytest
from conftest import PAGES, ROOT
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import ppkit
from ppkit import TextClassifier, load_model
from ppkit.app.explanation import pulls
from ppkit.app.storage import rounded
from ppkit.fast.hashing import plain_key
from ppkit.text.inputs import read

KEPT = ROOT / "tests/models"


def letters(texts):
    """A stand-in for an encoder."""
    return [[text.count(letter) + 0.1 for letter in "aeiou"] for text in texts]


@pytest.fixture(scope="module")
def model(support):
    return TextClassifier().fit(support.texts, support.labels)


@pytest.mark.parametrize(
    "pair",
    [
        ("The soup is good", "The soup is not good"),
        ("我很满意", "我不满意"),
        ("soup 😍", "soup 😡"),
        ("error 404", "error 500"),
        ("C++", "C#"),
        ("Where is it?", "Who is it?"),
        ("อาหารอร่อยมาก", "อาหารไม่อร่อย"),
    ],
)
def test_small_differences_are_seen(pair):
    texts = [f"{text} {filler}" for filler in ("today", "here", "again") for text in pair]
    assert list(TextClassifier().fit(texts, [0, 1] * 3).predict(pair)) == [0, 1]


def test_it_matches_the_peer_is_calibrated_and_scores_chance_on_shuffled_labels(comp, rng):
    known, new = comp.take(np.arange(0, 4869, 4)), comp.take(np.arange(1, 4869, 4))
    views = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True, min_df=2),
    )
    peer = make_pipeline(views, LinearSVC(class_weight="balanced")).fit(known.texts, known.labels)
    model = TextClassifier().fit(known.texts, known.labels)
    right = model.predict(new.texts) == new.labels
    assert right.mean() > peer.score(new.texts, new.labels) - 0.01
    chances = model.predict_proba(new.texts).max(axis=1)
    gaps = np.bincount((10 * chances).astype(int), chances - right)  # in ten bins of confidence
    assert np.abs(gaps).sum() / len(right) < 0.05
    model.fit(known.texts, rng.permutation(known.labels))
    assert model.score(new.texts, new.labels) < 0.26
    assert model.predict_proba(new.texts).max(axis=1).mean() < 0.3


def test_learning_gives_the_weight_to_the_view_that_tells(rng):
    words = np.array([a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmnpr"])
    orders = [" ".join(rng.permutation(words)[:4]) for _ in range(200)]
    texts = [f"{('dog bites man', 'man bites dog')[i % 2]} {t}" for i, t in enumerate(orders)]
    assert TextClassifier().fit(texts, np.arange(200) % 2).view_weights_["words"] > 0.6
    uniform = TextClassifier(weights="uniform").fit(texts, np.arange(200) % 2)
    assert list(uniform.view_weights_.values()) == pytest.approx([1 / 3] * 3)


def test_a_document_with_nothing_known_gets_a_guess_that_only_classify_withholds(model):
    texts = ["", "zzqx.", "Привет", "my refund"]
    assert set(model.predict(texts)) <= set(model.classes_)
    assert [bool(label) for label in ppkit.classify(model, texts)["label"]] == [0, 0, 0, 1]
    numbered = TextClassifier().fit(["red", "blue", "sky blue"], [1, 2, 2])
    assert numbered.predict(["red", "雨"]).dtype == int
    assert numbered.predict_proba(["雨"])[0] == pytest.approx([1 / 3, 2 / 3])


@given(
    st.lists(
        st.sampled_from(
            [
                "Refund",
                "not",
                "ＣＡＲＤ",
                "don't",
                "退款",
                "不满意",
                "😡",
                "ﬁx",
                "e\u0301",
                " ",
                "\n",
                "İ",
                "\x1e",
                "?",
            ]
        )
    ).map("".join)
)
def test_an_explanation_adds_up_and_quotes_the_document(model, text):
    table, scores = model.explain(text), np.sort(model.decision_function([text])[0])
    assert table["weight"].sum() == pytest.approx(scores[-1] - scores[-2], abs=1e-4)
    assert all(phrase in text.replace("\x1e", " ") for phrase in table["text"][:-1])


def test_an_explanation_leads_with_what_matters(model):
    assert model.explain("Sadly I forgot my Password today")["text"][0] == "Password"
    assert model.explain("I forgot my password", "praise").attrs["score"] < 0


def test_fields_an_encoder_and_two_classes_are_explained_and_kept(tmp_path):
    pages = ppkit.load_corpus(PAGES, classes=["space", "sport"])
    model = TextClassifier(letters).fit(pages.frame, pages.labels)
    assert {"title", "headings", "meaning"} < set(model.view_weights_)
    page = ppkit.read_page("<title>Orbit</title>A rocket launch")
    table = model.explain(page)
    assert table["weight"].sum() == pytest.approx(
        2 * abs(model.decision_function([page])[0]), abs=1e-4
    )
    assert list(table["text"][-2:]) == ["(bias)", "(encoder)"]
    model.save(path := tmp_path / "model")
    with pytest.raises(ValueError, match="pass it as encoder="):
        load_model(path)
    pd.testing.assert_frame_equal(load_model(path, letters).explain(page), table)


def test_each_distinct_text_is_encoded_once_for_all_folds(support):
    seen = []
    model = TextClassifier(lambda texts: seen.extend(texts) or letters(texts))
    ppkit.evaluate(support.take(np.r_[0:240, 0:30]), {"mine": model}, folds=3)
    assert sorted(seen) == sorted(support.texts)


def test_a_pretrained_encoder_knows_words_that_training_lacked(support, model):
    texts = ["credentials invalid", "ceramic fractured", "splendid"]
    encoded = TextClassifier("Xenova/all-MiniLM-L6-v2").fit(support.texts, support.labels)
    assert (
        list(encoded.predict(texts)) == ["login", "damaged", "praise"] != list(model.predict(texts))
    )


def test_it_works_with_scikit_learns_tools(support, model):
    assert cross_val_score(TextClassifier(), support.texts, support.labels, cv=3).mean() > 0.3
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(support.texts), model.predict_proba(support.texts))


def test_a_file_of_format_1_gives_its_labels():
    """That file must never be remade: every release has to open it."""
    expected = pd.read_csv(KEPT / "format-1.csv", keep_default_na=False)
    model = load_model(KEPT / "format-1.ppkit")
    assert ppkit.classify(model, list(expected["text"]))["label"].tolist() == list(
        expected["label"]
    )
    chances = model.predict_proba(expected["text"]).max(axis=1)
    assert chances == pytest.approx(expected["probability"], abs=1e-3)


def test_a_file_of_format_2_gives_its_chances_and_flags():
    """Nor may this one be remade. It has several labels, and long Chinese texts."""
    expected = pd.read_csv(KEPT / "format-2.csv", keep_default_na=False)
    model = load_model(KEPT / "format-2.ppkit")
    assert model.predict_proba(expected["text"]) == pytest.approx(
        expected[model.classes_], abs=1e-3
    )
    assert list(map(" ".join, model.predict(expected["text"]))) == list(expected["label"])
    assert list(model.unfamiliar(expected["text"])) == list(expected["unfamiliar"])


def test_a_file_of_format_1_cannot_tell_what_is_unfamiliar():
    model = load_model(KEPT / "format-1.ppkit")
    with pytest.raises(ValueError, match="train it again"):
        model.unfamiliar(["soup"])
    assert ppkit.classify(model, ["refund"], threshold=0.01)["unfamiliar"].isna().all()


def test_rounding_moves_no_weight_by_a_hundredth_of_its_row(rng):
    coef = np.float32(rng.normal(size=(300, 7)) * 10.0 ** rng.integers(-9, 3, (300, 1)))
    coef[0] = 0
    assert (abs(rounded(coef) - coef) <= abs(coef).max(axis=1, keepdims=True) / 100).all()
    assert np.array_equal(rounded(rounded(coef)), rounded(coef))


def rewritten(path, name, change):
    with zipfile.ZipFile(KEPT / "format-1.ppkit") as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


def test_a_damaged_newer_or_pickled_file_is_refused(tmp_path):
    whole, path = (KEPT / "format-1.ppkit").read_bytes(), tmp_path / "model"
    for content in (
        whole[:5000],
        whole[:20000] + b"\xff\xff" + whole[20002:],
        b"",
        pickle.dumps({}),
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)
    np.save(objects := tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ValueError, match="damaged"):
        load_model(rewritten(path, "intercept.npy", lambda _: objects.read_bytes()))
    with pytest.raises(ValueError, match="format 3, from a newer ppkit"):
        load_model(rewritten(path, "ppkit-model.json", lambda _: json.dumps({"format": 3})))


def test_a_failed_save_keeps_the_old_model(model, tmp_path, monkeypatch):
    model.save(path := tmp_path / "model")
    before = path.read_bytes()
    monkeypatch.setattr("pathlib.Path.write_bytes", lambda file, _: file.touch() or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


# Marks with no letter, scripts without spaces, and letters that folding makes longer or shorter.
AWKWARD = [*"ab İΣß ﬁ.'1中国国กก่่าำかーｶﾞ\u0301\u200d😍\n\x1e", "\u00ad", "ǅ", "℃"]


@pytest.fixture(scope="module")
def polyglot():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(AWKWARD, 12)) for _ in range(600)]
    return TextClassifier().fit(texts, rng.integers(3, size=600))


@given(st.lists(st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join), min_size=1))
@example(["่กา", "กา"])
@example(["中国", "国"])
@example(["aㅋㅡ ㅋㅡ ㅋㅡ", "a b", "中国"])
def test_documents_explained_together_each_add_up_to_their_own_score(polyglot, texts):
    own, rival = np.zeros(len(texts), int), np.ones(len(texts), int)
    table = pulls(polyglot, read(texts)[0], own, rival)
    leads = (polyglot.decide(texts)[0] - polyglot.intercept_) @ [1, -1, 0]
    sums = np.bincount(table["document"], table["weight"], len(texts))
    assert sums == pytest.approx(leads, abs=1e-4)
    assert all(row.text in texts[row.document].replace("\x1e", " ") for row in table.itertuples())


def test_each_boundary_moves_away_from_a_rare_class(comp):
    rare = comp.labels == "comp.windows.x"
    known = np.r_[np.flatnonzero(rare)[:25], np.flatnonzero(~rare)[::5]]
    new = np.setdiff1d(np.arange(1, len(comp), 5), known)
    f1 = {}
    for weight in (None, "balanced"):
        model = TextClassifier(class_weight=weight, views=["terms"])
        model.fit(comp.take(known).texts, rare[known])
        f1[weight] = f1_score(rare[new], model.predict(comp.take(new).texts))
    assert f1["balanced"] > f1[None] + 0.2


def test_a_rare_class_gets_true_chances(comp):
    rare = comp.labels == "comp.sys.mac.hardware"
    known = np.r_[np.flatnonzero(rare)[:60], np.flatnonzero(~rare)[::3]]
    new = np.r_[np.flatnonzero(rare)[60:120], np.flatnonzero(~rare)[1::3]]
    model = TextClassifier(views=["terms"]).fit(comp.take(known).texts, rare[known])
    chances = model.predict_proba(comp.take(new).texts)[:, 1]
    assert chances.mean() == pytest.approx(rare[new].mean(), rel=0.25)
    assert rare[new][chances > 0.5].mean() == pytest.approx(chances[chances > 0.5].mean(), abs=0.15)
    assert np.sum(model.predict(comp.take(new).texts)) > np.sum(chances > 0.5)


def test_two_documents_in_each_class_give_informative_chances():
    texts = ["cat purrs", "dog barks", "stocks fell", "bank rates", "team wins", "late goal"]
    chances = TextClassifier().fit(texts, list("aabbcc")).predict_proba(["the bank", "a goal"])
    assert chances[0, 1] > 0.5 and chances[1, 2] > 0.5


def test_near_copies_do_not_raise_the_confidence(support):
    known, new = support.take(np.arange(0, 240, 2)), support.take(np.arange(1, 240, 2))
    copies = [text.upper() for text in known.texts]
    model = TextClassifier().fit(known.texts + copies, np.tile(known.labels, 2))
    chances = model.predict_proba(new.texts)
    right = model.classes_[chances.argmax(axis=1)] == new.labels
    alone = TextClassifier().fit(known.texts, known.labels).predict_proba(new.texts)
    assert chances.max(axis=1).mean() < right.mean() + 0.1
    assert chances.max(axis=1).mean() == pytest.approx(alone.max(axis=1).mean(), abs=0.1)


def test_a_documents_weight_settles_a_conflict_and_zero_leaves_it_out():
    texts, labels = ["red", "red", "blue", "green", "secret"], list("ababa")
    for weights, winner in [([9, 1, 1, 1, 0], "a"), ([1, 9, 1, 1, 0], "b")]:
        model = TextClassifier(class_weight=None).fit(texts, labels, sample_weight=weights)
        assert model.predict(["red"]) == [winner]
    names = model.vectorizer_.get_feature_names_out()
    assert "terms: blue" in names and "terms: secret" not in names
    assert len(set(names)) == model.vectorizer_.transform(texts).shape[1]


def test_a_random_state_is_a_seed_and_is_saved(support, tmp_path):
    model = TextClassifier(random_state=np.random.RandomState(1))
    model.fit(support.texts, support.labels).save(tmp_path / "model")
    kept = load_model(tmp_path / "model").predict_proba(support.texts)
    assert kept == pytest.approx(model.predict_proba(support.texts), abs=0.02)


def test_another_encoder_of_the_same_width_is_refused(support, tmp_path):
    TextClassifier(letters).fit(support.texts, support.labels).save(tmp_path / "model")
    with pytest.raises(ValueError, match="another encoder"):
        load_model(tmp_path / "model", lambda texts: np.fliplr(letters(texts)))


def test_a_pretrained_encoder_is_cached_for_the_user_and_may_be_a_folder(support, tmp_path):
    name = "Xenova/all-MiniLM-L6-v2"
    TextClassifier(name).fit(support.texts[:40], support.labels[:40]).save(tmp_path / "model")
    cache = Path(os.environ.get("FASTEMBED_CACHE_PATH") or pooch.os_cache("ppkit"))
    folder = next(cache.glob("*Xenova*/snapshots/*"))
    assert load_model(tmp_path / "model", folder).predict(support.texts[:1]) == support.labels[:1]
    with pytest.raises(OSError, match=r"\Acould not load the encoder.*\Z"):
        load_model(tmp_path / "model", tmp_path)


@pytest.mark.parametrize("size", [30, 240])
@pytest.mark.parametrize("card", ["4929817364550182", "4929 8173 6455 0182"])
def test_a_long_number_in_one_thread_cannot_be_confirmed(card, size, support, tmp_path):
    private = [f"my card {card} expired", f"You wrote: my card {card} expired"]
    texts = [*private, *(f"error 80070005 {word}" for word in "abcde"), *support.texts[7:size]]
    TextClassifier().fit(texts, support.labels[:size]).save(tmp_path / "model")
    views = load_model(tmp_path / "model").vectorizer_
    blocks = views.blocks([card, f"card {card} expired", "card . expired", "80070005"])
    words, kept = (
        blocks["words"].getnnz(axis=1),
        set(views.vocabularies_["characters"].keys.tolist()),
    )
    assert words[0] == 0 and words[1] <= words[2] and words[3] == 1
    runs = [plain_key(card[i : i + 4], False) for i in range(len(card) - 3)]
    assert not kept.intersection(runs) and plain_key("8007", False) in kept


def test_long_texts_lose_their_words_only_if_word_order_says_nothing(rng):
    def texts(ends):
        padding = (
            " ".join(rng.choice([f"w{a}{b}" for a in "abcdefg" for b in "xyz"], 90)) for _ in ends
        )
        return [f"{start} {end}" for start, end in zip(padding, ends, strict=True)]

    labels = np.arange(400) % 2
    by_order = texts(np.array(["dog bites man", "man bites dog"])[labels])
    model = TextClassifier().fit(by_order[:300], labels[:300])
    assert model.score(by_order[300:], labels[300:]) > 0.95
    by_topic = texts(np.array(["rocket orbit", "soup noodles"])[labels])
    assert "words" not in TextClassifier().fit(by_topic, labels).view_weights_
    assert "words" in TextClassifier(views=["terms", "words"]).fit(by_topic, labels).view_weights_
