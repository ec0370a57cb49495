"""Credentials, headers and certificates for a live server."""

import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path

from alarmbench.model.errors import refusal
from alarmbench.model.time import MINUTE

CREDENTIALS = "Set PROMETHEUS_TOKEN, or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD"


@dataclass(frozen=True)
class Access:
    """What a server needs besides its address."""

    headers: tuple[str, ...] = field(default=(), repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    time_limit: int = 2 * MINUTE


def headers_of(lines: tuple[str, ...], user: str, password: str) -> dict[str, str]:
    """Return the headers with the credentials. Those of the environment beat those of the address."""
    headers = {}
    for line in lines:
        if not (match := re.fullmatch(r"([\w-]+) *[:=] *([!-~](?:[ -~]*[!-~])?) *", line, re.ASCII)):
            raise refusal("--header", "it is no name and value", "Write it like 'X-Scope-OrgID: team-a'")
        headers[match[1].title()] = match[2]
    token = os.environ.get("PROMETHEUS_TOKEN", "").strip()
    if named := os.environ.get("PROMETHEUS_USERNAME"):
        user, password = named, os.environ.get("PROMETHEUS_PASSWORD", "")
    if token and named:
        raise refusal("the environment", "it holds both a token and a user name", CREDENTIALS)
    if not (token.isascii() and token.isprintable()):
        raise refusal("PROMETHEUS_TOKEN", "it holds characters that no token has", "Copy it again")
    if token:
        headers.setdefault("Authorization", f"Bearer {token}")
    elif user:
        headers.setdefault("Authorization", f"Basic {b64encode(os.fsencode(f'{user}:{password}')).decode()}")
    return headers


def tls_of(access: Access) -> tuple[str | bool, tuple[str, str] | None]:
    """Load the files once, so that a bad one is named before any request."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if access.key_file and not access.cert_file:
        raise refusal("--key-file", "it needs its certificate", "Add --cert-file")
    pair = (str(access.cert_file), str(access.key_file or access.cert_file)) if access.cert_file else None
    option = "--ca-file"
    try:
        if access.ca_file:
            context.load_verify_locations(access.ca_file)
        option = "--cert-file and --key-file"
        if pair:
            context.load_cert_chain(*pair, password="")
    except OSError as error:
        raise refusal(option, f"cannot be loaded ({error.strerror})", "Give unencrypted PEM files") from error
    return str(access.ca_file) if access.ca_file else True, pair
