import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<nav>Home</nav><p>One <b>two</b><script>x()</script><footer>Legal</footer>", "One two"),
        ('<div class="top-menu"><a href="/">Home</a></div><div class="menu">Soup</div>', "Soup"),
        ("<p>Advert</p><main>Text<p hidden>No</p></main>", "Text"),
        ('<p>Why?<div class="answer" style="display:none">So.</div>', "Why?\n\nSo."),
        ('<nav><a href="/a">Only links</a></nav>', "Only links"),
        ('<ol start="3"><li>a<ul><li>b</ul><li>c</ol>', "3. a\n- b\n4. c"),
        ("<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2", "A: x; B: 1\nA: x; B: 2"),
        ("<table><tr><th>Name<td>Ann<tr><th>Team<td>Legal", "Name: Ann\nTeam: Legal"),
        ('<script src="a.js"/><p>Kept', "Kept"),
        pytest.param("<font>" * 3000 + "Deep", "Deep", id="unclosed tags"),
    ],
)
def test_a_page_is_reduced_to_its_content(source, text):
    assert as_text(parse("a.html", source.encode())) == text


def test_the_title_and_headings_are_kept():
    parsed = parse("a.HTM", b"<title>Guide</title><header><h1>A</h1></header><h2>B</h2>text")
    assert (parsed.title, parsed.sections) == ("Guide", (Section("text", "A > B"),))


@pytest.mark.parametrize(
    ("declared", "actual"),
    [("iso-8859-15", "iso-8859-15"), ("latin1", "utf-8"), ("utf-8", "cp1252")],
)
def test_a_declared_charset_is_used_unless_it_is_false(declared, actual):
    assert (
        as_text(parse("a.html", f"<meta charset={declared}>café 5 €".encode(actual))) == "café 5 €"
    )


@pytest.mark.parametrize(
    "element",
    [
        '<table style="display:none;border-collapse:collapse"><tr><td>',
        '<div hidden id="answer-key">',
        '<a hidden href="/faq">',
        '<p hidden title="For the panel" data-kind="answer">',
    ],
)
def test_a_chance_word_does_not_make_a_hidden_element_a_panel(element):
    parsed = parse("a.html", f"<p>Seen</p>{element}Secret".encode())
    assert (as_text(parsed), parsed.hidden) == ("Seen", ("hidden text",))


@pytest.mark.parametrize(
    "panel",
    [
        '<div hidden="until-found">',
        '<div hidden role="tabpanel">',
        '<button aria-controls="faq-1"></button><div hidden id="faq-1">',
        """<a onclick="show('answer2')"></a><div style="display:none" id="answer2">""",
    ],
)
def test_a_panel_that_opens_on_a_click_is_read(panel):
    parsed = parse("a.html", f"<p>Why?</p>{panel}So.".encode())
    assert (as_text(parsed), parsed.hidden) == ("Why?\n\nSo.", ())
