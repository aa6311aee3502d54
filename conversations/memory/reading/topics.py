"""What statements are about. The first pattern that fits the start of a statement wins."""

import re
from dataclasses import dataclass
from functools import cached_property

from conversations.memory.reading.vocabulary import (
    ACTIVITY,
    AILMENT,
    COUNT,
    DIETS,
    FIELD,
    IDENTITY,
    JOB,
    LANGUAGE,
    LENGTH,
    NOT_A_NAME,
    PET,
    POSSESSION,
    RELATIVE,
    SETTING,
    SORT_OF_PERSON,
    TEAM,
    WEEKDAY,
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

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.pattern})(?![\w'])", re.IGNORECASE)


_IT = r"(?P<it>.+)"
# Something that the statement names, where "that one" or "the second" would point at the chat.
_THING = (
    r"(?!(?:the|how|what|when|where|why|both|either|one|option|to know|to see|him|her)\b)" + _IT
)
_PLACE = (
    r"(?!(?:fear|hope|denial|meetings|excel|spreadsheets|outlook|slack|the (?:past|moment)|my)\b)"
    + _IT
)
_NAME = (
    # A capital outweighs the list, for the sake of Christian and Sterling.
    r"(?!(?:s?he|this|that|it|they|nobody|who)\b)"
    rf"(?:(?=(?-i:[A-Z][a-z]))|(?!{NOT_A_NAME}\b))(?P<it>[^\W\d][\w'.-]*"
    r"(?: (?!(?:and|from|here|now|to|when|at|on|in)\b)[^\W\d][\w'-]*){0,2})"
)
_I = "(?:I|we)"
_BE = "(?:I am|we are)"
_STOPPED = "(?:no longer|do not)"
_ANSWER = (
    r"(?:always|from now on,?|in (?:the )?future,?|going forward,?|by default,?|never(?! mind)|stop"
    r"|I (?:prefer|like|want|need|hate|do not (?:like|want)|would (?:rather|prefer))(?! the\b)"
    r"|(?=.*\b(?:from now on|in future|going forward|by default|always)$)(?!I |my |we )"
    r"|(?=(?:keep|make) (?:all )?(?:your |the )?(?:answers|replies|responses)))"
)
_REPLIES = r"(?:answer|repl(?:y|ie)|respon(?:d|se)|explanation|(?:talk|write|speak) to me)s?"

_ANSWERING = (
    Rule(
        rf"{_ANSWER}(?=.*\b(?:{_REPLIES}|use|write)).*\b(?P<it>{LANGUAGE})",
        "answer language",
        core=True,
    ),
    Rule(rf"my preferred language is (?P<it>{LANGUAGE})", "answer language", core=True),
    Rule(
        rf"{_ANSWER}(?=.*\b(?:{_REPLIES}|be|keep)).*?\b(?P<it>{LENGTH})(?:e?r|ly)?",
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
    Rule(
        rf"(?:{_ANSWER}|use|do not use).*\b(?P<it>british|american|uk|us) spelling",
        "spelling",
        "{polarity} {it}",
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
        rf"I am (?=(?-i:[A-Z][a-z]+(?: [A-Z][\w'-]+)?)$)(?!(?:{IDENTITY}|{DIETS})$){_NAME}",
        "name",
        core=True,
    ),
    Rule(r"I (?:am|turned) (?P<it>[1-9]\d)(?: years old|(?=$|,| and | on \d))", "age"),
    Rule(rf"I am (?:an? )?(?:strict )?(?P<it>{DIETS})", "diet"),
    Rule(rf"I (?:went|became|have been|have gone) (?:an? )?(?P<it>{DIETS})", "diet"),
    Rule(rf"I am (?:not|no longer) (?:an? )?(?P<it>{DIETS})", "diet", "not {it}"),
    Rule(r"I (?:am|got) (?P<it>married|single(?! \w)|divorced|engaged|widowed)", "marital status"),
    Rule(
        rf"{_BE} (?:\w+ (?:weeks|months) )?(?:pregnant|expecting (?:a baby|twins|our))",
        "pregnant",
        "yes",
        days=280,
    ),
    Rule(r"I am (?:not|no longer) pregnant", "pregnant", "no"),
    Rule(
        rf"I am (?:not |no longer |\w+ly )?allergic to {_THING}", "allergic to {it}", "{polarity}"
    ),
    Rule(r"I have an? (?:severe |mild )?(?P<it>\w+) allergy", "allergic to {it}", "yes"),
    Rule(
        rf"I am (?:not |no longer )?(?:an? )?(?:(?:practi[sc]ing|type \w+"
        rf"|\w+ly) )?(?P<it>{IDENTITY})(?! to\b)",
        "is {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:{_STOPPED} )?(?:have|get|suffer from|live with"
        rf"|(?:was|have been|got) diagnosed with)"
        rf" (?P<it>(?:[\w-]+ ){{0,3}}{AILMENT})",
        "has {it}",
        "{polarity}",
    ),
    Rule(rf"I (?:was born|grew up) in {_IT}", "origin {it}", "yes"),
    Rule(rf"I (?:am|come) from (?P<it>(?:the )?(?:\w+ )?{TEAM}|{FIELD})", "team"),
    Rule(r"I am from (?P<it>.+?) (?:office|site|branch|warehouse|campus|store|depot)", "office"),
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
    Rule(rf"{_I} (?:have )?(?:moved|transferred|switched) to (?P<it>.*\b{TEAM}|{FIELD})", "team"),
    Rule(
        r"I (?:am based|work|sit|am) (?:in|at|from|out of) (?P<it>(?!the \w+$).+?) "
        r"(?:office|site|branch|warehouse|campus|store|depot)",
        "office",
    ),
    Rule(
        rf"{_I} (?:have )?(?:moved|relocated)"
        rf"(?: house| back)?(?: (?:on|in) [\d-]+)?(?: from [\w ]+?)?"
        rf" to (?!(?:the|an?|another|linux|mac|windows|teams|step|page|\w+ing)\b(?<!reading)"
        rf"(?! uk| us)){_PLACE}",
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
        rf"I (?:{_STOPPED} work (?:at|for)|(?:have )?(?:left|quit) my job at) "
        rf"(?!home|night|weekend){_IT}",
        "employer",
        "not {it}",
    ),
    Rule(rf"I (?:have )?(?:left|quit|resigned from) (?=(?-i:[A-Z])){_IT}", "employer", "not {it}"),
    Rule(r"I (?:work|am|went|have been working|am working) (?P<it>(?:part|full).?time)", "hours"),
    Rule(
        r"I (?:work|am|have been working) "
        r"(?:fully )?(?P<it>remote|hybrid|(?:from|at) home)(?:ly)?",
        "place of work",
    ),
    Rule(
        rf"I (?:{_STOPPED} |never )?work (?:on |at |the )?(?P<it>(?:{WEEKDAY}|night|weekend|shift"
        rf"|earl|late|compressed|{COUNT} (?:day|hour)|(?:from )?\d).*)",
        "works {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:work|am|(?:have )?joined) "
        rf"(?:(?:in|on|for|with|part of) )?(?P<it>the (?:[\w&-]+ ){{1,3}}{TEAM})",
        "team",
    ),
    Rule(rf"I (?:work|am) in (?P<it>{FIELD})", "team"),
    Rule(
        rf"I (?:work|am working|(?:have )?started working|have (?:worked|been working)|am employed"
        rf"|(?:got|started) a (?:new )?job) (?:at|for|by) (?!\d|{COUNT} (?:hour|day)){_IT}",
        "employer",
    ),
    Rule(rf"my (?:employer|company) is (?:called )?{_NAME}$", "employer"),
    Rule(
        rf"I (?:have )?(?:joined|started at) (?=(?-i:[A-Z]))(?!zoom|teams|slack){_IT}", "employer"
    ),
    Rule(
        r"I am (?:an? |on an? )?(?P<it>contractor|freelancer?|self.employed|temp|permanent"
        r"|fixed.term|zero.hours?)",
        "contract",
    ),
    Rule(rf"I am (?:not|no longer) an? (?P<it>{JOB})", "job", "not {it}"),
    Rule(
        rf"I am (?:an?|the) (?P<it>{JOB}(?: of [\w ]+)?)"
        rf"(?! \w+(?<!ing)(?<!and)(?<!for)(?<!with)(?<!ed)(?<!who)(?<=\w{{3}})\b)",
        "job",
    ),
    Rule(rf"I have been an? (?P<it>{JOB}) (?:for|since)", "job"),
    Rule(r"I am (?P<it>(?:head|director|vp) of .+)", "job"),
    Rule(
        rf"(?:I work as|I (?:got|was|have been) promoted to|my "
        rf"(?:job title|job|role|title|position) is(?= (?:an? )?{JOB})) {_IT}",
        "job",
    ),
    Rule(
        rf"(?:my (?:new )?(?:line )?(?:manager|boss|supervisor) is(?: called)?"
        rf"|I report to) {_NAME}(?=$|,| now)",
        "manager",
    ),
    Rule(rf"{_NAME} is my (?:new )?(?:line )?(?:manager|boss|supervisor)", "manager"),
    Rule(rf"I (?:have been|have worked) (?:here|with|at) .*\b(?:for|since) {_IT}", "time in job"),
    Rule(
        r"I (?:started|joined|start)(?: here| work| the company)? "
        r"(?P<it>(?:on|in) (?:\d|the week).*)",
        "start date",
    ),
    Rule(
        rf"I (?:am (?:doing|working|on)|do) (?P<it>{COUNT} (?:days|hours) (?:a|per) week)", "hours"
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
        r"I am on (?P<it>(?:maternity|paternity|parental|adoption) leave|sabbatical|secondment"
        r"|probation)",
        "on {it}",
        "{all}",
        days=180,
    ),
    Rule(
        r"I (?:am|will be) (?:on (?:holiday|vacation|(?:annual |sick )?leave)|off sick|out of "
        r"(?:the )?office)",
        "away",
        "{all}",
        days=14,
    ),
    Rule(
        rf"I (?:am|will be) (?:in|at|off|away|on call|visiting|staying|travell?ing|flying|going to"
        rf"|working (?:from|in)) {_IT}",
        "whereabouts {it}",
        "{all}",
        needs_date=True,
    ),
)
_GOALS = (
    Rule(
        rf"{_BE} (?P<it>(?:training for|studying|learning|saving (?:up )?(?:for|to)|preparing for"
        rf"|revising for|doing an? (?:\w+ )?(?:degree|phd|masters|mba|course|apprenticeship)"
        rf"|getting married|having a baby|retiring|buying a (?:house|flat)|planning "
        rf"(?:to (?:retire|move|buy)|an? ))\b.*)",
        "goal {it}",
        "yes",
    ),
    Rule(rf"my (?:\w+ )?(?:goal|aim|ambition) (?:[\w ]+ )?is {_IT}", "goal {it}", "yes"),
    Rule(
        r"I (?:want|would (?:like|love)|plan|aim|am (?:hoping|aiming|planning)) to "
        r"(?P<it>(?:become|learn(?! (?:more|about|how|what))|retire|qualify|(?:move|get) into"
        r"|be an?) .+)",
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
        rf"{_I} (?:{_STOPPED} )?(?:have had|have|had(?= a baby)|hold|adopted|bought|got) "
        rf"(?:(?:{COUNT}|no) (?:[\w-]+ ){{0,3}}?)?(?P<it>(?:{RELATIVE}|{PET}|{POSSESSION})"
        rf"(?: (?:called|named|in) \w+)?)(?! (?:booked|request|charger))",
        "has {it}",
        "{all}",
    ),
    Rule(
        rf"my (?P<what>wife|husband|partner)(?:'s name is| is called| is named) {_IT}",
        "{what} name",
    ),
    Rule(
        rf"my (?P<it>(?:\w+ )?(?:{RELATIVE}|{PET})(?:'s \w+)? (?:is (?:called|named|allergic|an?"
        rf"|\d+|{COUNT}|{IDENTITY}|{DIETS}|pregnant|(?-i:[A-Z])\w+)|is (?:in the|at "
        rf"(?:school|uni\w*|college|nursery))|are \d+|has|lives?|works?|starts?|goes)\b.*)",
        "{it}",
        "yes",
    ),
    Rule(rf"my (?P<what>(?:favou?rite|preferred|usual) [\w ]+?) (?:is|are) {_THING}", "{what}"),
    Rule(
        rf"my (?:new |work |home )?(?P<what>{SETTING}|[\w ]{{2,24}} (?:number|id)) (?:is|are) "
        rf"(?!not|wrong|incorrect|too|so|late|\w+ing\b|being|out|off|different){_IT}",
        "{what}",
    ),
    Rule(r"my (?P<what>desk|office|locker) is (?P<it>(?:on|in|at|number|\w?\d+)\b.*)", "{what}"),
    Rule(
        r"my (?:work )?(?P<what>laptop|computer|phone|car) (?:is an?|runs) (?P<it>(?=(?-i:.*[A-Z])"
        r"|.*\b(?:mac|think|dell|iphone|android|pixel|linux|ubuntu|windows|electric|hybrid"
        r"|diesel)).+)",
        "{what}",
    ),
    Rule(
        r"my (?P<what>contract|probation|lease|visa|secondment|placement|internship|course"
        r"|shifts?) (?:ends?|starts?|expires|finish(?:es)?|runs) (?P<it>.+)",
        "{what} dates",
        "{all}",
    ),
    Rule(
        rf"my team (?P<it>(?:is (?:based )?in|is called|owns|runs|looks after|handles|works|builds"
        rf"|has {COUNT} people)\b.*)",
        "team {it}",
        "yes",
    ),
    Rule(
        rf"(?P<it>{LANGUAGE}) is (?:not )?my (?:first|second|native) language",
        "first language {it}",
        "{polarity}",
    ),
    Rule(
        r"I am (?:on|in|doing) (?P<it>(?:an?|the) (?:[\w-]+ ){0,3}(?:scheme|programme|visa"
        r"|contract|rota|shift|diet|committee|board|plan|project|apprenticeship))",
        "on {it}",
        "yes",
    ),
    Rule(
        rf"{_BE} (?:not |no longer )?(?:an?|the(?! person)) "
        rf"(?P<it>(?:[\w-]+ ){{0,3}}{SORT_OF_PERSON}\b.*)",
        "is {it}",
        "{polarity}",
    ),
    Rule(
        rf"I have (?:never used|no experience (?:of|with|in)) {_THING}",
        "new to {it}",
        "yes",
        days=180,
    ),
    Rule(
        r"I am on (?:an? )?(?P<it>windows|mac\w*|linux|ubuntu|android|ios|iphone)",
        "uses {it}",
        "yes",
    ),
    Rule(rf"my (?:job|role|work) (?:is (?:mostly|to)|involves|covers) {_IT}", "duties"),
    Rule(rf"I am new to {_THING}", "new to {it}", "yes", days=180),
)
_NAMED_THINGS = (
    Rule(r"(?!it|that|this)(?P<it>[\w ]+) is my (?P<what>favou?rite [\w ]+)", "{what}"),
    Rule(
        r"my (?P<what>(?:[a-z]+ ){0,2}[a-z]+) is (?:called |named )?"
        r"(?P<it>(?-i:[A-Z](?:[a-z]+|[A-Z-]*\d)[\w-]*(?: [A-Z\d][\w-]*){0,3}))$",
        "{what} {it}",
        "yes",
    ),
)
_HABITS = (
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?:like|love|enjoy|adore|hate|dislike|cannot stand|drink"
        rf"|eat|avoid|am (?:not )?into|(?:have )?(?:stopped|quit|gave up|given up) "
        rf"(?:drinking|eating)|gave up) {_THING}",
        "likes {it}",
        "{polarity}",
    ),
    Rule(
        rf"I cannot (?P<it>(?:eat|drink) .+|drive|swim|(?:climb|use|manage) stairs|lift .+|(?:work"
        rf"|do|make) (?:on |early |late )?(?:{WEEKDAY}s|weekends|nights|evenings?|mornings?).*)",
        "can {it}",
        "no",
    ),
    Rule(
        r"(?P<it>(?:\w+ ){1,3})(?:works? (?:best|better|well) for|suits?) me", "prefers {it}", "yes"
    ),
    Rule(rf"I prefer {_THING}", "prefers {it}", "yes"),
    Rule(
        rf"(?:{_I}|(?:my|our) team) "
        rf"(?:(?:{_STOPPED}|never) )?(?:uses?|code in|stopped using|switched to) {_THING}",
        "uses {it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?P<it>drive|smoke|drink|fly)(?=$| any more| an? | to work)",
        "{it}s",
        "{all}",
    ),
    Rule(
        rf"I (?:(?:{_STOPPED}|never) )?(?P<it>{ACTIVITY} "
        rf"(?!(?:into|out|to (?:get|find|ask)|the (?:command|script|report|test|video|file))\b).+)",
        "{it}",
        "{polarity}",
    ),
    Rule(r"I (?:take|get|catch) (?P<it>the (?:train|bus|tram|tube|metro|subway|ferry))", "commute"),
    Rule(
        r"I (?:take|am on|wear|need) (?P<it>(?:\w+ ){0,2}(?:medication|insulin|antidepressants"
        r"|glasses|hearing aids?|wheelchair|step.free|large print|captions|visa)\b.*)",
        "needs {it}",
        "yes",
    ),
    Rule(
        r"I (?:usually|always|normally|never|often|mostly|tend to) "
        r"(?!get|seem|have to|forget|knew|got|saw|said|end up|mess|lose|miss|\w+ed\b)(?P<it>.+)",
        "{it}",
        "{polarity}",
    ),
    Rule(
        rf"I (?P<it>(?:go|do|take|visit|attend|pick|drop|start|finish|leave|come|am (?:in|off)"
        rf"|have) .*\b(?:every \w+|{WEEKDAY}s|weekends|(?:once|twice|days) a \w+|school run).*)",
        "{it}",
        "yes",
    ),
)
RULES = (
    _PERSON + _ANSWERING + _PASSING + _HOME + _WORK + _GOALS + _BELONGINGS + _NAMED_THINGS + _HABITS
)
