"""Files of edges as people and graph programs save them."""

import gzip
import logging
from pathlib import Path

import pytest

from wv_cli.graph.edge_files import read_edges
from wv_cli.graph.edge_table import EdgeTable
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions

PLAIN = [("1", "2"), ("2", "3")]
MATRIX = "%%MatrixMarket matrix coordinate pattern {}\n"
WEIGHTED = [("1", "2", 0.5), ("2", "3", 4.0)]


@pytest.fixture
def read(tmp_path):
    def rows(*contents, **options):
        flags = {
            name: options.pop(name) for name in {"directed", "bipartite", "adjacency"} & {*options}
        }
        paths = [tmp_path / f"edges{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        names, edges = read_edges(list(map(str, paths)), TableOptions(**options), **flags)
        rows.nodes = sorted(names)
        weights = [] if edges.weights is None else [edges.weights.tolist()]
        return list(zip(names.at(edges.sources), names.at(edges.targets), *weights, strict=True))

    return rows


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3",
        "  1   2 \n\n2 \t3 \n",
        "Our links\n1\t2\n2\t3\n",
        "\ufeffSource,Target\r\n1,2\r\n2,3\r\n",
        "sep=;\nLinks;;\nsrc;dst;;\n1;2;;\n;;\n2;3;;\n",
        "from,to\n1,2\nfrom,to\n2,3\n",
        "target,source\n2,1\n3,2\n",
        ",source,target,note\n0,1,2,checked\n1,2,3,checked\n",
        "Export 2020\n\n1\t2\n2\t3\n",
        "Our own links\n\n1 2\n2 3\n",
        ",,1,2\n,,2,3\n",
        '"from" "to"\n"1" "2"\n"2" "3"\n',
        "# Directed graph: roads, 2008\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "#source target\n1 2\n#\n# the rest\n2 3\n",
        "#comment here\n1 2\n#3 4\n  #version 2\n2 3\n//the end\n",
        "%% my small graph here\n%two words\n1,2\n2,3\n",
        "## Links ##\n// by hand\n#see below\n1\t2\n# 50\n2\t3\n",
        "% sym unweighted\n% 2 3 3\n1 2 \n2 3 \n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n%---\n3 3 2\n1 2\n2 3\n",
        "1 2 {}\n2 3 {'colour': 'red', 'since': 1999}\n",
        gzip.compress(b"1\t2\n2\t3\n", mtime=0),
    ],
)
def test_edges_without_weights(read, text):
    assert read(text) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "1 2 .5\n2 3 4e0\n",
        "# weight target source\n.5 2 1\n4 3 2\n",
        "1 2 0,5\n2 3 4,0\n",
        "Source,Target,Type,Id,Weight\n1,2,Directed,0,0.5\n2,3,Directed,1,4\n",
        "from\tto\tstrength\n1\t2\t0.5\n2\t3\t4\n",
        "SRC;DST;Gewicht\n1;2;0,5\n2;3;4\n",
        '"1", "2", "0.5"\n"2", "3", "4.0"\n',
        "1 2 {'colour': 'red', 'weight': 0.5}\n2 3 {'weight': np.int64(4)}\n",
    ],
)
def test_edges_with_weights(read, text):
    assert read(text) == WEIGHTED


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("node1 node2\nnode3 node4\n", ("node1", "node2")),
        ("source target 2\ntarget sink 1\n", ("source", "target", 2)),
        ('"#ai" #ml\n"#ml" C#\n', ("#ai", "#ml")),
        ('"%C3%85land",Oslo\n"# 1",Oslo\n', ("%C3%85land", "Oslo")),
        ("007 7\n7 7.0\n", ("007", "7")),
        ("New York,La Paz\nLa Paz,Lima\n", ("New York", "La Paz")),
        ("Matrix, The\tUp\nUp\tAmelie, The\n", ("Matrix, The", "Up")),
        ("cafe\u0301 NA\ncafé null\n", ("café", "NA")),
    ],
)
def test_names_stay_as_they_are(read, text, first):
    rows = read(text)
    assert (len(rows), rows[0]) == (2, first)


def test_the_clear_weights_say_what_the_decimal_mark_is(read):
    assert read("1;2;1,200\n2;3;0,125") == read("1;2;1.200\n2;3;0.125\n")
    assert read("1 2 1.200\n") == [("1", "2", 1.2)]


