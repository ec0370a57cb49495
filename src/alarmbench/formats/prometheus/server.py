"""Range queries against a live Prometheus. It sends nothing but GET requests to /api/v1/query_range."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import orjson
import requests
from requests.adapters import HTTPAdapter, Retry

from alarmbench.formats.nodes import Node
from alarmbench.formats.prometheus.results import Samples, is_result, partial_answer, read_matrix
from alarmbench.model import limits
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.source import Caveat
from alarmbench.model.time import MILLISECOND, SECOND, iso
from alarmbench.model.words import clip

_MOST_STEPS = 11_000  # Prometheus's own limit for one query
_FIRST_STEPS = 100
_WANTED_POINTS = 400_000  # in one answer; each takes about 200 bytes once parsed
_RETRIES = Retry(
    total=3,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=60,
)
_CREDENTIALS = "Set PROMETHEUS_TOKEN, or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD"


@dataclass(frozen=True)
class Steps:
    """The instants at which a query is evaluated."""

    start: int
    step: int
    count: int

    def at(self, number: int) -> int:
        return self.start + number * self.step


class _TooMuchError(InputError):
    """A shorter range may do."""


class Server:
    def __init__(self, url: str, timeout: int) -> None:
        self.name = re.sub(r"[^/]*@", "", url) if "://" in url else url.rpartition("@")[2]
        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
            raise refusal(
                "--prometheus", "not the address of a server", "Write it like http://localhost:9090"
            )
        self.warnings: dict[Caveat, None] = {}
        self._url = url.rstrip("/").removesuffix("/api/v1") + "/api/v1/query_range"
        self._timeout = timeout / SECOND
        self._session = requests.Session()
        self._session.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=_RETRIES))
        self._session.auth = _credentials()

    def close(self) -> None:
        self._session.close()

    def chunks(self, where: str, query: str, steps: Steps) -> Iterator[tuple[int, list[Samples]]]:
        """Successive answers, each with how many steps it covers: the more series, the fewer steps."""
        done, size, most = 0, _FIRST_STEPS, _MOST_STEPS
        while done < steps.count:
            size = min(size, most, steps.count - done)
            try:
                series = self._query(where, query, Steps(steps.at(done), steps.step, size))
            except _TooMuchError:
                if size == 1:
                    raise
                most = size // 2
                continue
            yield size, series
            done += size
            size = max(min(_WANTED_POINTS // max(len(series), 1), 8 * size), 1)

    def _query(self, where: str, query: str, steps: Steps) -> list[Samples]:
        status, content = self._get(
            {
                "query": query,
                "start": iso(steps.start),
                "end": iso(steps.at(steps.count - 1)),
                "step": f"{steps.step // MILLISECOND}ms",
                "timeout": f"{self._timeout:.3f}",
            }
        )
        body = self._parsed(status, content)
        if error := body["error"].text():
            if "too many samples" in error:
                raise _TooMuchError(f"{where}: Prometheus answered: {clip(error, 300)}. Narrow the query.")
            raise refusal(
                where,
                f"Prometheus answered: {clip(error, 300)}",
                "Check the query, the server and --time-limit",
            )
        self.warnings |= dict.fromkeys(partial_answer(body))
        series = read_matrix(body)
        for one in series:
            offsets = one.time - steps.start
            if ((offsets % steps.step != 0) | (offsets < 0) | (offsets >= steps.step * steps.count)).any():
                cause = "it answered for other times than were asked, as caching front ends do"
                raise refusal(self.name, cause, "Set --from to a whole multiple of the step")
        return series

    def _get(self, parameters: dict[str, str]) -> tuple[int, bytearray]:
        content = bytearray()
        try:
            # A redirect could lead the query to a host that the user never named.
            with self._session.get(
                self._url, params=parameters, timeout=self._timeout, stream=True, allow_redirects=False
            ) as response:
                for piece in response.iter_content(1 << 20):
                    content += piece
                    if len(content) > limits.DOCUMENT_BYTES:
                        raise _TooMuchError(
                            f"{self.name}: the answer for one step is too large. Narrow the query."
                        )
                return response.status_code, content
        except requests.RequestException as error:
            raise refusal(
                self.name,
                f"no answer ({_root_cause(error)})",
                "Check the address, the server and --time-limit",
            ) from error

    def _parsed(self, status: int, content: bytearray) -> Node:
        if status in (401, 403):
            raise refusal(self.name, f"access was refused (HTTP {status})", _CREDENTIALS)
        try:
            body = Node(orjson.loads(content), lambda _: self.name)
        except orjson.JSONDecodeError:
            body = Node(None, lambda _: self.name)
        if not is_result(body):
            cause = f"the answer (HTTP {status}) is not one of Prometheus's API"
            raise refusal(
                self.name, cause, "Check the server, and give its final address with any path prefix"
            )
        return body


def _credentials() -> requests.auth.AuthBase | None:
    token, user = os.environ.get("PROMETHEUS_TOKEN", "").strip(), os.environ.get("PROMETHEUS_USERNAME")
    if token and user:
        raise refusal("the environment", "it holds both a token and a user name", _CREDENTIALS)
    if not (token.isascii() and token.isprintable()):
        raise refusal("PROMETHEUS_TOKEN", "it holds characters that no token has", "Copy it again")
    if user:
        return requests.auth.HTTPBasicAuth(
            os.fsencode(user), os.fsencode(os.environ.get("PROMETHEUS_PASSWORD", ""))
        )
    return _Bearer(token) if token else None


@dataclass(repr=False)
class _Bearer(requests.auth.AuthBase):
    token: str

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


def _root_cause(error: BaseException) -> str:
    """The outer messages repeat the whole address, credentials included."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return (
        str(error.strerror or error)
        if type(error).__module__ in ("builtins", "socket", "ssl") and isinstance(error, OSError)
        else type(error).__name__
    )
