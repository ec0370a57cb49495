"""Size limits, well above real use. docs/inputs.md lists them."""

from alarmbench.model.errors import refusal

WINDOWS = 50_000_000
SERIES = 200_000
SIGNALS = 1_000
EVENTS = 100_000
EVENT_SERIES_PAIRS = 20_000_000
COMBINATIONS = 10_000
COLUMNS = 10_000
TABLE_BYTES = 2_000_000_000
DOCUMENT_BYTES = 64_000_000
DOCUMENT_VALUES = 5_000_000
NESTING = 32


def enforce(where: str, count: int, limit: int, what: str, remedy: str = "Evaluate it in parts") -> None:
    if count > limit:
        raise refusal(where, f"more than the limit of {limit:,} {what}", remedy)
