"""Measure wv beside its peers and print Markdown tables. docs/make.md lists the sections."""

import argparse
import compileall
import os
import platform
import shutil
import sys
import sysconfig
import tempfile
import traceback
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

from xopen import xopen

import wv_cli
from benchmarks import sections
from benchmarks.bench import Bench
from benchmarks.process import Absent, Failed
from benchmarks.report import note

SECTIONS = [module.name.replace("_", "-") for module in iter_modules(sections.__path__)]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="English text in one file, which may be compressed")
    add("sections", nargs="*", default=["skipgram"], help=f"all, or of: {' '.join(SECTIONS)}")
    add("--runs", type=positive, default=3, help="runs to take the median of (default: 3)")
    add("--peer-runs", type=positive, help="the same for the peers (default: as --runs)")
    add("--threads", type=positive, default=2, help="for wv and the peers alike (default: 2)")
    add("--peers", type=Path, help="a folder of peer programs, searched before PATH")
    add("--data", type=Path, help="a folder of ratings and a graph; see docs/make.md")
    add("--big-words", type=positive, default=1_000_000, help="rows in big-queries' file")
    options = parser.parse_intermixed_args()
    if not options.corpus.is_file():
        parser.error(f"there is no file {options.corpus}")
    if unknown := set(options.sections) - {"all", *SECTIONS}:
        parser.error(f"no section {min(unknown)}; choose all, or of: {' '.join(SECTIONS)}")
    return options


def run_section(name: str, bench: Bench) -> bool:
    """Say whether the section ran through. Its failure must not cost the other sections."""
    section = import_module(f"benchmarks.sections.{name.replace('-', '_')}")
    print(f"\n## {name}\n\n{section.__doc__}", flush=True)
    try:
        section.run(bench)
    except Absent as absent:
        note(f"Skipped: {absent}")
    except Exception as error:
        if not isinstance(error, Failed):
            traceback.print_exc()
        note(f"FAILED: {error}")
        return False
    return True


def main() -> None:
    options = parse_options()
    folders = [sysconfig.get_path("scripts"), options.peers, os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)
    compileall.compile_dir(wv_cli.__path__[0], quiet=2)  # as pip does for the peers
    versions = ", ".join(f"{name} {version(name)}" for name in ("wv-toolkit", "numba", "gensim"))
    print(f"# Benchmark on {options.corpus.name}, {options.threads} threads")
    note(f"{platform.platform()}, Python {platform.python_version()}, {versions}.")
    with tempfile.TemporaryDirectory(prefix="wv-bench-") as scratch:
        bench = Bench(
            Path(scratch),
            threads=options.threads,
            runs=options.runs,
            peer_runs=options.peer_runs or options.runs,
            big_words=options.big_words,
            data=options.data,
        )
        # A plain copy: the peers read nothing else, and it puts the text in the page cache.
        with xopen(options.corpus, "rb", threads=0) as source, bench.corpus.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        names = SECTIONS if "all" in options.sections else options.sections
        failed = [name for name in names if not run_section(name, bench)]
    if failed:
        sys.exit(f"error: these sections failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
