"""What a detector's alerts come to as pages."""

from pydantic import Field

from alarmbench.model.paging import Unpaged
from alarmbench.results.base import Result


class EventPages(Result):
    """The pages about the alerts that caught an event."""

    pages: int
    unplaced_pages: int = Field(
        description="Those about alerts that came in time, but do not name its place."
    )
    delay_seconds: float | None = Field(description="From its start to the first.")
    unpaged: Unpaged | None = Field(description="Why those alerts paged nobody.")

    @property
    def paged_nobody(self) -> bool:
        return bool(self.unpaged) and not self.unplaced_pages


class PageAccount(Result):
    """A page tells of a newly firing alert, or repeats an earlier page."""

    receivers: list[str]
    pages: int
    pages_per_week: float
    repeats: int
    at_night: int = Field(description="From 22:00 to 06:00 in --timezone.")
    for_no_event: int = Field(description="Those about false or always-on alerts alone.")
    events: dict[str, EventPages] = Field(description="Each one that was caught.")
    rules: dict[str, int] = Field(description="The pages that each rule has a part in.")
