"""From a rule file and a server to detector output."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from alarmbench.atomic import staged
from alarmbench.formats.prometheus.rules import AlertRule, read_rules
from alarmbench.formats.prometheus.server import Server, Steps
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat
from alarmbench.model.time import MILLISECOND, MINUTE, iso
from alarmbench.model.words import listing, quoted
from alarmbench.replay.evaluation import Decisions, Plan, evaluate_rule
from alarmbench.replay.expressions import probe_of
from alarmbench.replay.firing import steps_in
from alarmbench.replay.output import require_writable, write_windows
from alarmbench.replay.signals import signal_of
from alarmbench.replay.summary import Replay, on_rule, summarized

_SHARE_OF_QUERIES = 0.9  # of the progress bar; writing takes the rest


def replay_rules(
    path: Path,
    server: Server,
    span: tuple[int, int],
    out: Path,
    *,
    step: int | None,
    chosen: Sequence[str],
    combine: bool,
    progress: Callable[[float], None],
) -> Replay:
    """`progress` is told each further share of the work that is done."""
    require_writable(out)
    rules, records = read_rules(path)

    def signal_name(rule: AlertRule) -> str:
        return "all rules" if combine else rule.name

    plans = _plans(_chosen(rules, chosen), span, step, signal_name)
    total = sum(plan.queried_steps for plan in plans) / _SHARE_OF_QUERIES
    replayed: dict[str, list[tuple[Plan, list[Decisions]]]] = {}
    room, caveats = limits.WINDOWS, dict[str, list[Caveat]]()
    with staged(out.parent, [out.name]) as (temporary,):
        for plan in plans:
            decisions = evaluate_rule(plan, server, room, lambda steps: progress(steps / total))
            replayed.setdefault(signal_name(plan.rule), []).append((plan, decisions))
            room -= len(decisions) * plan.steps.count
            caveats.setdefault(signal_name(plan.rule), []).extend(on_rule(plan, decisions, records))
        signals = [signal_of(*pair) for pair in replayed.items()]
        if not any(one.has_data.any() for signal in signals for one in signal.series):
            cause = f"no rule has data from {iso(span[0])} to {iso(span[1])}"
            raise refusal(
                server.name, cause, "Check the metrics' names, --from, --to and the server's retention"
            )
        travelling = {name: [*noted, *server.warnings] for name, noted in caveats.items()}
        write_windows(signals, travelling, out.name, temporary)
    return Replay(
        out=str(out),
        start=iso(span[0]),
        end=iso(span[1]),
        rules=list(map(summarized, signals)),
        warnings=list(dict.fromkeys(caveat.message for caveat in chain(*caveats.values(), server.warnings))),
    )


def _chosen(rules: list[AlertRule], chosen: Sequence[str]) -> list[AlertRule]:
    names = sorted({rule.name for rule in rules})
    if unknown := [name for name in chosen if name not in names]:
        raise refusal(
            "--rule", f"no alerting rule is named {quoted(unknown[0])}", f"Choose among {listing(names, 12)}"
        )
    return [rule for rule in rules if not chosen or rule.name in chosen]


def _plans(
    rules: list[AlertRule],
    span: tuple[int, int],
    given_step: int | None,
    signal_name: Callable[[AlertRule], str],
) -> list[Plan]:
    start = span[0] - span[0] % MILLISECOND
    if given_step and given_step % MILLISECOND:
        raise refusal("--step", "Prometheus counts in whole milliseconds", "Round it")
    plans: list[Plan] = []
    step_of: dict[str, int] = {}
    for rule in rules:
        step = given_step or rule.interval or MINUTE
        if step_of.setdefault(signal_name(rule), step) != step:
            raise refusal(rule.where, "a rule that it is merged with has another interval", "Set --step")
        plan = Plan(rule, probe_of(rule), Steps(start, step, steps_in(span[1] - start, step)))
        limits.enforce(
            rule.where, plan.warm_up + plan.steps.count, limits.WINDOWS, "steps", "Set a longer --step"
        )
        plans.append(plan)
    return plans
