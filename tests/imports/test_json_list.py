import io
import json
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.transfer.imports import json_list
from conversations.transfer.imports.json_list import Damaged, Skipped, items_in

OBJECTS = st.dictionaries(st.text(), st.text() | st.lists(st.integers()), max_size=3)


@settings(max_examples=40)
@given(st.lists(OBJECTS, max_size=5), st.integers(1, 40), st.sampled_from([None, 2]), st.data())
def test_any_list_is_read_whole_and_a_cut_one_never_passes_as_whole(items, chunk, indent, data):
    text, read = json.dumps(items, indent=indent), []
    with patch.object(json_list, "_CHUNK", chunk):
        assert list(items_in(io.StringIO(text))) == items
        with pytest.raises(Damaged):
            read.extend(items_in(io.StringIO(text[: data.draw(st.integers(0, len(text) - 1))])))
    assert read == items[: len(read)]


@settings(max_examples=40)
@given(OBJECTS, st.text('"\\[]{}\n,x', min_size=1), st.integers(1, 40), st.booleans(), st.data())
def test_an_item_past_the_limit_costs_only_itself(item, filler, chunk, as_list, data):
    long = {"a": [[filler], filler * 9000, {filler: 1}]}
    pieces = [
        json.dumps(each, indent=data.draw(st.sampled_from([None, 2]))) for each in (long, item)
    ]
    text = f"[{','.join(pieces)}]" if as_list else "\n".join(pieces)
    with patch.multiple(json_list, _CHUNK=chunk, MAX_ITEM_CHARACTERS=8192):
        skipped, *rest = items_in(io.StringIO(text))
    assert "over 8,192" in skipped.cause and rest == [item]


def test_a_line_cut_anywhere_costs_only_itself():
    line = json.dumps({"a": ['é"', {"b": None}, 1.5]})
    for end in range(1, len(line)):
        skipped, *rest = items_in(io.StringIO(f"{line[:end]}\n{line}\n{line}"))
        assert isinstance(skipped, Skipped) and rest == [json.loads(line)] * 2


def test_a_bad_item_is_skipped_without_reading_far_ahead():
    file = io.StringIO('[{"a": oops}' + ", {}" * 500_000 + "]")
    assert isinstance(next(items_in(file)), Skipped) and file.tell() < 300_000


@pytest.mark.parametrize("text", ["[{}][{}]", '[{"a": [}, {}]', '[{"a: 1}, {}]', "[oops, {}]"])
def test_a_list_that_cannot_be_followed_never_passes_as_whole(text):
    with pytest.raises(Damaged):
        list(items_in(io.StringIO(text)))


def test_an_endless_item_is_given_up_on_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(json_list, "MAX_ITEM_CHARACTERS", 500_000)
    file = io.StringIO('[["' + "x" * 10_000_000)
    tracemalloc.start()
    with pytest.raises(Damaged, match="over 500,000"):
        list(items_in(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000
