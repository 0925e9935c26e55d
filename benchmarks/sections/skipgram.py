"""Skip-gram: size 100, window 5, 5 negatives, sample 1e-3, 5 epochs, binary output."""

from benchmarks.bench import Bench, as_the_peers
from benchmarks.peak import nominal_multiply_adds, peak_multiply_adds
from benchmarks.process import run_once
from benchmarks.report import beside_skipgram, note, timing_row, timing_table


def run(bench: Bench) -> None:
    job = bench.wv_train()  # before gensim's minutes, so that a broken wv shows at once
    beside_skipgram(bench).add_wv(bench, also_at=(1, 2, 8, 32))

    timing_table("Of which")
    tiny = ["wv", "train", *as_the_peers(), bench.tiny_corpus, "-o", bench.scratch / "tiny.bin"]
    warm = bench.measure(tiny)
    timing_row("train on 100 kB", warm)
    cold = run_once(tiny, NUMBA_CACHE_DIR=str(bench.scratch / "empty-cache"))
    timing_row("the same, first run ever", cold, f"compiling: {cold.seconds - warm.seconds:.1f} s")
    export = ["wv", "export", job.vectors, "-o"]
    binary = bench.measure([*export, bench.scratch / "exported.bin"])
    timing_row("export the job's vectors as binary", binary)
    text = bench.measure([*export, bench.scratch / "exported.txt"])
    timing_row("export them as text", text, f"formatting: {text.seconds - binary.seconds:.2f} s")

    work, peak = nominal_multiply_adds(bench.corpus), peak_multiply_adds(bench.threads)
    rate = work / job.run.seconds
    note(
        f"The job's nominal work is {work / 1e9:.1f} G multiply-adds: 3 × size × (1 + negatives) "
        f"per pair, though the kernel shares some products. Over the whole process wv does "
        f"{rate / 1e9:.1f} G a second, {rate / peak:.0%} of the {peak / 1e9:.1f} G that a float32 "
        f"BLAS product reaches on {bench.threads} threads."
    )
