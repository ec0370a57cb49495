"""The pages in words."""

import statistics
from collections.abc import Iterator

from alarmbench.judging.words.counts import delay_words
from alarmbench.model.words import amount, amounts, listing, percent, plural
from alarmbench.results.paging import PageAccount


def unpaged_words(pages: PageAccount | None) -> str:
    unpaged = [name for name, event in pages.events.items() if event.paged_nobody] if pages else []
    return f" But {plural(len(unpaged), 'incident')} alerted and paged nobody: {listing(unpaged, 3)}." * bool(
        unpaged
    )


def paging_words(
    pages: PageAccount, before: PageAccount | None, *, is_weekly: bool, has_incidents: bool
) -> Iterator[str]:
    def load(side: PageAccount) -> str:
        return amount(round(side.pages_per_week, 1)) if is_weekly else f"{side.pages:,}"

    noun = f"page{'s' * (load(pages) != '1')}{' a week' * is_weekly}"
    words = f"{listing(pages.receivers)} would get {load(pages)} {noun}"
    words += f" (old: {load(before)})" if before else ""
    if pages.pages:
        parts = {"at night": pages.at_night, "repeats": pages.repeats}
        parts |= {"for no incident": pages.for_no_event} if has_incidents else {}
        words += ": " + listing([f"{percent(count / pages.pages)} {what}" for what, count in parts.items()])
    yield f"{words}."
    if paged := [event for event in pages.events.values() if event.delay_seconds is not None]:
        delay = delay_words(statistics.median(event.delay_seconds or 0 for event in paged))
        each = amounts(round(statistics.fmean(event.pages for event in paged), 1), "page")
        yield f"Someone is paged for {plural(len(paged), 'incident')}{delay}, with {each} each on average."
