"""Requests to a live server's HTTP API. They only read."""

import os
import re
import ssl
import time
from contextlib import suppress
from urllib.parse import parse_qsl, quote_plus, unquote, urlencode, urlsplit

import msgspec
import requests
import urllib3

from alarmbench.formats.prometheus.access import CREDENTIALS, Access, headers_of, tls_of
from alarmbench.model import limits
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.time import SECOND
from alarmbench.model.words import clip

_PAUSES = (0.5, 1.0, 2.0)  # seconds before each further attempt
_LONGEST_PAUSE = 60
_LONGEST_ADDRESS = 2_000  # a longer query goes by POST
_PASSING = (429, 500, 502, 503)
_TOO_MUCH = re.compile(r"too many|too large|too big|exceed|more than|timed out|timeout|memory", re.IGNORECASE)


class ServerError(InputError):
    """The server cannot be used, whatever the query."""


class QueryError(Exception):
    """The server refused a query, in these words."""


class TooMuchError(QueryError):
    """A shorter range may do."""


class SilenceError(TooMuchError, ServerError):
    """The time limit passed without a word from the server."""


class Body(msgspec.Struct, rename="camel"):
    status: str
    data: msgspec.Raw = msgspec.Raw(b"null")
    error: str = ""
    error_type: str = ""
    warnings: list[str] | None = None
    infos: list[str] | None = None
    is_partial: bool = False


class Connection:
    def __init__(self, url: str, access: Access) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        # An @ after the host ends a password that holds /, ? or #, whose start would pass for the port.
        is_split = "@" in url.partition(parts.netloc)[2] if parts.netloc else True
        if parts.scheme not in ("http", "https") or not parts.hostname or is_split or parts.fragment:
            raise refusal(
                "--prometheus", "not the address of a server", "Write it like http://localhost:9090"
            )
        path = parts.path.rstrip("/").removesuffix("/api/v1")
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self.seconds = access.time_limit / SECOND
        self._parameters = parse_qsl(parts.query)
        self._headers = headers_of(
            access.headers, unquote(parts.username or ""), unquote(parts.password or "")
        )
        self._verify, self._certificate = tls_of(access)
        self._session = requests.Session()
        # What sets this reader's view apart from another's. It holds secrets, so only its hash is kept.
        self.viewpoint = repr((self.name, self._parameters, sorted(self._headers.items()), self._certificate))
        self._secrets = [
            *(word for value in self._headers.values() for word in (value, value.split()[-1])),
            *(text for _, value in self._parameters for text in (value, quote_plus(value))),
            unquote(parts.password or ""),
            os.environ.get("PROMETHEUS_PASSWORD", ""),
        ]

    def close(self) -> None:
        self._session.close()

    def ask(self, endpoint: str, parameters: dict[str, str], *, retries: bool = True) -> Body:
        """Return a successful response. A failure that may pass is tried again."""
        for pause in _PAUSES if retries else ():
            try:
                return self._attempt(endpoint, parameters)
            except _PassingError as error:
                time.sleep(pause if error.wait is None else min(error.wait, _LONGEST_PAUSE))
        return self._attempt(endpoint, parameters, is_last=True)

    def without_secrets(self, words: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            words = words.replace(secret, "***") if len(secret) > 3 else words
        return clip(" ".join(words.split()).rstrip("."), 300)

    def _attempt(self, endpoint: str, parameters: dict[str, str], *, is_last: bool = False) -> Body:
        response, content = self._send(endpoint, parameters)
        status, body = response.status_code, None
        with suppress(msgspec.DecodeError, RecursionError):
            body = msgspec.json.decode(content, type=Body)
        if body and body.status == "success" and status == 200:
            return body
        text = body.error if body else re.sub(r"<[^<>]*>", " ", content[:5000].decode(errors="replace"))
        words = self.without_secrets(text)
        said = f"HTTP {status}" + f": {words}" * bool(words)
        if status in (401, 403):
            remedy = f"{CREDENTIALS}; or, if it wants a tenant, add --header 'X-Scope-OrgID: NAME'"
            raise ServerError(refusal(self.name, f"access was refused ({said})", remedy))
        is_verdict = body is not None and status in (200, 400, 422, 500)
        if status in (413, 504) or (
            body and status != 429 and _TOO_MUCH.search(f"{words} {body.error_type}")
        ):
            raise TooMuchError(words or said)
        if is_verdict and (status != 500 or is_last):
            raise QueryError(words)
        if status in _PASSING:
            remedy = "Try again when the server is less busy"
            raise _PassingError(refusal(self.name, f"it kept failing ({said})", remedy), response)
        if status == 200 and not content[:1].strip(b"{") and not _is_json(content):
            raise _PassingError(refusal(self.name, "its answers are cut short", "Check any proxy before it"))
        remedy = "Check the server, and give its final address with any path prefix"
        raise ServerError(refusal(self.name, f"the answer is not one of Prometheus's API ({said})", remedy))

    def _send(self, endpoint: str, parameters: dict[str, str]) -> tuple[requests.Response, bytearray]:
        content, is_long = bytearray(), len(urlencode(parameters)) > _LONGEST_ADDRESS
        try:
            with self._session.request(
                "POST" if is_long else "GET",
                f"{self.name}/api/v1/{endpoint}",
                params=[*self._parameters, *({} if is_long else parameters).items()],
                data=parameters if is_long else None,
                headers=self._headers,
                auth=(lambda request: request) if "Authorization" in self._headers else None,  # not .netrc's
                verify=self._verify,
                cert=self._certificate,
                timeout=1.1 * self.seconds,  # so that the server's own words on its limit arrive
                stream=True,
                allow_redirects=False,  # a redirect could lead to a host that the user never named
            ) as response:
                for piece in response.iter_content(1 << 20):
                    content += piece
                    if len(content) > limits.DOCUMENT_BYTES:
                        raise TooMuchError(f"more than the limit of {limits.DOCUMENT_BYTES:,} bytes")
                return response, content
        except requests.RequestException as error:
            raise self._unanswered(error) from error

    def _unanswered(self, error: requests.RequestException) -> ServerError:
        """Name the innermost cause, as the outer messages repeat the address with its parameters."""
        root: BaseException = error
        while inner := root.__cause__ or root.__context__:
            root = inner
        is_plain = isinstance(root, OSError) and not isinstance(root, requests.RequestException)
        cause = f"no answer ({getattr(root, 'strerror', None) or root if is_plain else type(root).__name__})"
        if isinstance(root, ssl.SSLError):
            return ServerError(refusal(self.name, cause, "Check --ca-file, --cert-file and --key-file"))
        is_slow = isinstance(root, TimeoutError) and not isinstance(error, requests.ConnectTimeout)
        kind = SilenceError if is_slow else _PassingError
        return kind(refusal(self.name, cause, "Check the address, the server and --time-limit"))


class _PassingError(ServerError):
    def __init__(self, error: InputError, response: requests.Response | None = None) -> None:
        super().__init__(error)
        self.wait: float | None = None
        if response is not None and "Retry-After" in response.headers:
            with suppress(urllib3.exceptions.InvalidHeader):
                self.wait = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])


def _is_json(content: bytearray) -> bool:
    with suppress(msgspec.DecodeError, RecursionError):
        return bool(msgspec.json.decode(content, type=msgspec.Raw))
    return False
