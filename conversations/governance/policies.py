"""How each table is exported, erased and retained. A test fails if one is missing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    exported: str
    erased: str
    retained: str
    person: str = ""  # the column that says whose a row is; erasing them must leave no such row
    counted_as: str = ""  # what a receipt calls its rows


_IMPERSONAL = Policy("never: it is about nobody", "never", "as long as the store")
_WITH_DOCUMENT = Policy("never: it is the organisation's", "with its document", "until erased")
_SET_UP_BY_ADMINS = Policy("never: it is the organisation's", "by an admin", "until deleted")

POLICIES = {
    "accounts.User": Policy(
        "name, address, role and dates", "with the account", "until erased", "id", "accounts"
    ),
    "accounts.UserKey": Policy(
        "never: a secret", "with the account", "until erased", "user", "keys"
    ),
    "accounts.ApiToken": Policy(
        "name and dates", "with the account", "until revoked", "user", "tokens"
    ),
    "accounts.SecondFactor": Policy("its date", "with the account", "until removed", "user"),
    "accounts.RecoveryCode": Policy(
        "never: a secret", "with its factor", "until used or renewed", "factor__user"
    ),
    "accounts.FactorRule": _IMPERSONAL,
    "accounts.Invitation": Policy(
        "never: a secret", "with its inviter", "until used, or 7 days", "invited_by", "invitations"
    ),
    "accounts.AccountLink": Policy(
        "never: a secret", "with the account", "until used, or an hour", "owner"
    ),
    "accounts.Letter": Policy(
        "never: it is work to do", "with the account", "until sent, or 7 days", "owner"
    ),
    "accounts.MailServer": Policy("never: a secret", "by an admin", "until turned off"),
    "accounts.Organisation": _SET_UP_BY_ADMINS,
    "accounts.Group": Policy("never: it is the organisation's", "by an admin", "until deleted"),
    "accounts.Membership": Policy(
        "the group's name", "with the account or the group", "until removed", "user", "memberships"
    ),
    "accounts.Identity": Policy(
        "issuer, subject and date", "with the account", "until erased", "user", "identities"
    ),
    "accounts.Applicant": Policy(
        "never: they have no account",
        "when they are admitted",
        "30 days; a refusal, unnamed, lasts",
    ),
    "accounts.Admission": _SET_UP_BY_ADMINS,
    "accounts.SignIn": Policy("never: a secret", "with its session", "as its session", "user"),
    "sessions.Session": Policy(
        "never: a secret",
        "with the account",
        "until sign-out, or 14 days",
        "signin__user",
        "sessions",
    ),
    "admin.LogEntry": Policy("never: it stays empty", "with the account", "as it", "user"),
    "audit.AuditEntry": Policy(
        "the entries by and about the person",
        "never: it holds no content",
        "by the retention period",
    ),
    "audit.AuditHead": _IMPERSONAL,
    "audit.RetiredKey": _IMPERSONAL,
    "audit.Store": _IMPERSONAL,
    "auth.Group": _IMPERSONAL,
    "auth.Permission": _IMPERSONAL,
    "contenttypes.ContentType": _IMPERSONAL,
    "knowledge.Collection": Policy(
        "never: it is the organisation's", "by staff, once empty", "until deleted"
    ),
    "knowledge.Feed": Policy("never: it may hold a secret", "by staff", "until deleted"),
    "knowledge.FeedFile": Policy(
        "never: it is the organisation's", "with its source", "as it, to keep what was deleted out"
    ),
    "knowledge.Grant": Policy(
        "never: it is about nobody", "with its collection or group", "until withdrawn"
    ),
    "knowledge.EmbedderChoice": _IMPERSONAL,
    "knowledge.IndexState": _IMPERSONAL,
    "knowledge.Document": Policy(
        "its id and dates, to its owner", "by staff; its owner, with their account", "until erased"
    ),
    "knowledge.Edition": _WITH_DOCUMENT,
    "knowledge.LooseFile": Policy("never: it is work to do", "with its file", "until done"),
    "knowledge.Passage": _WITH_DOCUMENT,
    "knowledge.Sighting": Policy(
        "whole", "with the account", "a year after its last day, or while on hold", "owner"
    ),
    "knowledge.VerifiedAnswer": _WITH_DOCUMENT,
    "knowledge.Tag": _WITH_DOCUMENT,
    "knowledge.Term": _WITH_DOCUMENT,
    "conversations.Conversation": Policy(
        "whole",
        "by itself, or with the account",
        "by the retention period",
        "owner",
        "conversations",
    ),
    "conversations.Turn": Policy(
        "whole",
        "by itself, or with its question or conversation",
        "as its conversation",
        "owner",
        "turns",
    ),
    "conversations.Source": Policy(
        "with its answer",
        "with its answer, its document or its attachment",
        "as its answer",
        "owner",
        "sources",
    ),
    "conversations.Basis": Policy(
        "with its answer", "with its answer, or the answer's words", "as its answer", "owner"
    ),
    "conversations.Attachment": Policy(
        "whole",
        "by itself, with its project, or when its conversation is cleared or erased",
        "as its conversation or project",
        "owner",
        "attachments",
    ),
    "conversations.AttachmentPiece": Policy("as a file", "with its attachment", "as it", "owner"),
    "conversations.AttachmentPassage": Policy(
        "never: it is made from its file", "with its attachment", "as it", "owner"
    ),
    "conversations.Picture": Policy(
        "never: it is made from its file", "with its attachment", "as it", "owner"
    ),
    "conversations.Share": Policy(
        "all but its id, which opens it",
        "when it is revoked, or its conversation is cleared or erased",
        "as its conversation",
        "owner",
        "shared_links",
    ),
    "conversations.Import": Policy("never: it is work to do", "with the account", "a day", "owner"),
    "conversations.ImportPiece": Policy(
        "never: it is work to do", "with the account", "until its import ends", "owner"
    ),
    "conversations.UsedTurn": Policy(
        "with its answer", "with either turn", "as its answer", "answer__owner"
    ),
    "conversations.SentQuestion": Policy(
        "with its question",
        "when taken back, or with either turn",
        "as its answer",
        "answer__owner",
        "sent_questions",
    ),
    "conversations.Report": Policy(
        "with its question",
        "with what was sent; its copy of the answer, when any of that answer is",
        "as its answer",
        "owner",
    ),
    "conversations.TeamReply": Policy(
        "with its question", "with what was sent", "as its answer", "owner"
    ),
    "conversations.AnswerCheck": Policy(
        "never: it is the organisation's", "by staff, or with its document", "until deleted"
    ),
    "conversations.Trace": Policy(
        "with its answer",
        "with its answer, or a turn that it used",
        "by the retention period",
        "owner",
        "traces",
    ),
    "conversations.Project": Policy(
        "whole", "by itself, or with the account", "until erased", "owner", "projects"
    ),
    "conversations.ImportedTurn": Policy("with its turn", "with its turn", "as its turn", "owner"),
    "conversations.Tombstone": Policy(
        "never: it is only an id", "with the account", "until its row is imported again", "owner"
    ),
    "assistants.Assistant": _SET_UP_BY_ADMINS,
    "assistants.ToolServer": _SET_UP_BY_ADMINS,
    "assistants.ModelProvider": Policy("never: a secret", "by an admin", "until deleted"),
    "assistants.Tool": _SET_UP_BY_ADMINS,
    "assistants.Step": Policy("with its answer", "with its answer", "as it", "owner", "steps"),
    "memory.MemoryState": Policy("the choice and its date", "with the account", "as it", "owner"),
    "memory.Fact": Policy(
        "whole",
        "by itself, with its last source, or when memory is turned off",
        "by the retention period, or until a passing one expires",
        "owner",
        "facts",
    ),
    "memory.FactSource": Policy("with its fact", "with its fact or turn", "as they", "owner"),
    "memory.Summary": Policy(
        "whole", "with any turn that it covers", "as its conversation", "owner", "summaries"
    ),
    "memory.RecallEntry": Policy(
        "never: it is made from its turn",
        "with its turn, or when memory is turned off",
        "as its turn",
        "owner",
        "recall_entries",
    ),
    "memory.Learning": Policy("with its turn", "with its turn", "as its turn", "owner"),
    "memory.UsedMemory": Policy(
        "with its answer", "with its answer, or what it used", "as its answer", "answer__owner"
    ),
    "operations.Rating": Policy(
        "with its answer", "by itself, or with its answer", "as its answer", "owner", "ratings"
    ),
    "operations.Participant": Policy("whole", "with the account", "as it", "owner"),
    "operations.Experiment": _IMPERSONAL,
    "operations.Pulse": Policy("never: it is about nobody", "with its worker", "a day after that"),
    "operations.Tally": Policy("never: it is about nobody", "never", "hours for two days"),
    "operations.ModelConnection": Policy("never: a secret", "by an admin", "until disconnected"),
    "operations.Transcriber": Policy("never: a secret", "by an admin", "until turned off"),
    "governance.Wording": Policy("with the consent given to it", "never", "as long as the store"),
    "governance.ConsentRecord": Policy(
        "whole", "with the account", "as it", "owner", "consent_records"
    ),
    "governance.Hold": Policy("its date", "when it is lifted", "until lifted", "owner"),
    "governance.HeldRow": Policy(
        "whole", "when the hold is lifted", "as the hold", "owner", "held_rows"
    ),
    "governance.Erasure": Policy("never: it is work to do", "when it is done", "until done"),
    "governance.ErasureCheck": Policy(
        "never: its audit entry is", "its owner, with their account", "as its audit entry"
    ),
    "governance.LedgerMark": _IMPERSONAL,
    "governance.Retention": Policy("whole", "with the account", "until changed", "owner"),
    "governance.Purge": Policy("never: it is about nobody", "by retention", "a year"),
    "governance.Look": Policy("whole", "with the account", "as it", "owner"),
    "governance.Inquiry": Policy("whole", "with the admin's account", "as it", "owner"),
    "memory.MemoryJob": Policy(
        "never: it is work to do", "with its conversation", "until done", "conversation__owner"
    ),
}
