"""Fetches a local model once, by its hub name or from a folder, and caches it converted."""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string
from filelock import FileLock


@dataclass(frozen=True)
class Family:
    title: str
    converter: str  # imported only when needed, as that is slow
    setting: str  # where an operator names a folder
    needs: tuple[str, ...] = ("config.json", "tokenizer.json")
    may_have: tuple[str, ...] = ()


BERT = Family(
    "BERT",
    "ragchat.inference.conversion.convert_bert",
    "RAGCHAT_EMBEDDER or RAGCHAT_RERANKER",
    may_have=(
        "sentence_bert_config.json",
        "config_sentence_transformers.json",
        "1_Pooling/config.json",
    ),
)
WHISPER = Family(
    "Whisper",
    "ragchat.inference.whisper_conversion.convert_whisper",
    "RAGCHAT_WHISPER",
    needs=("config.json", "tokenizer.json", "generation_config.json"),
)


def model_id(name: str) -> str:
    """Tells models apart. A folder's weights can change under one name, so they count too."""
    weights = Path(name).expanduser() / "model.safetensors"
    if not weights.is_file():
        return name
    with weights.open("rb") as file:
        return f"{weights.parent.name[:80]}@{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"


def converted_model(name: str, family: Family = BERT) -> Path:
    cache = Path(settings.MODEL_CACHE)
    target = cache / re.sub(r"[^\w.@-]+", "--", model_id(name))
    if target.exists():
        return target
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _convert(name, family, Path(scratch) / "model").rename(target)
    return target


def description(folder: Path, file: str) -> dict[str, Any]:
    path = folder / "source" / file
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def _checkpoint(name: str, family: Family) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        _check_family(name, family, folder)
        return folder
    from huggingface_hub import hf_hub_download, snapshot_download

    print(f"Downloading {name} (once)", file=sys.stderr, flush=True)
    with _downloading(name, family):
        config = Path(str(hf_hub_download(name, "config.json")))
    _check_family(name, family, config.parent)  # before hundreds of megabytes are fetched
    with _downloading(name, family):
        # On its own, so that the progress bar counts its bytes.
        hf_hub_download(name, "model.safetensors")
        return Path(str(snapshot_download(name, allow_patterns=[*family.needs, *family.may_have])))


@contextmanager
def _downloading(name: str, family: Family) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, its storage and a proxy each have errors of their own
        raise ImproperlyConfigured(
            f"The model {name} could not be downloaded ({type(error).__name__}). Check the name, "
            "and that huggingface.co and the hosts under hf.co, which hold the weights, can be "
            f"reached. Or copy the model here and set {family.setting} to its folder."
        ) from error


def _check_family(name: str, family: Family, checkpoint: Path) -> None:
    if not (checkpoint / "config.json").is_file():
        raise ImproperlyConfigured(f"The model {name} has no config.json.")
    config = json.loads((checkpoint / "config.json").read_bytes())
    activation = config.get("hidden_act", config.get("activation_function"))
    if (config.get("model_type"), activation) != (family.title.lower(), "gelu"):
        raise ImproperlyConfigured(
            f"The model {name} is not a {family.title} model, so cannot run here."
        )


def _convert(name: str, family: Family, target: Path) -> Path:
    import ml_dtypes  # noqa: F401 (it teaches NumPy the bfloat16 of some checkpoints)

    checkpoint = _checkpoint(name, family)
    for file in (*family.needs, "model.safetensors"):
        if not (checkpoint / file).is_file():
            raise ImproperlyConfigured(f"The model {name} has no {file}.")
    for file in (*family.needs, *family.may_have):
        if (checkpoint / file).is_file():
            (target / "source" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(checkpoint / file, target / "source" / file)
    import_string(family.converter)(checkpoint, target)
    return target
