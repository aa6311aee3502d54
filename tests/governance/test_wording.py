from conversations.governance.wording import current_wording, publish_wording
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, tell, texts


def test_each_choice_is_recorded_and_new_wording_asks_again(member, make_user):
    old = current_wording()
    tell(consent(member), "I live in Leeds.")
    new = publish_wording(f"{old.text} Once more.", make_user("admin"))
    state = expect(member.get("me/consent/"))
    assert (state["memory"], state["chosen"], state["wording"]["text"]) == (
        "paused",
        False,
        new.text,
    )
    assert texts(member) and ask_anew(member, "Where do I live?")["declined"]

    stale = member.http.put("me/consent/", json={"memory": "on", "wording": old.pk})
    assert "wording has changed" in expect(stale, 409)["detail"]
    assert "Leeds" in ask_anew(consent(member), "Where do I live?")["content"]
    assert not texts(consent(member, "off"))
    records = member.user.consents.order_by("at").values_list("choice", "wording")
    assert list(records) == [("on", old.pk), ("on", new.pk), ("off", new.pk)]
