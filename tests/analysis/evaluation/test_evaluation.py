import numpy as np
import pytest
from scipy.sparse import csr_array
from vector_samples import binary, put, unit

from wv_cli import Vectors
from wv_cli.analysis.evaluation.comparison import evaluate
from wv_cli.analysis.evaluation.scores import ScoredModel, ignoring_case
from wv_cli.analysis.evaluation.test_sets import Ratings, RelatedPairs, Section, read_test_set
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model


@pytest.fixture
def read(tmp_path):
    return lambda content, **options: read_test_set(
        put(tmp_path / "set", content), TableOptions(**options)
    )


@pytest.mark.parametrize(
    "content",
    [
        "# Word 1\tWord 2\tHuman (mean)\ncat\tdog\t7.5\ncat\tcar\t1\nsun\t7\t0.25\n",
        "\ufeffcat dog 7.5\r\n\r\ncat  car 1\r\nsun 7 .25",
        "Word 1,Word 2,Human (mean)\ncat,dog,7.5\ncat,car,1\nsun,7,0.25\n",
        'cat,dog,"7,5"\n"cat", "car", 1\nsun,7,"0,25"\n',
        "sep=;\nRatings;;\n;;\nWord_1;Word_2;Wert\ncat;dog;7,5\ncat;car;1\nsun;7;2,5E-01\n;;\n",
        ",word1,word2,rating\n0,cat,dog,7.5\n1,cat,car,1\n2,sun,7,0.25\n",
        ",cat,dog,7.5,\n,cat,car,1,\n,sun,7,0.25,\n",
        "word1\tword2\tPOS\tSimLex999\tSD\ncat\tdog\tN\t7.5\t1\ncat\tcar\tN\t1\t2\nsun\t7\tN\t.25\t3\n",
    ],
)
def test_ratings_as_people_save_them(read, content):
    pairs = [("cat", "dog"), ("cat", "car"), ("sun", "7")]
    assert read(content) == Ratings(pairs, [7.5, 1, 0.25])


@pytest.mark.parametrize(
    "content",
    [
        ": royal words\nman king woman queen\n1 2 3 4\n",
        "\ufeff# note\r\n:royal words\r\n\r\nman\tking\twoman\tqueen \r\n1 2  3 4",
        "word1;word2;word3;word4\n: royal words;;;\nman;king;woman;queen\n1;2;3;4\n",
    ],
)
def test_questions_as_people_save_them(read, caplog, content):
    questions = [["man", "king", "woman", "queen"], ["1", "2", "3", "4"]]
    assert read(content) == [Section("royal words", questions)] and not caplog.text


def test_the_first_question_of_a_section_is_no_title(read):
    first, second = read(": one\na\u00a0b\u00a0c\u00a0d\n: two\ne f g h\n")
    assert (first.questions, second.questions) == ([list("abcd")], [list("efgh")])


def test_a_malformed_line_is_skipped_with_a_warning(read, caplog):
    assert read("a\tb\t1\nc\td\tn/a\ne\tf\t2\n").scores == [1, 2]
    assert read(": s\na b c d\na b c\ne f g h\n")[0].questions == [list("abcd"), list("efgh")]
    assert read("a\tb\t1\nice\tcream\t3\tcone\ne\tf\t2\n").scores == [1, 2]
    assert "line 2: 'c d n/a'" in caplog.text and "line 3: 'a b c'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        ("just\nsome words\n", "not a test set"),
        ("a,b,7,5\nc,d,1,25\n", "decimal commas"),
        ("a,b,7\nc,d,1\ne,f,2\ng,h,1,25\n", "line 4.*decimal commas"),
        ("2 3\na 0.1 0.2 0.3\nb 0.1 0.2 0.3\n", "columns of numbers|not a test set"),
    ],
)
def test_an_ambiguous_or_foreign_file_is_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.fixture
def test_sets(wv):
    """Noisy parallelograms, in two cases, so that about half of the answers are right."""
    rng = np.random.default_rng(3)
    bases = rng.normal(size=(40, 10))
    rows = np.hstack([bases, bases + rng.normal(size=10)]).reshape(80, 10)
    rows = np.vstack([rows, rows[:30]]) + rng.normal(scale=0.4, size=(110, 10))
    words = [f"{kind}{n}" for n in range(40) for kind in "aé"]
    words += [word.upper() for word in words[:30]]
    put("v.bin", binary(words, rows))
    picks = rng.integers(0, 44, (300, 2)).tolist()
    lines = [f"a{i} é{i} {'aA'[j % 2]}{j} é{j}\n" for i, j in picks if i != j]
    put("questions", ": one\n" + "".join(lines[:100]) + ": gram\n" + "".join(lines[100:]))
    similarity = unit(rows) @ unit(rows).T
    ratings = (f"A{i}\té{j}\t{similarity[2 * i, 2 * j + 1]:.1f}\n" for i, j in picks)
    put("ratings", "".join(ratings))


