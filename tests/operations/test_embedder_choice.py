from functools import cache

import pytest

from conversations.memory.models import Fact, RecallEntry
from conversations.operations import live
from knowledge.models import Edition, EmbedderChoice
from ragchat import startup
from ragchat.audit.models import AuditEntry
from ragchat.inference import configured
from ragchat.inference.configured import ENGLISH, MULTILINGUAL, embedder, use_chosen
from ragchat.inference.model_files import converted_model
from tests.backup.conftest import back_up, restore  # noqa: F401
from tests.support.jobs import drain, sweep
from tests.support.remembering import consent, tell

PAGE = "/admin/embedder/"
OFFER = "Choose the multilingual embedder"
GERMAN = "Die Kündigungsfrist beträgt drei Monate zum Monatsende und gilt für alle Beschäftigten."


@pytest.fixture(autouse=True)
def stand_in(store, settings, tmp_path, monkeypatch):
    """The English weights under the other's name, which spares a download of 480 MB."""
    english, reranker = converted_model(ENGLISH), converted_model(settings.RERANKER)
    settings.MODEL_CACHE = tmp_path
    for folder in (english, reranker):
        (tmp_path / folder.name).symlink_to(folder)
    link = tmp_path / MULTILINGUAL.replace("/", "--")
    link.symlink_to(english)
    monkeypatch.setattr(configured, "_embedder", cache(configured._embedder.__wrapped__))
    yield link
    use_chosen(ENGLISH)


def change_to(office, name):
    office.post(PAGE, {"model": name})
    drain()
    live.switch_embedder()


def made_by():
    tables = (Edition.objects.filter(live=True), Fact.objects, RecallEntry.objects)
    return [set(rows.values_list("embedder", flat=True)) for rows in tables]


def actions():
    entries = AuditEntry.objects.filter(action__startswith="embedder.").order_by("number")
    return [(each.action, each.details["model"]) for each in entries]


@pytest.mark.both_profiles
def test_everything_is_embedded_again_and_a_change_back_does_not_wait(office, member, shop):
    tell(consent(member), "I live in Leeds.")
    assert "Downloading" in office.post(PAGE, {"model": MULTILINGUAL}, follow=True).text
    live.switch_embedder()
    assert embedder().id == ENGLISH  # until a worker has loaded the other

    for name in (MULTILINGUAL, ENGLISH):
        change_to(office, name)
        assert f"0 of {len(shop)} documents done" in office.get(PAGE).text
        assert member.search("refunds")[0]["filename"] == "refunds.txt"
        drain()
        assert made_by() == [{name}] * 3
        assert "Re-indexing" not in office.get(PAGE).text
    assert actions() == [("embedder.chosen", MULTILINGUAL), ("embedder.chosen", ENGLISH)]


def test_a_process_that_has_yet_to_switch_embeds_nothing_back(office, member, shop, settings):
    tell(consent(member), "I live in Leeds.")
    change_to(office, MULTILINGUAL)
    drain()
    use_chosen(ENGLISH)
    (settings.DATA_DIR / "embedder").unlink()  # as on a machine with a data folder of its own
    tell(member, "What is the refund policy?")
    sweep()
    assert all(MULTILINGUAL in names for names in made_by())


def test_the_choice_outlasts_a_restore_and_a_restart(office, back_up, restore):  # noqa: F811
    change_to(office, MULTILINGUAL)
    backup = back_up()
    change_to(office, ENGLISH)
    restore(backup)
    startup.open_store()
    assert embedder().id == MULTILINGUAL


def test_a_change_can_be_called_off(office):
    assert "Keep English" in office.post(PAGE, {"model": MULTILINGUAL}, follow=True).text
    change_to(office, ENGLISH)
    assert embedder().id == ENGLISH and "Downloading" not in office.get(PAGE).text


def test_a_model_that_cannot_be_had_leaves_the_old_one_and_says_why(
    office, shop, stand_in, monkeypatch
):
    def offline(*_):
        raise ConnectionError

    def outcome():
        change_to(office, MULTILINGUAL)
        drain()
        assert embedder().id == ENGLISH and made_by()[0] == {ENGLISH}
        assert actions()[-1] == ("embedder.failed", MULTILINGUAL)
        return office.get(PAGE).text

    stand_in.unlink()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert "could not be downloaded" in outcome()
    stand_in.mkdir()
    assert "could not be loaded" in outcome()

    EmbedderChoice.objects.update(wanted=MULTILINGUAL, attempts=3)
    sweep()
    assert "interrupted 3 times" in office.get(PAGE).text

    EmbedderChoice.objects.update(name=MULTILINGUAL, error="")  # another machine has loaded it
    live.switch_embedder()
    assert EmbedderChoice.objects.get().name == ENGLISH
    assert "could not be loaded" in office.get(PAGE).text


def test_the_environment_wins_and_the_page_says_so(office, add_documents, settings):
    add_documents({"handbuch.txt": GERMAN})
    assert office.post(PAGE, {"model": "any/other"}).status_code == 400
    settings.EMBEDDER = ENGLISH
    assert OFFER not in office.get("/documents/").text
    EmbedderChoice.objects.create(pk=1, name=MULTILINGUAL)
    live.switch_embedder()
    assert embedder().id == ENGLISH and "it wins" in office.get(PAGE).text
    assert office.post(PAGE, {"model": MULTILINGUAL}).status_code == 409


def test_only_admins_are_offered_it_and_only_until_they_choose(
    office, browse, staff, add_documents
):
    def offers():
        return [OFFER in office.get(page).text for page in ("/documents/", "/admin/dashboard/")]

    assert offers() == [False, False]
    add_documents({"handbuch.txt": GERMAN})
    assert offers() == [True, True]
    page = browse(staff.user).get("/documents/")
    assert page.status_code == 200 and PAGE not in page.text
    office.post(PAGE, {"model": MULTILINGUAL})
    assert offers() == [False, False]


def test_a_few_documents_in_other_languages_bring_no_offer(office, add_documents):
    def is_offered_with(number):
        add_documents({f"handbuch-{number}.txt": f"{GERMAN} {number}"})
        return OFFER in office.get("/documents/").text

    add_documents({f"{n}.csv": f"Name,Desk\nSøren Novák,{n}" for n in range(6)})
    assert [is_offered_with(number) for number in range(3)] == [False, False, True]
