"""Recognising the files that hold keys and passwords, under any of their names."""

from __future__ import annotations

import contextlib
import os
import re
import stat
from functools import cached_property
from pathlib import Path

# As found in a home folder. They count anywhere, since a backup or another user's home has them too.
_IN_HOME = {
    "SSH keys": ".ssh",
    "GPG or other keys": ".gnupg .pki .config/sops .config/age .step .acme.sh",
    "cloud credentials": ".aws .azure .oci .boto .s3cfg .terraform.d .terraformrc .vault-token .fly .cloudflared "
    ".config/gcloud .config/doctl .config/hcloud .config/rclone "
    ".rclone.conf .config/openstack .pulumi/credentials.json",
    "cluster credentials": ".kube .minikube .talos .config/helm .config/argocd",
    "registry or package credentials": ".docker .dockercfg .config/containers/auth.json .npmrc .yarnrc .yarnrc.yml "
    ".pypirc .config/pip .pip .config/pypoetry/auth.toml .cargo/credentials .cargo/credentials.toml .gem/credentials "
    ".m2/settings.xml .gradle/gradle.properties .composer/auth.json .config/composer/auth.json .nuget/NuGet .condarc",
    "saved logins": ".netrc .git-credentials .config/git/credentials .config/gh .config/hub .config/glab-cli .pgpass "
    ".my.cnf .mylogin.cnf .msmtprc .smbcredentials .authinfo "
    ".cache/huggingface/token .google_authenticator .Xauthority",
    "a keyring": ".local/share/keyrings .local/share/kwalletd .local/share/python_keyring .password-store .config/op "
    ".config/Bitwarden .config/1Password Library/Keychains",
    "a browser's profile": ".mozilla .thunderbird .librewolf .config/mozilla .config/google-chrome .config/chromium "
    ".config/BraveSoftware .config/microsoft-edge .config/vivaldi .config/opera snap/chromium snap/brave .var/app",
    "a shell's history": ".bash_history .zsh_history .histfile .local/share/fish .local/share/atuin .viminfo",
}
_BY_PATTERN = {
    "an .env file's secrets": r"(?i)/(?:[#.]?\.env(?:rc|[~#]|[._ -](?!example|sample|template|dist)[^/]*)?"
    r"|[^/]{1,255}\.env)$",
    "a shell's history": r"/\.\w{0,40}[_-]?history$",
    "a key": r"/id_(?:rsa|dsa|ecdsa|ed25519)[^/]*$|/ssh_host_\w{1,20}_key$|\.(?:key|p12|pfx|jks|keystore|ppk|ovpn)$"
    r"|^/etc/(?:ssl/private|wireguard|letsencrypt/(?:accounts|keys))(?:/|$)",
    "a keyring": r"\.(?:kdbx|keyring)$",
    "cluster credentials": r"/(?:kubeconfig[^/]*|k3s\.yaml)$|\.kubeconfig$|^/etc/(?:kubernetes|rancher)(?:/|$)",
    "passwords or tokens": r"^/etc/(?:g?shadow-?$|NetworkManager/system-connections|wpa_supplicant/|apt/auth\.conf)"
    r"|/run/(?:secrets|credentials)(?:/|$)|/\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini))?$"
    r"|\.tfstate(?:\.backup)?$|/(?:\.htpasswd|auth\.json|token\.json|wg\d{1,3}\.conf)$",
}
# Variables that move a store somewhere else.
_MOVED_BY = {
    "GNUPGHOME": "GPG or other keys",
    "PASSWORD_STORE_DIR": "a keyring",
    "KUBECONFIG": "cluster credentials",
    "DOCKER_CONFIG": "registry or package credentials",
    "AWS_SHARED_CREDENTIALS_FILE": "cloud credentials",
    "GOOGLE_APPLICATION_CREDENTIALS": "cloud credentials",
    "HISTFILE": "a shell's history",
}
_ENV_FILES = (".env", ".env.local", ".env.production")
_KINDS = {name: kind for kind, names in _IN_HOME.items() for name in names.split()}
_MOST_ENTRIES = 200


def store_by_name(path: str) -> str | None:
    """What an absolute path holds, going by its name alone."""
    if path.endswith(".pub"):
        return None
    parts = path.split("/")
    for at, part in enumerate(parts):
        if part.startswith(".") or part in ("snap", "Library"):
            for length in (1, 2, 3):
                if kind := _KINDS.get("/".join(parts[at : at + length])):
                    return kind
    return next((kind for kind, pattern in _BY_PATTERN.items() if re.search(pattern, path)), None)


def _identity(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


class CredentialStores:
    """It reads the disk, and holds for one call."""

    @cached_property
    def _known(self) -> dict[tuple[int, int], str]:
        """The owner's stores and their first entries by identity, which finds them behind links in either direction."""
        places = {Path.home() / name: kind for name, kind in _KINDS.items()}
        places.update({Path(os.environ[name]): kind for name, kind in _MOVED_BY.items() if os.environ.get(name)})
        known: dict[tuple[int, int], str] = {}
        for place, kind in places.items():
            entries = []
            with contextlib.suppress(OSError):
                entries = [place / name for name in os.listdir(place)[:_MOST_ENTRIES] if not name.endswith(".pub")]
            known.update(dict.fromkeys(filter(None, map(_identity, [place, *entries])), kind))
        return known

    def held_in(self, path: Path) -> str | None:
        """The kind of credentials at a path, if any."""
        real = Path(os.path.realpath(path))
        if kind := store_by_name(os.path.abspath(path)) or store_by_name(str(real)):
            return kind
        if real.suffix != ".pub":
            for identity in map(_identity, (real, *real.parents)):
                if identity in self._known:
                    return self._known[identity]
        return self._by_content_or_kin(real) if real.is_file() else None

    @staticmethod
    def _by_content_or_kin(file: Path) -> str | None:
        if _identity(file) in (_identity(file.with_name(name)) for name in _ENV_FILES):
            return "an .env file's secrets"
        status, start = file.stat(), b""
        with contextlib.suppress(OSError), file.open("rb") as content:
            start = content.read(1 << 14)
        if re.search(rb"(?m)^-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|^PuTTY-User-Key-File", start):
            return "a private key"
        # Its other names cannot be looked up, so its mode and its looks must tell.
        is_private = not status.st_mode & stat.S_IROTH or re.search(rb"(?m)^(?:export )?[A-Z][A-Z\d_]{0,200}=", start)
        return "what may be credentials under another name" if status.st_nlink > 1 and is_private else None