@pytest.mark.parametrize(("top", "case"), [(300_000, False), (50, False), (300_000, True)])
def test_scores_and_coverage_agree_with_gensim(wv, test_sets, top, case):
    from gensim.models import KeyedVectors

    done = wv("eval", "v.bin", "questions", "ratings", "--top", top, *["--case-sensitive"] * case)
    assert f"--top {top}" in done.err and ("case matters" in done.err) == case
    theirs = KeyedVectors.load_word2vec_format("v.bin", binary=True)
    options = {"restrict_vocab": top, "case_insensitive": not case}
    _, sections = theirs.evaluate_word_analogies("questions", **options)
    *accuracies, correlation = done.rows
    assert [row[1] for row in accuracies] == ["one", "gram", "all"]
    for row, section in zip(accuracies, sections, strict=True):
        right, covered = len(section["correct"]), len(section["correct"] + section["incorrect"])
        assert 0 < right < covered and row[2:5] == [
            "accuracy",
            f"{right / covered:.6f}",
            str(covered),
        ]
    _, (spearman, _), unknown = theirs.evaluate_word_pairs("ratings", **options)
    assert correlation[:3] == ["ratings", "all", "spearman"]
    assert float(correlation[3]) == pytest.approx(spearman, abs=1e-5)
    assert correlation[4:] == [str(round(300 - 3 * unknown)), "300"]


def test_sparse_vectors_score_as_their_dense_twin(wv, test_sets):
    from wv_cli import load

    dense = load("v.bin")
    Vectors(dense.words, csr_array(dense.matrix)).save("v.safetensors")
    expected = wv("eval", "v.bin", "questions", "ratings").out
    assert wv("eval", "v.safetensors", "questions", "ratings").out == expected


def test_a_file_without_coverage_is_an_error_and_the_rest_are_scored(wv, test_sets):
    put("foreign", "x y 1\ny z 2\n")
    done = wv("eval", "v.bin", "foreign", put("other", ": s\nw x y z\n"), "ratings", status=1)
    assert "0 of 2 pairs" in done.err and "0 of 1 questions" in done.err
    assert [row[0] for row in done.rows] == ["ratings"]


def test_any_text_is_a_test_set_or_a_clean_error(read):
    pieces = ["a", "b", "1", "2,5", ".5", *' \t,;":#|\n\n\n', "\u00a0", "word1", "score"]
    rng = np.random.default_rng(0)
    kinds = set()
    for _ in range(1500):
        try:
            kinds.add(type(read("".join(rng.choice(pieces, rng.integers(1, 16))))))
        except DataError:
            kinds.add(DataError)
    assert kinds == {list, RelatedPairs, Ratings, DataError}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "Word1,Word2,1,2,Average Score\n3,4,1,9,5\n4,5,1,3,2\n",
            {"columns": "word1,word2,average score"},
        ),
        ("item1 item2 score\n3 4 5\n4 5 2\n", {"header": True}),
        ("3:4:5\n4:5:2\n", {"columns": "1,2,3"}),
        ("3\t4\t5\t1\t9\n4\t5\t2\t1\t3\n", {"columns": "1,2,3"}),
        ("5 3 -- 4\n2 4 -- 5\n", {"columns": "2,4,1"}),
        ("kind,word1,word2,score\nnoun,3,4,5\nverb,4,5,2\n", {}),
    ],
)
def test_wider_and_numeric_ratings(read, content, options):
    assert read(content, **options) == Ratings([("3", "4"), ("4", "5")], [5, 2])


