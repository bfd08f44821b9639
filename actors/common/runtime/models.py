"""Pretrained models, from a folder or from the hub on first use."""

from collections.abc import Callable, Iterable
from pathlib import Path

from actors.common.settings import Settings
from actors.common.text.formatting import one_line
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal
from supervisors.worker import JobFailed, Worker, WorkerLost

JOB = "actors.common.runtime.model_download:Downloader"
SILENCE_SECONDS = 120
EMBEDDING_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
# What FRIDAY was tested with. A model that the owner names is taken as it is on the day.
_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
}


def revision_of(name: str) -> str:
    return _REVISIONS.get(name, "main")


def model_folder(settings: Settings, name: str) -> Path:
    """A name is a path, or a repository on the hub."""
    return Path(name).expanduser() if _is_path(name) else settings.data_dir / "models" / name


def embedding_folder(settings: Settings) -> str | None:
    """Once the model is there."""
    folder = model_folder(settings, settings.embedding_model)
    return str(folder) if all((folder / file).exists() for file in EMBEDDING_FILES) else None


def _is_path(name: str) -> bool:
    return name.startswith(("/", "~"))


def fetch_model(
    settings: Settings, worker: Worker, name: str, files: Iterable[str], progress: Callable[[str], None]
) -> Path:
    folder = model_folder(settings, name)
    missing = [file for file in files if not (folder / file).exists()]
    if not missing:
        return folder
    if _is_path(name):
        raise Refusal(f"The model folder {folder} has no {missing[0]}.")
    wanted = {"repository": name, "revision": revision_of(name), "files": missing, "folder": str(folder)}
    route = {"hub_url": settings.hub_url.rstrip("/"), "proxy": settings.proxy}
    try:
        worker.call(
            JOB,
            wanted | route,
            deadline=SILENCE_SECONDS,
            progress=lambda sizes: progress(" of ".join(map(size, sizes))),
        )
    except (JobFailed, WorkerLost) as error:
        raise Refusal(f"I could not download the model {name} ({one_line(str(error), 150)}).") from None
    return folder
