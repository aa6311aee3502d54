import io
import ssl
import subprocess

import pytest
from aiosmtpd.smtp import AuthResult
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, PngImagePlugin

from conversations.operations.failures import failed_jobs, retry_all
from conversations.operations.queue import mark_handled, reply_to, sent_questions
from knowledge.models import Collection, Feed
from knowledge.sources.feeds import request_sync
from ragchat.accounts.addresses import set_email
from ragchat.accounts.models import Letter
from ragchat.audit.models import AuditEntry
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.jobs import drain, sweep
from tests.support.mailbox import SITE, smtp_server, text_of
from tests.support.traces import new_marker, tables_holding

ANN = "ann@example.org"


def try_it(office):
    office.post("/admin/mail/test/", {"address": "it@example.org"})
    drain()
    return office.get("/admin/mail/").text


@pytest.fixture
def question(ann, shop):
    conversation, marker = ann.start(), new_marker()
    answer = ann.ask(conversation, f"Who is {marker}?")["id"]
    report = {"question": f"Who is {marker}?"}
    expect(ann.post(f"conversations/{conversation}/turns/{answer}/report/", json=report))
    return [sent_questions().get().pk], marker


@pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")
def test_the_test_button_and_a_password_that_stays_secret_and_at_its_server(office):
    password = new_marker()

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == password.encode(), handled=False)

    with smtp_server(authenticator=check, auth_required=True, auth_require_tls=False) as mailbox:
        office.post("/admin/mail/", mailbox.form(username="chat", password="wrong"))
        assert "refused the username and password" in try_it(office)
        office.post("/admin/mail/", mailbox.form(username="chat", password=password))
        office.post("/admin/mail/", mailbox.form(username="chat", security="starttls"))
        assert "does not offer that encryption" in try_it(office)
        office.post("/admin/mail/", mailbox.form(username="chat"))
        page = try_it(office)
        moved = office.post("/admin/mail/", mailbox.form(username="chat", host="localhost"))
    assert "took the test" in page and mailbox.subjects("it@example.org") == ["A test"]
    assert password not in page and not tables_holding(password)
    assert "Type the password" in moved.text
    assert "could not be reached" in try_it(office)
    assert failed_jobs()["mail"] == 0


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_an_encrypted_server_is_used_only_if_it_is_trusted(
    office, tmp_path, monkeypatch, find_program, security
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    command = [find_program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    with smtp_server(**{"ssl_context" if security == "tls" else "tls_context": context}) as mailbox:
        office.post("/admin/mail/", mailbox.form(security=security))
        assert "No trusted, encrypted connection" in try_it(office)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "took the test" in try_it(office)


def test_a_server_in_the_settings_links_to_the_public_address(office, settings):
    with smtp_server() as mailbox:
        settings.SMTP = mailbox.form(site_url="")
        settings.PUBLIC_URL = "https://example.org/tools/chat"
        try_it(office)
    assert mailbox.link("it@example.org") == "https://example.org/tools/chat/sign-in/"
    assert office.post("/admin/mail/", mailbox.form()).status_code == 400


@pytest.mark.both_profiles
def test_a_handled_question_is_told_with_nothing_said_and_can_be_turned_off(
    browse, admin, mailbox, ann, question
):
    sent, marker = question
    about_ann = AuditEntry.objects.filter(subject_id=ann.user.pk)
    before = about_ann.count()
    reply_to(sent, f"It is {marker}.", admin)
    mark_handled(sent, True, admin)
    drain()
    [message] = mailbox.messages
    assert mailbox.subjects(ANN) == ["Your question was handled"]
    assert marker not in text_of(message) + text_of(message, "html")
    assert about_ann.count() == before
    browse(ann.user).post("/account/notices/")
    mark_handled(sent, False, admin)
    mark_handled(sent, True, admin)
    drain()
    assert mailbox.messages == [message]


def test_mail_is_retried_then_counted_as_failed_and_names_nobody(
    office, admin, mailbox, ann, question, pass_time
):
    mailbox.refusal = "451 Not now for"
    mark_handled(question[0], True, admin)
    for minutes in (0, 2, 16):
        assert failed_jobs()["mail"] == 0
        pass_time(minutes=minutes)
        sweep()
    assert failed_jobs()["mail"] == 1
    page = office.get("/admin/mail/").text
    assert "code 451" in page and ANN not in page and ann.user.username not in page
    assert "Email to send" in office.get("/admin/dashboard/").text
    mailbox.refusal = ""
    retry_all(admin)
    drain()
    assert len(mailbox.to(ANN)) == 1 and not Letter.objects.exists()


def test_an_export_is_told_once_it_is_whole(mailbox, ann):
    assert ANN in export_of(ann).text
    drain()
    assert mailbox.subjects(ANN) == ["Your export is ready"]
    assert mailbox.link(ANN) == f"{SITE}/privacy/"


def test_a_failed_sync_is_told_to_staff_once_until_it_has_worked(
    admin, mailbox, ann, settings, tmp_path
):
    set_email(admin, "it@example.org", admin)
    settings.SOURCE_ROOTS, folder = [tmp_path], tmp_path / "share"
    collection = Collection.objects.create(name="Share")
    feed = Feed.objects.create(kind=Feed.Kind.FOLDER, place=str(folder), collection=collection)

    def told():
        request_sync(feed)
        drain()
        return len(mailbox.messages)

    assert [told(), told()] == [1, 1]
    folder.mkdir()
    assert told() == 1
    folder.rmdir()
    assert told() == 2
    assert mailbox.subjects("it@example.org") == ["A sync failed"] * 2


@pytest.mark.parametrize(
    "name", ['<b>"Tom", & Co</b> <x@y.org>', "Ærø\r\nBcc: x@y.org", "株式会社" * 19]
)
def test_the_name_is_text_and_the_logo_is_only_pixels(browse, office, mailbox, name):
    notes, png = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text("Comment", "<script>")
    Image.new("RGB", (900, 900), "teal").save(png, "PNG", pnginfo=notes)
    logo = SimpleUploadedFile("logo.png", png.getvalue() + b"<script>")
    office.post("/admin/organisation/", {"name": name, "welcome": "<i>Hello</i>", "logo": logo})
    try_it(office)
    [message], shown = mailbox.messages, " ".join(name.split())
    [sender] = message["From"].addresses
    assert sender.addr_spec == "chat@example.org" and not message["Bcc"]
    assert sender.display_name.replace(" ", "") == shown.replace(" ", "")
    assert message["Subject"].strip() == f"A test · {shown}"
    page, served = browse().get("/sign-in/").text, browse().get("/logo.png").content
    assert "<b>" not in page + text_of(message, "html") and "&lt;i&gt;Hello" in page
    assert b"script" not in served and Image.open(io.BytesIO(served)).size == (120, 120)
    assert served in [part.get_payload(decode=True) for part in message.walk()]


def test_a_logo_that_is_no_picture_is_refused(office):
    logo = SimpleUploadedFile("logo.png", b"<svg xmlns='http://www.w3.org/2000/svg'/>")
    assert "not a whole PNG" in office.post("/admin/organisation/", {"logo": logo}).text
    assert office.get("/logo.png").status_code == 404
