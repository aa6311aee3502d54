"""Recognises sensitive facts, which wait for approval and are recalled only when asked about."""

import re

from conversations.memory.reading.vocabulary import one_of

# Words that disclose each kind. A few are German, French or Spanish.
_DISCLOSES = {
    "health": r"""\w*allerg\w+ al[eé]rgi\w+ intoleran\w+ co?eliac gluten lactose diab[eèé]t\w+
        insulin asthma\w* epilep\w+ cancer tumou?r chemo\w* adhd autis\w+ dyslexi\w dyspraxi\w
        neurodiver\w+ depress\w+ anxiety bipolar schizo\w+ ptsd ocd ibs hiv crohn\w* \w{3,}itis
        migraines? dementia alzheimer\w* parkinson\w* sclerosis (?:have|has)_ms disease disorder
        syndrome chronic covid diagnos(?:ed|is) medications? medicines? meds prescri\w+
        antidepressants? inhaler epipen \d+_mg
        \w+(?:pril|statin|formin|oxetine|traline|azepam|opram) (?:in|having|to|start\w*)_therapy
        my_(?:therapist|psychiatrist|counsell?or|oncologist|doctor|gp) counsell?ing surgery
        an_operation in_hospital pregnan\w+ expecting_(?:a_baby|twins|our) miscarri\w+ abortion ivf
        menopaus\w+ maternity_leave disabilit\w+ (?:am|i.?m|is|registered)_disabled wheelchair
        step_free deaf (?:colou?r_)?blind hearing_(?:aids?|loss) hard_of_hearing impair\w+
        screen_reader injur\w+ (?:patient|nhs|medical|hospital)_(?:record_)?(?:number|no|id)
        blood_(?:type|group|pressure) mental_health
        (?:health|heart|back|medical|mobility)_(?:condition|problem|issue|attack|pain)s?
        bad_(?:back|knee) off_sick on_sick_leave illness (?:am|i.?m|is)_(?:ill|sick) a_stroke
        burn_out alcoholic addict\w* rehab sober panic_attacks? insomnia suicid\w+ anorexi\w
        bulimi\w pacemaker schwanger krank\w* behinder\w+ enceinte malad\w+ embarazada enferm[oa]
        enfermedad""",
    "religion": r"""muslim islam\w* (?:am|i.?m|(?<!name\s)is|are|a)_christian christianity catholic
        protestant jewish jew hindu sikh buddhist mormon atheist agnostic jehovah\w* quaker
        religio\w+ my_faith church mosque synagogue gurdwara ramadan eid shabbat sabbath passover
        yom_kippur diwali halal kosher hijab pray\w* katholi\w+ musulm[aá]n\w* cat[oó]lic[oa]""",
    "politics": r"""vot(?:e|ed|es|ing) tory tories labour_(?:party|voter|member) conservatives?
        supports?_labour democrats? republicans? lib_dems? green_party socialist communist liberal
        libertarian (?:left|right)_wing politic\w+""",
    "sexuality": r"""gay lesbian bisexual (?:am|i.?m|is)_(?:bi|straight) asexual pansexual queer
        homosexu\w+ trans(?!-) transgender non_binary lgbt\w* sexual\w* sex_life schwul""",
    "ethnicity": r"""ethnic\w* (?:am|i.?m|is|are|as)_(?:an?_)?(?:black|white|(?:south_|east_)?asian)
        (?:am|i.?m)_(?:arab|roma|indian|chinese|pakistani|african|caribbean) mixed_race biracial
        latin[oax] hispanic african_american indigenous aboriginal m[aā]ori my_(?:race|heritage)
        of_\w+_descent""",
    "union": r"""(?<!european\s)(?<!credit\s)(?<!rugby\s)union unison
        (?:of|in|joined)_(?:unite|gmb|ucu|rmt) teamsters shop_steward gewerkschaft\w* syndicat
        sindicato""",
    "criminal": r"""criminal_record convict\w+ arrested prison jail parole felon\w* dui
        drink_driving charged_with police_caution probation_officer vorbestraft""",
    "finances": r"""my_(?:\w+_)?(?:salary|income|wages?|savings|rent) my_pay_is earns? get_paid
        debts? (?:make|am_on|i.?m_on)_[£$€]?\d+(?:k|,\d{3}) mortgage loans? overdra\w+ bankrupt\w*
        i_owe credit_(?:score|rating) universal_credit on_benefits arrears inherit(?:ed|ance)
        alimony child_support schulden gehalt salaire sueldo""",
    "immigration": r"""visa(?!\s(?:card|debit|credit)) asylum refugee immigra\w+ undocumented
        green_card (?:work|residence)_permit settled_status leave_to_remain citizen\w* deport\w+
        h_1b""",
    "government_id": r"""(?:passport|licen[cs]e|tax)_(?:number|no|id) national_id
        (?:national_insurance|ni|social_security)_(?:number|no)
        ssn nino aadhaar \d{3}-\d\d-\d{4} [a-z]{2}(?:_\d\d){3}_[a-d]""",
}
# Words that ask about a kind without disclosing anything.
_ASKS_ABOUT = {
    "health": r"""health medical (?:my|what)_conditions? symptoms? doctor dietary due_date tablets
        pills (?:can|can't|cannot|should|shouldn't)_(?:i|my_\w+)_(?:not_)?eat
        i_(?:can|can't|cannot)_eat safe_for_me accessibility""",
    "religion": "faith worship beliefs",
    "politics": "(?:which|what)_party",
    "sexuality": "orientation gender",
    "ethnicity": "race_am ancestry",
    "criminal": "offen[cs]es? dbs background_check",
    "finances": "salary income afford financ(?:es|ial) owe much_(?:do_i_make|am_i_paid)",
    "immigration": "right_to_work sponsorship",
}
_PERSONAL = re.compile(
    r"\b(?:i|im|ive|me|my|mine|myself|we|our (?:son|daughter|child|kid|baby|family)\w*"
    r"|ich|mein\w*|je|mon|ma|soy|estoy|tengo|mi)\b"
    r"|^\W*(?:as an?|being|been|(?:just |recently )?diagnosed|allergic)\b|\bhere\W*$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


def _compiled(table: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {
        kind: re.compile(rf"\b{one_of(words)}\b", re.IGNORECASE) for kind, words in table.items()
    }


_DISCLOSING = _compiled(_DISCLOSES)
_ASKING = _compiled(_ASKS_ABOUT)


def kinds_mentioned(text: str) -> frozenset[str]:
    """Of anyone. A fact that is to be kept errs towards being sensitive."""
    return _kinds(_DISCLOSING, text)


def sensitive_kinds(text: str) -> frozenset[str]:
    """What someone discloses of themselves or their family."""
    return kinds_mentioned("\n".join(filter(_is_personal, _SENTENCE_END.split(text))))


def kinds_asked_about(question: str) -> frozenset[str]:
    """Only a question about the asker counts, so "What is the visa policy?" is about none."""
    if not _is_personal(question):
        return frozenset()
    return kinds_mentioned(question) | _kinds(_ASKING, question)


def _is_personal(text: str) -> bool:
    return bool(_PERSONAL.search(re.sub(r"(?i)\b(?:tell|show|give|send) me\b", "", text)))


def _kinds(patterns: dict[str, re.Pattern[str]], text: str) -> frozenset[str]:
    text = text.replace("’", "'")
    return frozenset(kind for kind, pattern in patterns.items() if pattern.search(text))
