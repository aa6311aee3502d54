import uuid

import pytest
from django.core.cache import cache

from ragchat.base import rates
from ragchat.base.errors import RateLimited
from ragchat.base.rates import Rate, spend

ONE_A_MINUTE = Rate(1, 60)


@pytest.mark.parametrize(("text", "rate"), [("30/min", Rate(30, 60)), ("5 / day", Rate(5, 86400))])
def test_a_rate_is_read(text, rate):
    assert Rate.parse(text) == rate


@pytest.mark.parametrize("text", ["0/min", "30", "30/month", "-1/s"])
def test_a_senseless_rate_is_refused(text):
    with pytest.raises(ValueError, match=text):
        Rate.parse(text)


def test_a_new_period_starts_afresh_even_if_the_old_count_outlives_it(store):
    who = uuid.uuid4()
    spend(ONE_A_MINUTE, "tries", who)
    with pytest.raises(RateLimited, match="Too many tries"):
        spend(ONE_A_MINUTE, "tries", who)
    cache.delete(rates._key("tries", who))
    spend(ONE_A_MINUTE, "tries", who)
