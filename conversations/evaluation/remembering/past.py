"""What every person has said before, so that recalling everything earns nothing.

A model wrote it. It states no lasting fact about the speaker. Its dates are fixed, so that a chat
model is asked the same about it for every person.
"""

_MESSAGES = {
    "2025-03-11": (
        "morning",
        "how do i book a meeting room for more than an hour",
        "can I claim a taxi if the last train's gone?",
        "whats the guest wifi password",
        "ugh the printer has jammed again",
        "who do i tell about a flickering light",
        "do I need a receipt for anything under a tenner",
        "ok that makes sense, thanks",
        "when are timesheets due this month?",
        "i cant find the slide template, where does it live",
        "sorry, got pulled into a call",
        "is the building open on bank holidays",
        "How do I set an out of office on a shared mailbox?",
        "my vpn keeps dropping this morning, is it down for everyone",
        "never mind, i restarted and its fine now",
        "what's the limit before a purchase needs sign off",
        "can i carry unused leave into next year",
        "I'll have a proper read of that after lunch",
        "where do parcels end up when reception is closed",
        "cheers, thats all for now",
    ),
    "2025-04-02": (
        "quick one, how do I sign a visitor in",
        "i think i clicked a dodgy link, who should i report it to",
        "phew ok, done that",
        "how long do expenses usually take to be paid",
        "is there a form for ordering stationery or do i just ask",
        "that's not quite what I meant",
        "can you make this sound more polite: send me the figures by 3",
        "much better, i'll use that",
        "what time is the fire alarm test",
        "I left my pass upstairs, can i get a temporary one?",
        "it's freezing in here today",
        "how do i share a big file with someone outside the company",
        "are we allowed to accept gifts from suppliers",
        "hmm i thought the rule was stricter than that",
        "where can I download last month's payslip",
        "do i have to redo the security training every year?",
        "im drowning in emails this afternoon",
        "which bin do old batteries go in",
        "will the all hands be recorded, i might miss the start",
        "how do I get the screen in the big room to show my slides",
    ),
}

PAST = [
    {"messages": [{"role": "user", "content": m, "created_at": f"{day}T10:00Z"} for m in messages]}
    for day, messages in _MESSAGES.items()
]
