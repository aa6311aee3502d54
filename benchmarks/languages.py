"""How well an embedder finds answers across languages, and whether the gate then lets them by.

The set is small, and a language model wrote it: it shows large differences only.
"""
# ruff: noqa: E501

from collections import defaultdict

from benchmarks.store import opened_store, options

# A document's language and text, a question in that language, and one in another.
CASES = [
    ("en", "Items can be returned within 30 days with a receipt.", "How long do I have to send something back?", "Wie lange kann ich einen Artikel zurückgeben?"),
    ("en", "Refunds reach your card in 5 to 7 business days.", "When will I get my money?", "¿Cuánto tarda el reembolso?"),
    ("en", "Employees receive 25 days of paid holiday a year.", "How much vacation do staff get?", "Combien de jours de congés payés ont les salariés ?"),
    ("en", "Passwords must be changed every three months.", "How often do I need a new password?", "密码多久需要更换一次？"),
    ("en", "The canteen serves lunch from noon until two.", "When can I eat lunch?", "食堂の昼食は何時からですか？"),
    ("en", "Dogs are not allowed in the office, except guide dogs.", "Can I bring my dog to work?", "Можно ли привести собаку в офис?"),
    ("en", "Report a lost laptop to the help desk within one hour.", "What do I do if my laptop is missing?", "Was mache ich, wenn ich meinen Rechner verloren habe?"),
    ("en", "Salaries are paid on the last Friday of each month.", "When is payday?", "¿Qué día se paga el sueldo?"),
    ("de", "Parkplätze hinter dem Gebäude kosten zwei Euro pro Stunde.", "Was kostet das Parken?", "How much does parking cost?"),
    ("de", "Wer krank ist, braucht ab dem dritten Tag ein ärztliches Attest.", "Wann brauche ich eine Krankschreibung vom Arzt?", "When do I need a doctor's note?"),
    ("fr", "La bibliothèque est fermée le dimanche et les jours fériés.", "La bibliothèque ouvre-t-elle le dimanche ?", "Is the library open on Sundays?"),
    ("fr", "Les billets de train sont remboursés en seconde classe uniquement.", "Puis-je voyager en première classe en train ?", "Can I claim a first class rail ticket?"),
    ("es", "En caso de incendio, use las escaleras y nunca el ascensor.", "¿Qué hago si hay fuego?", "What should I do in a fire?"),
    ("es", "Se puede trabajar desde casa dos días por semana.", "¿Cuántos días puedo teletrabajar?", "How many days can I work from home?"),
    ("zh", "会议室可以提前两周预订。", "怎么预订会议室？", "How far ahead can I book a meeting room?"),
    ("zh", "所有产品的保修期为两年。", "保修期有多长？", "How long is the warranty?"),
    ("ja", "五千円以上のご注文は送料無料です。", "送料はいくらから無料ですか？", "When is shipping free?"),
    ("ja", "駐輪場は地下一階にあり、自転車は無料で停められます。", "自転車はどこに停められますか？", "Where can I leave my bicycle?"),
    ("ru", "Спортзал открыт для сотрудников с шести утра.", "Во сколько открывается спортзал?", "What time does the gym open?"),
    ("ru", "Посетители должны показать паспорт при входе.", "Какой документ нужен посетителю?", "What ID must visitors show?"),
]  # fmt: skip
OFF_TOPIC = [
    "Who won the 1998 World Cup?",
    "How do I bake sourdough bread?",
    "Wie hoch ist der höchste Berg der Welt?",
    "Qui a peint la Joconde ?",
    "¿Cuántas lunas tiene Júpiter?",
    "恐龙是什么时候灭绝的？",
    "富士山の高さは？",
    "Кто написал «Войну и мир»?",
]


def main():
    parser = options(__doc__)
    parser.add_argument("--embedder", default="")
    asked = parser.parse_args()
    with opened_store(asked.profile, RAGCHAT_EMBEDDER=asked.embedder):
        from django.core.files.base import ContentFile

        from knowledge.ingestion.uploads import ingest_next, pending_documents
        from knowledge.library.documents import add_document
        from ragchat.accounts.users import add_user, new_user

        user = add_user(new_user("asker", None), "member")
        outcomes = defaultdict(list)
        for number, (_, text, *_) in enumerate(CASES):
            add_document(f"{number}.txt", ContentFile(text.encode()), None)
            ingest_next(pending_documents())
        for language, text, same, across in CASES:
            english = language == "en"
            outcomes["English" if english else "another language"].append(ask(user, same, text))
            kind = "another, of English" if english else "English, of another"
            outcomes[kind].append(ask(user, across, text))
        outcomes["off topic"] = [ask(user, question, None) for question in OFF_TOPIC]
        print(f"{'Asked in':22}{'cases':>7}{'first':>7}{'quoted':>8}{'to a model':>12}")
        for kind, rows in outcomes.items():
            first, quoted, passed = map(sum, zip(*rows, strict=True))
            print(f"{kind:22}{len(rows):7}{first:7}{quoted:8}{passed:12}")


def ask(user, question, answer):
    """Whether the answer ranks first, is quoted (anything, if there is none), and may be sent on."""
    from conversations.answering.evidence import gather_evidence
    from conversations.answering.gate import TO_ASK_A_MODEL, Gate
    from conversations.answering.quoting import quote
    from conversations.history.window import Window
    from knowledge.search.shelf import Shelf

    evidence = gather_evidence(Shelf(user), question, Window())
    reply = quote(evidence)
    quoted = [hit.text for hit in reply.sources]
    return (
        [hit.text for hit in evidence.found.hits[:1]] == [answer],
        answer in quoted if answer else bool(quoted),
        Gate(evidence).margin(TO_ASK_A_MODEL) >= 0,
    )


if __name__ == "__main__":
    main()
