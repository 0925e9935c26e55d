from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wv_cli.corpus import documents
from wv_cli.corpus.passages import KeptDocuments
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.sources.strings import Strings
from wv_cli.settings.reading import TextOptions


def read(source, **options):
    kept = KeptDocuments(source, **options)
    list(kept.map(lambda batch: None))
    return kept


@pytest.mark.parametrize("threads", [1, 3])
def test_documents_are_found_again_across_batches(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(documents, "BATCH_BYTES", 16)
    lines = ["Één,  twee!", "", "A line that is longer than\ta batch", "end"]
    (tmp_path / "a").write_text("\r\n".join(lines), "utf-8")
    options = TextOptions(lowercase=True, threads=threads)
    kept = read(source_of([str(tmp_path / "a")], options))
    assert list(kept.all_passages(np.arange(len(lines)))) == [
        (n, line) for n, line in enumerate(lines) if line
    ]
    whole = read(source_of([str(tmp_path / "a")], replace(options, by_file=True)))
    assert whole.passages(0) == list(filter(None, lines))


def test_a_long_line_is_cut_into_sentences():
    sentences = ['"Mr. Lee left."', "Why?", *["It rained all day, and all night."] * 9]
    kept = read(Strings.of([" ".join(sentences)], TextOptions()))
    assert list(map(kept.as_written, kept.passages(0))) == sentences


@given(st.lists(st.sampled_from([0, 1, 5, 130, 279, 400, 1200]), min_size=1, max_size=30))
def test_stretches_hold_whole_tokens_and_miss_only_overlong_ones(lengths):
    tokens = [f"{number}{'x' * length}" for number, length in enumerate(lengths)]
    kept = read(Strings.of([tokens], TextOptions()))
    passages = list(map(kept.as_written, kept.passages(0)))
    assert {t for each in passages for t in each.split()} == {t for t in tokens if len(t) <= 1000}
    assert all(len(each) <= 280 or " " not in each for each in passages)
    assert all(each in " ".join(tokens) for each in passages)
