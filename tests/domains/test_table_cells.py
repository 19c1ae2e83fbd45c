import pytest

from learnkit.domains.tables.cells import read_number
from learnkit.formats.tables.numbers import parse_numbers


@pytest.mark.parametrize("cell", ["10%", "1,200.5", "1.200,5", "1 200,5", "0,125", "1,5", "−3", "1,200,000", "1e-3"])
def test_an_export_reads_a_number_as_its_table_did(cell):
    assert read_number(cell) == parse_numbers([cell], lambda: None)[0]
