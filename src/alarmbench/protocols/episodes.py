"""The draft's protocol (§4.3): fit on the baseline, set thresholds on its rest, test on whole episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from alarmbench.datasets.bundle import Bundle
from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.output import DetectorOutput
from alarmbench.model.settings import Settings
from alarmbench.model.source import Clock, Source
from alarmbench.model.words import plural
from alarmbench.protocols.cells import Answers, Telemetry
from alarmbench.protocols.loading import load
from alarmbench.scoring.labels.evaluated import baseline_of
from alarmbench.scoring.labels.reach import Matcher
from alarmbench.scoring.preparation import Inputs, set_up
from alarmbench.scoring.windows.timeline import Timeline

FitPer = Literal["signal", "series"]
FITTED_SHARE = 0.7
_FEWEST_FITTED = 5  # windows of a typical series


@dataclass(frozen=True)
class Stage:
    """One data set at one window size, ready for any detector."""

    bundle: Bundle
    settings: Settings
    telemetry: dict[str, Telemetry]  # of the signals that can be run
    answers: dict[str, Answers]
    fold_names: list[str]
    unusable: dict[str, str]  # the other signals, each with the reason

    def inputs(self, outputs: Sequence[DetectorOutput]) -> Inputs:
        return Inputs(
            outputs,
            self.bundle.truth,
            Source(str(self.bundle.folder), clock=Clock(zoned=True)),
            manifest=self.bundle.manifest,
        )

    def output(self, name: str, scores: Mapping[str, Floats]) -> DetectorOutput:
        """All but the fitted windows. The baseline that is left in it then sets the threshold."""
        signals = [
            (self.telemetry[signal], ~self.telemetry[signal].fitted, scores[signal])
            for signal in sorted(scores)
        ]
        rows = [
            (one.series, *np.unique(one.series_of_row[kept], return_inverse=True)) for one, kept, _ in signals
        ]
        series = tuple(own[number] for own, present, _ in rows for number in present.tolist())
        offsets = np.cumsum([0, *(len(present) for _, present, _ in rows)])
        return DetectorOutput(
            name=name,
            source=Source(
                f"scores of {name}" if name else str(self.bundle.folder), unit="row", clock=Clock(zoned=True)
            ),
            dimensions=tuple(sorted({key for one in series for key, _ in one.dimensions})),
            has_signals=True,
            series=series,
            series_of_row=np.concatenate(
                [numbers + offset for (_, _, numbers), offset in zip(rows, offsets, strict=False)]
            ),
            time=np.concatenate([one.time[kept] for one, kept, _ in signals]),
            score=np.concatenate([own[kept] for _, kept, own in signals]),
        )


def stage_of(
    bundle: Bundle, signals: Sequence[str], settings: Settings, fit_per: FitPer | None, *, tunes: bool
) -> Stage:
    stage = Stage(bundle, settings, {}, {}, [], {})
    for name in signals:
        telemetry = load(bundle, name, settings.window)
        bounds = telemetry.series_of_row.searchsorted(np.arange(len(telemetry.series) + 1))
        baseline = baseline_of(
            Timeline(name, telemetry.series, bounds, telemetry.time, settings.window or 1),
            bundle.truth,
            Matcher(telemetry.series),
        )
        fitted = _first_share(baseline, bounds)
        counts = np.bincount(telemetry.series_of_row[fitted])
        if (
            typical := int(np.median(counts[counts > 0])) if fitted.any() else 0
        ) < _FEWEST_FITTED or baseline.all():
            stage.unusable[name] = (
                "all its windows are baseline"
                if baseline.all()
                else f"its baseline leaves {plural(typical, 'window')} of a series to fit on, "
                f"and {_FEWEST_FITTED} are needed"
            )
            continue
        # No score in the baseline may read a window from outside it.
        starts = telemetry.starts | np.diff(baseline, prepend=baseline[0])
        stage.telemetry[name] = replace(
            telemetry, starts=starts, fitted=fitted, model_of_row=_models(telemetry, fitted, bundle, fit_per)
        )
    if stage.telemetry:
        _partition(stage, tunes=tunes)
    return stage


def _first_share(baseline: Bools, bounds: Ints) -> Bools:
    """The earlier part of each series' baseline."""
    seen = np.append(0, baseline.cumsum())
    before, total = (
        np.repeat(counts, np.diff(bounds)) for counts in (seen[bounds[:-1]], np.diff(seen[bounds]))
    )
    earlier: Bools = seen[1:] - before <= FITTED_SHARE * total
    return baseline & earlier


def _models(telemetry: Telemetry, fitted: Bools, bundle: Bundle, fit_per: FitPer | None) -> Ints:
    """By default each separate recording has a detector of its own, if each has a baseline."""
    keys = set(bundle.manifest.timelines_by if fit_per is None else ())
    owners = [series if fit_per == "series" else series.projected(keys) for series in telemetry.series]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
    models = np.array([numbers[owner] for owner in owners])[telemetry.series_of_row]
    return models if fit_per or len(np.unique(models[fitted])) == len(numbers) else np.zeros_like(models)


def _partition(stage: Stage, *, tunes: bool) -> None:
    """Takes the labels and the folds from the scoring engine, which is shown the windows with no scores."""
    blank = stage.output("", {name: np.zeros(len(one.time)) for name, one in stage.telemetry.items()})
    setup = set_up(stage.inputs([blank]), stage.settings)
    stage.fold_names.extend(setup.blocks.fold_names)
    for name, entry in setup.entries[""].items():
        telemetry, labeled = stage.telemetry[name], entry.sample.labeled
        anomalous, fold, evaluated = (np.full(len(telemetry.time), empty) for empty in (False, -1, False))
        kept = ~telemetry.fitted
        anomalous[kept], evaluated[kept] = labeled.anomalous, labeled.evaluated
        fold[kept] = np.where(labeled.baseline, -1, setup.blocks.fold_of_group[entry.sample.group_of_row])
        if tunes:  # else a validation window's score could read the test fold's values
            stage.telemetry[name] = replace(
                telemetry, starts=telemetry.starts | (np.diff(fold, prepend=-1) != 0)
            )
        stage.answers[name] = Answers(anomalous, np.where(evaluated, fold, -1), baseline=kept & (fold < 0))
