"""An alert's labels, which are what tells it from another."""

import re
from collections.abc import Callable

from alarmbench.formats.prometheus.rules import Rule
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.output import SEVERITY_LABELS, SEVERITY_ORDER
from alarmbench.model.words import quoted
from alarmbench.replaying.templates import Scope, TemplateError, compiled, moves

Labels = tuple[tuple[str, str], ...]
_SEVERITY = re.compile(r"(.*_)?(severity|level|tier)", re.IGNORECASE)


class Labeller:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._templates: dict[str, Callable[[Scope], str]] = {}
        self.moving = {name for name, text in rule.labels.items() if moves(text)}
        self.left_out: list[str] = []
        for name, text in rule.labels.items():
            try:
                self._templates[name] = compiled(text)
            except TemplateError as error:
                if name in self.moving:  # when it fires would be a guess
                    raise self._refusal(name, error) from error
                self.left_out.append(name)

    def labels(self, series: dict[str, str], value: float | None = None) -> Labels:
        """Return a series' labels under the rule's. Without a value, those that move with it are left out."""
        scope, labels = {"$labels": series, "$value": value, "$externalLabels": {}}, dict(series)
        for name, expanded in self._templates.items():
            try:
                labels[name] = "" if value is None and name in self.moving else expanded(scope)
            except TemplateError as error:
                raise self._refusal(name, error) from error
        return as_labels(labels | {"__name__": "", "alertname": self._rule.name})

    def _refusal(self, name: str, error: TemplateError) -> InputError:
        cause = f"the template of its label {quoted(name)} cannot be applied: {error}"
        return refusal(self._rule.where, cause, "Simplify it, or move it to an annotation")


def as_labels(labels: dict[str, str]) -> Labels:
    return tuple(sorted((name, value) for name, value in labels.items() if value))


def implied_severity(rule_labels: dict[str, str]) -> dict[str, str]:
    """Give a severity to a rule that names it otherwise, such as `sloth_severity: page`, so gates see it."""
    words = (
        value
        for name, value in rule_labels.items()
        if _SEVERITY.fullmatch(name) and value.casefold() in SEVERITY_ORDER
    )
    is_named = any(name in rule_labels for name in SEVERITY_LABELS)
    return {} if is_named else {"severity": next(words, "")}
