import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('[{"a": 1.50, "b": {"c": [1, 2]}, "d": null}]', "a: 1.50; b.c: 1, 2"),
        ('{"a": true}\n{"a": "\\u00e9"}\n', "a: true\na: é"),
        ('{"staff": [{"name": "Ann"}], "year": 2024}', "year: 2024\n\n# staff\n\nname: Ann"),
        ('{"url": "http://x.test", // home\n}', "url: http://x.test"),
        ('```json\n{"a": 1}\n```\n', "a: 1"),
        ('[["Item", "Price"], ["Tea", 2]]', "Item: Tea; Price: 2"),
    ],
)
def test_values_keep_their_keys(source, text):
    assert as_text(parse("a.json", source.encode())) == text


def test_a_cut_off_file_is_refused_with_its_line():
    with pytest.raises(Unreadable, match="line 2"):
        parse("a.jsonl", b'{"a": 1}\n{"a": ')
