"""Folders and compressed streams give all of their text, or an error."""

import bz2
import gzip
import lzma
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from xopen import xopen

import wv_cli
from wv_cli.io.opening import open_bytes
from wv_cli.io.output import open_output
from wv_cli.io.paths import expand_paths
from wv_cli.runtime.errors import DataError

PARTS = [f"part {n} of the text\n".encode() * 30 for n in range(3)]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("texts/a", "texts/.git/x", "elsewhere/b"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)


def read(data):
    Path("file").write_bytes(data)
    with open_bytes("file") as stream:
        return stream.read()


def zstd(data):
    with open_output("own.zst") as file:
        file.write(data)
    return Path("own.zst").read_bytes()


def test_links_are_followed_once_each(wv):
    for name, target in {"linked": "../elsewhere", "again": "../elsewhere", "loop": "."}.items():
        os.symlink(target, f"texts/{name}")
    done = wv("vocab", "texts")
    assert done.out == "texts/a 1\nelsewhere/b 1\n"
    assert "skipped 3 hidden, special or repeated" in done.err


def test_a_dangling_link_is_an_error():
    os.symlink("nowhere", "texts/link")
    with pytest.raises(DataError, match="texts/link: no such file"):
        expand_paths(["texts"])


def test_an_unreadable_subfolder_is_an_error(monkeypatch):
    def scandir(folder, original=os.scandir):  # a mode would not stop root
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return original(folder)

    Path("texts/locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(DataError, match="texts/locked: permission denied"):
        expand_paths(["texts"])


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, gzip.compress])
def test_streams_may_be_padded(compress):
    assert read(b"".join(compress(part) + bytes(4) for part in PARTS)) == b"".join(PARTS)


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, gzip.compress, zstd])
def test_damage_to_a_later_stream_never_gives_other_text(compress):
    first, *others = map(compress, PARTS)
    data, refused = first + b"".join(others), 0
    for place in range(len(first), len(data)):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        try:
            assert read(damaged) == b"".join(PARTS), place
        except DataError:
            refused += 1
    assert refused > 0.7 * (len(data) - len(first))


def test_our_zstd_output_has_a_checksum_and_other_readers_take_it():
    noise = np.random.default_rng(0).bytes(5000)  # stored as it is, so only a checksum can tell
    data = bytearray(zstd(noise))
    with xopen("own.zst", "rb", threads=0) as file:
        assert file.read() == noise
    data[2500] ^= 1
    with pytest.raises(DataError, match="damaged"):
        read(data)


def test_pzstd_starts_with_a_skippable_frame():
    frames = [b"\x50\x2a\x4d\x18\x04\0\0\0size" + zstd(part) for part in PARTS]
    assert read(b"".join(frames)) == b"".join(PARTS)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("t.zip", "archive of 2 files"),
        ("t.parquet", "Parquet"),
        *((f"v.{s}", "vectors") for s in ("bin", "txt", "safetensors")),
    ],
)
def test_other_files_are_named_for_what_they_are(wv, name, kind):
    vectors = wv_cli.Vectors(list("abcd"), np.random.default_rng(0).normal(size=(4, 30)))
    for suffix in ("bin", "txt", "safetensors"):
        vectors.save(f"v.{suffix}")
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("one", "a b 1\n")
        archive.writestr("two", "a c 1\n")
    Path("t.parquet").write_bytes(b"PAR1\x15\x04\x15\xff\0")
    error = wv("eval", "v.bin", name, status=1).err
    assert kind in error and "encoding" not in error


@pytest.mark.parametrize("option", [["similar", "v", "a", "--among"], ["eval", "v"]])
@pytest.mark.parametrize("line", ["a\n", "a" * 300 + " b 1\n"])
def test_endless_lines_are_refused_at_a_stated_limit(wv, option, line):
    Path("v").write_text("a 1.0 2.0\nb 2.0 1.0\n")
    Path("bomb").write_bytes(gzip.compress((line * (10**6 // len(line))).encode()) * 200)
    assert "000,000 lines" in wv(*option, "bomb", status=1).err


def test_the_next_good_write_removes_what_a_kill_left():
    with pytest.raises(KeyboardInterrupt), open_output("out"):
        [partial] = Path().glob(".wv-*")
        raise KeyboardInterrupt
    partial.write_text("left by a kill")
    with open_output("other"):
        pass
    assert partial.exists()
    with open_output("out"):
        pass
    assert not partial.exists()
