import random

from hypothesis import given, settings
from hypothesis import strategies as st

from ragchat.base.uploads import new_spool

CONTENT = random.Random(0).randbytes(600_000)


@settings(max_examples=30)
@given(st.integers(0, len(CONTENT)), st.integers(0, len(CONTENT)), st.integers(0, 100_000))
def test_what_was_written_can_be_read_from_any_place(cut, start, length):
    with new_spool() as spool:
        spool.write(CONTENT[:cut])
        spool.write(CONTENT[cut:])
        assert spool.seek(0, 2) == len(CONTENT)
        spool.seek(start)
        assert spool.read(length) == CONTENT[start : start + length]
