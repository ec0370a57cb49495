"""One rule's tuning in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from alarmbench.judging.cutoffs import NOTABLE_DELAY
from alarmbench.judging.tuning.advice import Ruling, allowed, has_a_culprit, moves
from alarmbench.judging.words.counts import spoken
from alarmbench.model.time import DAY, SECOND, per_week
from alarmbench.model.words import amount, assignments, listing, percent, plural
from alarmbench.results.alerts import is_long_enough_for_weeks
from alarmbench.results.tuning import Advice, Candidate, Figures, Search, Setting, Tuned

_PURPOSES = {
    "sooner": "To be told sooner",
    "more-catches": "To catch more",
    "quieter": "For less noise",
    "steadier": "For fewer repeated alerts",
}
_PARTS_ARE_WEEKS = 24 * DAY / SECOND


@dataclass(frozen=True)
class Words:
    tuned: Tuned
    search: Search
    noun: str
    budget: float | None

    def on_change(self) -> str:
        now, held_out = self.search.now.figures, self.search.held_out.figures
        parts = "weeks" if self.search.watched_seconds >= _PARTS_ARE_WEEKS else "time"
        catches = f"{self._catches(held_out)}, with" if now.events else "raises"
        was = self._rate(now.false_alerts) if held_out.false_alerts else self._noise(now.false_alerts)
        return (
            f"change {self._change(self.search.best.setting)}. On {parts} that the search did not see, "
            f"it {catches} {self._noise(held_out.false_alerts)} instead of {was}{self._on_budget(held_out)}."
        )

    def on_keeping(self, decision: Ruling) -> str:
        now, opening = self.search.now.figures, "keep it" if decision.advice == "keep" else "too little data"
        if not self.search.current.alerts:
            return f"{opening}. {decision.reason}"
        late = f" in time, and {now.caught_late:,} later" * bool(now.caught_late)
        catches = (
            f"catches {now.caught:,} of {plural(now.events, self.noun)}{late}, with"
            if now.events
            else "raises"
        )
        return f"{opening}. It {catches} {self._noise(now.false_alerts)}. {decision.reason}".strip()

    def on_choice(self, purpose: str, option: Candidate) -> str:
        figures, luck = option.figures, self.search.now.luck
        effect = (
            f"{self._catches(figures)}, with {self._noise(figures.false_alerts)}{self._on_budget(figures)}"
        )
        if purpose == "steadier":
            effect = f"raises {plural(option.alerts, 'alert')} instead of {self.search.current.alerts:,}"
        words = f"{_PURPOSES[purpose]}: {self._setting(option.setting)}, which in hindsight {effect}."
        if figures.lost:
            words += f" It loses {listing(figures.lost)}, which --accept would allow."
            words += f" Luck alone gives about {luck:.1f} of today's catches." * (
                10 * luck >= len(figures.lost)
            )
        return words

    def notes(self, advice: Advice) -> Iterator[str]:
        search, now = self.search, self.search.now.figures
        if advice == "change":
            yield from self._prices()
        if moves(search) and advice != "too-little-data":
            first, second = (self._setting(half.setting) for half in search.halves)
            yield (
                f"The best setting moves, from {first} in the first half of the time "
                f"to {second} in the second. If the usual level drifts, no fixed threshold will last."
            )
        if has_a_culprit(search) and (series := search.noisiest):
            share, rest = (
                percent(series.false_alerts / now.false_alerts),
                now.false_alerts - series.false_alerts,
            )
            cost = f", and lose {listing(series.only, 3) or f'no {self.noun}'}" * bool(now.events)
            yield (
                f"{assignments(series.labels.items())} makes {share} of the noise. "
                f"Leaving it out would leave {self._noise(rest)}{cost}."
            )
        if any(stuck := search.always_on[advice == "change"]) and search.current.alerts:
            where = listing([assignments(labels.items()) for labels in stuck], 3)
            yield f"It is always on for {where}, which these figures leave out."
        if self.tuned.why_fixed and now.false_alerts:
            yield f"Only its durations were tuned, as {self.tuned.why_fixed}."

    def _prices(self) -> Iterator[str]:
        best, held_out = self.search.best.figures, self.search.held_out.figures
        if best.lost:
            yield f"It loses {listing(best.lost, 3)}."
        if unseen := [event for event in held_out.lost if event not in best.lost]:
            yield f"Searches that had not seen {listing(unseen, 3)} lost it. One as weak may be missed."
        if best.lost_late:
            yield f"Today it alerts late on {listing(best.lost_late, 3)}. The new setting would not alert."
        if (best.most_later_seconds or 0) >= max(2 * (best.later_seconds or 0), NOTABLE_DELAY):
            yield f"At worst it is {spoken(best.most_later_seconds or 0)} later."

    def _durations(self, setting: Setting) -> list[str]:
        return [f"`{key}: {text}`" for key, text in setting.durations_unlike(self.tuned.current).items()]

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
        now, later = self.search.now.figures.caught, figures.later_seconds
        words = f"catches {figures.caught:,} of {plural(figures.events, self.noun)}"
        if figures.caught != now or figures.lost:
            words += f" (now: {now:,})"
        else:
            words = (
                f"still {words}" if now == figures.events else f"still catches its {plural(now, self.noun)}"
            )
        if later is None:
            return (
                f"{words}, typically {spoken(abs(delay))} from the start"
                if (delay := figures.median_delay_seconds)
                else words
            )
        return (
            f"{words}, {spoken(abs(later))} {'later' if later > 0 else 'sooner'}"
            if later
            else f"{words}, as soon"
        )

    def _on_budget(self, figures: Figures) -> str:
        is_over = self.budget is not None and figures.false_alerts > allowed(self.search, self.budget)
        return ", which is over the budget" * is_over

    def _rate(self, count: int) -> str:
        seconds = self.search.watched_seconds
        rate = per_week(count, seconds) if is_long_enough_for_weeks(seconds) else count
        return amount(float(f"{rate:.2g}") if rate < 10 else round(rate))

    def _noise(self, count: int) -> str:
        """Without incidents, no alert is known to be false."""
        seconds, rate = self.search.watched_seconds, self._rate(count)
        period = "a week" if is_long_enough_for_weeks(seconds) else f"in {spoken(seconds)}"
        noun = "false alert" if self.search.now.figures.events else "alert"
        return f"{rate} {noun}{'s' * (rate != '1')} {period}" if count else f"no {noun}s"
