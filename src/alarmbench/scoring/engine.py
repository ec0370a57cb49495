"""The way from detector output and ground truth to a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from alarmbench._version import __version__
from alarmbench.model.output import DetectorOutput
from alarmbench.model.settings import Settings
from alarmbench.model.time import SECOND
from alarmbench.scoring import conclusion, spans
from alarmbench.scoring.comparison.differences import Contender
from alarmbench.scoring.comparison.standings import rank
from alarmbench.scoring.comparison.verdict import Contenders
from alarmbench.scoring.conformance.checks import Facts
from alarmbench.scoring.conformance.table import check_declarations, conformance
from alarmbench.scoring.curves import MOST_PANELS, Curves, SeriesTrace, curves_of
from alarmbench.scoring.figures.detections import Referee
from alarmbench.scoring.figures.headline import pooled
from alarmbench.scoring.figures.intervals import RATE_DIGITS
from alarmbench.scoring.figures.sample import count_event_blocks
from alarmbench.scoring.figures.signal import Scored, score_signal
from alarmbench.scoring.findings import clock, columns, figures, inputs, labels, matching, threshold
from alarmbench.scoring.findings.catalog import ranked
from alarmbench.scoring.preparation import Inputs, Setup, set_up
from alarmbench.scoring.results import DetectorResult, Finding, Input, Measurement, Pooled, SignalSize
from alarmbench.scoring.score_report import ScoreReport


@dataclass(frozen=True)
class Evaluation:
    report: ScoreReport
    curves: dict[tuple[str, str], Curves]  # by detector and signal
    contenders: Contenders
    settings: Settings
    traces: Sequence[SeriesTrace] = ()


def evaluate(given: Inputs, settings: Settings) -> Evaluation:
    check_declarations(settings.declarations)
    setup = set_up(given, settings)
    referee = Referee(setup.events, setup.counted, setup.blocks.block_of_event, settings.within)
    shared = list(_on_labels(setup))
    charted = [(name, signal) for signal in setup.entries[given.outputs[0].name] for name in setup.entries][
        :MOST_PANELS
    ]

    detectors: dict[str, DetectorResult] = {}
    curves: dict[tuple[str, str], Curves] = {}
    contenders: dict[str, dict[str, Contender]] = {}
    for output in setup.inputs.outputs:
        entries = setup.entries[output.name].items()
        signals = {
            signal: score_signal(entry.track, entry.sample, referee, settings)
            for signal, entry in entries
            if (output.name, signal) not in given.trial.absent
        }
        detectors[output.name] = _detector(output, signals, referee, setup, shared)
        contenders[output.name] = {
            signal: Contender(one.result, one.left_out) for signal, one in signals.items()
        }
        curves |= {
            (output.name, signal): curves_of(signals[signal])
            for name, signal in charted
            if name == output.name and signal in signals
        }

    dataset, evaluated = setup.dataset(), setup.evaluated_set()
    measured = Measurement(
        dataset=dataset,
        evaluated_set=evaluated,
        within_seconds=settings.within and settings.within / SECOND,
        detectors={
            name: one if name in given.trial.references else _with_window_findings(name, detectors)
            for name, one in detectors.items()
        },
        methods=conclusion.methods(evaluated, from_label_column=given.truth_source is None),
        limits=conclusion.limits(dataset, spans.covered(*setup.watched)),
    )
    report = ScoreReport(
        **dict(measured),
        ranking=rank(contenders) if len(contenders) > 2 else None,
        alarmbench_version=__version__,
        conclusion=conclusion.conclusion(
            measured.detectors, references=given.trial.references, held=setup.signals
        ),
        conformance=conformance(
            Facts(measured, setup.events.truth, setup.baseline_starts, given.truth_source, given.manifest),
            settings.declarations,
            given.trial.established,
        ),
    )
    return Evaluation(report, curves, contenders, settings)


def _detector(
    output: DetectorOutput,
    signals: Mapping[str, Scored],
    referee: Referee,
    setup: Setup,
    shared: list[Finding],
) -> DetectorResult:
    results = {signal: scored.result for signal, scored in signals.items()}
    events = referee.event_level([scored.hits for scored in signals.values()])
    per_day = round(
        sum(result.false_alarms_per_day.value or 0.0 for result in results.values()), RATE_DIGITS - 1
    )
    return DetectorResult(
        conclusion=conclusion.detector_conclusion(
            results, events, per_day, setup.settings.within, setup.signals
        ),
        input=Input(
            source=output.source.name,
            kind="alarms" if output.is_alarms else "windows",
            rows=len(output.time),
            dimensions=list(output.dimensions),
            ignored_columns=list(output.source.ignored_columns),
        ),
        signals=results,
        events=events,
        false_alarms_per_day=per_day,
        pooled=_pooled(signals, count_event_blocks(setup.samples)) if setup.settings.pool else None,
        findings=[
            *shared,
            *(() if output.name in setup.inputs.trial.references else _on_detector(output, signals, setup)),
        ],
    )


def _pooled(signals: Mapping[str, Scored], event_blocks: int) -> Pooled:
    sizes = {
        name: SignalSize(windows=scored.result.windows, prevalence=scored.result.prevalence)
        for name, scored in signals.items()
    }
    return Pooled(
        **dict(pooled([scored.evidence for scored in signals.values()], event_blocks).headline()),
        signals=sizes,
    )


def _on_labels(setup: Setup) -> Iterator[Finding]:
    yield from clock.on_overlap(setup.events, *setup.recorded)
    yield from inputs.on_caveats(setup.inputs.truth_source)
    yield from labels.on_provenance(setup.events, setup.counted)
    yield from labels.on_event_count(setup.events, setup.counted, setup.samples)
    yield from labels.on_observability(setup.events, setup.counted, setup.inputs.truth_source)
    for sample in setup.samples:
        yield from labels.on_dominance(setup.events, sample.labeled)


def _on_detector(output: DetectorOutput, signals: Mapping[str, Scored], setup: Setup) -> Iterator[Finding]:
    for source in output.sources:
        yield from inputs.on_caveats(source)
    yield from inputs.on_zones(output.sources, setup.inputs.truth_source, setup.settings.timezone)
    if not setup.events.from_label_column:
        matchers = [scored.labeled.matcher for scored in signals.values()]
        unwatched = setup.inputs.trial.left_out | (setup.entries[output.name].keys() - signals.keys())
        yield from matching.on_matching(setup.events.truth, matchers, unwatched, output)
        yield from columns.on_columns(setup.events.truth, matchers, output, setup.inputs.truth_source)
    for signal, scored in signals.items():
        yield from inputs.on_rows(signal, output, setup.entries[output.name][signal])
        yield from inputs.on_alignment(signal, output, setup.entries[output.name][signal])
        yield from matching.on_fineness(setup.events.truth, scored.labeled.matcher, scored.result)
        yield from figures.on_ranking(signal, scored.result)
        yield from figures.on_detections(
            signal, scored.result, scored.labeled.matcher.lacking(setup.events.truth.places)
        )
        yield from figures.on_false_alarms(signal, scored.result)
        yield from threshold.on_operating_point(signal, scored)
        yield from threshold.on_selection(signal, scored)
        yield from clock.on_shift(signal, scored)


def _with_window_findings(name: str, detectors: Mapping[str, DetectorResult]) -> DetectorResult:
    findings = list(detectors[name].findings)
    for signal in detectors[name].signals:
        findings += figures.on_window_size(
            signal,
            name,
            {
                other: result.signals[signal]
                for other, result in detectors.items()
                if signal in result.signals
            },
        )
    return detectors[name].model_copy(update={"findings": ranked(findings)})
