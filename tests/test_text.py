import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from sklearn.feature_extraction.text import CountVectorizer

from ppkit import FieldVectorizer, TextVectorizer
from ppkit.text.inputs import read
from ppkit.text.terms import Terms
from ppkit.text.words import STOP_WORDS, analyze, fold, term_of

TEXTS = ["cats cat dog", "dog bird", "cat dog dogs dog", "fish"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Drivers were RUNNING, 24x7!", ["driver", "run", "x"]),
        ("我们的火箭发射了satellites", ["火箭", "发射", "satellit"]),
        ("ｗｉｎｄｏｗｓ cafe\u0301s", ["window", "cafés"]),
        ("Größe Привет λόγος हिन्दी", ["größe", "привет", "λόγος", "हिन्दी"]),
        ("hy\u00adphen dogs’—tail", ["hyphen", "dog", "tail"]),
        ("猫", ["猫"]),
        ("Where is the top bill? Not on fire", ["where", "top", "bill", "not", "fire"]),
        ("这个不好", ["不好"]),
        ("กินข้าว", ["กิน", "นข้", "ข้า", "าว"]),
    ],
)
def test_terms(text, terms):
    assert analyze(text) == terms


def test_skipping_the_stemmer_changes_no_stem(comp):
    stem = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem
    words = set(" ".join(comp.texts).split()) - STOP_WORDS
    words = {word for word in words if len(word) > 1}  # Porter would strip "s" to nothing
    words |= {"hopeful", "homologou", "activiti", "valenci", "radicalli", "communism", "controll"}
    assert {word: term_of(word) for word in words} == {word: stem(word) for word in words}


@given(st.lists(st.text("abs É中文,\n", max_size=30), max_size=6))
def test_counts_equal_scikit_learns_with_the_same_analyser(texts):
    texts = [*texts, "word"]
    peer = CountVectorizer(analyzer=analyze)
    expected, (matrix, terms, _) = peer.fit_transform(texts), read(texts)[0].counts(Terms())
    assert sorted(terms) == list(peer.get_feature_names_out())
    assert (matrix[:, np.argsort(terms)] != expected).nnz == 0


@pytest.mark.parametrize(
    ("weighting", "first_row"),
    [
        ("ltc", [(1 + np.log(2)) * np.log(2), np.log(4 / 3)]),
        ("tfidf", [2 * np.log(2.01), np.log(4 / 3 + 0.01)]),
    ],
)
def test_weights_follow_the_papers(weighting, first_row):
    vectorizer = TextVectorizer(weighting, min_df=2)
    X = vectorizer.fit_transform(TEXTS).toarray()
    assert list(vectorizer.get_feature_names_out()) == ["cat", "dog"]
    assert X[0] == pytest.approx(first_row / np.linalg.norm(first_row))
    assert not X[3].any()
    restored = pickle.loads(pickle.dumps(vectorizer))
    assert restored.transform(TEXTS).toarray() == pytest.approx(X)
    assert restored.transform(["", "zebra"]).shape == (2, 2)


def test_a_fold_is_weighted_as_if_only_its_training_texts_existed(comp, data):
    split, texts = data.folds(3, 0)[1], np.array(comp.sample(1200).texts, dtype=object)
    vectorizer = TextVectorizer().fit(texts[split.train])
    test = data.weighted(split).X_new
    assert abs(test - vectorizer.transform(texts[split.test])).max() < 1e-12


@pytest.mark.parametrize(
    ("settings", "texts", "message"),
    [
        ({}, "one string", "list of texts"),
        ({}, ["fine", float("nan")], "document 1"),
        ({}, ["the", "of", ""], "no term"),
        ({"weighting": "bm25"}, TEXTS, "weighting"),
        ({"min_df": 0.5}, TEXTS, "min_df"),
    ],
)
def test_bad_input_is_named(settings, texts, message):
    with pytest.raises(ValueError, match=message):
        TextVectorizer(**settings).fit(texts)


def test_fields_get_their_own_vocabulary_and_an_empty_one_is_left_out():
    pages = [{"text": "red green blue", "title": ""}, {"text": "green red pink"}]
    fields = FieldVectorizer(TextVectorizer(min_df=1), opening=1).fit(pages)
    assert {name: list(v.keys) for name, v in fields.vocabularies_.items()} == {
        "text": ["blue", "green", "pink", "red"],
        "opening": ["green", "red"],
    }
    with pytest.raises(ValueError, match="lack the fields"):
        fields.fit([{"text": "red", "title": "red"}]).transform(["red"])


def test_stop_words_and_stems_can_be_switched_off_and_real_words_are_kept():
    texts = ["the gateways", "a gateway", "gateways"]
    assert list(TextVectorizer(min_df=1).fit(texts).words_) == ["gateways"]
    plain = TextVectorizer(min_df=1, stop_words=False, stem=False).fit(texts)
    assert list(plain.terms_) == ["a", "gateway", "gateways", "the"]


def test_a_corpus_is_counted_once_for_all_its_parts(monkeypatch):
    calls, count = [], Terms.count
    monkeypatch.setattr(Terms, "count", lambda self, texts: calls.append(1) or count(self, texts))
    documents = read(TEXTS)[0]
    vectorizer = TextVectorizer(min_df=1).fit(documents.take(np.array([0, 1])))
    assert vectorizer.transform(documents.take(np.array([3, 2])).take(np.array([0]))).nnz == 0
    assert len(calls) == 1 and "fish" not in vectorizer.terms_


@given(st.text("Aé好，：…\u3000\xa0（）e\u0301ｶﾞ①", max_size=12))
def test_folding_is_unicodes_own(text):
    assert fold(text) == unicodedata.normalize("NFKC", text).lower()
