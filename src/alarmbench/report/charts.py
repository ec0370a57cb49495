"""Charts as plain Plotly figures: a list of traces and a layout."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from alarmbench.audit.results import Plot
from alarmbench.model.arrays import Floats, Ints
from alarmbench.model.time import iso
from alarmbench.model.words import clip
from alarmbench.results.curves import Curves, Scale, SeriesTrace
from alarmbench.results.signals import SignalResult

Figure = dict[str, Any]

_ANOMALOUS, _NORMAL, _MUTED, _INK = "#d55e00", "#0072b2", "#8a94a0", "#1c2530"
_DETECTORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#7a5c3e")
_DASHES = ("solid", "dash", "dot", "dashdot")
_UNIT = {"range": [-0.03, 1.03]}


def _values(values: Floats | Ints, digits: int | None = None) -> list[float | None]:
    return [
        None if value != value else value
        for value in (values if digits is None else values.round(digits)).tolist()
    ]


def _line(name: str, x: object, y: object, color: str, **line: object) -> Figure:
    # Plotly reads some HTML in labels, so users' names are escaped.
    return {
        "name": escape(clip(name, 40), quote=False),
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": color, "width": 2, **line},
    }


def _reference(name: str, x: list[Any], y: list[Any], color: str = _MUTED) -> Figure:
    return _line(name, x, y, color, dash="dash", width=1.3) | {"hoverinfo": "name"}


def _axis(title: str, **more: object) -> Figure:
    return {
        "title": {"text": title, "standoff": 6},
        "gridcolor": "#edf0f3",
        "zeroline": False,
        "automargin": True,
        **more,
    }


def _figure(title: str, traces: list[Figure], x: Figure, y: Figure, **layout: object) -> Figure:
    return {"title": title, "data": traces, "layout": {"xaxis": x, "yaxis": y, **layout}}


def _score_axis(title: str, scale: Scale) -> Figure:
    low, high = scale.ends
    padded = [low - 0.04 * (high - low), high + 0.04 * (high - low)]
    if scale.unit is None:
        return _axis(title, range=padded, tickmode="auto")
    decades = 10.0 ** np.arange(np.ceil(np.log10(scale.unit)), np.log10(max(-scale.low, scale.high)) + 1)
    decades = decades[:: len(decades) // 5 + 1]
    ticks = np.concatenate([-decades, [0], decades])
    ticks = ticks[(ticks >= scale.low) & (ticks <= scale.high)]
    return _axis(
        f"{title} (log-like scale)",
        range=padded,
        tickmode="array",
        tickvals=_values(scale.position(ticks)),
        ticktext=[f"{tick:g}" for tick in ticks],
    )


def _threshold_marks(result: SignalResult, scale: Scale) -> list[float]:
    levels = result.threshold_selection.per_fold or ([] if result.threshold is None else [result.threshold])
    marks: list[float] = scale.position(np.array([min(levels), max(levels)] if levels else [])).tolist()
    return sorted(set(marks))


def _threshold_lines(result: SignalResult, scale: Scale, across: list[Any], *, upright: bool) -> list[Figure]:
    marks = _threshold_marks(result, scale)
    levels, spans = [value for mark in marks for value in (mark, mark, None)], [*across, None] * len(marks)
    name = "threshold" if len(marks) == 1 else "thresholds over folds"
    x, y = (levels, spans) if upright else (spans, levels)
    return [_reference(name, x, y, _INK)] if marks else []


def timeline(curves: Curves, result: SignalResult) -> Figure:
    strip, scale = curves.strip, curves.scale
    ends = [iso(strip.start)[:-1], iso(strip.start + strip.step * len(strip.events))[:-1]]
    grid = {"x0": iso(strip.start + strip.step // 2)[:-1], "dx": strip.step / 1000}

    def band(name: str, counts: Ints, color: str) -> list[Figure]:
        trace = {
            "name": name,
            "y": np.minimum(counts, 1).tolist(),
            "mode": "none",
            "fill": "tozeroy",
            "fillcolor": color,
        }
        return (
            [trace | grid | {"line": {"shape": "hvh"}, "yaxis": "y", "hoverinfo": "skip"}]
            if counts.any()
            else []
        )

    def marks(name: str, counts: Ints, color: str) -> Figure:
        marker = {"symbol": "line-ns", "size": 9, "line": {"width": 2.2, "color": color}}
        trace = {
            "y": [name if count else None for count in counts],
            "customdata": counts.tolist(),
            "mode": "markers",
            "marker": marker,
        }
        return (
            trace
            | grid
            | {
                "name": name,
                "yaxis": "y3",
                "showlegend": False,
                "hovertemplate": "%{x}: %{customdata} windows",
            }
        )

    def scores(name: str, values: Floats | None, color: str, width: float) -> list[Figure]:
        if values is None or scale is None or np.isnan(values).all():
            return []
        # A point with no neighbour would draw no line, so every point has a marker.
        trace = {
            "name": name,
            "y": _values(scale.position(values)),
            "mode": "lines+markers",
            "marker": {"size": 2.5},
            "yaxis": "y2",
        }
        hover = (
            {}
            if scale.unit is None
            else {"text": [f"{value:.4g}" for value in values], "hovertemplate": "%{x}: %{text}"}
        )
        return [trace | grid | hover | {"line": {"color": color, "width": width}}]

    rows = {
        "missed": (strip.missed, _MUTED),
        "false flags": (strip.false_flags, "#b3261e"),
        "true flags": (strip.true_flags, "#00795a"),
    }
    traces = [
        *band("baseline", strip.baseline, "#e9edf1"),
        *band("events", strip.events, "#fdebd7"),
        *scores("lowest", strip.lowest, "#b4c7d6", 1),
        *scores("highest elsewhere", strip.highest_other, _NORMAL, 1.2),
        *scores("highest in an event", strip.highest_anomalous, _ANOMALOUS, 1.4),
        *(
            line | {"yaxis": "y2"}
            for line in (_threshold_lines(result, scale, ends, upright=False) if scale else [])
        ),
        *(marks(name, *row) for name, row in rows.items()),
    ]
    score_axis = _score_axis("score", scale) if scale else {"visible": False}
    return _figure(
        "Scores, events and flags over time" if scale else "Events and flags over time",
        traces,
        _axis("time (UTC)", type="date", range=ends, showgrid=False, anchor="y3"),
        {"range": [0, 1], "visible": False, "fixedrange": True, "domain": [0.26, 1] if scale else [0.8, 1]},
        yaxis2=score_axis | {"overlaying": "y", "showgrid": False},
        yaxis3=_axis(
            "",
            type="category",
            categoryarray=list(rows),
            range=[-0.6, 2.6],
            domain=[0, 0.23] if scale else [0, 0.75],
            fixedrange=True,
        ),
        height=330 if scale else 170,
    )


def distributions(curves: Curves, result: SignalResult) -> Figure | None:
    if not curves.histogram or not curves.scale:
        return None
    edges = curves.histogram.edges
    classes = {
        "normal": (curves.histogram.normal, _NORMAL),
        "anomalous": (curves.histogram.anomalous, _ANOMALOUS),
    }
    bins = {"type": "bar", "x": _values((edges[1:] + edges[:-1]) / 2), "opacity": 0.65, "hoverinfo": "y+name"}
    traces = [
        bins | {"name": name, "y": _values(shares, 6), "marker": {"color": color}}
        for name, (shares, color) in classes.items()
    ]
    traces += _threshold_lines(
        result, curves.scale, [0, max(float(shares.max()) for shares, _ in classes.values())], upright=True
    )
    share_axis = _axis("share of the class", tickformat=".0%", hoverformat=".2%")
    return _figure(
        "Scores by class", traces, _score_axis("score", curves.scale), share_axis, barmode="overlay", bargap=0
    )


def f1_by_threshold(curves: Curves, result: SignalResult) -> Figure | None:
    if not curves.sweep or not curves.scale:
        return None
    positions = curves.scale.position(curves.sweep.thresholds)
    ends = curves.scale.ends
    traces = [
        _line("F1", _values(positions), _values(curves.sweep.f1, 4), _NORMAL)
        | ({"hoverinfo": "y"} if curves.scale.unit else {}),
        _reference("floor: flag everything", ends, [result.flag_everything_f1] * 2, _ANOMALOUS),
        *_threshold_lines(result, curves.scale, [0, 1], upright=True),
    ]
    return _figure(
        "F1 against the threshold", traces, _score_axis("threshold", curves.scale), _axis("F1", **_UNIT)
    )


Panels = Mapping[str, tuple[Curves, SignalResult]]  # of one signal, by detector


def _style(number: int) -> dict[str, str]:
    """Dashes keep equal curves from hiding each other."""
    return {"color": _DETECTORS[number % len(_DETECTORS)], "dash": _DASHES[number % len(_DASHES)]}


def _point(name: str, x: float | None, y: float | None, color: str) -> Figure:
    marker = {"size": 10, "color": color, "line": {"color": "white", "width": 1.5}}
    return _line(name, [x], [y], color) | {"mode": "markers", "marker": marker}


def roc_and_pr(panels: Panels) -> list[Figure]:
    """A dot marks each operating point; a detector without scores has the dot alone."""
    prevalence = next(iter(panels.values()))[1].prevalence
    if prevalence in (0, 1):
        return []
    roc, pr = [_reference("chance", [0, 1], [0, 1])], [_reference("chance", [0, 1], [prevalence] * 2)]
    for number, (name, (curves, result)) in enumerate(panels.items()):
        style, sweep, counts = _style(number), curves.sweep, result.counts
        if sweep:
            recall = _values(sweep.recall, 4)
            roc.append(_line(name, _values(sweep.false_positive_rate, 5), recall, **style))
            precision = _values(np.where(np.isnan(sweep.precision), sweep.precision[1], sweep.precision), 4)
            pr.append(_line(name, recall, precision, shape="vh", **style))
        legend = {"showlegend": not sweep}
        roc.append(
            _point(name, counts.fp / (counts.fp + counts.tn), result.recall.value, style["color"]) | legend
        )
        pr.append(_point(name, result.recall.value, result.precision.value, style["color"]) | legend)
    return [
        _figure("ROC curve", roc, _axis("false-positive rate", **_UNIT), _axis("recall", **_UNIT)),
        _figure("Precision and recall", pr, _axis("recall", **_UNIT), _axis("precision", **_UNIT)),
    ]


def latency(panels: Panels, within: float | None) -> Figure | None:
    """Missed episodes stay in the denominator, so a line need not reach the top."""
    seconds = {
        name: np.sort(list(result.episodes.latency_seconds.values())) for name, (_, result) in panels.items()
    }
    known = np.concatenate(list(seconds.values()))
    if not len(known):
        return None
    first, last = min(0.0, float(known.min())), 1.15 * max(float(known.max()), within or 0, 1)
    traces = []
    for number, (name, own) in enumerate(seconds.items()):
        ranks = np.unique(np.linspace(0, len(own) - 1, min(len(own), 200)).round().astype(int))
        shares = [0, *((ranks + 1) / max(panels[name][1].episodes.total, 1)).round(4).tolist()]
        traces.append(
            _line(
                name, [first, *own[ranks].tolist(), last], [*shares, shares[-1]], shape="hv", **_style(number)
            )
        )
    traces += [_reference("bound", [within] * 2, [0, 1])] if within else []
    return _figure(
        "Latency", traces, _axis("seconds from onset"), _axis("episodes detected", tickformat=".0%", **_UNIT)
    )


def labelled_series(plot: Plot) -> Figure:
    def band(name: str, spans: list[tuple[int, int]], color: str) -> list[Figure]:
        corners = [
            (iso(moment)[:-1], height)
            for start, end in spans
            for moment, height in ((start, 0), (start, 1), (end, 1), (end, 0))
        ]
        trace = {
            "name": name,
            "x": [x for x, _ in corners],
            "y": [y for _, y in corners],
            "mode": "lines",
            "fill": "tozeroy",
            "fillcolor": color,
        }
        return [trace | {"line": {"width": 1, "color": color}, "hoverinfo": "skip"}] if spans else []

    values = _line(
        plot.feature, [iso(moment)[:-1] for moment in plot.time], _values(plot.values), _NORMAL, width=1.3
    )
    values |= {"mode": "lines+markers", "marker": {"size": 3}} if len(plot.time) < 200 else {}
    marks = [] if plot.mark is None else [_reference("this case", [iso(plot.mark)[:-1]] * 2, [0, 1], _INK)]
    traces = [
        *band("baseline", plot.baseline, "#e3e8ee"),
        *band("events", plot.events, "#fbd9bd"),
        *marks,
        values | {"yaxis": "y2"},
    ]
    return _figure(
        plot.title,
        traces,
        _axis("time (UTC)", type="date", range=[iso(plot.time[end])[:-1] for end in (0, -1)]),
        {"range": [0, 1], "visible": False},
        yaxis2=_axis("", overlaying="y", tickmode="auto"),
    )


def series_data(trace: SeriesTrace) -> dict[str, Any]:
    """The page draws one series and detector at a time, from these."""

    def rounded(values: Floats, digits: int) -> list[float | None]:
        return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in values.tolist()]

    return {
        "subgroup": trace.subgroup,
        "name": trace.name,
        "feature": escape(clip(trace.feature, 80), quote=False),
        "milliseconds": np.diff(trace.time // 1000, prepend=0).tolist(),
        "split": trace.split,
        "lowest": rounded(trace.lowest, 6),
        "highest": rounded(trace.highest, 6),
        "anomalous": trace.anomalous.tolist(),
        "detectors": [
            {
                "name": name,
                "error": rounded(one.error, 2),
                # Thresholds lie close to 1, so what the likelihood lacks of it keeps the digits that matter.
                "lack": rounded(1 - one.likelihood, 2),
                "threshold": one.threshold,
                "true": one.true_flags.tolist(),
                "false": one.false_flags.tolist(),
            }
            for name, one in trace.detectors.items()
        ],
    }
