"""A PDF that is long enough to scroll, with one answer in the middle of a page."""

from tests.sample_files import make_pdf

QUESTION = "How many days of parental leave do I get?"
SENTENCE = "Parental leave lasts 90 days at full pay."
PAGE = 5
_ROOMS = ["kitchen", "garage", "library", "workshop", "garden", "lobby", "studio", "cellar"]


def handbook(sentence=SENTENCE):
    pages = [
        f"The {room} opens at {hour} in the morning. Visitors to the {room} sign the book by the "
        f"door. Keep the {room} tidy, and report anything broken in it to the caretaker. The last "
        f"person out of the {room} turns off its lights and closes its windows."
        for hour, room in enumerate(_ROOMS, 3)
    ]
    pages[PAGE - 1] = f"Tell your manager early. {sentence} Your desk is kept for you meanwhile."
    return make_pdf(pages)
