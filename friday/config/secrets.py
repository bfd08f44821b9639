"""Secrets that set-up saved, encrypted with Fernet.

The key is in the data folder and the secrets in the config folder, so a copy of one folder gives nothing away.
"""

import json
from pathlib import Path

from actors.common.storage.files import write_private
from friday import paths


class Unopenable(Exception):
    pass


def vault_path() -> Path:
    return paths.config_dir() / "secrets.enc"


def key_path() -> Path:
    return paths.data_dir() / "secrets.key"


def read_secrets() -> dict[str, str]:
    if not vault_path().exists():
        return {}
    from cryptography.fernet import Fernet, InvalidToken

    try:
        return dict(json.loads(Fernet(key_path().read_bytes()).decrypt(vault_path().read_bytes())))
    except (FileNotFoundError, InvalidToken, ValueError):
        raise Unopenable(
            f"{vault_path()} does not open with the key {key_path()}. "
            "Restore the key, or delete the first file and run friday init."
        ) from None


def write_secrets(secrets: dict[str, str]) -> None:
    from cryptography.fernet import Fernet

    if not vault_path().exists():
        paths.private(paths.data_dir())
        write_private(key_path(), Fernet.generate_key())
    write_private(vault_path(), Fernet(key_path().read_bytes()).encrypt(json.dumps(secrets).encode()))
