from knowledge.parsers import parse
from knowledge.parsers.types import Section
from tests.sample_files import make_office


def shape(text, role=""):
    settings = f'<nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr>'
    return f"<sp>{settings}<txBody><p><r><t>{text}</t></r></p></txBody></sp>"


def read(*slides, **parts):
    """The slides are stored in the opposite order to the one they are shown in."""
    stored = {
        f"slide{2 - index}": f"<cSld><spTree>{shapes}</spTree></cSld>"
        for index, shapes in enumerate(slides)
    }
    order = "".join(f'<sldId r:id="{name}" id="256"/>' for name in stored)
    main = f"<sldIdLst>{order}</sldIdLst>"
    return parse("a.pptx", make_office("presentationml.presentation", main, **parts, **stored))


def test_slides_are_pages_under_their_own_titles():
    parsed = read(shape("Soon") + shape("Plan", "title"), f"<grpSp>{shape('Later')}</grpSp>")
    assert parsed.title == "Plan"
    assert parsed.sections == (Section("Soon", "Plan", 1), Section("Later", "", 2))


def test_speaker_notes_are_read_without_the_slide_number():
    parsed = read(shape("Hi"), notesSlide=shape("Smile", "body") + shape("1", "sldNum"))
    assert parsed.sections[0].text == "Hi\n\nSpeaker notes: Smile"


def test_a_chart_gives_its_figures():
    frame = '<frame><graphic><graphicData><chart r:id="chart"/></graphicData></graphic></frame>'
    chart = (
        '<ser><tx><v>Growth</v></tx><cat><pt idx="0"><v>May</v></pt></cat>'
        '<val><formatCode>0%</formatCode><pt idx="0"><v>0.25</v></pt></val></ser>'
    )
    assert read(frame, chart=chart).sections[0].text == "May; Growth: 25%"
