"""Tells facts from what people say about the moment: moods, troubles, and the chat itself."""

import re

from conversations.memory.reading.vocabulary import one_of

_MOODS = one_of(
    r"""confused lost stuck tired hungry bored busy back here done ready fine good great ok okay
    well sorry afraid sure unsure certain happy glad sad angry annoyed frustrated worried curious
    late exhausted stressed excited surprised cold hot grateful kidding joking serious right wrong
    aware struggling testing trying asking looking wondering checking waiting
    getting_(?:an?|the|this) having(?!\sa\sbaby) seeing
    hoping(?!\sto\s(?:move|become|retire|qualify)) thinking talking referring unable locked about_to
    in_a_(?:hurry|rush|meeting) an?_(?:bit|little|idiot|mess|moron|fool|genius|nightmare)
    learning_(?:a_lot|so|loads|lots) going_to_(?:try|check|ask|go|look)"""
)
_TROUBLES = one_of(
    """broken broke crash\\w* frozen freez\\w+ error errors problem problems trouble issue issues
    fails? failed failing not_working stopped_working wo(?:n't|nt) expired rejected declined missing
    flickering (?:does|did|will)_not_(?:work|load|open|start|connect) locked headache hangover
    nightmare disaster"""
)
_CHAT = one_of(
    """questions? query answer idea clue point guess bad mistake doubt feeling request follow_up
    apologies thanks"""
)
_REMARK = re.compile(
    "|".join(
        (
            rf"^(?:I am|we are) (?:(?:so|very|really|just|still|not|quite|totally"
            rf"|pretty) )*{_MOODS}\b",
            rf"\b{_TROUBLES}\b",
            rf"^(?:I have (?:an?|no|one|another|two|some|a few)|my) (?:\w+ )?{_CHAT}\b",
            r"^(?:I|we) (?:(?:just|really|still|also|already|do not|did not|cannot|have|had) )*"
            r"(?:see|seen|mean|meant|know|understand|get(?= an? | the |$)"
            r"|agree|disagree|forg[eo]t|forgotten|lost"
            r"|tried|checked|clicked|found|find|noticed|remember|feel|suppose|appreciate"
            r"|apologi[sz]e"
            r"|log|access|open|looked|searched|sent|submitted|received|follow|care(?! for)|mind)\b",
            r"^(?:I|we) (?:just |really |also |still )?(?:need|want|would like|have to|must"
            r"|should)\b"
            r"(?! (?:to (?:become|learn|retire|qualify|move into|get into|be an? )|(?:an? )?"
            r"(?:wheelchair|step.free|large print|captions|subtitles)"
            r"|(?:\w+ ){0,2}(?:answers|replies)))",
            r"^(?:I|we) (?:would|could)\b(?! (?:rather|prefer|like|love))",
            r"^(?:I|we) (?:\w+ ){1,4}(?:it|that|this|these|those|them|you|your)\b"
            r"(?! (?:week|month|year|morning|afternoon|summer|winter|spring|autumn|\w+day"
            r"|to (?:answer|reply|use|keep|call)|(?:did|do) not|kept|used|call|department|team"
            r"|support))",
            r"^I (?:hate|like|love) to (?:ask|say|bother|be|admit|think|know|interrupt)\b",
            r"\bin (?:\w+ )?minutes\b|\bjust now\b|\b(?:on|in) "
            r"(?:the )?(?:\w+ )?(?:page|screen|tab)\b",
        )
    ),
    re.IGNORECASE,
)
_LASTING_TROUBLE = re.compile(
    r"\b(?:health|heart|back|hearing|sight|mobility|drink|gambling) (?:problem|issue|trouble)", re.I
)


def is_remark(statement: str) -> bool:
    # The department is not the pronoun.
    statement = re.sub(r"\bIT\b|(?<=work in )it\b", "computing", statement)
    return bool(_REMARK.search(statement)) and not _LASTING_TROUBLE.search(statement)
