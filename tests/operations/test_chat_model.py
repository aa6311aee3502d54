import html
import secrets

import pytest
from django.core.checks import run_checks
from django.test import override_settings

from conversations.operations import live
from conversations.operations.models import ModelConnection
from ragchat.audit.models import AuditEntry
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.configured import chat_model
from ragchat.inference.providers import providers_for
from tests.browser.chat_page import QUESTION
from tests.scripted_model import Reply, ScriptedModel, error_reply
from tests.support.remembering import ask_anew, consent, tell
from tests.support.traces import files_holding, tables_holding

PAGE = "/admin/model/"


@pytest.fixture
def other_model():
    other = ScriptedModel().start()
    yield other
    other.close()


@pytest.fixture
def key():
    return f"sk-{secrets.token_hex(12)}"


def keys_sent_to(model):
    return {headers["authorization"].removeprefix("Bearer ") for headers in model.request_headers}


def test_a_model_is_connected_and_disconnected(office, member, shop, model, key):
    assert ask_anew(member, QUESTION)["mode"] == "quoted"
    page = office.post(PAGE, {"address": f"{model.url}/", "key": key}, follow=True).text
    assert "Connected. scripted began to answer" in page and key not in page
    assert not tables_holding(key) and not files_holding(key)
    assert AuditEntry.objects.order_by("number").last().details["address"] == model.url

    assert ask_anew(member, QUESTION)["content"] == "Hello there."
    model.requests.clear()
    tell(consent(member), "I live in Leeds.")
    assert model.requests and model.readings
    assert keys_sent_to(model) == {key}
    assert "It works." in office.post(f"{PAGE}test/", follow=True).text

    office.post(f"{PAGE}disconnect/")
    assert ask_anew(member, QUESTION)["mode"] == "quoted"


def test_the_page_shows_the_class_in_force_and_an_admin_can_set_it(office, model):
    page = office.post(PAGE, {"address": model.url}, follow=True).text
    assert "<dd>Small</dd>" in page and "<dd>4,096 tokens" in page
    page = office.post(PAGE, {"address": model.url, "model_class": "capable"}, follow=True).text
    assert "<dd>Capable</dd>" in page and "<dd>32,000 tokens" in page
    assert '"capable" selected' in page
    live.refresh()
    assert chat_model().config.model_class == "capable"
    model.models = error_reply(500)
    assert "Not known" in office.get(PAGE).text


def test_the_key_goes_to_no_other_address_unless_typed_again(office, model, other_model, key):
    office.post(PAGE, {"address": model.url, "key": key})
    assert office.post(PAGE, {"address": model.url, "model": "another"}).status_code == 302
    assert keys_sent_to(model) == {key} and model.requests[-1]["model"] == "another"

    refused = office.post(PAGE, {"address": other_model.url})
    assert refused.status_code == 400 and "type the key again" in refused.text
    assert not other_model.requests and not other_model.model_listings

    ModelConnection.objects.update(base_url=other_model.url)  # as if by a hand in the database
    live.refresh()
    assert chat_model() is None
    assert office.post(f"{PAGE}test/").status_code == 400
    assert office.post(PAGE, {"address": other_model.url}).status_code == 400
    assert "ragchat.W009" in [each.id for each in run_checks(databases=["default"])]

    assert office.post(PAGE, {"address": other_model.url, "without_key": "on"}).status_code == 302
    assert keys_sent_to(other_model) == {"unused"}


def test_the_environment_wins_and_the_page_says_so(office, model, other_model):
    office.post(PAGE, {"address": model.url})
    with override_settings(CHAT=ChatConfig(other_model.url, "the environment's key")):
        assert chat_model().config.base_url == other_model.url
        page = office.get(PAGE).text
        assert "it wins" in page and "not in use" in page and "s key" not in page
        assert office.post(PAGE, {"address": model.url}).status_code == 409
        office.post(f"{PAGE}test/")
        assert keys_sent_to(other_model) == {"the environment's key"}
        assert "ragchat.W008" in [each.id for each in run_checks(databases=["default"])]
    with override_settings(REWRITE_MODEL="small"):
        config = providers_for(None)[0].rewriter.config
        assert (config.base_url, config.model) == (model.url, "small")


def test_a_model_that_fails_its_test_is_not_saved(office, model, key):
    def refusal():
        response = office.post(PAGE, {"address": model.url, "key": key})
        assert response.status_code == 400 and key not in response.text
        return response.text

    model.script(error_reply(401, f"{key} is wrong"), Reply(body="<html>A router</html>"))
    assert "did not accept the key" in refusal()
    assert "could not be understood" in refusal()
    model.models = [{"id": "one"}, {"id": "two"}]
    assert "name the one to use" in refusal()
    assert not ModelConnection.objects.exists()


def test_bad_input_is_refused_before_anything_is_sent(office, model):
    host = model.url.removeprefix("http://")
    for fields, cause in (
        ({"address": ""}, "required"),
        ({"address": host}, "starts with https://"),
        ({"address": "http://["}, "starts with https://"),
        ({"address": f"http://me:secret@{host}"}, "cannot hold a password"),
        ({"address": f"{model.url}?key=secret"}, "cannot hold a password"),
        ({"address": model.url, "key": "clé"}, "that no key has"),
        ({"address": model.url, "context_tokens": 5}, "1024"),
        ({"address": model.url, "model_class": "huge"}, "valid choice"),
    ):
        response = office.post(PAGE, fields)
        assert response.status_code == 400 and cause in html.unescape(response.text), fields
    assert not model.requests and not model.model_listings


def test_the_notice_in_the_chat_leads_only_an_admin_to_the_page(office, browse, make_user):
    assert f'href="{PAGE}"' in office.get("/").text
    assert PAGE not in browse(make_user("staff")).get("/").text
