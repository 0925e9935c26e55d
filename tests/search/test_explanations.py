"""`wv classify --explain`. The scores come from float64 references and from predictions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from labelled import FastTextFile, labelled_texts, rows_of
from running import on_terminal

from wv_cli import Classifier
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.strings import Strings
from wv_cli.formats.reading import read_model
from wv_cli.formats.writing import save
from wv_cli.search.explanations import Explainer
from wv_cli.search.labels import Labeller
from wv_cli.settings.reading import TextOptions

THEIRS = Path(__file__).parents[1] / "formats" / "fasttext"
TEXTS = ["the dog and the old dog", "", "king", "crème unseen of soup", "__label__pets a queen"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    texts, labels = zip(*labelled_texts(300, wrong=0.1), strict=True)
    several = [[label] if number % 4 else [] for number, label in enumerate(labels)]
    for name, own in (("one", labels), ("several", several)):
        model = Classifier.train(texts, own, word_ngrams=3, threads=1)
        for suffix in ("safetensors", "bin", "ftz"):
            model.save(folder / f"{name}.{suffix}")
    return folder


def shares_of(path, texts, label):
    """Return each text's shares by word, with the rest under None."""
    model = read_model(path)[0]
    labeller, found = Labeller(model), [{} for _ in texts]
    [batch] = Documents(Strings.of(texts, TextOptions(), labeller.needs)).map(lambda batch: batch)
    shares = Explainer(model).shares(batch, np.full(len(texts), labeller.number(label)))
    for text, word, share in zip(*shares[:3], strict=True):
        found[text][batch.words.words[word]] = share
    return [own | {None: rest} for own, rest in zip(found, shares.rest, strict=True)]


def sums(shares):
    return [sum(own.values()) for own in shares]


def test_the_shares_add_up_to_the_score_behind_the_probabilities(folder):
    found = Classifier.load(path := folder / "one.safetensors").predict(TEXTS, k=-1)
    for label in ("pets", "food"):
        logs = [{name: np.log(chance) for name, chance in own} for own in found]
        expected = [own[label] - np.mean(list(own.values())) for own in logs]
        assert sums(shares_of(path, TEXTS, label)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["softmax.bin", "ova.bin", "one.ftz", "several.bin"])
def test_the_shares_add_up_to_the_score_of_a_reference(folder, name):
    path = folder / name if (folder / name).exists() else THEIRS / name
    theirs, texts = FastTextFile(path), TEXTS + [text for text, _ in labelled_texts(20, 3)]
    means = [theirs.inputs[rows_of(t.encode(), *theirs.rule)].astype(float).mean(0) for t in texts]
    scores = np.array(means) @ theirs.outputs.T
    expected = scores[:, 1] - theirs.is_softmax * scores.mean(axis=1)
    assert sums(shares_of(path, texts, theirs.labels[1])) == pytest.approx(expected, abs=1e-4)


def test_each_word_gets_its_own_rows_and_a_part_of_its_runs(folder):
    theirs = FastTextFile(folder / "one.bin")
    vector = theirs.outputs[theirs.labels.index("pets")] - theirs.outputs.mean(axis=0)
    rows = rows_of(b"dog king", *theirs.rule)
    each = theirs.inputs[rows].astype(float) @ vector / len(rows)
    dog = len(rows_of(b"dog", *theirs.rule)) - 2  # less the line's end, and the run that has it
    end, dog_king, all_three, king_end = each[-4:]
    assert shares_of(folder / "one.bin", ["dog king"], "pets")[0] == pytest.approx(
        {
            "dog": each[:dog].sum() + dog_king / 2 + all_three / 3,
            "king": each[dog:-4].sum() + dog_king / 2 + all_three / 3 + king_end / 2,
            None: end + all_three / 3 + king_end / 2,
        },
        abs=1e-5,
    )


def test_a_labels_offset_is_no_words_share(folder, tmp_path):
    model, found = read_model(folder / "several.safetensors")[0], []
    inputs, outputs = np.array(model.classifier.inputs), np.array(model.classifier.outputs)
    for offset in (0, 3):
        inputs[:, -1], outputs[:, -1] = 0.5, 2 * offset
        tables = replace(model.classifier, inputs=inputs, outputs=outputs)
        save(replace(model, w=inputs[: len(model)], classifier=tables), tmp_path / "m", "model")
        found += shares_of(tmp_path / "m", ["a dog"], "pets")
    assert found[1] == pytest.approx(found[0] | {None: found[0][None] + 3})


def test_in_a_tree_the_shares_add_up_to_the_logits_of_the_turns():
    stored, text = read_model(path := THEIRS / "hs.bin")[0], "the dog and the king"
    tables, words = stored.classifier, {w.encode(): row for row, w in enumerate(stored.words)}
    mean = tables.inputs[rows_of(text.encode(), words, *tables.rule)].astype(float).mean(axis=0)
    turns = {name: [] for name in tables.names}
    trees = [(count, [name]) for name, count in zip(turns, tables.label_counts, strict=True)][::-1]
    for logit in tables.outputs[:-1] @ mean:  # Of equals, a joined one is first.
        trees.sort(key=lambda tree: (tree[0], len(tree[1]) == 1))
        (left_count, left), (right_count, right), *trees = trees
        for name in left + right:
            turns[name].append(logit if name in right else -logit)
        trees.append((left_count + right_count, left + right))
    for label, chance in Classifier.load(path).predict([text], k=3)[0]:
        assert np.prod(1 / (1 + np.exp(-np.array(turns[label])))) == pytest.approx(chance, abs=1e-3)
        assert sums(shares_of(path, [text], label)) == pytest.approx([sum(turns[label])], abs=1e-4)


def test_a_written_line_end_hides_the_rest_from_fasttexts_models():
    label = Classifier.load(path := THEIRS / "softmax.bin").labels[0]
    cut, plain, after = shares_of(path, ["dog </s> king </s> a", "dog", "king"], label)
    assert cut == pytest.approx(plain) and set(after) == {"king", None}


def test_rows_end_in_the_words_that_did_most(wv, folder):
    flags = ["classify", folder / "one.safetensors", "--explain", 2]
    text = "of the kitten and dog near our king\nsoup\n\n"
    first, second, third = wv(*flags, stdin=text).rows
    assert (first[0], set(first[2:]), second[2:], third[2:]) == (
        "pets",
        {"kitten", "dog"},
        ["soup"],
        [],
    )
    [shares] = shares_of(flags[1], [text.split("\n")[0]], "pets")
    assert shares[first[2]] > shares[first[3]]
    assert wv(*flags, "--score", "royal", stdin=text).rows[0][1] == "king"
    assert wv(*flags, "-k", 3, "--threshold", 0.5, stdin=text).rows[1][2:] == [*[""] * 4, "soup"]
    assert json.loads(wv(*flags, "--json", stdin=text).out.split("\n")[0])["words"] == first[2:]
    Path("texts.txt").write_text(text)
    assert " ".join(first[2:]) in on_terminal(*flags, "texts.txt", "-k", 2)
