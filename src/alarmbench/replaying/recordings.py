"""Queries in which the rule set's recording rules stand in for their names."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from alarmbench.formats.prometheus.rules import Rule, read_duration
from alarmbench.model import limits
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.time import MILLISECOND, MINUTE, SECOND
from alarmbench.model.words import listing, quoted
from alarmbench.replaying.outline import STRING, Matcher, Term, outline

MOST_CHARACTERS = 1_000_000
_LOOKBACK = 5 * MINUTE
_FROM_NOTHING = ("absent", "absent_over_time", "vector")
_MARK = "__alarmbench"
_PLAIN_PATTERN = re.compile(r"[\w .:|*+?()/-]*", re.ASCII)  # Python and RE2 read these alike
_OF_THE_RANGE = re.compile(
    r"(?<![\w:])(?:(?:start|end|step|range)\s*\(\s*\)"
    # MetricsQL's
    r"|(?:(?:range|running|topk|bottomk|outliers)_\w+|outliersk|keep_(?:last|next)_value|interpolate"
    r"|smooth_exponential)\s*\()",
    re.IGNORECASE,
)

# May spell a term anew, given the function that spells its parts.
Edit = Callable[[Term, Callable[[Term], str]], str | None]


class UnreadableError(InputError):
    """An expression that could not be outlined. Prometheus may have better words for its fault."""


@dataclass
class Uses:
    """What a query turned out to read."""

    # Each selector of stored series, with queries that find data wherever it does.
    stored: dict[str, dict[str, None]] = field(default_factory=dict)
    recordings: dict[Rule, None] = field(default_factory=dict)
    inexact: dict[str, None] = field(default_factory=dict)  # each continues a sentence that names the rule
    has_subqueries: bool = False  # of recordings


@dataclass(frozen=True)
class _Scope:
    chain: tuple[Rule, ...]  # the alert, and the recordings that led here
    step: int | None  # None in a subquery of the user's, whose steps may be any
    uses: Uses
    edit: Edit | None
    reach: int = 0  # how far back from an evaluation this part is read


class Recordings:
    """`default_interval` stands for the server's `evaluation_interval`.

    `data_begin` is given how far back from the range a rule reads, and tells when the server's data begin if
    that is later.
    """

    def __init__(
        self, rules: Sequence[Rule], default_interval: int, data_begin: Callable[[int], int | None]
    ) -> None:
        self._by_name = defaultdict[str, list[Rule]](list)
        self.default_interval, self._data_begin = default_interval, data_begin
        self._outlines: dict[Rule, Term] = {}
        for rule in rules:
            self._by_name[rule.name].append(rule)

    def outline_of(self, rule: Rule) -> Term:
        """Refuse what a range query would not evaluate as a rule does."""
        if rule not in self._outlines:
            self._outlines[rule] = _checked_outline(rule)
        return self._outlines[rule]

    def query(
        self, rule: Rule, term: Term, step: int, uses: Uses | None = None, edit: Edit | None = None
    ) -> str:
        """Spell a part of a rule's expression for a query with this step."""
        try:
            return self._spelled(term, _Scope((rule,), step, uses or Uses(), edit))
        except RecursionError as error:
            raise refusal(rule.where, "its recordings nest too deeply", "Shorten the chain") from error

    def definitions(self, selector: Term) -> list[Rule]:
        """Return the recordings that could give the selector a series."""
        return [rule for rule in self._by_name.get(selector.name, ()) if _may_match(selector, rule)]

    def _spelled(self, term: Term, scope: _Scope) -> str:
        if term.window or term.offset:
            lengths = (read_duration(text.strip()) for text in (term.window.partition(":")[0], term.offset))
            scope = replace(scope, reach=scope.reach + sum(filter(None, lengths)))
        inner = replace(scope, step=None) if term.kind == "subquery" else scope

        def text_of(part: Term) -> str:
            return self._spelled(part, inner)

        if term.kind == "selector":
            text = self._selector(term, scope)
        else:
            text = (scope.edit and scope.edit(term, text_of)) or self._call(term, term.joined(text_of), scope)
        if len(text) > MOST_CHARACTERS:
            what = "characters once its recordings are written into it"
            remedy = "Leave out the files of unchanged recordings, so that their stored series are read"
            limits.enforce(scope.chain[0].where, len(text), MOST_CHARACTERS, what, remedy)
        return text

    def _call(self, term: Term, text: str, scope: _Scope) -> str:
        """Two functions treat a selector unlike any other argument."""
        if len(term.parts) != 1 or not self.definitions(selector := term.parts[0].bare):
            return text
        if term.name in ("absent", "absent_over_time"):
            labels = [matcher.label for matcher in selector.matchers]
            for label, operator, value in selector.matchers:
                if operator == "=" and label != "__name__" and labels.count(label) == 1:
                    text = _labelled(text, label, value)
        if term.name == "timestamp":
            scope.uses.inexact[f"reads the timestamp of {selector.name}, which a replay does not keep"] = None
        return text

    def _selector(self, term: Term, scope: _Scope) -> str:
        if definitions := self.definitions(term):
            return self._recorded(term, definitions, scope)
        if term.name in self._by_name:
            scope.uses.inexact[f"reads {term.instant} as stored, as no recording of that name matches it"] = (
                None
            )
        elif not term.name:
            matched = [
                name for name, rules in self._by_name.items() if any(_may_match(term, rule) for rule in rules)
            ]
            if matched:
                scope.uses.inexact[f"may select {listing(matched, 3)} by a pattern, and so as stored"] = None
        queries = scope.uses.stored.setdefault(term.instant, {term.instant: None})
        queries[f"last_over_time({term.text})" if term.window else term.text] = None
        return term.text

    def _recorded(self, term: Term, definitions: list[Rule], scope: _Scope) -> str:
        if not term.window:
            return _union([self._latest(term, rule, scope) for rule in definitions])
        if len({self._timing(rule, scope) for rule in definitions}) > 1:
            scope.uses.inexact[f"reads a range of {term.name}, whose rules run at different times"] = None
        interval, lag, is_later = min(self._timing(rule, scope) for rule in definitions)
        series = _union([self._series(term, rule, scope, interval) for rule in definitions])
        window, offset = term.window, term.offset
        # The newest samples are not stored yet when the rule reads the range.
        if (hidden := lag + MILLISECOND * is_later - _length(offset, scope)) > 0:
            window = _ms(max(_length(window, scope) - hidden, MILLISECOND))
            offset = _ms(_length(offset, scope) + hidden)
        scope.uses.has_subqueries = True
        return f"({series})[{window}:{_ms(interval)}]{_suffixes(offset, term.at)}"

    def _latest(self, term: Term, rule: Rule, scope: _Scope) -> str:
        """Spell a recording's newest sample, as an instant selector reads it."""
        interval, lag, is_later = self._timing(rule, scope)
        lag += interval * is_later
        if is_later and not scope.step:
            scope.uses.inexact[f"reads {rule.name} in a subquery before its group has recorded it"] = None
        is_on_grid = scope.step and scope.step % interval == 0
        if is_on_grid and not (lag or term.offset or term.at):
            return self._series(term, rule, scope, interval)
        offset = _ms(lag) if lag and lag > _length(term.offset, scope) else term.offset
        # Prometheus 2 includes both ends of a range, so a whole interval could hold two evaluations.
        window = f"{_ms(min(max(interval - MILLISECOND, MILLISECOND), _LOOKBACK))}:{_ms(interval)}"
        series = self._series(term, rule, scope, interval)
        scope.uses.has_subqueries = True
        return f"last_over_time(({series})[{window}]{_suffixes(offset, term.at)})"

    def _timing(self, rule: Rule, scope: _Scope) -> tuple[int, int, bool]:
        """Return a recording's interval, how far it lags its reader, and whether it runs after the reader."""
        reader = scope.chain[-1]
        is_later = rule.group is reader.group and rule.position > reader.position
        interval = rule.group.interval or self.default_interval
        return interval, max(rule.group.query_offset - reader.group.query_offset, 0), is_later

    def _series(self, term: Term, rule: Rule, scope: _Scope, interval: int) -> str:
        """Spell what a recording stores, less the series that the selector does not match."""
        if rule in scope.chain:
            cause = f"the recording {quoted(rule.name)} depends on its own earlier values"
            remedy = "Leave that recording out, so that its stored series are read"
            raise refusal(scope.chain[0].where, cause, remedy)
        definition = self.outline_of(rule)
        scope.uses.recordings[rule] = None
        text = self._spelled(definition, replace(scope, chain=(*scope.chain, rule), step=interval))
        text, fixed = f"vector({text})" if definition.is_scalar else text, _fixed_labels(rule)
        # Nothing was recorded before the server ran, not even by a rule that needs no data.
        needs_no_data = definition.is_scalar or any(part.name in _FROM_NOTHING for part in definition.walk())
        if needs_no_data and scope.reach and (begin := self._data_begin(scope.reach)) is not None:
            text = f"({text}) and on() vector(time()) >= {begin / SECOND:.3f}"
        for label, value in fixed.items():
            text = _labelled(text, label, value)
        for matcher in term.matchers:
            text = _matching(text, matcher) if _verdict(matcher, fixed) is None else text
        return text