def test_options_decide(read):
    gephi = "Source,Target,Type,Id,Weight\n1,2,Directed,0,0.5\n2,3,Directed,1,4\n"
    assert read(gephi, columns="source,target,weight") == WEIGHTED
    assert read("2 1 x\n3 2 y\n", columns="2,1") == PLAIN
    assert read("ann|bo\nbo|cy\n", delimiter="|", header=True) == [("bo", "cy")]
    assert read("from to\n1 2\n", header=False)[0] == ("from", "to")
    assert read("é b\n".encode("utf-16"), encoding="utf-16") == [("é", "b")]


def test_files_are_joined_and_a_missing_weight_is_told(read, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("wv_cli"), "propagate", True)
    assert read("src,dst\n1,2\n", "2 3 4\n") == [("1", "2", 1.0), ("2", "3", 4.0)]
    assert "1 of 2 rows have no weight" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no edges"),
        ("source,target\n", "holds no edges"),
        (",a,1\n,b,2\n", "line 1: expected two nodes"),
        ("ann,\nbo,cy\ndi,ed\n", "line 1: expected two nodes"),
        ('a,"b\nc",3\na,e,1\n', "line 1: a quoted cell holds a line end"),
        ('"a\nb",c\nd,e\n', "line 1: a quoted cell holds a line end"),
        ("1 2\n3\n", "line 2: expected two nodes"),
        ("1,2\n,3,1\n", "line 2: expected two nodes"),
        ("1 2 3 4\n", "line 1: .*`columns`"),
        ("source,target,time,count\na,b,1,2\n", "`columns`"),
        ('"from" "to"\n"1" "2" "3"\n', "line 2: expected 2 cells as in the header"),
        ("from,to,note,weight\na,b,x,1\nc,d,2\n", "line 3: expected 4 cells"),
        ("id,source,target\n0,1,2\n", "`columns`"),
        ("1 2 1\n2 3 -1\n", "line 2: expected a weight"),
        ("1 2 1\n2 3 nan\n", "line 2: expected a weight"),
        ("1 2 1\n2 3 inf\n", "line 2: expected a weight"),
        ("1;2;1,200\n", "line 1: expected a weight"),
        ("1;2;1.200\n", "line 1: expected a weight"),
        ("1\t2\t0,5\n2\t3\t1.200\n", "line 2: expected a weight"),
        ("a likes b\n", "line 1: expected a weight"),
        ('a,b\n"c\td",e\n', "line 2: .*holds a tab"),
        (MATRIX.format("general") + "3 3 2\n1 2\n", "declares 2 entries, and has 1"),
        (2 * (MATRIX.format("general") + "3 3 1\n1 2\n"), "declares 1 entries, and has 3"),
        (MATRIX.format("general") + "3 3 1\n0 2\n", "from 1 to 3, and names '0'"),
        (MATRIX.format("general") + "2 3 1\n3 2\n", "from 1 to 2, and names '3'"),
        (MATRIX.format("general") + f"{10**15} 3 1\n1 2\n", "nodes that .* declares"),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n", "coordinate format"),
        ("# id source target\n0 1 2\n", "`columns`"),
        ("a b " * 600_000, "very long line"),
        ("10000 20000\n" * 200_000 + "7\n", "line 200001:"),
        (b"caf\xe9 b\n", "`encoding`"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_not_a_list_of_edges_is_refused(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.parametrize("names", [",a,b", "weight,a,b", "a,b,source", "a,b,c,d"])
def test_a_header_of_other_columns_is_not_read_in_order(read, names):
    with pytest.raises(DataError, match="`columns`"):
        read(f"{names}\n7,1,2\n8,2,1\n", header=True)


@pytest.mark.parametrize("before", [1, 200_000])
def test_a_marked_line_is_a_comment_and_one_like_an_edge_is_told(read, caplog, monkeypatch, before):
    monkeypatch.setattr(logging.getLogger("wv_cli"), "propagate", True)
    rows = read("annie bobby\n" * before + '# the end\n#ai bobby\n%x annie\n"#ml" bobby\n')
    assert rows[before:] == [("#ml", "bobby")]
    assert "skipped '#ai bobby', '%x annie' as comments" in caplog.text


def test_the_pairs_that_wv_writes_are_read_back_as_edges(wv, read):
    wv("pairs", "-", "--window", 1, "-o", "p.csv", stdin="#ai %20 =1 //x")
    rows = read(Path("p.csv").read_text())
    assert len(rows) == 6 and read.nodes == ["#ai", "%20", "//x", "=1"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("{0}\t{1}\n", {}),
        ("{0} {1} 0.5\n", {}),
        ("{0}, {1} \n", {}),
        ('"{0}","{1}",2\n', {}),
        ("x#{0};Saint {1};0,5\n", {}),
        ("{0},{1},4.0,964982703\n", {"columns": "2,1,3"}),
    ],
)
def test_edges_as_programs_write_them_take_no_step_for_a_row(read, monkeypatch, text, options):
    text = "".join(text.format(n, n + 1) for n in range(50))
    with monkeypatch.context() as patch:
        patch.setattr(EdgeTable, "rows", None)
        quick = read(text, **options)
    monkeypatch.setattr(EdgeTable, "plain_columns", lambda *_: None)
    assert len(quick) == 50 and quick == read(text, **options)


def test_a_marked_header_serves_the_options(read):
    assert read("#from\tto\n1\t2\n2\t3\n", header=True) == PLAIN
    assert read("#comment here\nsrc dst\n1 2\n2 3\n", header=True) == PLAIN
    assert read("#n,from,to\n0,1,2\n1,2,3\n", columns="from,to") == PLAIN


def test_a_row_that_spells_the_header_is_an_edge_between_known_nodes(read):
    assert read("source,target\nsource,a\nsource,target\na,target\n")[1] == ("source", "target")


def test_a_later_header_in_another_order_is_no_edge(read):
    assert read("source,target\na,b\ntarget,source\nc,d\n") == [("a", "b"), ("d", "c")]


@pytest.mark.parametrize(
    ("text", "options", "sides"),
    [
        ("% bip\n1 1\n2 1", {}, "left right"),
        ("% bip unweighted\n% 2 2 1\n1 1\n2 1\n", {}, "left right"),
        (MATRIX.format("general") + "2 1 2\n1 1\n2 1\n", {}, "row column"),
        ("1 1\n2 1\n", {"bipartite": True}, "left right"),
        ("userId,Film ID\n1,1\n2,1\n", {"bipartite": True, "header": True}, "user film"),
    ],
)
def test_two_sides_are_named_apart(read, text, options, sides):
    left, right = sides.split()
    assert read(text, **options) == [(f"{left}:1", f"{right}:1"), (f"{left}:2", f"{right}:1")]


@pytest.mark.parametrize("header", ["user,item", "user_id,movieId", "u,i", "#autor,buch"])
def test_ids_shared_under_unlike_headings_need_a_decision(read, header):
    with pytest.raises(DataError, match=r"'1', '2' may be both.*`bipartite`.*`no_bipartite`"):
        read(f"{header}\n1,2\n2,1\n", header=True)
    assert read(f"{header}\n1,2\n2,3\n", header=True, bipartite=False) == PLAIN
    assert read(f"{header}\n1,3\n2,3\n", header=True) == [("1", "3"), ("2", "3")]
    assert len(read(f"{header}\nann,bo\nbo,ann\n", header=True)) == 2


@pytest.mark.parametrize(
    "header", ["source,target", "FromNodeId,ToNodeId", "node_1,node_2", "u,v", "userid,userid"]
)
def test_headings_of_the_two_ends_are_one_kind_of_node(read, header):
    assert read(f"{header}\n1,2\n2,3\n", header=True) == PLAIN


def test_kinds_of_node_hold_across_files_and_columns(read):
    files = "user,item\n1,2\n", "item,shop\n2,1\n"
    with pytest.raises(DataError, match="'1' may be both 'user' and 'shop'"):
        read(*files, header=True)
    assert read(*files, header=True, bipartite=True) == [("user:1", "item:2"), ("item:2", "shop:1")]
    assert read(files[0], "3,4\n", bipartite=True) == [("user:1", "item:2"), ("user:3", "item:4")]
    with pytest.raises(DataError, match="'user' and 'item'"):
        read("day,user,item\n9,1,1\n", columns="user,item")
    with pytest.raises(DataError, match="edges1 does not say so"):
        read("% bip\n1 1\n", "2 1\n")
    assert read("% bip\n1 2\n2 3\n", bipartite=False) == PLAIN


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        (MATRIX.format("symmetric") + "3 3 1\n2 1", "1 2 3"),
        (MATRIX.format("general") + "1 2 1\n1 1\n", "column:1 column:2 row:1"),
        ("% asym unweighted\n% 1 3 3\n1 2\n", "1 2 3"),
        ("% asym unweighted\n% 1 3 3\na b\n", "a b"),
    ],
)
def test_every_declared_node_is_in_the_graph(read, text, nodes):
    read(text)
    assert read.nodes == nodes.split()


