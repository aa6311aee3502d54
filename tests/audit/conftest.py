import uuid

import pytest
from django.db import transaction


@pytest.fixture
def undone(store):
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def last(undone):
    """The number of the last of three new entries."""
    from ragchat.audit.log import record  # Django is set up after this file is read

    return [record("test.happened", uuid.uuid4(), None, count=n) for n in range(3)][-1]
