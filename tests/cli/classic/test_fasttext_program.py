"""`wv classic fasttext`, against fastText's program."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from labelled import as_lines, labelled_texts
from running import WV

FILES = Path(__file__).parents[2] / "formats" / "fasttext"
SAMPLE = (FILES.parents[2] / "corpora" / "sample.txt").read_text().splitlines()
LINES = (FILES / "lines.txt").read_bytes() + b"the king </s> a dog </s>\nno line end"
LABELLED = "".join(f"__label__{line[-1]} {line}\n" for line in SAMPLE[:80]).encode()
NUMBER = re.compile(rb"(?<!\S)-?\d[\d.]*(?:e[-+]\d+)?(?!\S)")
needs_fasttext = pytest.mark.skipif(not shutil.which("fasttext"), reason="needs its program")


def fasttext(*arguments, stdin=b""):
    return subprocess.check_output(["fasttext", *map(str, arguments)], input=stdin)


def assert_alike(found, wanted):
    """All is the same but for the last digits."""
    assert NUMBER.sub(b"0", found) == NUMBER.sub(b"0", wanted)
    numbers = [list(map(float, NUMBER.findall(each))) for each in (found, wanted)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-4, abs=1e-5)


@needs_fasttext
@pytest.mark.parametrize("name", ["softmax.bin", "hs.ftz", "ova.bin", "ns.bin", "no-words.bin"])
def test_a_classifier_prints_what_it_prints_there(wv, name):
    model = FILES / name
    Path("t.txt").write_bytes(LABELLED.replace(b"__label__", b"@") + LABELLED)
    for arguments, stdin, is_exact in [
        (["predict", model, "-"], LINES, True),
        (["predict", model, "-", 3, 0.1], LINES, True),
        (["predict-prob", model, "-", -1], LINES, False),
        (["test", model, "t.txt", 2], b"", True),
        (["print-sentence-vectors", model], LINES, False),
        (["print-word-vectors", model], "king  kings\n王\xa0 </s>".encode(), False),
        (["dump", model, "args"], b"", True),
        (["dump", model, "dict"], b"", True),
        *[(["dump", model, part], b"", True) for part in ("input", "output") if "bin" in name],
        *[(["print-ngrams", model, "king"], b"", True)] * ("bin" in name),
    ]:
        found = wv("classic", "fasttext", *arguments, stdin=stdin).stdout
        wanted = fasttext(*arguments, stdin=stdin)
        assert_alike(found, wanted)
        assert found == wanted or not is_exact
    # Version 0.9.2 counts no true labels, so its F1 and recall for each of them are wrong.
    arguments, wrong = ["test-label", model, "t.txt", 2, 0.2], rb"(Score|Recall) : \S{8}"
    found = wv("classic", "fasttext", *arguments).stdout
    assert re.sub(wrong, b"", found) == re.sub(wrong, b"", fasttext(*arguments))


@needs_fasttext
@pytest.mark.parametrize("command", ["skipgram", "cbow"])
def test_word_vectors_are_written_and_queried_as_there(wv, command):
    Path("t.txt").write_text("\n".join(SAMPLE[:2000]))
    flags = "-input", "t.txt", "-output", "m", "-dim", 9, "-bucket", 999, "-t", 1, "-saveOutput"
    assert "Number of words:  " in wv("classic", "fasttext", command, *flags).err
    head, _, rows = Path("m.vec").read_bytes().partition(b"\n")
    words = b" ".join(row.split()[0] for row in rows.splitlines())
    assert head == b"%d 9" % len(words.split()) == Path("m.output").read_bytes().split(b"\n")[0]
    assert_alike(rows, fasttext("print-word-vectors", "m.bin", stdin=words))
    for arguments in (["nn", "m.bin", 3], ["print-sentence-vectors", "m.bin"]):
        found = wv("classic", "fasttext", *arguments, stdin="king kingdoms\n\ndog").stdout
        assert_alike(found, fasttext(*arguments, stdin=b"king kingdoms\n\ndog"))
    prompt = re.escape("Query triplet (A - B + C)? ")
    printed = wv("classic", "fasttext", "analogies", "m.bin", 2, stdin="king man\nwoman").out
    assert re.fullmatch(rf"Loading model m.bin\n{prompt}(\S+ 0\.\d+\n){{2}}{prompt}", printed)


@needs_fasttext
def test_a_classifier_is_trained_and_quantised_for_it(wv):
    Path("t.txt").write_text(as_lines(labelled_texts(300)))
    files = "-input", "t.txt", "-output", "m"
    flags = "-wordNgrams", 2, "-bucket", 999, "-loss", "one-vs-all", "-lr", 1, "-verbose", 0
    err = wv("classic", "fasttext", "supervised", *files, *flags).err
    assert err.count("\n") == 1 and "not needed" in err
    wv("classic", "fasttext", "quantize", *files, "-cutoff", 300, "-retrain", "-dsub", 4)
    for name in ("m.bin", "m.ftz"):
        assert fasttext("test", name, "t.txt") == b"N\t300\nP@1\t1\nR@1\t1\n"
        assert b"loss one-vs-all" in fasttext("dump", name, "args")
    assert Path("m.ftz").stat().st_size < Path("m.bin").stat().st_size / 3


def test_each_line_is_answered_while_the_pipe_stays_open():
    command = [*WV, "classic", "fasttext", "predict", FILES / "hs.ftz", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in (b"a\n", b"the king\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline().startswith(b"__label__")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "print-word-vectors"),
        ("predict m.bin", "usage: wv classic fasttext predict <model>"),
        ("predict m.bin - many", "usage"),
        ("predict m.bin t.txt 0", "k needs to be 1 or higher"),
        ("predict m.bin absent", "absent"),
        ("predict t.txt -", "wrong file format"),
        ("dump m.bin all", "usage"),
        ("supervised -input t.txt", "Empty input or output path"),
        ("supervised -input t.txt -output m -size 3", "Unknown argument: -size"),
        ("supervised -input t.txt -output m -dim", "-dim is missing an argument"),
        ("supervised -input t.txt -output m -dim 0", "dim must be"),
        ("supervised -input t.txt -output m -loss hinge", "Unrecognized loss"),
        ("supervised -input t.txt -output m -wordNgrams 2 -bucket 0", "need a bucket"),
        ("supervised -input t.txt -output m -label @", "check label"),
        ("supervised -input - -output m", "stdin"),
        ("supervised -input t.txt -output absent/m", "absent"),
        ("skipgram -input m.bin -output m", "also an input"),
    ],
)
def test_a_mistake_exits_with_1_and_leaves_the_model(wv, arguments, message):
    Path("t.txt").write_bytes(LABELLED)
    shutil.copy(FILES / "ova.bin", "m.bin")
    assert message in wv("classic", "fasttext", *arguments.split(), status=1).err
    assert Path("m.bin").read_bytes() == (FILES / "ova.bin").read_bytes()
