"""Measure wv beside its peers and print Markdown tables. docs/performance.md has the method."""

import argparse
import compileall
import math
import os
import platform
import re
import shutil
import sys
import sysconfig
import tempfile
import time
import traceback
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

from xopen import xopen

import wv_cli
from benchmarks import sections
from benchmarks.bench import LONG_RUN, Bench
from benchmarks.process import Absent, Failed
from benchmarks.report import note, print_summary

SECTIONS = [module.name.replace("_", "-") for module in iter_modules(sections.__path__)]
# The sections of docs/performance.md, with their titles there. Together they take under 30 minutes.
HEADLINE = {
    "training": "Training",
    "large": "A large vocabulary",
    "gensim-dropin": "In gensim's place",
    "classify": "Classifying",
    "predict": "Predicting from Python",
    "shards": "Labelling shards",
    "recommend": "Recommending",
    "reading": "Reading",
    "embed": "Sentences",
    "queries": "Queries",
    "vector-calls": "Single calls on vectors",
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="English text in one file, which may be compressed")
    choices = f"all, or of: {' '.join(SECTIONS)}"
    headline = list(HEADLINE)
    add("sections", nargs="*", default=headline, help=f"{choices} (default: {' '.join(headline)})")
    few = f"3, or 1 that takes over {LONG_RUN} s"
    add("--runs", type=positive, help=f"wv's runs to take the median of (default: {few})")
    add("--peer-runs", type=positive, help="the same for the peers (default: 1)")
    add("--threads", type=positive, default=2, help="for wv and the peers alike (default: 2)")
    add("--peers", type=Path, help="a folder of peer programs, searched before PATH")
    add("--data", type=Path, help="a folder of labels, logs and a graph; see docs/performance.md")
    add("--earlier", type=Path, help="the source of an earlier release, for the section release")
    add("--big-words", type=positive, default=1_000_000, help="rows in big-queries' file")
    add("--shard-megabytes", type=positive, default=1000, help="the JSON that shards labels")
    options = parser.parse_intermixed_args()
    if not options.corpus.is_file():
        parser.error(f"there is no file {options.corpus}")
    if unknown := set(options.sections) - {"all", *SECTIONS}:
        parser.error(f"no section {min(unknown)}; choose {choices}")
    return options


def run_section(name: str, bench: Bench) -> bool:
    """Say whether the section ran through. Its failure must not cost the other sections."""
    section = import_module(f"benchmarks.sections.{name.replace('-', '_')}")
    print(f"\n## {HEADLINE.get(name, name)}\n\n{section.__doc__}", flush=True)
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


def describe(bench: Bench) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    with bench.corpus.open("rb") as lines:
        tokens = sum(len(line.split()) for line in lines)
    return (
        f"One run on {named[1] if named else platform.machine()} with {bench.threads} threads: "
        f"{platform.system()}, Python {platform.python_version()}, Numba {version('numba')} and "
        f"gensim {version('gensim')}. The corpus has {tokens:,} tokens."
    )


def main() -> None:
    began, options = time.perf_counter(), parse_options()
    folders = [sysconfig.get_path("scripts"), options.peers, os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)
    compileall.compile_dir(wv_cli.__path__[0], quiet=2)  # as pip does for the peers
    with tempfile.TemporaryDirectory(prefix="wv-bench-") as scratch:
        bench = Bench(
            Path(scratch),
            threads=options.threads,
            runs=options.runs or 3,
            peer_runs=options.peer_runs or 1,
            long_run=math.inf if options.runs or options.peer_runs else LONG_RUN,
            big_words=options.big_words,
            data=options.data,
            earlier=options.earlier,
            shard_megabytes=options.shard_megabytes,
        )
        # A plain copy: the peers read nothing else, and it puts the text in the page cache.
        with xopen(options.corpus, "rb", threads=0) as source, bench.corpus.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        print(describe(bench), flush=True)
        names = SECTIONS if "all" in options.sections else options.sections
        failed = [name for name in names if not run_section(name, bench)]
    print_summary()
    note(f"The run took {(time.perf_counter() - began) / 60:.1f} minutes.")
    if failed:
        sys.exit(f"error: these sections failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
