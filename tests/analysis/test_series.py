from pathlib import Path

import pytest

LISTS = ("--group-a", "list", "--group-b", "list", "--words", "list")


@pytest.mark.parametrize(
    "command, options", [("drift", ()), ("drift", ("--word", "king")), ("bias", LISTS)]
)
def test_a_corpus_in_place_of_vectors_points_to_the_train_option(wv, command, options):
    Path("list").write_text("king\n")
    Path("folder").mkdir()
    Path("early.txt").write_text("the king rules\nthe queen rules too\n")
    Path("early.jsonl").write_text('{"text": "the king rules"}\n')
    for corpus, fix in [
        ("early.txt", "add --train"),
        ("folder", "add --train"),
        ("early.jsonl", "add --train --field NAME"),
    ]:
        error = wv(command, corpus, corpus, *options, status=1).err
        assert corpus in error and error.rstrip().endswith(fix) and "wv train" not in error
    assert "--train" not in wv(command, "absent.bin", "absent.bin", *options, status=1).err
