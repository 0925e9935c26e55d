import shutil
from collections import Counter

import numpy as np
import pytest

from wv_cli.analysis.replicates import periods as module
from wv_cli.analysis.replicates.study import Study
from wv_cli.runtime.errors import DataError

FEWEST = module.FEWEST_DOCUMENTS


def periods_of(paths, by_file=None, **settings):
    return Study(paths, {"min_count": 1, "threads": 1} | settings, by_file=by_file)._periods


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Each period is a list of files, and each file a list of lines."""
    monkeypatch.setattr(module, "_WORDS_PER_BLOCK", 50)

    def read(*periods, by_file=False, fewest=2, **settings):
        monkeypatch.setattr(module, "FEWEST_DOCUMENTS", fewest)
        for number, files in enumerate(periods):
            (tmp_path / f"p{number}").mkdir(exist_ok=True)
            for name, lines in enumerate(files):
                (tmp_path / f"p{number}" / f"{name:03}").write_text("\n".join(lines))
        paths = [str(tmp_path / f"p{number}") for number in range(len(periods))]
        return periods_of(paths, by_file, **settings)

    return read


def lines(mark, count, longest=9):
    lengths = np.random.default_rng(count).integers(2, longest, count)
    return [" ".join([f"{mark}{n}", *"abcdefghi"[1:length]]) for n, length in enumerate(lengths)]


def sentences(periods, documents):
    data = periods.corpus_of(documents, 1)
    ids, words = data.spool.read(0, len(data)), data.vocabulary.words
    text = "".join(f"\n{words[~i]}" if i < 0 else f" {words[i]}" for i in ids.tolist())
    counted = {w: n for w, n in zip(words, data.vocabulary.counts, strict=True) if n}
    assert counted == Counter(text.split())
    return text.split("\n")[1:]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_real_period_has_its_own_lines_in_a_random_order(read, threads):
    early, late = lines("e", 9000), lines("l", 30)
    periods = read([early[:10], ["", *early[10:], " "]], [late], threads=threads)
    for number, own in enumerate([early, late]):
        found = sentences(periods, periods.real(number, 1))
        assert sorted(found) == sorted(own) and found != own


def test_a_document_keeps_its_sentences_and_loses_its_rare_words(read):
    text = ["rare a b. b a", "lone", "b b. a a odd"]
    periods = read([text], min_count=2, split_sentences=True, strip_punctuation=True)
    assert [sentences(periods, [n]) for n in periods.real(0, 1)] == [["a b", "b a"], ["b b", "a a"]]


def test_a_shuffle_deals_out_every_document_once_at_the_periods_sizes_in_words(read):
    parts = lines("e", 300, longest=3), lines("m", 50), lines("l", 200)
    periods = read(*([part] for part in parts))
    dealt = [sentences(periods, periods.shuffled(number, 7)) for number in range(3)]
    assert sorted(np.hstack(dealt)) == sorted(np.hstack(parts))
    for found, own in zip(dealt, parts, strict=True):
        assert abs(len(" ".join(found).split()) - len(" ".join(own).split())) <= 8
        assert {line[0] for line in found} == set("eml")
    assert set(periods.shuffled(0, 7)) != set(periods.shuffled(0, 8))


def test_no_period_is_dealt_nothing(read):
    short = ["a b", "b a"]
    periods = read([short], [["a b " * 500, "a b"]], [short])
    for key in range(30):
        dealt = [periods.shuffled(number, key) for number in range(3)]
        assert all(map(len, dealt)) and sorted(np.hstack(dealt)) == list(range(6))


def test_a_resample_draws_from_its_own_period_with_replacement(read):
    late = lines("l", 1000)
    periods = read([lines("e", 50)], [late])
    found = sentences(periods, periods.resampled(1, 7))
    assert len(found) == 1000 and set(found) < set(late)
    assert len(set(found)) == pytest.approx(632, abs=40)


def test_by_file_keeps_the_lines_of_a_file_together(read):
    files = [lines(f"f{number}-", 5 + number) for number in range(6)]
    periods = read([files[0], [], *files[1:3]], files[3:], by_file=True)
    assert [sorted(sentences(periods, [n])) for n in range(6)] == list(map(sorted, files))


def test_too_few_documents_are_refused(read):
    with pytest.raises(DataError, match=r"p1 has too few documents.*\(9,.*each line"):
        read([lines("e", 10)], [lines("l", 9)], fewest=FEWEST)
    with pytest.raises(DataError, match=r"p0 has too few documents.*\(3,.*`no_by_file`"):
        read([lines("e", 30)] * 3, by_file=None, fewest=FEWEST)


def test_a_file_is_the_document_in_folders_and_archives_only(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for number in range(12):
        (folder / str(number)).write_text("\n".join(lines("e", 20)))
    archive, file = shutil.make_archive(folder, "zip", folder), str(folder / "0")
    for path, documents in ((str(folder), 12), (archive, 12), (file, 20)):
        assert len(periods_of([path]).real(0, 1)) == documents
    with pytest.raises(DataError, match="`no_by_file`"):  # lines are not shuffled among files
        periods_of([str(folder), file])


def test_a_folder_of_one_file_is_read_as_that_file(read):
    assert len(read([lines("e", 30)], [lines("l", 20)], by_file=None).real(0, 1)) == 30


def test_a_period_that_cannot_be_trained_is_named(read):
    with pytest.raises(DataError, match="p1 is empty"):
        read([lines("e", 30)], [[]])
    with pytest.raises(DataError, match="p1 has no pairs"):
        read([lines("e", 30)], [["a", "b"]])
