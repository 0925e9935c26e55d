"""Plain text is read as it is; records and markup are not taken for it."""

from pathlib import Path

import pytest
from samples import documents_in

from wv_cli.corpus.sources.source import source_of
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions


def read(folder, *texts, **options):
    paths = [str(folder / str(number)) for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        Path(path).write_text(text, "utf-8")
    return list(documents_in(source_of(paths, TextOptions(**options))))


@pytest.mark.parametrize("copies", [1, 10_000])
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"text": "a cat"}\n', "JSON"),
        ('\n {"text": "a cat"}\n', "JSON"),
        ('<?xml version="1.0"?>\n<p>a b c</p>\n', "XML"),
        ("今天天气很好我们去公园散步然后回家吃饭\n" * 3, "text without spaces"),
    ],
)
def test_records_and_markup_are_refused_unless_the_user_insists(tmp_path, text, named, copies):
    with pytest.raises(DataError, match=f"20 is {named}.*`plain_text`"):
        read(tmp_path, *["a b"] * 20, text * copies)
    assert read(tmp_path, text, plain_text=True) == list(map(str.split, text.splitlines()))


@pytest.mark.parametrize("copies", [1, 9])
@pytest.mark.parametrize(
    "text",
    [
        "It was 3,000 years, he said; <unk> were there. </s>\nYes, and the [sic] end\n",
        "Hello, world\nGoodbye, world\n",
        '"Go," she said\n"No," he said\n',
        "3,000 men came\n2,5 kg Mehl\n",
        "well , yes\nno , never\n",
        "\tAn indented line\n\tAnd one more\n",
        "今天 天气 很 好\n",
        "12 7 12 9\n7 9 12 7\n",
        "12\t7\t9\n7\t9\t12\n",
        "a\tb\tc\nb\tc\ta\n",
        "Good day.\tGood day!\nWho is it?\tThe post.\tCome in.\nNo.\nGo on.\tNot now.\n",
        "hi there\thow are you\nso so\ti see\tdo you\nno\nwe do\tthey do not\n",
        "the rain fell on the\told roofs all night\nand\tnobody in the town\tslept much at all\n"
        "until\nthe bells rang out over\tthe wet and empty square\n",
        "0,1 0,2 1,2\n1,2 1,1 0,1\n",
        "a,b c d,e f\nc a,b f c\nd,e a,b d,e c\n",
        "Lima,_Peru\tRome\nRome\tLima,_Peru\n",
        "Hi,how are you\nOk,see you later\nYes,i think so\nwell then\nwhat now\nfine\n",
        "Hi,how are you\nHi,see you later\nYes,i think so\nYes,we do\nfine\nfine\n",
        "Ja,gern\nNein,danke\nGut,bis dann\nna also\nwas nun\nschön\n",
        "1291191960\t1291191961\t77\n1291191960\t5\t1291191961\n1291191960\t77\t5\n",
        "".join(f"{n}\t{n * 7 % 30}\t{n * 11 % 30}\n" for n in range(30)),
        "1" + "\t7" * 9 + "\n2" + "\t8" * 9 + "\n",
        "['Tis true] he said\n[1]\n[Exit]\n",
        "the|DET dog|N\na|DET cat|N\n",
        "<s> a b </s>\n",
        "BZh9 is a code\n",
        "%PDF-1.4 is a header\n",
        "id,text\n1,a cat\n",
        "use <b>bold</b> here\n",
        "f(a,b);\nx = g(c,d);\ny = [1,2];\n",
        'if (x) {\n\treturn {"a": 1};\n}\n',
        '{"a": 1} is a dict\n',
        "[1] A note\n{sic} another\n",
        "__label__a\tsome text\n__label__b\tmore text\n",
    ],
)
def test_prose_code_and_tokens_are_plain_text(tmp_path, text, copies):
    assert read(tmp_path, text * copies) == list(map(str.split, text.splitlines())) * copies


@pytest.mark.parametrize(
    "command",
    [
        ["vocab", "-"],
        ["embed", "v"],
        ["search", "-", "--query=a", "--lines"],
        ["eval", "v", "-", "--next"],
    ],
)
def test_every_command_refuses_records_on_stdin(wv, command):
    Path("v").write_text("a 1 0\ncat 0 1\nis 1 1\n")
    text = '{"text": "it is a cat"}\n{"text": "is it"}\n'
    assert "--field" in wv(*command, stdin=text, status=1).err
    wv(*command, "--plain-text", stdin=text)


@pytest.mark.parametrize("copies", [1, 30_000])
def test_wikiextractor_gives_only_its_text(tmp_path, copies):
    article = '<doc id="1" url="?curid=1" title="A > B">\nA cat R&amp;D\n</doc>\n'
    assert read(tmp_path, article * copies) == [[], ["A", "cat", "R&D"], []] * copies


@pytest.mark.parametrize("copies", [1, 30_000])
def test_a_bom_is_never_part_of_a_word(tmp_path, copies):
    assert read(tmp_path, "\ufeffa b\ufeff\n" * 2 * copies) == [["a", "b"]] * 2 * copies


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.json", "a.jsonl.gz", "a.xml"])
def test_a_name_can_say_that_a_file_is_no_text(tmp_path, name):
    (path := tmp_path / name).write_text("a b\n")
    with pytest.raises(DataError, match="`plain_text`"):
        list(documents_in(source_of([str(path)], TextOptions())))
    assert list(documents_in(source_of([str(path)], TextOptions(plain_text=True)))) == [["a", "b"]]