def test_a_symmetric_matrix_leads_both_ways_among_directed_edges(read):
    assert read(MATRIX.format("symmetric") + "2 2 1\n2 1", directed=True) == [
        ("2", "1"),
        ("1", "2"),
    ]
    assert read(MATRIX.format("general") + "2 2 1\n2 1", directed=True) == [("2", "1")]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("1 2 3 4\n2 1\n3 1\n4 1", "12 13 14 21 31 41"),
        ("1 2 3\n2 1\n3 1\n", "12 13 21 31"),
        ("1 2 3\n2 1 3\n3 1 2\n", "12 13 21 23 31 32"),
        ("#write.py\n# GMT Mon\n# \na b c\nb c\nc\n", "ab ac bc"),
        ("1: 2, 3\n2: 3\n", "12 13 23"),
        ("a: b\nb: a\n", "ab ba"),
        ("node\tneighbours\n1\t2,3\n2\t3\n", "12 13 23"),
        ("a,b,c\nb,c,\nc,,\n", "ab ac bc"),
    ],
)
def test_an_adjacency_list_is_never_read_as_weights(read, text, edges):
    with pytest.raises(DataError, match=r"adjacency list; give `adjacency`"):
        read(text)
    assert read(text, adjacency=True) == list(map(tuple, edges.split()))


