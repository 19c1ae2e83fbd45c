import os
import stat

import pytest

import learnkit as lk
from learnkit import LearnkitError
from learnkit.files import writing
from learnkit.formats import read_table, write_table
from learnkit.formats.text import read_text


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding):
        (tmp_path / "f").write_bytes(text.encode(encoding))
        return tmp_path / "f"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_newlines_give_one_text(saved, encoding, newline):
    assert read_text(saved(f"café{newline}5 €{newline}", encoding)) == "café\n5 €\n"


@pytest.mark.parametrize(
    "text", ["", "a\tb\né\té\n", "a,b\n✓,x\n✓,✓\n", "a;b\nÄÖÜ;1.5\n", "a,b\n\x1b[1m\x07,?\n", "# coding: cp1252\né\n"]
)
def test_valid_utf8_is_never_taken_for_something_else(saved, caplog, text):
    assert (read_text(saved(text, "utf-8")), caplog.text) == (text, "")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Zürich", "cp1252"),
        ("São Paulo", "cp1252"),
        ("20°C ±2 €3", "cp1252"),
        ("Łódź", "cp1250"),
        ("Москва", "cp1251"),
        ("東京", "shift_jis"),
        ("Αθήνα", "cp1253"),
    ],
)
def test_a_code_page_that_the_words_show_is_found(saved, caplog, name, encoding):
    assert read_table(saved(f"site,n\n{name},1\n{name},2\n", encoding)).column("site") == [name, name]
    assert not caplog.text


def test_a_file_that_fits_two_code_pages_is_refused_until_one_is_named(saved):
    path = saved("site,n\nGdańsk,1\n", "cp1250")
    with pytest.raises(LearnkitError, match=r'"Gdańsk" in cp12.. or "Gdañsk" in cp1252.*--encoding'):
        read_table(path)
    assert read_table(path, encoding="cp1250").column("site") == ["Gdańsk"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file_is_seen(saved, encoding):
    text = "case,time\n" + "".join(f"case {number},1.5\n" for number in range(30_000)) + "Zürich,2\n"
    assert read_text(saved(text, encoding)) == text


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"encoding": "utf-8"}, "not a text file in utf-8"),
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "base64"}, "no encoding 'base64'"),
        ({"separator": ";;"}, "one character"),
        ({"decimal": "comma"}, "decimal mark must be"),
    ],
)
def test_a_wrong_keyword_is_named(saved, keywords, message):
    with pytest.raises(LearnkitError, match=message):
        read_table(saved("a,b\né,1\n", "cp1252"), **keywords)


@pytest.mark.parametrize(
    ("name", "message"), [("none", "does not exist"), (".", "is a folder"), ("png", "not a text"), ("big", "limit")]
)
def test_what_cannot_be_read_is_named(tmp_path, name, message):
    (tmp_path / "png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (tmp_path / "big").write_text("x" * 101)
    with pytest.raises(LearnkitError, match=message):
        read_text(tmp_path / name, limit=100)


WRITERS = {
    "page": lambda path: lk.report.write_page(path, lk.compare({"a": [1, 2, 3], "b": [2, 3, 4]}, baseline="a")),
    "table": lambda path: write_table(path, [{"name": "x" * 500}]),
    "hypothesis": lambda path: lk.save(path, None, "x" * 500),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_whose_writing_fails_stays_as_it_was(tmp_path, kind):
    resource = pytest.importorskip("resource")
    WRITERS[kind](path := tmp_path / "out")
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(LearnkitError, match="cannot be written"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            WRITERS[kind](path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_writing_keeps_links_permissions_and_pipes(tmp_path):
    (target := tmp_path / "target").write_text("old")
    target.chmod(0o640)
    (tmp_path / "link").symlink_to(target)
    reader, writer = os.pipe()
    for path in (tmp_path / "link", f"/dev/fd/{writer}"):
        with writing(path) as stream:
            stream.write("new")
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode), os.read(reader, 9)) == ("new", 0o640, b"new")
    os.close(reader)
    os.close(writer)
