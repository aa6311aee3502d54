"""Kinds of word that several patterns share, as parts of regular expressions."""

from conversations.memory.dates import NUMBERS, WEEKDAYS


def one_of(words: str) -> str:
    """Takes words apart by spaces, with an underscore for a space or hyphen inside one."""
    return "(?:" + "|".join(words.split()).replace("_", "[ -]?") + ")"


COUNT = rf"(?:\d{{1,3}}|an?|{'|'.join(NUMBERS)})"
WEEKDAY = one_of(" ".join(WEEKDAYS))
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
NOT_A_NAME = one_of(
    rf"""{LANGUAGE} {DIETS} not an? the on in at so from when if back later tomorrow new off out
    spel[lt]\w* wrong incorrect miss\w+ listed shown showing crazy stupid \w+ing(?<=\w{{6}})
    \w{{3,}}(?<!m)ed british irish scottish american canadian indian african asian australian
    nigerian
    black white muslim christian jewish catholic hindu sikh buddhist gay deaf blind autistic
    diabetic single \w{{3,}}(?:less|ful|ous|able|ible) \w{{4,}}ive great nice awful terrible lovely
    good bad busy fine ok happy rude mean kind slow late strict amazing always never too really
    quite about still no god batman superman spider_man santa me just also now very away home remote
    free sick ill"""
)
TEAM = one_of("team department dept division group unit squad")
FIELD = one_of(
    """finance hr it legal sales marketing procurement engineering accounts accounting payroll
    operations ops support logistics compliance security research design product facilities
    customer_(?:support|service|success) purchasing communications comms"""
)
LENGTH = one_of("short brief concise terse succinct detailed long thorough")
SETTING = one_of(
    """time_zone pronouns birthday date_of_birth anniversary address post_code zip_code email
    email_address (?:phone|mobile)(?:_number)? extension nationality surname last_name nickname
    (?:native|first)_language mother_tongue cost_cent(?:re|er) start_date grade band salary
    (?:working_)?hours notice_period blood_(?:type|group) (?:shoe|shirt|t_shirt)_size mentor doctor
    gp dentist budget username github_(?:handle|username) commute"""
)
IDENTITY = one_of(
    rf"""(?:left|right)_handed colou?r_blind deaf blind hard_of_hearing dyslexic dyspraxic autistic
    diabetic asthmatic epileptic co?eliac disabled neurodivergent bipolar teetotal sober
    hiv_positive \w+_intolerant (?:gluten|dairy)_free muslim christian jewish catholic hindu sikh
    buddhist atheist gay lesbian bisexual trans(?:gender)? non_binary queer black asian british
    irish scottish american canadian indian australian nigerian {LANGUAGE} bilingual retired
    unemployed in_debt bankrupt"""
)
SORT_OF_PERSON = one_of(
    """parent mum mom dad mother father carer beginner fan member runner cyclist smoker veteran user
    person owl learner citizen national resident aider warden marshal volunteer trustee governor
    family couple widow widower supporter gamer reader speaker holder refugee survivor starter hire
    graduate employee"""
)
POSSESSION = one_of(
    """car van bike motorbike house flat apartment mortgage loan allotment degree phd masters mba
    diploma licen[cs]e visa passport permit certificate certification qualification mac macbook
    iphone android laptop standing_desk company_card clearance garden boat season_ticket blue_badge
    background_in experience_(?:in|with|of) disability condition conviction criminal_record
    direct_reports"""
)
AILMENT = one_of(
    r"""diabetes asthma adhd autism dyslexia epilepsy cancer arthritis anxiety depression migraines
    ptsd ocd ibs ms hiv crohn'?s disease disorder syndrome impairment intolerance blood_pressure
    chronic_\w+ bad_(?:back|knee) long_covid hearing_loss (?:heart|back|mobility)_\w+"""
)
ACTIVITY = one_of(
    """play teach coach volunteer cycle walk commute swim run climb knit paint sing collect travel
    fast pray smoke rent own manage lead maintain mentor supervise handle oversee chair cover write
    study sit coordinate organi[sz]e host practi[sc]e bake cook hike ride surf ski grow wear
    look_after care_for speciali[sz]e_in support vote"""
)
