import math

import pytest

from wv_cli.io.header import has_header
from wv_cli.io.numbers import is_number, number_in
from wv_cli.runtime.errors import DataError

NAMES = [("source", "target"), ("word1", "word2")]
SCATTERED = " ".join(f"{a}{b}x,{b}{a}yz{a * n}" for a in "abc" for n, b in enumerate("defg"))


def decide(text, given=None):
    first, *below = (row.replace("_", " ").split(",") for row in text.split())
    return has_header(first, below, names=NAMES, given=given, file_name="t.csv")


@pytest.mark.parametrize(
    "text", ["source,target a,b", "id,TARGET,Source 1,a,source", "Word_1,Word_2,Mean cat,dog,1"]
)
def test_documented_names_are_a_header(text):
    assert decide(text) is True


@pytest.mark.parametrize(
    "text",
    [
        "1,2 3,4 4,5",
        "ann,bob,0.5 cy,di,2 di,eve,3",
        "ann,bob cy,di di,bob",
        "n8,n9 n1397,n2 n2,n3",
        "ann,2020-01-05 bo,2021-11-30 bo,2021-12-01",
        "BOS,SFO JFK,LAX LAX,ORD",
        "caviar,truffle milk,bread,eggs tea jam,salt milk,rice",
        f"ann,bob {SCATTERED}",
        "Quelle,Ziel",
        "good,day day,good so,it it,so it,is is,it",
        "bye,bye bye,bye so,it it,so it,is is,it",
    ],
)
def test_a_row_like_the_rest_is_data(text):
    assert decide(text) is False


@pytest.mark.parametrize(
    "text",
    [
        "Quelle,Ziel ann,bob bob,cy",
        "Quelle,Ziel ann,bob Quelle,Ziel bob,cy",
        "Quelle,Ziel 1,2",
        "Quelle,Ziel Berlin,Bonn Bonn,Kiel Ulm,Jena",
        f"Quelle,Ziel {SCATTERED}",
        "von,nach n1,n2 n3,n4",
        "user,item,time ann,tea,2020-01-05 bo,jam,2021-11-30",
        "Item_1,Item_2,Item_3 milk,bread tea jam,salt,rice",
        "id,0,1 ann,milk,bread bo,tea",
    ],
)
def test_a_row_that_alone_is_unlike_the_rest_needs_the_option(text):
    with pytest.raises(DataError, match=r"t\.csv: its first row .*`header` or `no_header`"):
        decide(text)
    assert decide(text, given=True) is True
    assert decide(text, given=False) is False


@pytest.mark.parametrize("text", ["7", "007", "-.5", "+2.", "1e-3", "1.5E+10"])
def test_numbers(text):
    assert is_number(text)
    assert number_in(text) == float(text)


@pytest.mark.parametrize("text", ["", ".", "nan", "inf", "1_000", "٣", " 1", "1.2.3", "2020-01-05"])
def test_what_is_no_number(text):
    assert not is_number(text)
    assert math.isnan(number_in(text))


def test_a_number_too_large_for_a_float_has_no_value():
    assert math.isnan(number_in("1e999"))


def test_a_spreadsheet_may_write_a_decimal_comma():
    assert number_in("−0,5") == -0.5
    assert not is_number("0,5")
    assert math.isnan(number_in("0,5", decimal_marks="."))
    assert math.isnan(number_in("1.000", decimal_marks=","))
