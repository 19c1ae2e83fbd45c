import pytest

from learnkit import LearnkitError
from learnkit.formats.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_newlines_give_one_text(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(f"café{newline}5 €{newline}".encode(encoding))
    assert read_text(tmp_path / "f") == "café\n5 €\n"


@pytest.mark.parametrize(
    ("name", "message"), [("none", "does not exist"), (".", "is a folder"), ("png", "not a text"), ("big", "limit")]
)
def test_what_cannot_be_read_is_named(tmp_path, name, message):
    (tmp_path / "png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (tmp_path / "big").write_text("x" * 101)
    with pytest.raises(LearnkitError, match=message):
        read_text(tmp_path / name, limit=100)