def test_an_adjacency_list_keeps_its_lone_nodes(read):
    assert read("d\na,b,c\nb,c\n", adjacency=True) == [("a", "b"), ("a", "c"), ("b", "c")]
    assert read.nodes == list("abcd")
    assert len(read("Our links\n\na,b,c\nb,c\n", adjacency=True)) == 3
    assert read.nodes == list("abc")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 2 3\n2 3 1\n", {}),
        ("1 2 3\n2 3\n", {"adjacency": False}),
        ("1 2 3.0\n2 3\n", {}),
        ("1 2 {'weight': 3}\n2 3 {}\n", {}),
        ("from,to,weight\n1,2,3\n2,3,\n", {}),
    ],
)
def test_weights_are_no_neighbours(read, text, options):
    assert read(text, **options) == [("1", "2", 3), ("2", "3", 1)]


NAMED = "ann,bo\nbo,cy\ncy,ann\n"
COUPLES = "".join(f"{name}x,{name}y\n" for name in ("di", "ed", "flo", "gus"))


@pytest.mark.parametrize("header", ["Quelle,Ziel", "Источник,Цель", "Person1,Person2", "起点,终点"])
@pytest.mark.parametrize(
    "rows",
    [NAMED, NAMED + COUPLES, NAMED.title() + "Bonn,Köln\n", "n1397,n2\nn3,n4\n", "1,2\n3,4\n"],
    ids=["connected", "sparse", "capitals", "codes", "numbers"],
)
def test_a_first_row_that_may_be_a_header_is_refused(read, header, rows):
    with pytest.raises(DataError, match="`header` or `no_header`"):
        read(f"{header}\n{rows}")
    assert read(f"{header}\n{rows}", header=True) == read(rows)
    assert read(f"{header}\n{rows}", header=False)[0] == tuple(header.split(","))


@pytest.mark.parametrize(
    "text",
    [
        "hal,ivy\n" + NAMED + COUPLES,
        "hal,ivy\n" + NAMED * 500 + "ivy,ann\n",
        "hal,ivy,2\n" + NAMED.replace("\n", ",1\n"),
        "n8,n9\nn1,n22\nn22,n3\n",
        "8,9\n1,22\n22,3\n",
        "BOS,SEA\nJFK,LAX\nLAX,SFO\n",
        "root,n1\nn1,n2\nn2,n3\n",
        "0,1,1\n1,2,1\n2,0,1\n",
    ],
    ids=lambda text: text[:16],
)
def test_an_honest_first_edge_is_kept(read, text):
    assert len(read(text)) == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "0,1,1\n1,0,0\n1,0,0",
        "1,1,0\n1,1,1\n0,1,1\n",
        "0 2.5 1\n2.5 0 0\n1 0 0\n",
        "0 1 0 0\n0 0 1 0\n0 0 0 1\n1 0 0 0\n",
    ],
)
def test_an_adjacency_matrix_is_refused_as_such(read, text):
    with pytest.raises(DataError, match="adjacency matrix"):
        read(text)


def test_flags_say_that_a_square_of_numbers_is_no_matrix(read):
    assert len(read("0,1,1\n1,0,0\n1,0,0", adjacency=False)) == 3
    assert len(read("0 1 2\n1 0 2\n2 1 0\n", adjacency=True)) == 6
