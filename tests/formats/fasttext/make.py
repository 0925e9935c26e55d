"""Writes the files beside it with the fasttext program, from our own sample: `python make.py`.

Each NAME.txt is what `fasttext predict-prob NAME lines.txt 3` prints.
"""

import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SAMPLE = (HERE.parents[2] / "corpora" / "sample.txt").read_text().splitlines()
ODD = [
    *(b"", b" \t", b"<", b"the\0king\vand\fhis\rdog\r", b"__label__the king __label__none"),
    *(b"caf\xe9 \x80\x80 queen", "king\xa0queen\u3000王様 e\u0301 \ufeffdog".encode()),
    *(b"king" * 400, b"the old king and his dog " * 300),
]
MODELS = {
    "softmax.bin": "-dim 5 -wordNgrams 2 -minn 2 -maxn 4",
    "hs.bin": "-dim 9 -loss hs -minn 1 -maxn 2",
    "ova.bin": "-dim 9 -loss ova -wordNgrams 3",
    "ns.bin": "-dim 4 -loss ns -label @",
    "no-words.bin": "-dim 3 -minn 2 -maxn 3 -minCount 1000000",
    "hs.ftz": "-dim 9 -loss hs -minn 3 -maxn 4 -wordNgrams 2 | -cutoff 300 -qnorm -dsub 4",
    "softmax.ftz": "-dim 4 -wordNgrams 2 | -qout -qnorm",
}


def fasttext(*arguments):
    return subprocess.check_output(["fasttext", *map(str, arguments)])


def make(name, folder):
    training, _, quantising = MODELS[name].partition("|")
    prefix, text, stem = "@" if "@" in training else "__label__", folder / "text", folder / "m"
    # Quantised outputs need 256 labels.
    labels = [line.split()[-1] if "qout" in quantising else line[-1] for line in SAMPLE]
    labels = [f"{each}{at % 3}" if "qout" in quantising else each for at, each in enumerate(labels)]
    text.write_text("".join(f"{prefix}{a} {b}\n" for a, b in zip(labels, SAMPLE, strict=True)))
    common = ["-input", text, "-output", stem, "-thread", 1, "-verbose", 0]
    fasttext("supervised", *common, "-bucket", 400, "-minCount", 60, "-lr", 0.3, *training.split())
    if quantising:
        fasttext("quantize", *common, *quantising.split())
    (HERE / name).write_bytes(stem.with_suffix(Path(name).suffix).read_bytes())
    (HERE / f"{name}.txt").write_bytes(fasttext("predict-prob", HERE / name, HERE / "lines.txt", 3))


if __name__ == "__main__":
    lines = [*(line.encode() for line in SAMPLE[:20]), b"@g king", *ODD, b""]
    (HERE / "lines.txt").write_bytes(b"\n".join(lines))
    for name in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            make(name, Path(folder))
