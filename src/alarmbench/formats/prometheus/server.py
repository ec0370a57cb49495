"""Range queries of any length against a live Prometheus, or a server with its API."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from alarmbench.formats.documents import Document, parse_json
from alarmbench.formats.nodes import Node
from alarmbench.formats.prometheus import cache
from alarmbench.formats.prometheus.access import Access
from alarmbench.formats.prometheus.answers import Answer, Steps, read_answer
from alarmbench.formats.prometheus.connection import (
    Connection,
    QueryError,
    ServerError,
    SilenceError,
    TooMuchError,
)
from alarmbench.formats.prometheus.results import sorted_notices
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.source import Source
from alarmbench.model.time import DAY, MILLISECOND, iso

_MOST_STEPS = 11_000  # Prometheus's own limit for one query
_FIRST_STEPS = 100
_WANTED_POINTS = 400_000  # in one answer
_TRIES_FOR_A_WHOLE_ANSWER = 3


class RefusedQueryError(InputError):
    """The server works, but not for this query."""


class _Runtime(msgspec.Struct, rename="camel"):
    start_time: str


class _Configuration(msgspec.Struct):
    yaml: str


class Server:
    def __init__(self, url: str, access: Access, cache_folder: Path | None = None) -> None:
        self._connection, self._cache_folder = Connection(url, access), cache_folder
        self.name = self._connection.name
        self._asked: set[str] = set()
        self.steps_asked = self.steps_from_cache = 0  # the latter are from earlier runs

    def close(self) -> None:
        self._connection.close()
        if self._cache_folder:
            cache.prune(self._cache_folder)

    def loaded_rules(self) -> Node:
        source = Source(f"{self.name}/api/v1/rules")
        try:
            body = self._connection.ask("rules", {"exclude_alerts": "true"})
        except QueryError as error:
            raise refusal(source.path, f"it answered: {error}", "Give the rule files") from error
        if failures := sorted_notices(body.warnings or (), (), is_partial=body.is_partial)[0]:
            cause = f"the list may lack rules ({self._connection.without_secrets(failures[0])})"
            raise refusal(source.path, cause, "Ask again, or give the rule files")
        return Node(parse_json(source, bytes(body.data).decode(errors="replace")), lambda _: source.path)

    def configuration(self) -> Node | None:
        """Only Prometheus itself shows one."""
        source = Source(f"{self.name}/api/v1/status/config")
        with suppress(InputError, QueryError, msgspec.DecodeError):
            body = self._connection.ask("status/config", {}, retries=False)
            text = msgspec.json.decode(body.data, type=_Configuration).yaml
            return Node(Document(source, text, is_json=False).content, lambda _: source.path)
        return None

    def answers(self, where: str, query: str, steps: Steps) -> Iterator[Answer]:
        """Yield successive answers that cover the steps: the more series, the fewer steps in each."""
        shelf = self._cache_folder and cache.Shelf(self._cache_folder, self._identity, query, steps)
        done, size, most = 0, _FIRST_STEPS, _MOST_STEPS
        while done < steps.count:
            rest = steps.part(done, steps.count - done)
            if answer := shelf and shelf.load(rest):
                self.steps_from_cache += answer.steps.count * (query not in self._asked)
            else:
                count = min(size, most, shelf.lacking(rest) if shelf else rest.count)
                try:
                    answer = self._whole(query, rest.part(0, count))
                except QueryError as error:
                    if isinstance(error, TooMuchError) and count > 1:
                        most = count // 2
                        continue
                    if isinstance(error, SilenceError):
                        raise ServerError(f"{where}: {error}" if where else error) from error
                    remedy = "Check the query, the server and --time-limit"
                    raise RefusedQueryError(
                        refusal(where, f"Prometheus answered: {error}", remedy)
                    ) from error
                self.steps_asked += count
                self._asked.add(query)
                if shelf:
                    shelf.save(answer)
            yield answer
            done += answer.steps.count
            dense = max(len(answer.values) // answer.steps.count, len(answer.label_sets) // 4, 1)
            size = max(min(_WANTED_POINTS // dense, 128 * max(size, answer.steps.count)), 1)

    def _whole(self, query: str, steps: Steps) -> Answer:
        """Return a whole answer, or else one that says why it holds no data."""
        parameters = {
            "query": query,
            "start": iso(steps.start),
            "end": iso(steps.at(steps.count - 1)),
            "step": f"{steps.step // MILLISECOND}ms",
            "timeout": f"{self._connection.seconds:.3f}",
            "nocache": "1",  # else VictoriaMetrics moves the steps onto its cache's grid
        }
        for _ in range(_TRIES_FOR_A_WHOLE_ANSWER):
            body = self._connection.ask("query_range", parameters)
            failures, remarks = (
                tuple(map(self._connection.without_secrets, notices))
                for notices in sorted_notices(
                    body.warnings or (), body.infos or (), is_partial=body.is_partial
                )
            )
            if not failures:
                try:
                    return replace(read_answer(body.data, steps), remarks=remarks)
                except ValueError as error:
                    cause = f"its answer cannot be used: {error}"
                    raise ServerError(refusal(self.name, cause, "Check the server")) from error
        return Answer(steps, failures=failures)

    @cached_property
    def _identity(self) -> str:
        """Tell this server from another that had its address, as the clusters behind a forwarded port do."""
        viewpoint = self._connection.viewpoint
        with suppress(ServerError, QueryError, msgspec.DecodeError):
            body = self._connection.ask("status/runtimeinfo", {}, retries=False)
            return viewpoint + msgspec.json.decode(body.data, type=_Runtime).start_time
        # Mimir and VictoriaMetrics do not say when they started, so their targets of this week stand in.
        moment = (cache.now() - DAY) // (7 * DAY) * 7 * DAY
        targets: list[dict[str, str]] = []
        with suppress(QueryError):
            targets = self._whole("count by (job, instance) (up)", Steps(moment, DAY, 1)).label_sets
        return f"{viewpoint}{moment}{sorted(sorted(labels.items()) for labels in targets)}"
