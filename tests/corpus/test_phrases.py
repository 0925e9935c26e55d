from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from samples import as_text, source_of_blocks

from wv_cli.corpus.phrases import PhraseCorpus


def reference_pass(lines, min_count, threshold):
    words = Counter(word for line in lines for word in line)
    pairs = Counter(pair for line in lines for pair in pairwise(line))
    total, result = words.total(), []
    for line in lines:
        joined, free = [], False
        for word in line:
            first = joined[-1] if free else None
            if (
                free
                and (pairs[first, word] - min_count) / words[first] / words[word] * total
                > threshold
            ):
                joined[-1], free = f"{first}_{word}", False
            else:
                joined, free = [*joined, word], True
        result.append(joined)
    return result


def joined(text, passes=1, min_count=1, threshold=1.0, **options):
    blocks = [text[start : start + 4096].encode() for start in range(0, len(text), 4096)]
    corpus = PhraseCorpus(source_of_blocks(blocks, **options))
    for _ in range(passes):
        corpus.join_pairs(min_count, threshold)
    return b"".join(corpus.text()).decode()


@pytest.mark.parametrize(("lines", "passes"), [(30, 1), (300, 3), (40_000, 2)])
def test_phrases_match_a_plain_implementation(lines, passes):
    random = np.random.default_rng(lines)
    units = ["new york", "new york city", "a_b", "a b", "x x x", *"abcdefgh"]
    expected = [" ".join(random.choice(units, random.integers(12))).split() for _ in range(lines)]
    text = as_text(expected)
    for _ in range(passes):
        expected = reference_pass(expected, 3, 1.7)
    assert "new_york" in as_text(expected)
    assert joined(text, passes, 3, 1.7) == as_text(expected)


def test_pairs_are_not_counted_across_lines_or_sentences():
    assert joined("a\nb\n" * 9) == "a\nb\n" * 9
    assert joined("a. b. " * 9 + "\n", split_sentences=True) == "a. b. " * 8 + "a. b.\n"


def test_a_sentence_whose_full_stop_is_stripped_ends_its_line():
    assert joined("a b. c d.\ne\n", split_sentences=True, strip_punctuation=True) == "a b\nc d\ne\n"


def test_overlong_tokens_pass_through():
    blobs = f"{'x' * 20_000} a b {'y' * 1001}\n{'z' * 5000}\n"
    assert joined("a b\n" * 5 + blobs) == "a_b\n" * 5 + blobs.replace("a b", "a_b")


def test_the_command_keeps_lines_and_makes_longer_phrases_in_more_passes(wv):
    text = "".join(f"w{i} new york city v{i}\n\n" for i in range(20))
    result = wv("phrases", "-", "--threshold", 2, "--passes", 2, stdin=text)
    assert result.out == text.replace("new york city", "new_york_city")


def test_names_with_spaces_are_not_written_as_text(wv):
    done = wv("phrases", "-", "--delimiter", ",", stdin="whole milk,eggs\n", status=1)
    assert "--save" in done.err and not done.out


def test_the_text_and_the_joins_are_both_written_or_neither(wv, tmp_path):
    (old := tmp_path / "joins.json").write_text("old")
    wv("phrases", "-", "--save", old, "-o", "/dev/full", stdin="new york\n" * 9, status=1)
    assert old.read_text() == "old"
