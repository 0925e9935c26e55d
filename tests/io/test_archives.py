"""An archive is read as the folder that it was made from."""

import gzip
import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from samples import documents_in, files_of

import wv_cli
from wv_cli.corpus.sources.source import source_of
from wv_cli.io.decoding import read_lines
from wv_cli.io.paths import expand_paths
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

NOISE = np.random.default_rng(0).bytes(100_000).hex(" ", 4).encode()  # too much to be held whole
FILES = {
    "z.txt": b"no line end",
    "a-b.txt.gz": gzip.compress(b"packed\n"),
    "a/é.txt": NOISE,
    "a/empty": b"",
    ".git/config": b"hidden",
}


def packed(kind, files):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=data, mode=kind.replace("tar", "w").replace(".", ":")) as archive:
            for name, content in files.items():
                (about := tarfile.TarInfo(f"./{name}")).size = len(content)
                archive.addfile(about, io.BytesIO(content))
    return data.getvalue()


def documents(*paths, **options):
    return list(documents_in(source_of(expand_paths(paths), TextOptions(**options))))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path("folder", name).parent.mkdir(parents=True, exist_ok=True)
        Path("folder", name).write_bytes(content)


@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz", "tar.bz2"])
def test_the_same_text_in_the_same_order(kind):
    Path("it").write_bytes(packed(kind, FILES | {"__MACOSX/z.txt": b"\0"}))
    assert documents("it") == documents("folder")
    assert documents("it/a", "it/z.txt") == documents("folder/a", "folder/z.txt")
    files = [("it/a/empty", 0), ("it/a/é.txt", 1), ("it/a-b.txt.gz", 1), ("it/z.txt", 1)]
    assert files_of(source_of(["it", "it"], TextOptions(threads=3))) == files * 2


def test_an_archive_may_be_piped_and_hold_records(wv):
    files = {"a.jsonl": b'{"t": "a b"}', "b.csv": b"t\nb\n", "c.csv": b"t,u\n," + NOISE}
    assert wv("vocab", "-", "--field", "t", stdin=packed("zip", files)).out == "b 2\na 1\n"


def test_links_are_skipped(caplog):
    Path("folder/link").symlink_to("z.txt")
    shutil.make_archive("it", "tar", "folder")
    assert documents("it.tar")[-2:] == [["packed"], ["no", "line", "end"]]


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar"])
@pytest.mark.parametrize("suffix", ["txt", "bin", "safetensors"])
def test_as_vectors_one_file_is_taken_and_of_several_one_is_named(kind, suffix):
    vectors = wv_cli.Vectors(["a", "b"], np.eye(2, 20_000))
    vectors.save(f"v.{suffix}")
    content = Path(f"v.{suffix}").read_bytes()
    Path("one").write_bytes(packed(kind, {"v": content, ".DS_Store": b""}))
    Path("two").write_bytes(packed(kind, {"v": content, "README": b"about"}))
    for path in ("one", "two/v"):
        assert (wv_cli.load(path).matrix == vectors.matrix).all()
    with pytest.raises(DataError, match=r"'README', 'v'\); name one, as in two/README"):
        wv_cli.load("two")


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def nested(depth):
    return packed("zip", {"x": nested(depth - 1)}) if depth else b"a b"


TAR = packed("tar", {"a": b"a b", "b": b"c d"})
ZIP = packed("zip", {"a": NOISE})
FAULTS = {
    "a tar cut between files": (TAR[:1024], "cut short"),
    "a damaged later header": (flipped(TAR, 1030), "damaged"),
    "a cut zip": (ZIP[:-30], "cut short"),
    "a flipped bit": (flipped(ZIP, len(ZIP) - 5000), "it/a"),
    "a password": (flipped(ZIP, ZIP.rindex(b"PK\1\2") + 8), "encrypted"),
    "nothing": (packed("zip", {}), "holds no files"),
    "a spreadsheet": (packed("zip", {"[Content_Types].xml": b""}), "save it as CSV"),
    "a picture": (packed("zip", {"a.png": b"\x89PNG"}), "it/a.png is not utf-8"),
    "endless depth": (nested(4), "within 3 others"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_what_cannot_be_read_whole_is_an_error(content, message):
    Path("it").write_bytes(content)
    with pytest.raises(DataError, match=message):
        documents("it")


def test_a_file_that_is_not_there():
    Path("it").write_bytes(nested(3))
    assert read_lines("it") == ["a b"]
    with pytest.raises(DataError, match="holds no file y"):
        read_lines("it/y")
    with pytest.raises(DataError, match="is no folder or archive"):
        read_lines("folder/z.txt/y")


@pytest.mark.parametrize(
    "kinds", ["tar.gz tar.gz", "tar tar", "zip zip", "zip tar", "tar zip", "zip text", "tar text"]
)
def test_archives_that_are_run_together_are_refused(tmp_path, kinds):
    parts = (b"c\n" if k == "text" else packed(k, {"a.txt": b"a b\n"}) for k in kinds.split())
    (tmp_path / "both").write_bytes(b"".join(parts))
    with pytest.raises(DataError, match="run together"):
        read_lines(tmp_path / "both")


def test_a_zip_may_end_in_a_comment_and_padding(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "a b")
        archive.comment = b"made by hand"
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes() + bytes(5000))
    assert read_lines(tmp_path / "a.zip") == ["a b"]
