"""What statements are about. The first pattern that fits the start of a statement wins."""

import re
from dataclasses import dataclass

from conversations.memory.reading.vocabulary import (
    COUNT,
    DIETS,
    JOB,
    LANGUAGE,
    PET,
    RELATIVE,
    WEEKDAY,
    one_of,
)


@dataclass(frozen=True)
class Rule:
    """The topic and the value may name groups of the pattern."""

    pattern: str
    topic: str
    value: str = "{it}"
    core: bool = False
    # How long it holds when no end is named.
    days: int | None = None
    needs_date: bool = False

    def match(self, statement: str) -> re.Match[str] | None:
        return re.match(rf"(?:{self.pattern})(?![\w'])", statement, re.IGNORECASE)


_IT = r"(?P<it>.+)"
# Something that the statement names, where "that one" or "the second" would point at the chat.
_THING = (
    r"(?!(?:the|how|what|when|where|why|both|either|one|option|to know|to see|him|her)\b)" + _IT
)
_PLACE = (
    r"(?!(?:fear|hope|denial|meetings|excel|spreadsheets|outlook|slack|the (?:past|moment)|my)\b)"
    + _IT
)
_NOT_A_NAME = one_of(
    rf"""{LANGUAGE} {DIETS} not an? the on in at so from when if back later tomorrow new off out
    spel[lt]\w* wrong incorrect mis\w+ listed shown showing crazy stupid \w+ing(?<=\w{{6}}) \w{{3,}}ed
    british irish scottish american canadian indian african asian australian nigerian black white
    muslim christian jewish catholic hindu sikh buddhist gay deaf blind autistic diabetic single
    god batman superman spider_man santa me just also now very away home remote free sick ill"""
)
_NAME = (
    rf"(?!{_NOT_A_NAME}\b)(?P<it>[^\W\d][\w'.-]*(?: (?!and|from|here|now)[^\W\d][\w'-]*){{0,3}})"
)
_I = "(?:I|we)"
_BE = "(?:I am|we are)"
_STOPPED = "(?:no longer|do not)"
_TEAM = one_of("team department dept division group unit squad")
_FIELD = one_of(
    """finance hr it legal sales marketing procurement engineering accounts accounting payroll
    operations ops support logistics compliance security research design product facilities
    customer_(?:support|service|success) purchasing communications comms"""
)
_ANSWER = (
    r"(?:always|from now on,?|in (?:the )?future,?|going forward,?|by default,?|never|stop"
    r"|I (?:prefer|like|want|need|hate|do not (?:like|want)|would (?:rather|prefer))"
    r"|(?=.*\b(?:from now on|in future|going forward|by default|always)$)(?!I |my |we )"
    r"|(?=(?:keep|make) (?:all )?(?:your |the )?(?:answers|replies|responses)))"
)
_REPLIES = r"(?:answer|repl(?:y|ie)|respon(?:d|se)|explanation|(?:talk|write|speak) to me)s?"
_LENGTH = one_of("short brief concise terse succinct detailed long thorough")
_SETTING = one_of(
    """time_zone pronouns birthday date_of_birth anniversary address post_code zip_code email
    email_address (?:phone|mobile)(?:_number)? extension nationality surname last_name nickname
    (?:native|first)_language mother_tongue cost_cent(?:re|er) start_date grade band salary
    (?:working_)?hours notice_period blood_(?:type|group) (?:shoe|shirt|t_shirt)_size mentor doctor
    gp dentist budget username github_(?:handle|username) commute"""
)
_IDENTITY = one_of(
    rf"""(?:left|right)_handed colou?r_blind deaf blind hard_of_hearing dyslexic dyspraxic autistic
    diabetic asthmatic epileptic co?eliac disabled neurodivergent bipolar teetotal sober hiv_positive
    \w+_intolerant (?:gluten|dairy)_free muslim christian jewish catholic hindu sikh buddhist atheist
    gay lesbian bisexual trans(?:gender)? non_binary queer black asian british irish scottish american
    canadian indian australian nigerian {LANGUAGE} bilingual retired unemployed in_debt bankrupt"""
)
_SORT_OF_PERSON = one_of(
    """parent mum mom dad mother father carer beginner fan member runner cyclist smoker veteran user
    person owl learner citizen national resident aider warden marshal volunteer trustee governor
    speaker holder refugee survivor starter hire graduate employee"""
)
_POSSESSION = one_of(
    """car van bike motorbike house flat apartment mortgage loan allotment degree phd masters mba
    diploma licen[cs]e visa passport permit certificate certification qualification mac macbook
    iphone android laptop disability condition conviction criminal_record direct_reports"""
)
_AILMENT = one_of(
    r"""diabetes asthma adhd autism dyslexia epilepsy cancer arthritis anxiety depression migraines
    ptsd ocd ibs ms hiv crohn'?s disease disorder syndrome impairment intolerance blood_pressure
    chronic_\w+ bad_(?:back|knee) long_covid hearing_loss (?:heart|back|mobility)_\w+"""
)
_ACTIVITY = one_of(
    """play teach coach volunteer cycle walk commute swim run climb knit paint sing collect travel
    fast pray smoke rent own manage lead maintain mentor supervise handle oversee chair cover
    look_after care_for speciali[sz]e_in support vote"""
)

