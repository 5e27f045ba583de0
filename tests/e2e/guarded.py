"""Servers that ask for tokens, and the certificates of those that speak TLS."""

import signal
import subprocess

from imports import eventually

ROLES = ("read", "write", "admin")
SECRETS = {role: f"{role[0]}-7f3a9c1e5b2d4f60-{len(role)}x" for role in ROLES}


def tokens_toml(secrets=SECRETS):
    """A token for each role, named after it: "the-read", and so on."""
    entry = '[[tokens]]\nname = "the-{0}"\nsecret = "{1}"\nrole = "{0}"\n'
    return "".join(entry.format(role, secret) for role, secret in secrets.items())


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def ask(server, secret, method, path, body=None, **query):
    return server.request(method, path, body, bearer(secret) if secret else {}, **query)


def reload(server):
    """Sends SIGHUP, and returns the line that the server logs about it."""

    def outcomes():
        return [line for line in server.log.read_text().splitlines() if "on SIGHUP" in line]

    before = len(outcomes())
    server.process.send_signal(signal.SIGHUP)
    return eventually(lambda: outcomes()[before:])[0]


def certify(folder, name, names="IP:127.0.0.1,DNS:localhost"):
    """Makes a self-signed certificate, and returns its file and its key's."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={names}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key
