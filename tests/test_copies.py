from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from ppkit import evaluate, load_corpus
from ppkit.app.copies import grouping, near_copies
from ppkit.experiments.dataset import Dataset


@pytest.mark.parametrize("copy", ["RT @someone: {}", "{} thanks"])
def test_near_copies_share_a_fold_and_do_not_raise_the_score(copy, support):
    texts = support.texts + [copy.format(text) for text in support.texts]
    doubled = pd.DataFrame({"text": texts, "label": np.tile(support.labels, 2)})
    clean, grouped = (evaluate(corpus, "linear-svm") for corpus in (support, doubled))
    leaky = evaluate(doubled, "linear-svm", near_copies=False)
    scores = [result.ranking["micro_f1"][0] for result in (clean, grouped, leaky)]
    assert scores[1] < scores[0] + 0.06 and scores[2] > scores[0] + 0.15
    assert clean.near_copies < 3 and grouped.near_copies > 215


def score(corpus, **options):
    result = evaluate(corpus, "linear-svm", **options)
    return result.ranking["macro_f1"][0], " ".join(result.notes)


def group(texts, groups=None, **columns):
    frame = pd.DataFrame({**columns, "text": texts, "label": np.arange(len(texts)) % 2})
    together, _, notes = grouping(load_corpus(frame, text=[*columns, "text"]), groups, True, 5)
    return together, " ".join(notes)


def sentences(rng, n, words=8):
    letters = rng.choice(list(ascii_lowercase), (n, words, 6))
    return [" ".join(map("".join, sentence)) for sentence in letters]


def test_texts_that_differ_only_in_numbers_are_copies():
    texts = ["order 1047 is late", "Order A7 is lost", "order ٣٢ is late", "order A9,50 is lost"]
    assert list(near_copies([*texts, "12", "34", "", ""])) == [0, 1, 0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(("templates", "classes"), [(12, 3), (12, 12), (3, 3)])
def test_templates_score_at_chance(templates, classes, rng):
    forms = sentences(rng, templates, 2)
    rows = [
        (f"order {1000 + i} {form}", k % classes) for k, form in enumerate(forms) for i in range(30)
    ]
    frame = pd.DataFrame(rows, columns=["text", "label"])
    honest, notes = score(frame)
    assert honest <= 1 / classes and score(frame, near_copies=False)[0] == 1
    assert f"near copies, each kept in one fold with its original: {29 * templates}" in notes
    assert ("never learnt" in notes) == (templates == classes)


@pytest.mark.parametrize("columns", [["description"], ["text", "description"]])
@pytest.mark.parametrize("classes", [3, 12])
def test_a_description_that_restates_the_label_scores_at_chance(columns, classes, rng):
    labels, descriptions = np.arange(240) % classes, np.array(sentences(rng, classes))
    frame = pd.DataFrame(
        {"text": sentences(rng, 240), "description": descriptions[labels], "label": labels}
    )
    honest, notes = score(load_corpus(frame, text=columns))
    assert honest <= 1 / classes and "restate the label" in notes


def test_a_field_that_repeats_across_classes_links_nothing(rng):
    assert len(set(group(sentences(rng, 90), title=["one", "two", "three"] * 30)[0])) == 90
    assert len(set(group(sentences(rng, 90), title=["one", "two"] * 45)[0])) == 2


@pytest.mark.parametrize("reply", ["Re: {}", "RE: re[2]: {}", "回复：{}"])
@pytest.mark.parametrize("as_field", [True, False])
def test_a_reply_joins_its_thread_but_not_in_the_papers_protocol(reply, as_field, rng):
    topics, bodies = sentences(rng, 60, 3), sentences(rng, 120, 20)
    subjects = topics + [reply.format(topic) for topic in topics]
    frame = pd.DataFrame({"subject": subjects, "body": bodies, "label": np.arange(120) % 2})
    if not as_field:
        frame = frame[["label"]].assign(text=frame["subject"] + "\n" + frame["body"])
    corpus = load_corpus(frame)
    for near in (True, False):
        result = evaluate(corpus, "linear-svm", near_copies=near)
        folds = result.predictions.sort_values("row")["fold"].to_numpy()
        assert (folds[:60] == folds[60:]).all() == near == ("replies" in " ".join(result.notes))
    assert len(set(Dataset.of(corpus).groups)) == 120


def test_only_a_huge_set_of_copies_is_given_up(rng):
    texts, huge = sentences(rng, 100), [f"order {i // 2} is late" for i in range(300)]
    together, notes = group(texts + [f"{text} thanks" for text in texts] + huge)
    assert (together[:100] == together[100:200]).all() and set(np.bincount(together)) == {2}
    assert "too large a group if kept together: 300, such as 'order 0 is late'" in notes


def test_a_text_that_many_users_wrote_does_not_chain_them(rng):
    texts, users = sentences(rng, 500), np.arange(500) // 5
    texts[:480:5], texts[-1] = ["Thanks!"] * 96, texts[1]
    together, notes = group(texts, users)
    assert pd.Series(together).groupby(users).nunique().eq(1).all()
    assert together[1] == together[-1] and np.bincount(together).max() == 10
    assert "96, such as 'Thanks!'" in notes


@pytest.mark.parametrize(("words", "vocabulary"), [(4, 2000), (10, 40), (100, 2000)])
def test_a_text_inside_one_twice_as_long_is_found(words, vocabulary, rng):
    long = rng.choice(sentences(rng, vocabulary, 1), (1000, 4 * words))
    short = [" ".join(text[words // 2 :][:words]) for text in long]
    for times, least, most in [(2, 0.98, 1), (4, 0, 0)]:
        found = near_copies(short + [" ".join(text[: times * words]) for text in long])
        assert least <= np.mean(found[:1000] == found[1000:]) <= most
        assert np.bincount(found).max() <= 2


def test_groups_share_a_fold(support):
    frame = pd.DataFrame(
        {"text": support.texts, "label": support.labels, "Author": np.arange(240) % 9}
    )
    for groups in ("author", frame["Author"]):
        predictions = evaluate(frame, "linear-svm", groups=groups, folds=3).predictions
        assert predictions.groupby(predictions["row"] % 9)["fold"].nunique().eq(1).all()


def test_a_fold_that_would_train_on_one_class_is_refused_with_the_cause():
    texts = ["red fox", "blue sea", "green hill", "tall tree", "odd one", "odd one"]
    with pytest.raises(ValueError, match="class a alone.*too few"):
        evaluate(pd.DataFrame({"text": texts, "label": list("aaaabb")}), folds=2)