_ANSWERING = (
    Rule(
        rf"{_ANSWER}(?=.*\b(?:{_REPLIES}|use|write)).*\b(?P<it>{LANGUAGE})",
        "answer language",
        core=True,
    ),
    Rule(rf"my preferred language is (?P<it>{LANGUAGE})", "answer language", core=True),
    Rule(
        rf"{_ANSWER}(?=.*\b(?:{_REPLIES}|be|keep)).*?\b(?P<it>{_LENGTH})(?:e?r|ly)?",
        "answer length",
        "{polarity} {it}",
        core=True,
    ),
    Rule(
        rf"(?:{_ANSWER}|I use).*?\b(?P<it>metric|imperial|celsius|fahrenheit|kilomet\w+)",
        "units",
        "{polarity} {it}",
        core=True,
    ),
    Rule(
        rf"{_ANSWER}.*\b(?P<it>emoji|bullet|jargon|markdown|table|source|example)s?",
        "answers with {it}",
        "{polarity}",
        core=True,
    ),
    Rule(rf"{_ANSWER}(?=.*\b{_REPLIES}\b)(?! stop)(?P<it>.+)", "answers {it}", "{polarity}", True),
)
_PERSON = (
    Rule(
        rf"(?:my (?:first |full |preferred )?name is|I go by|I am called) {_NAME}",
        "name",
        core=True,
    ),
    Rule(rf'(?:(?:you can )?call me|I prefer to be called) "?{_NAME}"?$', "name", core=True),
    Rule(
        rf"I am (?=(?-i:[A-Z][a-z]+(?: [A-Z][\w'-]+)?)$)(?!{_IDENTITY}$){_NAME}", "name", core=True
    ),
    Rule(r"I (?:am|turned) (?P<it>[1-9]\d)(?: years old|(?=$|,| and | on \d))", "age"),
    Rule(rf"I am (?:an? )?(?:strict )?(?P<it>{DIETS})", "diet"),
    Rule(rf"I (?:went|became|have been|have gone) (?:an? )?(?P<it>{DIETS})", "diet"),
    Rule(rf"I am (?:not|no longer) (?:an? )?(?P<it>{DIETS})", "diet", "not {it}"),
    Rule(r"I (?:am|got) (?P<it>married|single(?! \w)|divorced|engaged|widowed)", "marital status"),
    Rule(
        r"I am (?:\w+ (?:weeks|months) )?(?:pregnant|expecting a baby)", "pregnant", "yes", days=280
    ),
    Rule(r"I am (?:not|no longer) pregnant", "pregnant", "no"),
    Rule(
        rf"I am (?:not |no longer |\w+ly )?allergic to {_THING}", "allergic to {it}", "{polarity}"
    ),
    Rule(r"I have an? (?:severe |mild )?(?P<it>\w+) allergy", "allergic to {it}", "yes"),
    Rule(
        rf"I am (?:not |no longer )?(?:an? )?(?:practi[sc]ing )?(?P<it>{_IDENTITY})(?! to\b)",
        "is {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:{_STOPPED} )?(?:have|suffer from|live with|(?:was|have been|got) diagnosed with)"
        rf" (?P<it>(?:[\w-]+ ){{0,3}}{_AILMENT})",
        "has {it}",
        "{polarity}",
    ),
    Rule(rf"I (?:was born|grew up) in {_IT}", "origin {it}", "yes"),
    Rule(rf"I (?:am|come) from (?P<it>(?:the )?(?:\w+ )?{_TEAM}|{_FIELD})", "team"),
    Rule(rf"I (?:am|come) from {_IT}", "origin"),
    Rule(
        rf"I (?:{_STOPPED} )?(?:can |cannot )?(?:speak|am fluent in) (?=.*{LANGUAGE}){_IT}",
        "speaks {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:studied|graduated|majored|trained as|qualified as) {_THING}", "studied {it}", "yes"
    ),
)
_HOME = (
    Rule(rf"{_I} (?:used to (?:live|be based)|lived) in {_IT}", "once lived in {it}", "yes"),
    Rule(
        rf"{_I} (?:{_STOPPED} live in|(?:have )?moved (?:out of|away from)) {_IT}",
        "home",
        "not {it}",
    ),
    Rule(
        rf"{_I} (?:live|am living|have (?:lived|been living)) (?:in|near|outside) {_PLACE}", "home"
    ),
    Rule(rf"{_I} (?:have )?(?:moved|transferred|switched) to (?P<it>.*\b{_TEAM}|{_FIELD})", "team"),
    Rule(
        r"(?:I am based|I work) (?:in|at|from|out of) (?P<it>.+?) (?:office|site|branch)", "office"
    ),
    Rule(
        rf"{_I} (?:have )?(?:moved|relocated)(?: house| back)?(?: (?:on|in) [\d-]+)?(?: from [\w ]+?)?"
        rf" to (?!(?:the|an?|another|linux|mac|windows|teams|step|page|\w+ing)\b(?<!reading)(?! uk| us)){_PLACE}",
        "home",
    ),
    Rule(
        rf"{_I} (?:have )?moved(?: house| home| flat)?(?P<it>$| (?:on|in) (?:\d|the week).*)",
        "moved",
        "{all}",
    ),
    Rule(rf"(?:{_BE} based in|my home is in) {_PLACE}", "home"),
    Rule(rf"{_I} live (?P<it>(?:alone|with|on|by|at|about|\d+) ?.*)", "lives {it}", "yes"),
    Rule(rf"{_BE} (?:moving|relocating) to {_THING}", "moving to", days=180),
)
_WORK = (
    Rule(
        rf"I (?:used to work|worked) (?:at|for|in|as) (?!\d|home){_IT}", "once worked {it}", "yes"
    ),
    Rule(rf"I used to be an? (?P<it>{JOB})", "once worked {it}", "yes"),
    Rule(
        rf"I (?:{_STOPPED} work (?:at|for)|(?:have )?(?:left|quit) my job at) (?!home|night|weekend){_IT}",
        "employer",
        "not {it}",
    ),
    Rule(rf"I (?:have )?(?:left|quit|resigned from) (?=(?-i:[A-Z])){_IT}", "employer", "not {it}"),
    Rule(r"I (?:work|am|went|have been working|am working) (?P<it>(?:part|full).?time)", "hours"),
    Rule(
        r"I (?:work|am|have been working|am working) (?:fully )?(?P<it>remote|hybrid|(?:from|at) home)(?:ly)?",
        "place of work",
    ),
    Rule(
        rf"I (?:{_STOPPED} |never )?work (?:on |at |the )?(?P<it>(?:{WEEKDAY}|night|weekend|shift|earl|late|compressed|{COUNT} (?:day|hour)|(?:from )?\d).*)",
        "works {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:work|am|(?:have )?joined) (?:(?:in|on|for|with|part of) )?(?P<it>the (?:[\w&-]+ ){{1,3}}{_TEAM})",
        "team",
    ),
    Rule(rf"I (?:work|am) in (?P<it>{_FIELD})", "team"),
    Rule(
        rf"I (?:work|am working|(?:have )?started working|have (?:worked|been working)|am employed|(?:got|started) a (?:new )?job) (?:at|for|by) (?!\d|{COUNT} (?:hour|day)){_IT}",
        "employer",
    ),
    Rule(rf"my (?:employer|company) is (?:called )?{_NAME}$", "employer"),
    Rule(
        rf"I (?:have )?(?:joined|started at) (?=(?-i:[A-Z]))(?!zoom|teams|slack){_IT}", "employer"
    ),
    Rule(
        r"I am (?:an? |on an? )?(?P<it>contractor|freelancer?|self.employed|temp|permanent|fixed.term|zero.hours?)",
        "contract",
    ),
    Rule(rf"I am (?:not|no longer) an? (?P<it>{JOB})", "job", "not {it}"),
    Rule(
        rf"I am (?:an?|the) (?P<it>{JOB}(?: of [\w ]+)?)(?! \w+(?<!ing)(?<!and)(?<!for)(?<!with)(?<!ed)(?<!who)(?<=\w{{3}})\b)",
        "job",
    ),
    Rule(r"I am (?P<it>(?:head|director|vp) of .+)", "job"),
    Rule(
        rf"(?:I work as|I (?:got|was|have been) promoted to|my (?:job title|job|role|title|position) is(?= (?:an? )?{JOB})) {_IT}",
        "job",
    ),
    Rule(
        rf"(?:my (?:new )?(?:line )?(?:manager|boss|supervisor) is(?: called)?|I report to) {_NAME}(?=$|,| now)",
        "manager",
    ),
    Rule(rf"{_NAME} is my (?:new )?(?:line )?(?:manager|boss|supervisor)", "manager"),
    Rule(rf"I (?:have been|have worked) (?:here|with|at) .*\b(?:for|since) {_IT}", "time in job"),
    Rule(
        r"I (?:started|joined|start)(?: here| work| the company)? (?P<it>(?:on|in) (?:\d|the week).*)",
        "start date",
    ),
    Rule(
        rf"{_I} (?:work|am working|are working) on (?!an? (?:email|reply)){_IT}",
        "works on {it}",
        "yes",
        days=180,
    ),
    Rule(rf"I work (?:in|from|out of) {_IT}", "works in {it}", "yes"),
    Rule(rf"I am (?:responsible for|in charge of) {_IT}", "responsible for {it}", "yes"),
    Rule(rf"I (?:earn|get paid) (?=.*\d){_IT}", "salary"),
)
_PASSING = (
    Rule(
        r"I am on (?P<it>(?:maternity|paternity|parental|adoption) leave|sabbatical|secondment|probation)",
        "on {it}",
        "{all}",
        days=180,
    ),
    Rule(
        r"I (?:am|will be) (?:on (?:holiday|vacation|(?:annual |sick )?leave)|off sick|out of (?:the )?office)",
        "away",
        "{all}",
        days=14,
    ),
    Rule(
        rf"I (?:am|will be) (?:in|at|off|away|on call|visiting|staying|travell?ing|flying|going to|working (?:from|in)) {_IT}",
        "whereabouts {it}",
        "{all}",
        needs_date=True,
    ),
)
_GOALS = (
    Rule(
        rf"{_BE} (?P<it>(?:training for|studying|learning|saving (?:up )?(?:for|to)|preparing for|revising for|doing an? (?:\w+ )?(?:degree|phd|masters|mba|course|apprenticeship)|getting married|retiring|buying a (?:house|flat)|planning (?:to (?:retire|move|buy)|an? ))\b.*)",
        "goal {it}",
        "yes",
    ),
    Rule(rf"my (?:\w+ )?(?:goal|aim|ambition) (?:[\w ]+ )?is {_IT}", "goal {it}", "yes"),
    Rule(
        r"I (?:want|would (?:like|love)|plan|aim) to (?P<it>(?:become|learn(?! (?:more|about|how|what))|retire|qualify|(?:move|get) into|be an?) .+)",
        "goal {it}",
        "yes",
    ),
)
_BELONGINGS = (
    Rule(
        rf"{_I} (?:{_STOPPED} )?have (?:{COUNT} |no |any )?(?:[\w-]+ ){{0,3}}?(?:kids|children)",
        "children",
        "{all}",
    ),
    Rule(
        rf"{_I} (?:{_STOPPED} )?(?:have|adopted) (?:(?:{COUNT}|no) (?:[\w-]+ ){{0,3}}?)?(?P<it>(?:{RELATIVE}|{PET}|{_POSSESSION})(?: (?:called|named|in) \w+)?)(?! (?:booked|request|charger))",
        "has {it}",
        "{all}",
    ),
    Rule(
        rf"my (?P<what>wife|husband|partner)(?:'s name is| is called| is named) {_IT}",
        "{what} name",
    ),
    Rule(
        rf"my (?P<it>(?:\w+ )?(?:{RELATIVE}|{PET})(?:'s \w+)? (?:is (?:called|named|allergic|an?|\d+|{COUNT}|{_IDENTITY}|{DIETS}|pregnant|(?-i:[A-Z])\w+)|are \d+|has|lives?|works?|starts?|goes)\b.*)",
        "{it}",
        "yes",
    ),
    Rule(rf"my (?P<what>(?:favou?rite|preferred|usual) [\w ]+?) (?:is|are) {_THING}", "{what}"),
    Rule(
        rf"my (?:new |work |home )?(?P<what>{_SETTING}|[\w ]{{2,24}} (?:number|id)) (?:is|are) (?!not|wrong|incorrect|too|so|late|\w+ing\b|being|out|off|different){_IT}",
        "{what}",
    ),
    Rule(r"my (?P<what>desk|office|locker) is (?P<it>(?:on|in|at|number|\w?\d+)\b.*)", "{what}"),
    Rule(
        r"my (?:work )?(?P<what>laptop|computer|phone|car) (?:is an?|runs) (?P<it>(?!brick|joke|piece).+)",
        "{what}",
    ),
    Rule(
        rf"I am (?:not |no longer )?(?:an?|the) (?P<it>(?:[\w-]+ ){{0,3}}{_SORT_OF_PERSON}\b.*)",
        "is {it}",
        "{polarity}",
    ),
    Rule(rf"I am new to {_THING}", "new to {it}", "yes", days=180),
)
_HABITS = (
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?:like|love|enjoy|adore|hate|dislike|cannot stand|drink|eat|avoid|am (?:not )?into|(?:have )?(?:stopped|quit|gave up|given up) (?:drinking|eating)|gave up) {_THING}",
        "likes {it}",
        "{polarity}",
    ),
    Rule(
        rf"I cannot (?P<it>(?:eat|drink) .+|drive|swim|(?:climb|use|manage) stairs|lift .+|work (?:on )?(?:{WEEKDAY}s|weekends|nights|evenings|mornings))",
        "can {it}",
        "no",
    ),
    Rule(rf"I prefer {_THING}", "prefers {it}", "yes"),
    Rule(
        rf"(?:{_I}|(?:my|our) team) (?:(?:{_STOPPED}|never) )?(?:uses?|code in|stopped using|switched to) {_THING}",
        "uses {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?P<it>drive|smoke|drink|fly)(?=$| any more| an? | to work)",
        "{it}s",
        "{all}",
    ),
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?P<it>{_ACTIVITY} (?!(?:into|out|to (?:get|find)|the (?:command|script|report|test))\b).+)",
        "{it}",
        "{polarity}",
    ),
    Rule(r"I (?:take|get|catch) (?P<it>the (?:train|bus|tram|tube|metro|subway|ferry))", "commute"),
    Rule(
        r"I (?:take|am on|wear|need) (?P<it>(?:\w+ ){0,2}(?:medication|insulin|antidepressants|glasses|hearing aids?|wheelchair|step.free|large print|captions|visa)\b.*)",
        "needs {it}",
        "yes",
    ),
    Rule(
        r"I (?:usually|always|normally|never|often) (?!get|seem|have to|forget|knew|got|\w+ed\b)(?P<it>.+)",
        "{it}",
        "{polarity}",
    ),
    Rule(
        r"I (?P<it>(?:go|do|take|visit|attend|pick|drop) .*\b(?:every \w+|\w+days|(?:once|twice) a \w+).*)",
        "{it}",
        "yes",
    ),
)
RULES = _PERSON + _ANSWERING + _PASSING + _HOME + _WORK + _GOALS + _BELONGINGS + _HABITS
