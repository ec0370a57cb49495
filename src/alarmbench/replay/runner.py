"""From a rule file and a server to detector output."""

from collections.abc import Callable, Sequence
from pathlib import Path

from alarmbench.atomic import staged
from alarmbench.formats.prometheus.rules import AlertRule, read_rules
from alarmbench.formats.prometheus.server import Server, Steps
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.time import MILLISECOND, MINUTE, iso
from alarmbench.model.words import listing, quoted
from alarmbench.replay.evaluation import Decisions, Plan, evaluate_rule
from alarmbench.replay.expressions import probe_of
from alarmbench.replay.firing import steps_in
from alarmbench.replay.output import require_writable, write_windows
from alarmbench.replay.summary import Replay, summarized, warnings_on


def replay_rules(
    path: Path,
    server: Server,
    span: tuple[int, int],
    out: Path,
    *,
    step: int | None,
    chosen: Sequence[str],
    progress: Callable[[float], None],
) -> Replay:
    """`progress` is told each further share of the work that is done."""
    require_writable(out)
    rules, records = read_rules(path)
    plans = _plans(_chosen(rules, chosen), span, step)
    total = sum(plan.queried_steps for plan in plans)
    replayed: list[tuple[Plan, list[Decisions]]] = []
    with staged(out.parent, [out.name]) as (temporary,):
        for plan in plans:
            room = limits.WINDOWS - sum(len(decisions) * done.steps.count for done, decisions in replayed)
            replayed.append((plan, evaluate_rule(plan, server, room, lambda steps: progress(steps / total))))
        summaries = [summarized(*pair) for pair in replayed]
        if all(summary.windows_without_data == summary.windows for summary in summaries):
            cause = f"no rule has data from {iso(span[0])} to {iso(span[1])}"
            raise refusal(
                server.name, cause, "Check the metrics' names, --from, --to and the server's retention"
            )
        write_windows(replayed, out.name, temporary)
    warnings = [
        line
        for plan, summary in zip(plans, summaries, strict=True)
        for line in warnings_on(plan, summary, records)
    ]
    warnings += [f"Prometheus warned: {line}" for line in server.warnings]
    return Replay(out=str(out), start=iso(span[0]), end=iso(span[1]), rules=summaries, warnings=warnings)


def _chosen(rules: list[AlertRule], chosen: Sequence[str]) -> list[AlertRule]:
    names = sorted({rule.name for rule in rules})
    if unknown := [name for name in chosen if name not in names]:
        raise refusal(
            "--rule", f"no alerting rule is named {quoted(unknown[0])}", f"Choose among {listing(names, 12)}"
        )
    return [rule for rule in rules if not chosen or rule.name in chosen]


def _plans(rules: list[AlertRule], span: tuple[int, int], given_step: int | None) -> list[Plan]:
    start = span[0] - span[0] % MILLISECOND
    if given_step and given_step % MILLISECOND:
        raise refusal("--step", "Prometheus counts in whole milliseconds", "Round it")
    plans: list[Plan] = []
    step_of: dict[str, int] = {}
    for rule in rules:
        step = given_step or rule.interval or MINUTE
        if step_of.setdefault(rule.name, step) != step:
            raise refusal(rule.where, "a rule of the same name has another interval", "Set --step")
        plan = Plan(rule, probe_of(rule), Steps(start, step, steps_in(span[1] - start, step)))
        limits.enforce(
            rule.where, plan.warm_up + plan.steps.count, limits.WINDOWS, "steps", "Set a longer --step"
        )
        plans.append(plan)
    return plans
