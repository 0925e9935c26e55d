"""Files of edges as people and graph programs save them."""

import gzip
import logging

import pytest

from wv_cli.graph.edge_files import read_edges
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions

PLAIN = [("1", "2"), ("2", "3")]
WEIGHTED = [("1", "2", 0.5), ("2", "3", 4.0)]


@pytest.fixture
def read(tmp_path):
    def rows(*contents, **options):
        paths = [tmp_path / f"edges{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        names, edges = read_edges(list(map(str, paths)), TableOptions(**options))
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
        "sep=;\nLinks;;\nid_1;id_2;;\n1;2;;\n;;\n2;3;;\n",
        "citing,cited\n1,2\nciting,cited\n2,3\n",
        '"from" "to"\n"1" "2"\n"2" "3"\n',
        "# Directed graph: roads, 2008\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "#source target\n1 2\n#\n# the rest\n2 3\n",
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
        "a\tb\tstrength\n1\t2\t0.5\n2\t3\t4\n",
        "von;nach;Gewicht\n1;2;0,5\n2;3;4\n",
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
        ("user item\nitem shop\n", ("user", "item")),
        ("#ai #ml\n#ml C#\n", ("#ai", "#ml")),
        ("%C3%85land Oslo\n%tax Oslo\n", ("%C3%85land", "Oslo")),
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
        ("1 2\n3\n", "line 2: expected two nodes"),
        ("1,2\n,3,1\n", "line 2: expected two nodes"),
        ("1 2 3 4\n", "line 1: .*`columns`"),
        (",source,target\n0,1,2\n", "`columns`"),
        ("id,source,target\n0,1,2\n", "`columns`"),
        ("weight,a,b\n1,1,2\n", "`columns`"),
        ("1 2 1\n2 3 -1\n", "line 2: expected a weight"),
        ("1 2 1\n2 3 nan\n", "line 2: expected a weight"),
        ("1 2 1\n2 3 inf\n", "line 2: expected a weight"),
        ("1;2;1,200\n", "line 1: expected a weight"),
        ("1;2;1.200\n", "line 1: expected a weight"),
        ("1\t2\t0,5\n2\t3\t1.200\n", "line 2: expected a weight"),
        ("target,source\n1,2\n", "`columns`"),
        ("a likes b\n", "line 1: expected a weight"),
        ('a,b\n"c\td",e\n', "line 2: .*holds a tab"),
        ("a " + "b" * 1001, "over 1,000 bytes"),
        ("a b " * 600_000, "very long line"),
        ("10000 20000\n" * 200_000 + "7\n", "line 200001:"),
        (b"caf\xe9 b\n", "`encoding`"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_not_a_list_of_edges_is_refused(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)
