import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.search.sentences import split_sentences
from knowledge.search.terms import distinct_terms, terms_of

pytestmark = pytest.mark.both_profiles

SCHOOL = {
    "german.txt": "German courses run at three levels: A1, A2 and B1.",
    "german-a1.txt": "German A1 timetable: Mondays at 6pm, and Sundays at 9am.",
    "german-b1.txt": "German B1 timetable: Tuesdays at 7pm, and Saturdays at 10am.",
    "french-b1.txt": "French B1 timetable: Fridays at 6pm, and Saturdays at 2pm.",
    "pool.txt": "On weekends the swimming pool is open from 8am to 4pm.",
    "parking.txt": "Parking behind the building costs two pounds an hour.",
}
GERMAN = [
    {"role": "user", "content": "Which German courses are there?"},
    {"role": "assistant", "content": "There are three levels. Do you have one in mind?"},
    {"role": "user", "content": "Yes, B1"},
    {"role": "assistant", "content": "German B1 meets on Tuesdays at 7pm."},
]


def best(client, query, **fields):
    return client.search(query, **fields)[0]["filename"]


def test_history_helps_a_follow_up_and_lets_a_new_topic_go(member, add_documents):
    add_documents(SCHOOL)
    assert best(member, "On weekends too?") == "pool.txt"
    assert best(member, "On weekends too?", history=GERMAN) == "german-b1.txt"
    assert best(member, "How much is parking?", history=GERMAN) == "parking.txt"


def test_history_may_be_null_but_a_message_in_it_may_not(member):
    assert member.search("Parking?", history=None) == []
    refusal = member.post("search/", json={"query": "Parking?", "history": [None]})
    assert refusal.status_code == 400 and "history.0" in refusal.json()["detail"]


def test_codes_accents_and_unspaced_scripts_are_found_by_their_words(member, add_documents):
    add_documents(
        {
            "a.txt": "ERR-4012 means the certificate has expired.",
            "b.txt": "ERR-4021 means another session is open.",
            "c.txt": "The ofﬁce café opens at eight.",
            "d.txt": "返品は購入から三十日以内に受け付けます。",
            "e.txt": "会议室可以提前两周预订。",
        }
    )
    queries = ["err4012", "ERR_4021", "office cafe", "返品の期限", "如何预订会议室"]
    assert [best(member, query) for query in queries] == [f"{name}.txt" for name in "abcde"]


@pytest.mark.parametrize("query", ["the of and", "rm -rf 'a' \"b\" & | !:* NEAR(", "%_\\", "😀"])
def test_any_text_is_a_query(member, shop, query):
    assert len(member.search(query, k=3)) == 3


@given(st.text())
def test_terms_hold_nothing_that_either_database_reads_as_syntax(text):
    for term in terms_of(text):
        assert 0 < len(term) <= 64
        assert not any(c.isspace() or (c.isascii() and not c.isalnum()) for c in term)


def test_an_acronym_is_not_taken_for_a_stop_word():
    assert terms_of("the IT policy") == ["it", "polici"]
    assert terms_of("is it a policy") == ["polici"]


@given(st.text())
def test_splitting_sentences_loses_nothing(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


def test_abbreviations_and_list_numbers_do_not_end_sentences():
    text = "Ask Dr. Who, e.g. by post. It costs $1.50.\n1. First step. 返品可。期限は三十日。"
    assert split_sentences(text) == [
        "Ask Dr. Who, e.g. by post.",
        "It costs $1.50.",
        "1. First step.",
        "返品可。",
        "期限は三十日。",
    ]


@given(st.text("aAITs1-_. \n\u00a0é\u0301ß東京") | st.text())
def test_the_distinct_terms_are_those_of_the_whole_text(text):
    assert distinct_terms(text) == set(terms_of(text))
