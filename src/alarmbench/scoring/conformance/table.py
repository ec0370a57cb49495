"""The draft's requirements in its order, each in our words and with its check."""

from collections.abc import Mapping

from alarmbench.model.errors import refusal
from alarmbench.model.words import quoted
from alarmbench.scoring.conformance import dataset, figures, truth
from alarmbench.scoring.conformance.checks import (
    Check,
    Facts,
    Outcome,
    Row,
    by_design,
    not_applicable,
    only_if,
    unseen,
)
from alarmbench.scoring.results import Requirement


def _if_injected(check: Check) -> Check:
    return only_if(
        lambda facts: truth.is_injection(facts) and facts.events, "No injected fault is evaluated.", check
    )


def _if_several_signals(check: Check) -> Check:
    return only_if(lambda facts: facts.several_signals, "There is one signal.", check)


def _if_events(check: Check) -> Check:
    return only_if(lambda facts: facts.events, "No event counts.", check)


_UNADJUSTED = by_design("Window counts come from flags and labels alone; no option adjusts them.")
_RELATIVE = by_design("The report confines its claims to the faults that it lists.")

ROWS: tuple[Row[Facts], ...] = (
    Row("auc-roc", "3.1", "SHOULD", "Rank and accept detectors by AUC-ROC.", figures.areas),
    Row("pr-auc", "3.1", "SHOULD", "Give PR-AUC beside AUC-ROC.", figures.areas),
    Row(
        "inversion",
        "3.1",
        "SHOULD",
        "Report an inverted score as measured, say so, and re-evaluate it reversed.",
        figures.inversion,
    ),
    Row(
        "scoreless-figures",
        "3.1",
        "MUST",
        "Give a scoreless detector's precision, recall and F1 against the floor.",
        figures.flagged_fraction,
    ),
    Row(
        "expose-score",
        "3.1",
        "SHOULD",
        "Have a scoreless detector expose what it thresholds.",
        figures.scores_exposed,
    ),
    Row(
        "not-in-isolation",
        "3.2",
        "MUST",
        "Never accept or compare on precision, recall and F1 alone.",
        by_design("Each verdict weighs the floor, the flagged fraction and, with scores, AUC-ROC."),
    ),
    Row("prevalence", "3.2", "MUST", "Give the prevalence and the flag-everything F1.", figures.prevalence),
    Row("verify-f1", "3.2", "SHOULD", "Credit F1 only when AUC-ROC is above chance.", figures.f1_verified),
    Row(
        "flagged-fraction",
        "3.2",
        "MUST",
        "Give a scoreless detector's flagged fraction.",
        figures.flagged_fraction,
    ),
    Row(
        "threshold",
        "3.2",
        "MUST",
        "Say how thresholds were selected.",
        figures.threshold_stated,
        declarable=True,
    ),
    Row(
        "threshold-sensitivity",
        "3.2",
        "SHOULD",
        "Show how the figures depend on the threshold.",
        figures.threshold_sensitivity,
    ),
    Row(
        "episode-rate",
        "3.3",
        "MUST",
        "Give the episode rate only with precision and, with scores, AUC-ROC.",
        _if_events(figures.detection_rates),
    ),
    Row(
        "episodes-apart", "3.3", "MUST", "Keep the episode rate out of the window-level figures.", _UNADJUSTED
    ),
    Row(
        "no-point-adjustment",
        "3.3",
        "MUST",
        "Never relabel a detected episode's unflagged windows.",
        _UNADJUSTED,
    ),
    Row("latency", "3.3", "SHOULD", "Give latency as a distribution.", figures.latency),
    Row("window", "3.4", "MUST", "State the window size and the reason for it.", figures.window_rationale),
    Row(
        "window-rerun",
        "3.4",
        "SHOULD",
        "Run again at a neighbouring window size, and say what holds.",
        figures.window_rerun,
        declarable=True,
    ),
    Row(
        "environment",
        "4.1",
        "SHOULD",
        "Use a representative system of several components on one timeline.",
        _if_injected(unseen("Describe the system and its collection pipeline.")),
        declarable=True,
    ),
    Row("baseline-first", "4.1", "MUST", "Capture a baseline before any fault.", truth.baseline_first),
    Row(
        "schedule",
        "4.2",
        "MUST",
        "Inject faults under an explicit, recorded schedule.",
        _if_injected(truth.schedule),
    ),
    Row(
        "targets",
        "4.2",
        "SHOULD",
        "Choose targets by their position in the architecture.",
        _if_injected(truth.targets),
        declarable=True,
    ),
    Row("repetitions", "4.2", "SHOULD", "Repeat each scenario.", _if_injected(truth.repeated)),
    Row(
        "cooldown-phase",
        "4.2",
        "SHOULD",
        "Follow each active phase with a cooldown long enough to recover.",
        _if_injected(truth.cooldown_phase),
        declarable=True,
    ),
    Row("cooldown-stated", "4.3", "MUST", "Say how cooldown windows were treated.", figures.cooldown_stated),
    Row(
        "cooldown-excluded",
        "4.3",
        "SHOULD",
        "Give the headline without cooldown windows.",
        figures.cooldown_excluded,
    ),
    Row(
        "partition",
        "4.3",
        "MUST",
        "Partition a fitted detector's data by whole episodes.",
        unseen("Say how the detector's data was partitioned, or that it is not fitted."),
        declarable=True,
    ),
    Row(
        "both-levels",
        "4.3.1",
        "MUST",
        "With several signals, report the signal and the event level.",
        _if_several_signals(figures.detection_rates),
    ),
    Row(
        "observability",
        "4.3.1",
        "MUST",
        "Record where every event is observable.",
        _if_events(truth.observability),
    ),
    Row(
        "not-pooled",
        "4.3.1",
        "SHOULD",
        "Do not pool signals into one evaluated set.",
        _if_several_signals(figures.not_pooled),
    ),
    Row(
        "pooled-composition",
        "4.3.1",
        "MUST",
        "Give each signal's prevalence and windows beside a pooled figure.",
        only_if(figures.is_pooled, "Nothing is pooled.", figures.prevalence),
    ),
    Row(
        "event-rate",
        "4.3.1",
        "MUST",
        "Give the event rate only with the signals' precision and AUC-ROC.",
        _if_several_signals(_if_events(figures.detection_rates)),
    ),
    Row(
        "events-apart",
        "4.3.1",
        "MUST",
        "Never relabel a signal's windows by the event rate.",
        _if_several_signals(_UNADJUSTED),
    ),
    Row("labeling-stated", "4.3.1.1", "MUST", "Say which labeling was used.", figures.labeling_stated),
    Row(
        "labeling-unmixed",
        "4.3.1.1",
        "MUST",
        "Never mix the two labelings in one set.",
        figures.labeling_stated,
    ),
    Row(
        "dimension-values",
        "4.3.1.2",
        "MUST",
        "Record every dimension value that an event covers.",
        _if_events(truth.dimension_values),
    ),
    Row(
        "matching-rule",
        "4.3.1.2",
        "MUST",
        "State how a coarse detection is matched.",
        only_if(
            lambda facts: facts.truth.dimensions,
            "No label has dimensions.",
            by_design("A coarse flag detects every labelled value that it contains."),
        ),
    ),
    Row(
        "named-exactly", "4.3.1.2", "SHOULD", "Give the share of events named exactly.", figures.named_exactly
    ),
    Row(
        "replay",
        "4.4",
        "MUST",
        "Base acceptance on replay against labelled history, not on live triage alone.",
        unseen("Say that the detector ran over recorded data whose labels include what it missed."),
        declarable=True,
    ),
    Row(
        "re-evaluate",
        "4.4",
        "SHOULD",
        "Evaluate again when the labelled history has grown.",
        truth.current_history,
        declarable=True,
    ),
    Row(
        "history",
        "4.4",
        "MUST",
        "State the size and date range of the labelled history.",
        truth.history_stated,
    ),
    Row(
        "live-latency",
        "4.4",
        "SHOULD",
        "To predict live behaviour, give latency as a distribution.",
        figures.latency,
    ),
    Row(
        "within",
        "4.4",
        "SHOULD",
        "Give the share detected within a bound that the operator chose.",
        figures.within_bound,
    ),
    *dataset.ROWS,
    Row(
        "second-dataset",
        "5",
        "SHOULD",
        "Back wider claims with a data set from another team.",
        lambda _: not_applicable("The report claims nothing beyond this data set."),
    ),
    Row(
        "specific-ranking", "5", "SHOULD", "Present rankings as specific to the evaluated faults.", _RELATIVE
    ),
    Row(
        "report-set",
        "6",
        "MUST",
        "State the evaluated set, its prevalence and the cooldown treatment.",
        figures.cooldown_stated,
    ),
    Row(
        "report-labeling",
        "6",
        "MUST",
        "With several signals, state the labeling and each prevalence.",
        _if_several_signals(figures.labeling_stated),
    ),
    Row(
        "report-window",
        "6",
        "MUST",
        "State the window size and any sensitivity to it.",
        figures.window_stated,
    ),
    Row(
        "threshold-and-labels",
        "6",
        "MUST",
        "State how the threshold was selected, and whether it saw labels.",
        figures.threshold_stated,
    ),
    Row(
        "report-dispersion",
        "6",
        "MUST",
        "State the five estimates, each with its dispersion.",
        figures.dispersion,
    ),
    Row(
        "report-floor",
        "6",
        "MUST",
        "State the flag-everything F1 and, without scores, the flagged fraction.",
        figures.prevalence,
    ),
    Row(
        "report-rates",
        "6",
        "MUST",
        "State the detection rates, and that nothing was point-adjusted.",
        figures.detection_rates,
    ),
    Row(
        "report-history",
        "6",
        "MUST",
        "State the replayed history's size and date range.",
        truth.history_stated,
    ),
    Row(
        "report-dataset",
        "6",
        "MUST",
        "State the exact data set version, by persistent identifier.",
        dataset.persistent_version,
    ),
    Row(
        "report-limits",
        "6",
        "SHOULD",
        "State the limits: the faults, the horizon and whether rankings transfer.",
        by_design("They are listed under the limits of the claims."),
    ),
    Row(
        "report-relative", "6", "SHOULD", "Present rankings as relative, not as universal quality.", _RELATIVE
    ),
)

DECLARABLE = [row.id for row in ROWS if row.declarable]
_SETTLED_BY = {"threshold-and-labels": "threshold", **{name: name for name in DECLARABLE}}


def check_declarations(declarations: Mapping[str, str]) -> None:
    for name, text in declarations.items():
        if name not in DECLARABLE or not text.strip():
            cause = (
                f"{quoted(name)} cannot be declared"
                if name not in DECLARABLE
                else f"nothing is said of {name}"
            )
            raise refusal("--declare", cause, f"Write ID=TEXT, with one of {', '.join(DECLARABLE)}")


def conformance(
    facts: Facts, declarations: Mapping[str, str], established: Mapping[str, str]
) -> list[Requirement]:
    """The user's word, or what a benchmark run established, settles only what is left unknown."""
    table = []
    for row in ROWS:
        status, evidence, remedy = row.check(facts)
        if status == "unknown" and (name := _SETTLED_BY.get(row.id)):
            if name in established:
                status, evidence, remedy = "met", established[name], None
            elif name in declarations:
                status, evidence, remedy = "declared", declarations[name], None
            else:
                remedy = f"{remedy} Record it with --declare {name}=TEXT."
        table.append(row.judged(Outcome(status, evidence, remedy)))
    return table
