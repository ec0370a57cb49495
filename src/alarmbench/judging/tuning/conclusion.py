"""Builds the report of `tune`, once, from each rule's search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from alarmbench.judging.cutoffs import FEWEST_FLAPS, NOTABLE_DELAY
from alarmbench.judging.facts import Facts
from alarmbench.judging.review.conclusion import input_findings
from alarmbench.judging.tuning.advice import Decision, decide, moves
from alarmbench.judging.words.conclusion import doubts
from alarmbench.judging.words.counts import noun_of, spoken
from alarmbench.model.output import DEFAULT_SIGNAL
from alarmbench.model.time import DAY, SECOND
from alarmbench.model.words import (
    amount,
    assignments,
    capitalized,
    listing,
    percent,
    plural,
    prometheus_duration,
)
from alarmbench.results.alerts import is_long_enough_for_weeks
from alarmbench.results.report import ScoreReport
from alarmbench.results.tuning import (
    Advice,
    Figures,
    Option,
    RuleTuning,
    Search,
    Setting,
    Tuned,
    TuningReport,
)

_PURPOSES = {
    "sooner": "To be told sooner",
    "more-catches": "To catch more",
    "quieter": "For less noise",
    "steadier": "For fewer repeated alerts",
}


def advised(
    facts: Facts, report: ScoreReport, tuned: Mapping[str, Tuned], budget: float | None
) -> dict[str, RuleTuning]:
    """`report` is that of `score` on the current settings."""
    ((detector, result),) = report.detectors.items()
    is_mismatched = facts.is_mismatched(detector, result.findings)
    rules = {
        name: _rule(rule, budget, noun_of(facts.measured), is_mismatched=is_mismatched)
        for name, rule in tuned.items()
    }

    def urgency(name: str) -> tuple[bool, int]:
        now = rules[name].now
        return rules[name].advice != "change", -now.false_alerts if now else 1

    return {name: rules[name] for name in sorted(rules, key=urgency)}


def tuning_of(
    facts: Facts,
    report: ScoreReport,
    rules: dict[str, RuleTuning],
    budget: float | None,
    summary: list[str],
    diff: str,
    written: list[str],
) -> TuningReport:
    findings = input_findings(facts, report)
    changed = [name for name, rule in rules.items() if rule.advice == "change"]
    (first, rule), *others = rules.items()
    if not others:
        lead = capitalized(rule.conclusion) if first == DEFAULT_SIGNAL else f"{first}: {rule.conclusion}"
    elif changed:
        lead = f"Change {len(changed):,} of {len(rules):,}: {listing(changed)}."
    else:
        lead = f"Change none of the {len(rules):,} for now."
    if not facts.measured.counted_events:
        lead += f" Without {noun_of(facts.measured)}s, nothing shows what would be missed."
    withins = sorted({rule.within_seconds for rule in rules.values() if rule.within_seconds})
    if facts.measured.counted_events and withins:
        counts = f" A catch counts within {listing(list(map(spoken, withins)), last='or')}."
        summary = [report.summary[0] + counts, *summary]
    return TuningReport(
        alarmbench_version=report.alarmbench_version,
        conclusion=" ".join([*doubts(facts, findings), lead]),
        summary=summary,
        start=report.evaluated_set.start,
        end=report.evaluated_set.end,
        budget_per_week=budget,
        rules=rules,
        diff=diff,
        written=written,
        findings=[finding for found in findings.values() for finding in found],
    )


def _rule(tuned: Tuned, budget: float | None, noun: str, *, is_mismatched: bool) -> RuleTuning:
    if not (search := tuned.search):
        return RuleTuning(
            advice="too-little-data",
            conclusion="it had no data.",
            notes=[],
            current=tuned.current,
            proposed=tuned.current,
        )
    decision = decide(search, budget)
    if is_mismatched or tuned.doubts:
        decision = Decision("too-little-data", " ".join(tuned.doubts[:1]) or "See the warnings first.")
    words, is_changed = _Words(tuned, search, noun), decision.advice == "change"
    choices = dict(search.others) if is_changed or search.best.setting == tuned.current else {}
    if not is_changed and search.steadier.setting != tuned.current:
        choices["steadier"] = search.steadier
    choices = {
        name: option
        for name, option in choices.items()
        if option.setting != tuned.current and not is_mismatched
    }
    return RuleTuning(
        advice=decision.advice,
        conclusion=words.on_change() if is_changed else words.on_keeping(decision),
        notes=[
            *words.notes(decision.advice),
            *(words.on_choice(*choice) for choice in choices.items()),
        ],
        current=tuned.current,
        proposed=search.best.setting if is_changed else tuned.current,
        within_seconds=search.within_seconds,
        now=search.now.figures,
        held_out=(search.held_out if is_changed else search.now).figures,
        best=search.best,
        best_held_out=search.held_out.figures,
        choices=choices,
        halves=search.halves,
        moves=moves(search),
        noisiest=search.noisiest,
        windows={"current": search.windows[0], "proposed": search.windows[is_changed]},
        grid=search.grid,
    )


@dataclass(frozen=True)
class _Words:
    tuned: Tuned
    search: Search
    noun: str

    def on_change(self) -> str:
        now, held_out, best = self.search.now.figures, self.search.held_out.figures, self.search.best
        parts = "weeks" if self.search.watched_seconds * SECOND >= 24 * DAY else "time"
        # The price is never understated, though other searches chose sooner settings.
        slower = max(held_out, best.figures, key=lambda figures: figures.later_seconds or 0)
        catches = f"{self._catches(held_out)}{self._price(slower)}, with" if now.events else "raises"
        was = self._rate(now.false_alerts) if held_out.false_alerts else self._noise(now.false_alerts)
        return (
            f"change {self._change(best.setting)}. On {parts} that the search did not see, it {catches} "
            f"{self._noise(held_out.false_alerts)} instead of {was}."
        )

    def on_keeping(self, decision: Decision) -> str:
        now = self.search.now.figures
        catches = (
            f"catches {now.caught:,} of {plural(now.events, self.noun)}, with" if now.events else "raises"
        )
        opening = "keep it" if decision.advice == "keep" else "too little data"
        return f"{opening}. It {catches} {self._noise(now.false_alerts)}. {decision.reason}".strip()

    def on_choice(self, purpose: str, option: Option) -> str:
        figures = option.figures
        effect = f"{self._catches(figures)}{self._price(figures)}, with {self._noise(figures.false_alerts)}"
        if purpose == "steadier":
            effect = f"raises {plural(option.alerts, 'alert')} instead of {self.search.current.alerts:,}"
        lost = f" It loses {listing(figures.lost, 3)}." * bool(figures.lost)
        return f"{_PURPOSES[purpose]}: {self._setting(option.setting)}, which in hindsight {effect}.{lost}"

    def notes(self, advice: Advice) -> Iterator[str]:
        is_changed, is_judged = advice == "change", advice != "too-little-data"
        search, now = self.search, self.search.now.figures
        if is_changed:
            best, held_out = search.best.figures, search.held_out.figures
            if best.lost:
                yield f"It loses {listing(best.lost, 3)}."
            if unseen := [event for event in held_out.lost if event not in best.lost]:
                yield f"Searches that had not seen {listing(unseen, 3)} lost it. One as weak may be missed."
            if best.lost_late:
                yield f"It no longer alerts on {listing(best.lost_late, 3)}, which it now catches late."
            if (best.most_later_seconds or 0) >= max(2 * (best.later_seconds or 0), NOTABLE_DELAY):
                yield f"At worst it is {spoken(best.most_later_seconds or 0)} later."
        if moves(search) and is_judged:
            first, second = (self._setting(half.setting) for half in search.halves)
            yield (
                f"The best setting moves, from {first} in the first half of the time "
                f"to {second} in the second. Tune again soon."
            )
        if (series := search.noisiest) and 2 * series.false_alerts > now.false_alerts >= FEWEST_FLAPS:
            share, rest = (
                percent(series.false_alerts / now.false_alerts),
                now.false_alerts - series.false_alerts,
            )
            cost = f", and lose {listing(series.only, 3) or f'no {self.noun}'}" * bool(now.events)
            yield (
                f"{assignments(series.labels.items())} makes {share} of the noise. "
                f"Leaving it out would leave {self._noise(rest)}{cost}."
            )
        if search.always_on:
            where = listing([assignments(labels.items()) for labels in search.always_on], 3)
            yield f"It is always on{f' for {where}' * bool(where)}, which these figures leave out."
        if self.tuned.why_fixed and now.false_alerts:
            yield f"Only its durations were tuned, as {self.tuned.why_fixed}."

    def _durations(self, setting: Setting) -> list[str]:
        current = self.tuned.current
        pairs = (
            ("for", setting.for_seconds, current.for_seconds),
            ("keep_firing_for", setting.keep_firing_for_seconds, current.keep_firing_for_seconds),
        )
        return [f"`{key}: {prometheus_duration(new)}`" for key, new, old in pairs if new != old]

    def _setting(self, setting: Setting) -> str:
        condition = [] if setting.threshold is None else [f"`{self.tuned.conditions[setting.threshold]}`"]
        return (
            " with ".join(filter(None, [*condition, listing(self._durations(setting))])) or "the current one"
        )

    def _change(self, setting: Setting) -> str:
        if setting.threshold == self.tuned.current.threshold:
            return f"to {listing(self._durations(setting))}"
        return f"`{self.tuned.conditions[self.tuned.current.threshold]}` to {self._setting(setting)}"

    def _catches(self, figures: Figures) -> str:
        now = self.search.now.figures.caught
        counts = f"{figures.caught:,} of {plural(figures.events, self.noun)}"
        return (
            f"still catches {counts}"
            if figures.caught == now and not figures.lost
            else f"catches {counts} (now: {now:,})"
        )

    @staticmethod
    def _price(figures: Figures) -> str:
        if (later := figures.later_seconds) is None:
            return ""
        return f", {spoken(abs(later))} {'later' if later > 0 else 'sooner'}" if later else ", as soon"

    def _rate(self, count: int) -> str:
        seconds = self.search.watched_seconds
        rate = count * 7 * DAY / SECOND / seconds if is_long_enough_for_weeks(seconds) else count
        return amount(float(f"{rate:.2g}") if rate < 10 else round(rate))

    def _noise(self, count: int) -> str:
        seconds, rate = self.search.watched_seconds, self._rate(count)
        period = "a week" if is_long_enough_for_weeks(seconds) else f"in {spoken(seconds)}"
        return f"{rate} false alert{'s' * (rate != '1')} {period}" if count else "no false alerts"
