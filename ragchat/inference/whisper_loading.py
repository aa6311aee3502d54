"""Keeps one Whisper model in this process, loaded on a thread that no request owns.

A web machine that shares no model cache with the workers has to download it first.
"""

import logging
import threading
from concurrent.futures import Future, wait

from ragchat.base.errors import Unavailable
from ragchat.inference.whisper import Whisper

logger = logging.getLogger(__name__)

WAIT_SECONDS = 15

_lock = threading.Lock()
_models: dict[str, Future[Whisper]] = {}


def start_loading(name: str) -> Future[Whisper]:
    """It returns at once. A model that failed to load is tried again."""
    with _lock:
        model = _models.get(name)
        if model is None or (model.done() and model.exception()):
            _models.clear()
            model = _models[name] = Future()
            threading.Thread(target=_load, args=[name, model], name="whisper", daemon=True).start()
        return model


def loaded(name: str) -> Whisper:
    model = start_loading(name)
    if not wait([model], WAIT_SECONDS).done:
        raise Unavailable("This server is still loading the speech model. Try again in a minute.")
    if model.exception():
        raise Unavailable("This server could not load the speech model. Tell an admin.")
    return model.result()


def unload() -> None:
    with _lock:
        _models.clear()


def _load(name: str, model: Future[Whisper]) -> None:
    try:
        model.set_result(Whisper(name))
    except Exception as cause:  # a full disk or a damaged file: each library has its own errors
        logger.exception("The speech model %s could not be loaded.", name)
        model.set_exception(cause)
