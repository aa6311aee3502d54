"""Everything in the admin, in the order of its menu."""

from conversations.assistants.admin import AssistantAdmin, ServerAdmin, ToolAdmin
from conversations.assistants.models import Assistant, Tool, ToolServer
from conversations.governance.admin import (
    audit,
    audit_csv,
    erasing,
    holds,
    looks,
    overview,
    person,
    retention,
)
from conversations.governance.admin.memory import MemoryAdmin
from conversations.governance.admin.people import PeopleAdmin
from conversations.governance.admin.site import site
from conversations.governance.admin.wording import WordingAdmin
from conversations.governance.models import Wording
from conversations.memory.models import Fact
from conversations.operations.admin.pages import add_pages
from ragchat.accounts.models import User

_PERSON = "accounts/user/<uuid:user_id>/"
_CONVERSATION = _PERSON + "conversations/<uuid:conversation_id>/"

site.add_page("", overview.overview, "index", "Overview", "chart")

site.add_model(User, PeopleAdmin, "People’s data", "people")
site.add_page(_PERSON, person.person, "person")
site.add_page(_PERSON + "export/", person.export, "export")
site.add_page(_PERSON + "hold/", holds.place, "place-hold")
site.add_page(_PERSON + "hold/lift/", holds.lift, "lift-hold")
site.add_page(_PERSON + "memory/delete/", erasing.all_memory, "erase-memory")
site.add_page(_CONVERSATION, person.conversation, "conversation")
site.add_page(_CONVERSATION + "delete/", erasing.conversation, "erase-conversation")
site.add_page(_CONVERSATION + "turns/<uuid:turn_id>/", person.turn, "turn")
site.add_page(_CONVERSATION + "turns/<uuid:turn_id>/delete/", erasing.turn, "erase-turn")
site.add_page("reason/", looks.give_reason, "reason")

site.add_model(Fact, MemoryAdmin, "Memory review", "memory")

site.add_model(Assistant, AssistantAdmin, "Assistants", "compose")
site.add_model(ToolServer, ServerAdmin, "MCP servers", "screen")
site.add_model(Tool, ToolAdmin, "Tools", "check")

site.add_page("retention/", retention.retention, "retention", "Retention", "temporary")
site.add_page("retention/dry-run/", retention.dry_run, "dry-run")
site.add_page("retention/run/", retention.run, "purge")
site.add_page("retention/runs/<int:purge_id>/", retention.past_run, "past-run")

site.add_model(Wording, WordingAdmin, "Consent wording", "quote")

site.add_page("audit/", audit.log, "audit", "Audit log", "lock")
site.add_page("audit/verify/", audit.check, "verify")
site.add_page("audit/export/", audit_csv.export, "audit-csv")

add_pages(site)

urls = site.urls
