"""Pretrained models, from a folder or from the hub on first use."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

import httpx

from actors.common.runtime.actor import Shared
from actors.common.runtime.http import timeout, trouble
from actors.common.storage.files import replacing
from actors.common.text.formatting import size
from actors.common.toolkit.tool import Refusal

_downloading = threading.Lock()


def model_folder(shared: Shared, name: str) -> Path:
    """A name is a path, or a repository on the hub."""
    return Path(name).expanduser() if name.startswith(("/", "~")) else shared.settings.data_dir / "models" / name


def fetch_model(shared: Shared, name: str, files: Iterable[str], progress: Callable[[str], None]) -> Path:
    folder = model_folder(shared, name)
    for file in files:
        if not (folder / file).exists() and name.startswith(("/", "~")):
            raise Refusal(f"The model folder {folder} has no {file}.")
        if not (folder / file).exists():
            with _downloading:
                _download(
                    shared, f"{shared.settings.hub_url.rstrip('/')}/{name}/resolve/main/{file}", folder / file, progress
                )
    return folder


def _download(shared: Shared, url: str, path: Path, progress: Callable[[str], None]) -> None:
    if path.exists():
        return
    try:
        with shared.http.stream("GET", url, follow_redirects=True, timeout=timeout(120)) as response:
            if response.status_code != 200:
                raise Refusal(f"The model hub has no {url} for me (HTTP {response.status_code}).")
            whole = int(response.headers.get("content-length", 0))
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(path, 0o600) as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    progress(size(file.tell()) + f" of {size(whole)}" * bool(whole))
    except httpx.HTTPError as error:
        raise Refusal(f"I could not download the model ({trouble(error)}).") from None
