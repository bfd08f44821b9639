"""A real nginx on loopback, with certificates from an authority of its own."""

import subprocess
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.process import eventually, free_port, is_listening

NGINX = "/usr/sbin/nginx"


def _certificate(name, days, issuer=None):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, issued_by = (issuer[0], issuer[1].subject) if issuer else (key, subject)
    now, is_authority = datetime.now(UTC), name == "authority"
    builder = x509.CertificateBuilder(
        issued_by, subject, key.public_key(), x509.random_serial_number(), now - timedelta(30), now + timedelta(days)
    )
    builder = builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
    if is_authority:
        builder = builder.add_extension(x509.KeyUsage(*[False] * 5, True, True, False, False), critical=True)
    else:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    return key, builder.sign(signer, hashes.SHA256())


class Nginx:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.authority = folder, folder / "authority.pem"
        self._issuer = _certificate("authority", 365)
        self.authority.write_bytes(self._issuer[1].public_bytes(serialization.Encoding.PEM))
        self._servers, self._process = {}, None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def serve(self, rules="return 200 fine;", *, days=None, name="localhost", trusted=True):
        """The port that it will have. With `days`, that is for TLS."""
        port, tls = free_port(), ""
        if days is not None:
            key, certificate = _certificate(name, days, self._issuer if trusted else None)
            pem = serialization.Encoding.PEM
            secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            (path := self.folder / f"{port}.pem").write_bytes(secret + certificate.public_bytes(pem))
            tls = f" ssl; ssl_certificate {path}; ssl_certificate_key {path}"
        self._servers[port] = f"server {{ listen 127.0.0.1:{port}{tls}; {rules} }}"
        return port

    def start(self):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {self.folder}/{kind}; " for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {self.folder}/pid; events {{ worker_connections 1000; }}\n"
            f"http {{ access_log off; {temporary} {' '.join(self._servers.values())} }}"
        )
        self._process = subprocess.Popen([NGINX, "-e", self.folder / "errors", "-c", self.folder / "nginx.conf"])
        eventually(lambda: all(map(is_listening, self._servers)))

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
