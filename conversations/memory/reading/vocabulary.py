"""Kinds of word that several patterns share, as parts of regular expressions."""


def one_of(words: str) -> str:
    """Takes words apart by spaces, with an underscore for a space or hyphen inside one."""
    return "(?:" + "|".join(words.split()).replace("_", "[ -]?") + ")"


NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
COUNT = rf"(?:\d{{1,3}}|an?|{'|'.join(NUMBERS)})"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
WEEKDAY = one_of(" ".join(WEEKDAYS))
MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
MONTH = one_of(" ".join(MONTHS))
DIETS = one_of("vegetarian vegan pesc[ae]tarian veggie plant_based")
LANGUAGE = one_of(
    """english french german spanish italian portuguese dutch chinese mandarin cantonese japanese
    korean arabic hindi urdu punjabi bengali tamil russian ukrainian polish czech romanian turkish
    greek swedish danish norwegian finnish welsh hebrew vietnamese thai indonesian swahili"""
)
RELATIVE = one_of(
    """wife husband partner spouse fianc[eé]e? girlfriend boyfriend sons? daughters? kids? child
    children baby twins toddler mum mom mother dad father parents? sisters? brothers? family
    grand[a-z]{2,8}"""
)
PET = one_of("dogs? cats? pupp(?:y|ies) kittens? rabbits? horses? parrots? hamsters? pets?")
_ROLE = one_of(
    """engineer developer dev programmer analyst manager director designer nurse doctor teacher
    lecturer professor researcher scientist accountant lawyer solicitor paralegal consultant
    architect administrator admin assistant officer technician specialist coordinator advis[eo]r
    buyer recruiter writer editor journalist chef cook driver electrician mechanic plumber midwife
    pharmacist surgeon dentist paramedic receptionist secretary supervisor lead executive auditor
    intern apprentice trainee student librarian tester operator planner controller clerk cleaner
    agent rep representative worker founder owner cashier translator producer trainer associate
    [a-z]{3,12}(?:ologist|therapist|ician) ceo cto cfo coo vp pm sre dba gp pa sysadmin head
    contractor freelancer"""
)
JOB = rf"(?:(?!(?:an?|the|of|for|bit|bad|terrible|not)\b)[\w/&+-]+ ){{0,3}}{_ROLE}"
