import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.transfer.imports import json_list
from conversations.transfer.imports.json_list import Damaged, items_in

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


def test_an_endless_item_is_given_up_on(monkeypatch):
    monkeypatch.setattr(json_list, "MAX_ITEM_CHARACTERS", 500_000)
    file = io.StringIO('["' + "x" * 2_000_000 + '"]')
    with pytest.raises(Damaged, match="over 500,000"):
        list(items_in(file))
    assert file.tell() < 600_000
