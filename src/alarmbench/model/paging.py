"""The pages that a list of alerts gives rise to."""

from typing import Literal, NamedTuple, get_args

from alarmbench.model.arrays import Bools, Ints

Unpaged = Literal["routed-elsewhere", "too-short", "already-paged", "muted", "inhibited"]
FATES = (*get_args(Unpaged), "paged")  # an alert gets the last of these that it ever met
ROUTED_ELSEWHERE, TOO_SHORT, ALREADY_PAGED, MUTED, INHIBITED, PAGED = range(len(FATES))


class Paging(NamedTuple):
    """A page is a notification that tells of a newly firing alert, or that repeats an earlier one."""

    receivers: tuple[str, ...]
    time: Ints  # of each page
    is_repeat: Bools
    causes: tuple[Ints, Ints]  # pairs of a page and the row of an alert that it is about
    fate: Ints  # of each row, as an index into FATES
