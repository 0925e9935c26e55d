"""fastText's own unit tests, from its installed package, run against the stand-in."""

import importlib.metadata
import importlib.util
import random
import sys
import tempfile
from unittest import mock

import pytest

from wv_cli.dropin import fasttext as ours


def their_cases():
    folder = importlib.metadata.distribution("fasttext-numpy2-wheel").locate_file("fasttext/tests")
    with mock.patch.dict(sys.modules, {"fasttext": ours, "fasttext.util": ours.util}):
        for name in ("test_configurations", "test_script"):
            spec = importlib.util.spec_from_file_location(
                f"fasttext.tests.{name}", f"{folder}/{name}.py"
            )
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
    assert module.train_supervised is ours.train_supervised
    return module.gen_unit_tests()


CASES = their_cases()
NAMES = [name for name in dir(CASES) if name.startswith("test_")]


def test_all_of_them_are_found():
    assert len(NAMES) == 83


@pytest.mark.parametrize("name", NAMES)
def test_their_case(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # They delete none of their files.
    random.seed(name)
    getattr(CASES(name), name)()
