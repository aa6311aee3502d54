import json

from hypothesis import given
from hypothesis import strategies as st

from ragchat.inference.tool_calls import CallReader


def read(*pieces):
    reader = CallReader()
    for piece in pieces:
        reader.read([piece])
    return [(call.name, call.parsed()) for call in reader.calls()]


@given(st.dictionaries(st.text(), st.text(), max_size=3), st.integers(1, 9))
def test_interleaved_calls_are_put_together_however_they_are_cut(arguments, size):
    text = json.dumps(arguments)
    starts = [{"index": n, "id": f"c{n}", "function": {"name": f"f{n}"}} for n in range(2)]
    parts = [
        {"index": n, "function": {"arguments": text[at : at + size]}}
        for at in range(0, len(text), size)
        for n in range(2)
    ]
    assert read(*starts, *parts) == [("f0", arguments), ("f1", arguments)]


def test_whole_calls_under_one_index_stay_apart():
    whole = [{"index": 0, "function": {"name": "f", "arguments": {"n": n}}} for n in range(2)]
    assert read(*whole, None, {"function": 7}) == [("f", {"n": 0}), ("f", {"n": 1})]
