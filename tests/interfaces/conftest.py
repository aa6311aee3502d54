import pytest

from tests.support.clients import expect


@pytest.fixture
def pay(staff):
    """A document that only staff may read."""
    collection = expect(staff.post("collections/", json={"name": "Pay", "restricted": True}), 201)
    staff.add("salaries.txt", "The annual bonus is 4711 euros.", collection=collection["id"])
