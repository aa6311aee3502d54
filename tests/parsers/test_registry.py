import pytest

from knowledge.parsers import MAX_FILE_BYTES, as_text, check_supported, parse
from knowledge.parsers.types import Unreadable


@pytest.mark.parametrize(
    ("filename", "size", "cause"),
    [
        ("setup.exe", 1, "not supported"),
        ("notes", 1, "not supported"),
        ("a.txt", 0, "empty"),
        ("a.pdf", MAX_FILE_BYTES + 1, "larger than 100 MB"),
    ],
)
def test_a_file_is_refused_by_name_and_size_alone(filename, size, cause):
    with pytest.raises(Unreadable, match=cause):
        check_supported(filename, size)


def test_the_extension_may_be_in_any_case():
    check_supported("REPORT.Pdf", MAX_FILE_BYTES)


def test_white_space_alone_is_refused():
    with pytest.raises(Unreadable, match="no text"):
        parse("a.txt", b" \n\n")


def test_as_text_shows_title_headings_and_text():
    parsed = parse("a.md", b"---\ntitle: Guide\n---\n# A\none\n## B\ntwo")
    assert as_text(parsed) == "Guide\n\n# A\n\none\n\n# A > B\n\ntwo"
