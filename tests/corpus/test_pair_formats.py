import pytest


@pytest.mark.parametrize("name", ["p.jsonl", "p.parquet"])
def test_training_names_the_formats_of_pairs_that_it_cannot_read(wv, name):
    wv("pairs", "-", "-o", name, stdin="a b c\n")
    assert "convert it to .tsv" in wv("train", name, "--pairs", "-o", "v.txt", status=1).err
