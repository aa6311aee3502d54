import io
from base64 import b64decode

import pytest
from PIL import Image, ImageDraw, ImageFont

from conversations.answering.pictures import BY_OCR
from conversations.governance.erasure.sources import ERASED
from conversations.models import Picture
from knowledge.parsers import picture_in
from tests.scripted_model import Reply, error_reply
from tests.support.erasing import erased, said
from tests.support.remembering import ask_anew

ERROR = "The printer stopped with error 5120."
WHAT = "What does this mean?"


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def screenshot(text=ERROR):
    image = Image.new("RGB", (900, 300), "white")
    ImageDraw.Draw(image).text((40, 120), text, "black", ImageFont.load_default(36))
    return saved(image)


def photo(size=(300, 200)):
    return saved(Image.new("RGB", size, "teal"), "JPEG")


def pictures_in(request):
    parts = request["messages"][-1]["content"]
    found = [] if isinstance(parts, str) else [p for p in parts if p["type"] == "image_url"]
    return [b64decode(each["image_url"]["url"].partition(",")[2]) for each in found]


def blind(status, reply):
    return lambda request: error_reply(status) if pictures_in(request) else reply


@pytest.fixture
def pasted(asker, find_program, shop):
    find_program("tesseract")
    conversation = asker.start()
    attachment = asker.attach(conversation, "image.png", screenshot())
    assert (attachment["is_picture"], attachment["warning"]) == (True, "")
    return conversation, attachment["id"]


@pytest.mark.parametrize("is_capable", [True, False])
def test_a_model_that_sees_gets_it_for_follow_ups_too(asker, model, pasted, is_capable, request):
    if is_capable:
        request.getfixturevalue("capable")
    model.default = Reply(["The dial in the corner shows 73 degrees [1]."])
    for question in (WHAT, "what colour is it"):
        answer = asker.ask(pasted[0], question)
        assert pictures_in(model.requests[-1]) == [Picture.objects.get().content]
        assert answer["sources"][0]["attachment_id"] == pasted[1]
        assert answer["mode"] == "model" and not answer["notice"] and not answer["unsupported"]


@pytest.mark.parametrize("status", [400, 404, 500])
def test_a_model_that_refuses_it_gets_its_text_and_the_answer_says_so(
    asker, model, capable, pasted, status
):
    model.default = blind(status, Reply(["It is error 5120 [1]."]))
    answer = asker.ask(pasted[0], WHAT)
    assert (answer["mode"], answer["notice"]) == ("model", BY_OCR)
    assert ERROR in model.requests[-1]["messages"][-1]["content"] and "tools" in model.requests[-1]
    model.requests.clear()
    assert asker.ask(pasted[0], "Which error was it?")["notice"] == BY_OCR
    assert len(model.requests) == 1


def test_a_model_that_sees_but_takes_no_tools_still_gets_it(asker, model, capable, pasted):
    model.default = lambda request: error_reply(400) if "tools" in request else Reply(["Red [1]."])
    assert not asker.ask(pasted[0], WHAT)["notice"] and pictures_in(model.requests[-1])


def test_without_a_model_its_text_is_quoted(member, pasted):
    answer = member.ask(pasted[0], "Which error did the printer stop with?")
    assert "5120" in answer["content"] and BY_OCR in answer["notice"]


def test_a_photo_without_text_is_kept_and_all_who_saw_it_rest_on_it(asker, model, make_client):
    attachment = asker.attach(conversation := asker.start(), "van.jpg", photo())
    assert attachment["status"] == "ready" and "only a model that sees" in attachment["warning"]
    address = f"pictures/{attachment['id']}/"
    assert asker.get(address).headers["Content-Type"] == "image/jpeg"
    assert make_client().get(address).status_code == 404
    model.script(Reply(["Bluish."]))
    asker.ask(conversation, "What colour is it?")
    erased(asker, f"conversations/{conversation}/attachments/{attachment['id']}/")
    assert said(asker, conversation)[1] == ERASED and not Picture.objects.exists()


def test_it_is_erased_with_its_chat(asker, pasted):
    assert erased(asker, f"conversations/{pasted[0]}/")["attachments"] == 1
    assert not Picture.objects.exists()


def test_a_projects_picture_is_sent_only_once_it_comes_up(asker, model, capable, shop):
    project = asker.project({"van.jpg": photo()})
    ask_anew(asker, "How long do refunds take?", project=project)
    assert not pictures_in(model.requests[-1])
    model.default = Reply(["A van [1]."])
    asker.ask(conversation := asker.start(project=project), "What is in van.jpg?")
    asker.ask(conversation, "How long do refunds take for one of those?")
    assert pictures_in(model.requests[-2]) and pictures_in(model.requests[-1])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_it_is_scaled_down_upright_and_bare(kind):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "zebrafinch"})  # turned on its side, and its author
    original = saved(Image.new("RGB", (4000, 3000)), kind, exif=exif, comment="zebrafinch")
    given = picture_in(f"a.{kind.lower()}", original)
    assert b"zebrafinch" in original and b"zebrafinch" not in given
    assert Image.open(io.BytesIO(given)).size == (1200, 1600)


def test_a_clear_background_is_white_and_a_scan_of_several_pages_is_no_picture():
    given = picture_in("a.png", saved(Image.new("RGBA", (8, 8))))
    assert Image.open(io.BytesIO(given)).getpixel((4, 4)) == (255, 255, 255)
    page = Image.new("L", (8, 8))
    assert not picture_in("a.tif", saved(page, "TIFF", save_all=True, append_images=[page]))


def test_a_damaged_picture_says_so(member):
    attachment = member.attach(member.start(), "image.png", screenshot()[:200])
    assert attachment["status"] == "failed" and "damaged" in attachment["error"]


def test_one_persons_failure_does_not_blind_the_model_for_others(
    asker, make_client, model, capable
):
    other = make_client().on(asker.server)
    asker.attach(mine := asker.start(), "a.jpg", photo())
    other.attach(theirs := other.start(), "b.jpg", photo((200, 200)))
    model.default = lambda r: error_reply(400) if len(pictures_in(r)) > 1 else Reply(["Teal [1]."])
    asker.attach(mine, "c.jpg", photo())
    asker.ask(mine, "What colour are these?")
    answer = other.ask(theirs, "What colour is it?")
    assert pictures_in(model.requests[-1]), answer["notice"]


def test_a_long_screenshot_stays_legible():
    given = picture_in("a.png", saved(Image.new("RGB", (1080, 8000), "white")))
    assert Image.open(io.BytesIO(given)).width >= 500


def test_white_text_on_a_clear_background_can_be_seen():
    image = Image.new("RGBA", (900, 300))
    ImageDraw.Draw(image).text((40, 120), "Error 5120", "white", ImageFont.load_default(36))
    darkest, lightest = (
        Image.open(io.BytesIO(picture_in("a.png", saved(image)))).convert("L").getextrema()
    )
    assert lightest - darkest > 50


@pytest.mark.parametrize(
    ("ending", "kind"), [("jfif", "JPEG"), ("gif",) * 2, ("avif",) * 2, ("bmp",) * 2]
)
def test_pictures_as_browsers_save_them(ending, kind):
    assert picture_in(f"a.{ending}", saved(Image.new("RGB", (9, 9)), kind))