def _checked_outline(rule: Rule) -> Term:
    if rule.fault:
        raise rule.fault
    code = re.sub(rf"{STRING}|#.*", " ", rule.expression)
    if found := _OF_THE_RANGE.search(code):
        cause = f"{found[0].partition('(')[0].strip()}() means something else in a range query than in a rule"
        raise refusal(rule.where, cause, "Write the rule without it")
    try:
        root = outline(rule.expression)
    except ValueError as error:
        cause = f"its expression cannot be read: {error}"
        raise UnreadableError(refusal(rule.where, cause, "Correct it")) from error
    for term in root.walk():
        if term.offset.startswith("-"):
            cause = "a negative offset reads the future, which a replay has and a live rule has not"
            raise refusal(rule.where, cause, "Write the rule without it")
        patterns = [matcher for matcher in term.matchers if matcher[:2] == ("__name__", "=~")]
        if term.name in ("ALERTS", "ALERTS_FOR_STATE") or any(
            _verdict(matcher, {"__name__": "ALERTS"}) for matcher in patterns
        ):
            cause = f"it reads {term.name or 'ALERTS'}, which holds the alerts of the old rules, not of these"
            raise refusal(rule.where, cause, "Leave it out with --skip-rule")
    return root


def _may_match(selector: Term, rule: Rule) -> bool:
    return all(_verdict(matcher, _fixed_labels(rule)) is not False for matcher in selector.matchers)


