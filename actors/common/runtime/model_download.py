"""Downloading a model's files, in a worker process."""

import fcntl
import hashlib
import io
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.file_download import http_get
from huggingface_hub.utils.tqdm import disable_progress_bars

from supervisors.job import Job

SHA256_DIGITS = 64


class Damaged(Exception):
    pass


def _checksum(path: Path, like: str) -> str:
    """The hub names a large file by its SHA-256, and a small one as git does."""
    digest = hashlib.sha256() if len(like) == SHA256_DIGITS else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


class _PartialFile(io.FileIO):
    """Tells its length as it grows."""

    def __init__(self, path: Path, report: Callable[[int], None]) -> None:
        super().__init__(path, "ab")
        self._report = report

    def write(self, chunk: Any) -> int:
        written = super().write(chunk)
        self._report(self.tell())
        return written


class Downloader(Job):
    def run(self, hub_url: str, proxy: str, repository: str, revision: str, files: list[str], folder: str) -> None:
        logging.disable()
        disable_progress_bars()
        os.umask(0o077)
        if proxy:
            os.environ.update(http_proxy=proxy, https_proxy=proxy, no_proxy="")
        for file in files:
            url = huggingface_hub.hf_hub_url(repository, file, revision=revision, endpoint=hub_url)
            # The owner's own token for the hub is not FRIDAY's to send.
            known = huggingface_hub.get_hf_file_metadata(url, token=False, timeout=60, endpoint=hub_url)
            if not (known.etag and known.etag.isalnum() and known.size):
                raise Damaged(f"the hub gives no checksum for {file}")
            self._download(url, Path(folder, file), known.etag, known.size)
            # All of a model's files come from one commit, even if its branch moves meanwhile.
            revision = known.commit_hash or revision

    def _download(self, url: str, target: Path, checksum: str, size: int) -> None:
        """What was fetched before an interruption is kept, and the next attempt goes on from there."""
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.{checksum[:12]}.partial")
        with _PartialFile(partial, lambda done: self.progress((done, size))) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if target.exists():
                partial.unlink(missing_ok=True)
                return
            http_get(url, file, resume_size=file.seek(0, os.SEEK_END), expected_size=size)
            os.fsync(file.fileno())
            if _checksum(partial, checksum) != checksum:
                partial.unlink()
                raise Damaged(f"{target.name} arrived damaged: its checksum is wrong")
            partial.rename(target)