def test_colons_may_separate_ratings(read):
    assert read("cat:dog:4\nsun:car:1\n") == Ratings([("cat", "dog"), ("sun", "car")], [4, 1])


def test_questions_in_a_table_are_not_scored_against_its_row_numbers(read):
    content = ",type,word1,word2,word3,target\n0,x,a,b,c,d\n1,x,e,f,g,h\n"
    assert read(content) == [Section("", [list("abcd"), list("efgh")])]


@pytest.mark.parametrize(
    "content",
    [
        "3.9 cat -- dog\n",
        "0,x,a,b,c,d\n",
        "0,a,b\n1,c,d\n2,e,f\n",
        "a\tb\t5\t1\t9\n",
        "p1,a,b,5\np2,c,d,2\n",
        "word1,word2,rater A,rater B\na,b,1,2\n",
    ],
)
def test_unclear_columns_are_refused_by_the_option(read, content):
    with pytest.raises(DataError, match="`columns`"):
        read(content)


def test_bats_pairs_become_questions_and_any_partner_is_right(wv):
    rows = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [0, -1, -1]]
    Vectors(["cat", "cats", "dog", "doggies", "dogs"], rows).save("v.bin")
    put("bats", "cat\tcats\ndog\tdogs/doggies/unknown\n")
    assert wv("eval", "v.bin", "bats").rows == [["bats", "all", "accuracy", "1.000000", "2", "2"]]


def test_unknown_test_words_are_shown_and_spaced_ones_are_found(wv):
    Vectors(["new_york", "sun", "rome"], [[1, 0], [0, 1], [2, 1]]).save("v.bin")
    assert "'moon'" in wv("eval", "v.bin", put("t", "moon rome 1\n"), status=1).err
    put("t", "New York,Rome,9\nNew York,sun,1\n")
    assert wv("eval", "v.bin", "t").rows[0][3:] == ["1.000000", "2", "2"]


def examined(*words):
    rows = np.float32([[1, 0], [0, 1], [2, 1], [-1, 0], [1, 9], [5, 1]])
    return ScoredModel(Model(words, rows[: len(words)]), None, ignoring_case)


@pytest.mark.parametrize(
    "tags", ["-n -v -j", "_NOUN _VERB _ADJ", "/NN /NNP /JJ", ".n.01 .n.02 .v.01", "-en -en -en"]
)
def test_a_tag_that_every_word_has_and_the_model_lacks_comes_off(tags):
    words = ["sun", "ice-cream", "star"]
    a, b, c = tagged = list(map(str.__add__, words, tags.split()))
    models = [examined(*words), examined(*tagged[::-1], *words)]
    scores = evaluate(models, Ratings([(a, c), (b, c), (a, b)], [3, 2, 1]), "t")
    assert [own[0][2:4] for own in scores] == [(1, 3), (0.5, 3)]
    [[score]] = evaluate(models[:1], [Section("", [[a, b, a, c]])], "t")
    assert score[2:4] == (1, 1)


@pytest.mark.parametrize("words", ["sun-n star-n ice", "sun-dial star-fish ice-cream"])
def test_other_endings_are_no_tags(words):
    a, b, c = words.split()
    with pytest.raises(DataError, match="0 of 2 pairs"):
        evaluate([examined("sun", "star", "ice")], Ratings([(a, c), (b, c)], [1, 2]), "t")


def test_labels_are_no_words(read):
    expected = Ratings([("a", "b"), ("c", "d")], [5, 2])
    assert read("x,y,kind,mean\na,b,N,5\nc,d,N,2\n", header=True) == expected
    assert read("noun a b 5\nnoun c d 2\n") == read("a b V 5 NONE\nc d V 2 NONE\n") == expected
