"""Brings what admins set (the models, safe tools, the A/B test) into this process's memory.

A thread looks every few seconds, so a turn makes no query for them and no message can be missed.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache

from django.db import connection

from conversations.answering.tuning import Trial, Tuning, use_trial
from conversations.memory.state import EMBED_AGAIN
from conversations.operations.connection import UnreadableKey, config_of
from conversations.operations.models import Experiment, ModelConnection
from conversations.operations.providers import stored_providers
from conversations.operations.recipients import (
    complete_earlier_consent,
    tool_recipients,
    worker_recipients,
)
from knowledge.ingestion.embedder_choice import take_up_choice
from knowledge.ingestion.reembedding import choose_afresh
from knowledge.ingestion.uploads import reembed_stale_documents
from ragchat.base.jobs import send_on_commit, stopping
from ragchat.base.threads import release_connection
from ragchat.inference.configured import use_connected
from ragchat.inference.providers import use_providers
from ragchat.inference.recipients import use_other_recipients

logger = logging.getLogger(__name__)

LOOK_SECONDS = 2
_looking = threading.Lock()  # or an older reading could overwrite a newer one


@cache
def follow_admin() -> None:
    refresh()
    complete_earlier_consent()
    for look in (refresh, switch_embedder):  # apart, since the second may have to download
        threading.Thread(
            target=_keep_looking, args=[look], name="admin settings", daemon=True
        ).start()


def refresh() -> None:
    with _looking:
        use_providers(stored_providers())
        stored = ModelConnection.objects.first()
        try:
            use_connected(config_of(stored) if stored else None)
        except UnreadableKey:  # a system check reports it, on the dashboard too
            use_connected(None)
        running = Experiment.objects.filter(running=True).first()
        use_trial(_trial_of(running) if running else None)
        use_other_recipients([*tool_recipients(), *worker_recipients()])


def switch_embedder() -> None:
    if take_up_choice():
        choose_afresh()
        reembed_stale_documents()
        send_on_commit(EMBED_AGAIN)


def _trial_of(experiment: Experiment) -> Trial:
    tunings = {arm: Tuning(**values) for arm, values in experiment.tunings.items()}
    return Trial(experiment.pk, tunings)


def _keep_looking(look: Callable[[], None]) -> None:
    was_failing = False
    while not stopping.wait(LOOK_SECONDS):
        try:
            look()
            release_connection()
            was_failing = False
        except Exception:
            if not was_failing:
                logger.exception("The admin's settings cannot be read; the last ones stay in use.")
            was_failing = True
            connection.close()
