"""A history as a ground-truth document."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alarmbench.formats.nmop import CONTEXT
from alarmbench.formats.reading import Reading
from alarmbench.formats.truth import truth_document
from alarmbench.history.cases import cases_of
from alarmbench.history.store import Entry
from alarmbench.history.truth import ground_truth
from alarmbench.model.truth import Dataset
from alarmbench.model.words import listing


def exported(path: Path, entries: Sequence[Entry], reading: Reading) -> tuple[dict[str, Any], list[str]]:
    """The document, and warnings."""
    cases = [case for case in cases_of(entry.annotation for entry in entries) if case.status == "validated"]
    reading.require_mapped(symptom for case in cases for symptom in case.event.symptoms)
    unended = [case.id for case in cases if case.is_open and reading.close_at is None]
    truth = ground_truth(
        str(path), [case for case in cases if not case.is_open or reading.close_at is not None], reading
    )
    dataset = Dataset(name=path.stem, version=str(entries[-1].addition.number if entries else 0))
    truth = truth.without(reading.ignored_dimensions).model_copy(update={"dataset": dataset})
    warnings = (
        [f"Left out, as they have not ended: {listing(unended)}. Set --close-at to include them."]
        if unended
        else []
    )
    optional = {reading.key(key) for case in cases for part in case.counting for key in part.optional}
    if kept := sorted(optional & truth.dimensions - set(map(reading.key, CONTEXT))):
        warnings.append(
            f"These columns and tags are now dimensions: {listing(kept, 12)}. "
            "Drop any that is no place with --ignore-dimension."
        )
    if not entries:
        warnings.append("Nothing had been added to the history by then.")
    return truth_document(truth), warnings