def _fixed_labels(rule: Rule) -> dict[str, str]:
    """The name comes last, so that series which only their names tell apart can first get other labels."""
    return rule.labels | {"__name__": rule.name}


def _verdict(matcher: Matcher, labels: dict[str, str]) -> bool | None:
    """Tell whether a matcher holds, or return None if only the server can."""
    label, operator, value = matcher
    if label not in labels:
        return None
    if "~" not in operator:
        return (labels[label] == value) == (operator == "=")
    with suppress(re.error):
        if _PLAIN_PATTERN.fullmatch(value):
            return bool(re.fullmatch(value, labels[label])) == (operator == "=~")
    return None


def _labelled(query: str, label: str, value: str) -> str:
    return f'label_replace({query},{_string(label)},{_string(value.replace("$", "$$"))},"","")'


def _matching(query: str, matcher: Matcher) -> str:
    """PromQL has no matchers on an expression, so the series that match get a mark to join on."""
    label, operator, value = matcher
    pattern = value if "~" in operator else re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value)
    marked = f'label_replace({query},"{_MARK}","1",{_string(label)},{_string(pattern)})'
    join = "unless" if "!" in operator else "and"
    return _labelled(f"{marked} {join} on({_MARK}) {_labelled('vector(1)', _MARK, '1')}", _MARK, "")


def _union(queries: list[str]) -> str:
    return queries[0] if len(queries) == 1 else f"({' or '.join(queries)})"


def _suffixes(offset: str, at: str) -> str:
    return f" offset {offset}" * bool(offset) + f" @ {at}" * bool(at)


def _length(text: str, scope: _Scope) -> int:
    if (length := read_duration(text.strip() or "0")) is None:
        cause = f"the duration {quoted(text)} of a recording cannot be read"
        raise refusal(scope.chain[-1].where, cause, "Write it like 30s, 5m or 1h30m")
    return length


def _ms(duration: int) -> str:
    return f"{duration // MILLISECOND}ms"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
