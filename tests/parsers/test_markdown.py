import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section, Unreadable


def read(text):
    return parse("a.md", text.encode())


def test_sections_carry_the_path_of_headings():
    assert read("intro\n# A\n## B\none\n\ntwo\n# C\nthree").sections == (
        Section("intro"),
        Section("one\n\ntwo", "A > B"),
        Section("three", "C"),
    )


def test_a_heading_with_nothing_under_it_becomes_text():
    assert read("# A\n## Closed on Monday\n# B").sections == (
        Section("Closed on Monday", "A"),
        Section("B"),
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It is **very**\n*good* `a_b` &amp; \\*", "It is very good a_b & *"),
        ("[menu](http://x.test/m) <http://x.test>", "menu (http://x.test/m) http://x.test"),
        ("![A map](map.png)", "A map"),
        ("- one\n  more\n  - two\n\n3. three", "- one more\n- two\n\n3. three"),
        ("```\n  <b>*x*</b>\n\n# y\n```", "  <b>*x*</b>\n\n# y"),
        ("|Item|Price|\n|-|-|\n|Tea|2|\n|Water||", "Item: Tea; Price: 2\nItem: Water"),
        ("<div>One <b>two</b><script>x()</script><!-- c --><p>3</div>", "One two\n\n3"),
        ("<table><tr><th>A<th>B\n\n<tr><td>x<td>1</table>", "A: x; B: 1"),
        ("<table><tr><td>\n\n*a*\n\n</td><td>b</td><td>c</td></table>d", "a\n\nb\n\nc\n\nd"),
        ("Run ssh <user>@host<br>now", "Run ssh <user>@host\nnow"),
        ("Ask[^1]\n\n[^1]: Maria", "Ask[^1]\n\n[^1]: Maria"),
        ("会議室は\n三階です", "会議室は三階です"),
        ("---\n\nNot front matter\n\n---\nEnd", "Not front matter\n\nEnd"),
        ("<div><![odd]>kept</div>", "kept"),
    ],
)
def test_markup_is_reduced_to_text(source, text):
    assert as_text(read(source)) == text


def test_front_matter_gives_the_title():
    parsed = read('---\nlayout: page\ntitle: "Leave: a guide"\n---\nAsk first.')
    assert (parsed.title, parsed.sections) == ("Leave: a guide", (Section("Ask first."),))


def test_endless_nesting_is_refused():
    with pytest.raises(Unreadable, match="nested"):
        read("*a " * 600 + "b* " * 600)
