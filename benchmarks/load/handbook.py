"""Two hundred short policies, and conversations about them in which no question comes twice."""

from itertools import product
from random import Random

QUESTIONS_A_CONVERSATION = 10

_SERVICES = (  # noqa: SIM905
    "bicycle hire, car parking, laptop repair, visitor badge, meeting room, locker rental, "
    "language course, first aid training, eye test, gym membership, courier delivery, "
    "poster printing, event catering, airport taxi, standing desk, mobile phone, archive storage, "
    "childcare voucher, recording studio, document translation"
).split(", ")
_CITIES = ("Leeds", "Bath", "York", "Cork", "Dublin", "Lyon", "Porto", "Turin", "Oslo", "Vienna")
_APPROVERS = ("line manager", "office manager", "finance team", "head of department")
_SUBJECTS = list(product(_SERVICES, _CITIES))
_OPENINGS = ("", "and ", "so ", "also, ", "one more thing: ")
_ASKED = (
    "how much does {} cost for {} people",
    "who approves a request for {} for {} people",
    "how many days ahead should {} be booked for {} people",
    "can a booking of {} for {} people be cancelled without charge",
    "can contractors use {} if they stay for {} days",
    "is {} available on working days for {} people",
    "is {} paid for from the team's budget if it comes to {} euros",
    "who handles a complaint about {} after {} days",
)


def documents():
    random = Random(1)
    return {
        f"{service}-{city}.md".replace(" ", "-").lower(): _policy(service, city, random)
        for service, city in _SUBJECTS
    }


def _policy(service, city, random):
    return (
        f"# The {service} service in {city}\n\n"
        f"The {service} service in {city} costs {random.randint(5, 90)} euros a person, and is "
        f"available on working days from {random.randint(7, 10)}am to {random.randint(3, 7)}pm. "
        f"The {random.choice(_APPROVERS)} approves each request. It should be booked at least "
        f"{random.randint(2, 15)} days ahead, through the staff portal. A booking can be cancelled "
        f"without charge until {random.randint(12, 72)} hours before it starts; after that, half "
        f"of the price is due. Contractors {random.choice(['can', 'cannot'])} use the service. It "
        "is paid for from the budget of the team that asked for it, at the end of the month. "
        f"Reception in {city} handles complaints about {service}, and replies within "
        f"{random.randint(2, 9)} working days. Keep the confirmation until the booking has ended."
    )


class Questions:
    def __init__(self):
        self._random = Random(2)
        self._asked = set()

    def introduction(self):
        """Gives a person facts and an earlier conversation to recall."""
        city, team = self._random.choice(_CITIES), self._random.choice(["sales", "design", "legal"])
        return f"I live in {city}. I work in the {team} team. I prefer short answers."

    def conversation(self):
        """Three subjects. Each is named once, and its other questions call it "it"."""
        for number in range(QUESTIONS_A_CONVERSATION):
            subject = "it"
            if number in (0, 4, 7):
                subject = "the {} service in {}".format(*self._random.choice(_SUBJECTS))
            remark = "I organise the bookings for my team. " if number == 5 else ""
            yield remark + self._new_question(subject)

    def _new_question(self, subject):
        while True:
            asked = self._random.choice(_ASKED).format(subject, self._random.randint(2, 400))
            asked = self._random.choice(_OPENINGS) * (subject == "it") + asked
            question = f"{asked[0].upper()}{asked[1:]}?"
            if question not in self._asked:
                self._asked.add(question)
                return question
