"""`wv walks`."""

from typing import Annotated

from typer import Argument, Option

from wv_cli.cli.options import Seed
from wv_cli.cli.rows import check_text_name
from wv_cli.cli.setting_options import TextOutput, with_tables
from wv_cli.io.output import check_output, open_output
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.reading import TableOptions


@with_tables
def walks_command(
    edges: Annotated[
        list[str],
        Argument(
            metavar="EDGES...",
            help="Files, folders or - for stdin. A row is two nodes and perhaps a weight.",
        ),
    ],
    output: TextOutput = STANDARD_STREAM,
    walks: Annotated[int, Option(min=1, max=10**9, help="Walks from each node.")] = 10,
    length: Annotated[int, Option(min=1, max=100_000, help="Nodes in a walk.")] = 80,
    p: Annotated[float, Option("--p", help="Below 1, walks step back more often.")] = 1.0,
    q: Annotated[
        float, Option("--q", help="Below 1, walks move outward; above 1, stay near.")
    ] = 1.0,
    directed: Annotated[
        bool, Option("--directed", help="Walk only from an edge's first node to its second.")
    ] = False,
    bipartite: Annotated[
        bool | None,
        Option(help="Whether the columns hold two kinds of node, to be named as user:7, item:7."),
    ] = None,
    adjacency: Annotated[
        bool | None, Option(help="Whether a row is a node and all of its neighbours.")
    ] = None,
    seed: Seed = 1,
    threads: Annotated[
        int | None,
        Option(min=1, max=1024, help="Threads to work with.  [default: all usable cores]"),
    ] = None,
    *,
    tables: TableOptions,
) -> None:
    """Write random walks on a graph as a corpus (DeepWalk, node2vec).

    \b
    Example:
      printf 'ann bo\\nbo cy\\ncy ann\\ncy di\\n' > edges.txt
      wv walks edges.txt --q 0.5 | wv train - -o nodes.bin
    """
    for name, value in (("p", p), ("q", q)):
        if not value > 0:
            raise OptionError(f"`{name}` must be above 0, not {value}")
    paths = expand_paths(edges)
    check_one_stdin(paths)
    check_output(output, paths)
    check_text_name(output)

    from wv_cli.graph.adjacency import build_graph
    from wv_cli.graph.edge_files import read_edges
    from wv_cli.graph.walks import Walking, walk_lines

    names, listed = read_edges(
        paths, tables, directed=directed, bipartite=bipartite, adjacency=adjacency
    )
    graph = build_graph(listed, len(names), directed=directed)
    del listed
    walking = Walking(walks, length, p, q, seed)
    with open_output(output) as file:
        file.writelines(walk_lines(graph, names, walking, threads or usable_cores()))
