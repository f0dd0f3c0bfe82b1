import csv
import io
import unicodedata

import pyarrow.parquet as pq
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grape_vla.datasets.sheets import Row, read_labels
from grape_vla.datasets.tables import write_csv, write_parquet

ROWS = [{"episode": 0, "reward": -1.5, "task": "=1+1"}, {"episode": -1, "reward": 2, "success": True}]
TEXT = st.text("=+-@\uff1d\uff20'\",;| \xa0\t\r\na1é", max_size=8) | st.text(
    st.characters(min_codepoint=0xA0, max_codepoint=0x1FFF)
)


def written(rows, write=write_csv):
    write(rows, file := io.BytesIO())
    return file.getvalue()


def test_csv_has_every_column_and_keeps_numbers():
    expected = "\ufeffepisode,reward,task,success\r\n0,-1.5,'=1+1,\r\n-1,2,,true\r\n"
    assert written(ROWS).decode() == expected
    assert written([{"a": float("nan"), "b": float("-inf")}]).endswith(b"\r\n,'-inf\r\n")
    assert written([]) == b""


def test_parquet_keeps_text_and_types():
    table = pq.read_table(io.BytesIO(written(ROWS, write_parquet)), use_threads=False)
    assert [str(kind) for kind in table.schema.types] == ["int64", "double", "string", "bool"]
    assert table.to_pylist() == [ROWS[0] | {"success": None}, ROWS[1] | {"task": None}]


@settings(max_examples=60)
@given(TEXT)
@example('a;"=1')
@example("a\n=1;\t @b")
@example(" \uff1d1")
def test_no_cell_is_a_formula_wherever_it_is_split(text):
    data = written([{"first": 1, text: text}]).decode("utf-8-sig")
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(data, newline=""), delimiter=delimiter):
            for cell in row:
                assert not unicodedata.normalize("NFKC", cell).lstrip().startswith(tuple("=+-@"))


@settings(max_examples=60)
@given(TEXT)
@example("'=1")
@example("'tis;'-")
@example("\t")
@example("a\r\n\r\n+b")
def test_text_is_read_back_unchanged_but_for_space_around_it(text):
    data = written([{"episode": 3, "instruction": text, "success": False, "reward": -1.0}])
    changes = {"success": False} | ({"instruction": text.strip()} if text.strip() else {})
    assert read_labels(data, "scores.csv") == [Row(2, 3, None, changes)]
