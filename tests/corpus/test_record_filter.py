"""A filter of Parquet keeps every value and type."""

import datetime
import decimal
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.record_filter import RecordFilter
from wv_cli.corpus.sources.source import Needs, source_of
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

FAR = [datetime.datetime(9999, 12, 31), None, datetime.datetime(1, 1, 1, 0, 0, 0, 7)]


def all_but_the_second(path, columns, **options):
    pq.write_table(table := pa.table({"t": ["a", "b", "c"], **columns}), path, **options)
    needs, output = Needs(whole_texts=True, stored=True), io.BytesIO()
    texts = Documents(source_of([str(path)], TextOptions(field="t"), needs))
    with RecordFilter(texts.stored, output, "out.parquet", "utf-8") as records:
        for numbers in texts.map(lambda batch: batch.numbers):
            records.write(np.array(numbers) != 1)
    return pa.concat_tables([table[:1], table[2:]]), output


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (pa.array(FAR), "us"),
        (pa.array([[{"at": each}] for each in FAR]), "us"),
        (pa.array([1, 2, 10**18 + 1], pa.timestamp("ns")), "ns"),
    ],
)
def test_int96_times_stay_as_they_were(tmp_path, times, unit):
    expected, output = all_but_the_second(
        tmp_path / "in", {"at": times}, use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert pq.read_table(output, coerce_int96_timestamp_unit=unit).equals(expected)
    assert pq.ParquetFile(output).schema[1].physical_type == "INT96"


def test_int96_times_that_no_one_unit_holds_are_refused(tmp_path):
    columns = {"far": FAR, "fine": pa.array([1, 2, 3], pa.timestamp("ns"))}
    with pytest.raises(DataError, match="cannot be copied unchanged"):
        all_but_the_second(tmp_path / "in", columns, use_deprecated_int96_timestamps=True)


def test_other_types_and_the_compression_stay(tmp_path):
    columns = {
        "price": [decimal.Decimal("1.50")] * 3,
        "big": pa.array([2**64 - 1] * 3, pa.uint64()),
        "zoned": pa.array([1, 2, 3], pa.timestamp("ns", "Asia/Tokyo")),
        "coded": pa.array(["x", "y", "x"]).dictionary_encode(),
        "map": pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
        "view": pa.array(["x", "y", "z"], pa.string_view()),
    }
    expected, output = all_but_the_second(tmp_path / "in", columns, compression="zstd")
    found = pq.read_table(output)
    assert found.schema == pq.read_schema(tmp_path / "in")
    assert found.drop_columns("zoned").to_pylist() == expected.drop_columns("zoned").to_pylist()
    assert found["zoned"].cast("int64").to_pylist() == [1, 3]
    assert pq.ParquetFile(output).metadata.row_group(0).column(0).compression == "ZSTD"
