import sys
from dataclasses import asdict
from typing import Annotated, Any

from typer import Context, Option

from wv_cli.base.choices import Format, Role
from wv_cli.base.errors import OptionError
from wv_cli.base.output import same_file
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.cli.options import Quiet
from wv_cli.cli.text_options import CorpusPaths, MaxVocab, with_text_options
from wv_cli.text.options import TextOptions
from wv_cli.training.settings import CbowGradient, Distance, Model, Preset, Settings


def _setting(explanation: str, default: object = None, **more: Any) -> Any:
    """The option itself defaults to None, so that the library knows what the user chose."""
    return Option(help=explanation + (f"  [default: {default}]" if default else ""), **more)


def _switch(name: str, explanation: str) -> Any:
    return Option(name, help=explanation)


def _file(explanation: str) -> Any:
    return Option(metavar="FILE", help=explanation)


@with_text_options
def train_command(
    context: Context,
    corpus: CorpusPaths,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Where to write: .bin is word2vec binary, .safetensors the model file, "
            ".npy a NumPy matrix, anything else word2vec text.",
        ),
    ],
    format: Annotated[Format | None, _setting("Output format, whatever the name says.")] = None,
    model: Annotated[Model | None, _setting("What to train.", Settings.model)] = None,
    preset: Annotated[Preset | None, _setting("Spend more time on better vectors.")] = None,
    size: Annotated[int | None, _setting("Numbers in each vector.", Settings.size)] = None,
    window: Annotated[int | None, _setting("Largest reach on each side.", Settings.window)] = None,
    fixed_window: Annotated[
        bool, _switch("--fixed-window", "Always use the whole window (baskets, graph walks).")
    ] = False,
    negative: Annotated[int | None, _setting("Negatives for each pair.", Settings.negative)] = None,
    ns_exponent: Annotated[
        float | None, _setting("Draw negatives by count to this power.", Settings.ns_exponent)
    ] = None,
    hs: Annotated[
        bool, _switch("--hs", "Add hierarchical softmax; alone with --negative 0.")
    ] = False,
    tied: Annotated[bool, _switch("--tied", "Use one matrix for words and contexts.")] = False,
    sample: Annotated[
        float | None,
        _setting("Thin out words more frequent than this.", "0.001; 0 for softmax and --pairs"),
    ] = None,
    min_count: Annotated[
        int | None, _setting("Leave out words seen fewer times.", Settings.min_count)
    ] = None,
    max_vocab: MaxVocab = None,
    vocab: Annotated[str | None, _file("Take words and counts from `wv vocab`'s output.")] = None,
    epochs: Annotated[int | None, _setting("Passes over the corpus.", Settings.epochs)] = None,
    alpha: Annotated[
        float | None, _setting("Learning rate at the start.", "0.025; 0.05 for cbow and glove")
    ] = None,
    min_alpha: Annotated[
        float | None, _setting("Learning rate at the end.", Settings.min_alpha)
    ] = None,
    vectors: Annotated[
        Role | None, _setting("Write word vectors, context vectors or sums.", "w; w+c for glove")
    ] = None,
    pairs: Annotated[
        bool, _switch("--pairs", "The input is rows of word, context and perhaps count.")
    ] = False,
    cbow_gradient: Annotated[
        CbowGradient | None, _setting("cbow: what context words receive.", Settings.cbow_gradient)
    ] = None,
    distance: Annotated[
        Distance | None,
        _setting("Count models: a pair counts 1, or 1/distance.", "flat; harmonic for glove"),
    ] = None,
    memory: Annotated[
        str | None, _setting("Count models: spill to disk past this.", "1G", metavar="SIZE")
    ] = None,
    x_max: Annotated[
        float | None, _setting("glove: the count that gets full weight.", Settings.x_max)
    ] = None,
    smoothing: Annotated[
        float | None, _setting("ppmi, svd: power of the context counts.", Settings.smoothing)
    ] = None,
    shift: Annotated[
        float | None, _setting("ppmi, svd: subtract the log of this.", Settings.shift)
    ] = None,
    power: Annotated[
        float | None, _setting("svd: power of the singular values.", Settings.power)
    ] = None,
    threads: Annotated[int | None, _setting("Threads to train with.", "all usable cores")] = None,
    seed: Annotated[int | None, _setting("Seed of the random choices.", Settings.seed)] = None,
    deterministic: Annotated[
        bool, _switch("--deterministic", "Give the same bytes for a seed and thread count.")
    ] = False,
    mpi: Annotated[bool, _switch("--mpi", "Train as one rank of an mpiexec job.")] = False,
    checkpoint: Annotated[
        str | None, _file("Save the run here each epoch, at intervals and when stopped.")
    ] = None,
    checkpoint_every: Annotated[
        float | None, _setting("Minutes between checkpoints.", Settings.checkpoint_every)
    ] = None,
    resume: Annotated[
        bool, _switch("--resume", "Continue the checkpoint's run, if it is unfinished.")
    ] = False,
    init: Annotated[str | None, _file("Start from this model, and add new words to it.")] = None,
    validate: Annotated[str | None, _file("Report the loss on this held-out text.")] = None,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """Train word vectors on a corpus.

    \b
    Example:
      wv train corpus.txt -o vectors.bin
      wv train corpus.txt -o model.safetensors --model cbow --size 300 --lowercase
    """
    from wv_cli.training.job import Job, Output
    from wv_cli.training.team import join_team
    from wv_cli.vectors.files import check_vector_output, format_for

    chosen = {name: value for name, value in context.params.items() if hasattr(Settings, name)}
    given = {name: value for name, value in (chosen | asdict(text)).items() if value is not False}
    with join_team(mpi=mpi) as team:
        job, written_as = Job.from_options(given, team), format_for(output, format)
        if job.settings.model == "ppmi" and written_as != "model":
            raise OptionError(
                "--model ppmi gives sparse vectors; write them to a .safetensors file"
            )
        if checkpoint is not None and same_file(checkpoint, output):
            raise OptionError("--checkpoint and --output name one file; give each its own")
        if output == STANDARD_STREAM and written_as != "text" and sys.stdout.isatty():
            raise OptionError("this format is not for a terminal; name a file, or use a pipe")
        sources = expand_sources(corpus)
        if team.leads:
            check_vector_output(output, written_as, [*sources, *job.other_inputs()])
        job.run(sources, team, Output(output, written_as))
