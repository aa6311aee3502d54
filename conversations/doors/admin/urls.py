"""Everything in the admin, in the order of its menu."""

from conversations.assistants.models import Assistant, Tool, ToolServer
from conversations.doors.admin import (
    access_reasons,
    audit,
    chat_model,
    comments,
    dashboard,
    dictation,
    embedder,
    erasing,
    experiments,
    leaks,
    mail,
    organisation,
    overview,
    person,
    providers,
    receipts,
    retention,
)
from conversations.doors.admin.assistants import AssistantAdmin, ServerAdmin, ToolAdmin
from conversations.doors.admin.memory import MemoryAdmin
from conversations.doors.admin.people import PeopleAdmin
from conversations.doors.admin.site import site
from conversations.doors.admin.wording import WordingAdmin
from conversations.governance.models import Wording
from conversations.memory.models import Fact
from ragchat.accounts.models import User

_PERSON = "accounts/user/<uuid:user_id>/"
_CONVERSATION = _PERSON + "conversations/<uuid:conversation_id>/"

site.add_page("", overview.overview, "index", "Overview", "chart")

site.add_model(User, PeopleAdmin, "People’s data", "people")
site.add_page(_PERSON, person.person, "person")
site.add_page(_PERSON + "export/", person.export, "export")
site.add_page(_PERSON + "hold/", person.hold, "place-hold")
site.add_page(_PERSON + "hold/lift/", person.end_hold, "lift-hold")
site.add_page(_PERSON + "memory/delete/", erasing.all_memory, "erase-memory")
site.add_page(_CONVERSATION, person.conversation, "conversation")
site.add_page(_CONVERSATION + "delete/", erasing.conversation, "erase-conversation")
site.add_page(_CONVERSATION + "turns/<uuid:turn_id>/", person.turn, "turn")
site.add_page(_CONVERSATION + "turns/<uuid:turn_id>/delete/", erasing.turn, "erase-turn")
site.add_page("reason/", access_reasons.give_reason, "reason")

site.add_model(Fact, MemoryAdmin, "Memory review", "memory")

site.add_model(Assistant, AssistantAdmin, "Assistants", "compose")
site.add_model(ToolServer, ServerAdmin, "MCP servers", "screen")
site.add_model(Tool, ToolAdmin, "Tools", "check")

site.add_page("retention/", retention.retention, "retention", "Retention", "temporary")
site.add_page("retention/undo/", retention.undo, "undo-retention")
site.add_page("retention/run/", retention.run, "purge")
site.add_page("retention/runs/<int:purge_id>/", retention.past_run, "past-run")

site.add_model(Wording, WordingAdmin, "Consent wording", "quote")

site.add_page("leaks/", leaks.leaks, "leaks", "Leaks", "shield")
site.add_page("leaks/<uuid:document_id>/", leaks.sightings, "sightings")

site.add_page("receipts/", receipts.listing, "receipts", "Receipts", "file")
site.add_page("receipts/<int:entry_number>/", receipts.one, "receipt")

site.add_page("audit/", audit.log, "audit", "Audit log", "lock")
site.add_page("audit/verify/", audit.check, "verify")
site.add_page("audit/export/", audit.export, "audit-csv")

site.add_page("dashboard/", dashboard.dashboard, "dashboard", "Dashboard", "pulse")
site.add_page("dashboard/retry/", dashboard.retry, "retry-jobs")
site.add_page("dashboard/comments/", comments.everybodys, "comments")
site.add_page("dashboard/comments/<uuid:rating_id>/", comments.one, "comment")
site.add_page("model/", chat_model.chat_model, "chat-model", "Chat model", "plug")
site.add_page("model/test/", chat_model.test, "test-model")
site.add_page("model/disconnect/", chat_model.disconnect, "disconnect-model")
site.add_page("providers/", providers.listing, "providers", "Providers", "fork")
site.add_page("providers/new/", providers.edit, "provider")
site.add_page("providers/<uuid:provider_id>/", providers.edit, "provider")
site.add_page("providers/<uuid:provider_id>/delete/", providers.delete, "delete-provider")
site.add_page("embedder/", embedder.choose, "embedder", "Search languages", "search")
site.add_page("dictation/", dictation.dictation, "dictation", "Dictation", "microphone")
site.add_page("dictation/whisper/", dictation.use_whisper, "dictation-whisper")
site.add_page("dictation/off/", dictation.turn_off, "dictation-off")
site.add_page("tests/", experiments.tests, "experiments", "A/B test", "fork")
site.add_page("tests/stop/", experiments.stop, "stop-experiment")
site.add_page("mail/", mail.mail, "mail", "Email", "mail")
site.add_page("mail/test/", mail.test, "test-mail")
site.add_page("mail/retry/", mail.retry, "retry-mail")
site.add_page("mail/off/", mail.turn_off, "mail-off")
site.add_page("organisation/", organisation.organisation, "organisation", "Organisation", "pencil")

urls = site.urls
