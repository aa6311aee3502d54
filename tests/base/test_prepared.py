from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from conversations.history.conversations import start_conversation
from conversations.models import Conversation
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared
from ragchat.base.threads import release_connection


def test_a_query_is_built_once_and_each_thread_gets_its_own_rows(make_user):
    built = []

    @prepared
    def conversations(owner):
        built.append(owner)
        return Conversation.objects.filter(owner=owner, temporary=False).select_related("owner")

    def read(user):
        found = [(each.title, each.owner.username) for each in conversations(user)]
        release_connection()
        return found

    users = [make_user() for _ in range(4)]
    for user in users:
        start_conversation(user, f"Of {user.username}")
        start_conversation(user, "Passing", temporary=True)
    assert read(uuid4()) == []
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(read, users * 20))
    assert found == [[(f"Of {user.username}", user.username)] for user in users * 20]
    assert len(built) == 1


def test_lists_find_what_the_plain_query_finds(make_user):
    def query(names, other_than):
        users = User.objects.filter(username__in=names).exclude(pk__in=other_than)
        return users.order_by("username").values_list("pk", "is_active")

    fetch, (one, two) = prepared(query), (make_user(), make_user())
    names = [one.username, two.username, '") OR 1=1 --', "{%s,}\\", "名前"]
    for arguments, count in [
        ((names, [uuid4()]), 2),
        ((names, [one.pk, uuid4()]), 1),
        ((names[2:], [one.pk]), 0),
        ((names, []), 2),
        (([], [one.pk]), 0),
    ]:
        assert fetch(*arguments) == list(query(*arguments))
        assert len(fetch(*arguments)) == count
