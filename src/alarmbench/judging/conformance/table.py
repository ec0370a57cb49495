"""The check behind each requirement, and what may settle one that is left unknown."""

from collections.abc import Mapping

from alarmbench.judging.conformance import dataset, figures, truth
from alarmbench.judging.conformance.checks import ROWS, Check, Conduct, Outcome, by_design, only_if, unseen
from alarmbench.model.errors import refusal
from alarmbench.model.source import NOT_CAUSAL
from alarmbench.model.words import quoted
from alarmbench.results.report import Requirement
from alarmbench.results.runs import ProtocolRun


def _if_injected(check: Check) -> Check:
    return only_if(
        lambda conduct: truth.is_injection(conduct) and conduct.events,
        "No injected fault is evaluated.",
        check,
    )


def _if_several_signals(check: Check) -> Check:
    return only_if(lambda conduct: conduct.several_signals, "There is one signal.", check)


def _if_events(check: Check) -> Check:
    return only_if(lambda conduct: conduct.events, "No event counts.", check)


_UNADJUSTED = by_design("Window counts come from flags and labels alone; no option adjusts them.")
_RELATIVE = by_design("The report confines its claims to the faults that it lists.")

_CHECKS: dict[str, Check] = {
    "auc-roc": figures.areas,
    "pr-auc": figures.areas,
    "inversion": figures.inversion,
    "scoreless-figures": figures.flagged_fraction,
    "expose-score": figures.scores_exposed,
    "not-in-isolation": by_design(
        "Verdicts and bounds weigh the floor, the flagged fraction and, with scores, AUC-ROC."
    ),
    "prevalence": figures.prevalence,
    "verify-f1": figures.f1_verified,
    "flagged-fraction": figures.flagged_fraction,
    "threshold": figures.threshold_stated,
    "threshold-sensitivity": figures.threshold_sensitivity,
    "episode-rate": _if_events(figures.detection_rates),
    "episodes-apart": _UNADJUSTED,
    "no-point-adjustment": _UNADJUSTED,
    "latency": figures.latency,
    "window": figures.window_rationale,
    "window-rerun": figures.window_rerun,
    "environment": _if_injected(unseen("Describe the system and its collection pipeline.")),
    "baseline-first": truth.baseline_first,
    "schedule": _if_injected(truth.schedule),
    "targets": _if_injected(truth.targets),
    "repetitions": _if_injected(truth.repeated),
    "cooldown-phase": _if_injected(truth.cooldown_phase),
    "cooldown-stated": figures.cooldown_stated,
    "cooldown-excluded": figures.cooldown_excluded,
    "partition": unseen("Say how the detector's data was partitioned, or that it is not fitted."),
    "both-levels": _if_several_signals(figures.detection_rates),
    "observability": _if_events(truth.observability),
    "not-pooled": _if_several_signals(figures.not_pooled),
    "pooled-composition": only_if(figures.is_pooled, "Nothing is pooled.", figures.prevalence),
    "event-rate": _if_several_signals(_if_events(figures.detection_rates)),
    "events-apart": _if_several_signals(_UNADJUSTED),
    "labeling-stated": figures.labeling_stated,
    "labeling-unmixed": figures.labeling_stated,
    "dimension-values": _if_events(truth.dimension_values),
    "matching-rule": only_if(
        lambda conduct: conduct.truth.dimensions,
        "No label has dimensions.",
        by_design("A coarse flag detects every labelled value that it contains."),
    ),
    "named-exactly": figures.named_exactly,
    "replay": unseen("Say that the detector ran over recorded data whose labels include what it missed."),
    "re-evaluate": truth.current_history,
    "history": truth.history_stated,
    "live-latency": figures.latency,
    "within": figures.within_bound,
    **dataset.CHECKS,
    "second-dataset": figures.second_dataset,
    "specific-ranking": _RELATIVE,
    "report-set": figures.cooldown_stated,
    "report-labeling": _if_several_signals(figures.labeling_stated),
    "report-window": figures.window_stated,
    "threshold-and-labels": figures.threshold_stated,
    "report-dispersion": figures.dispersion,
    "report-floor": figures.prevalence,
    "report-rates": figures.detection_rates,
    "report-history": truth.history_stated,
    "report-dataset": dataset.persistent_version,
    "report-limits": by_design("They are listed under the limits of the claims."),
    "report-relative": _RELATIVE,
}

DECLARABLE = [row.id for row in ROWS if row.declarable == "yes"]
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


def conformance(conduct: Conduct, run: ProtocolRun | None, *, looks_ahead: bool) -> list[Requirement]:
    """The user's word, or what a benchmark run established, settles only what is left unknown."""
    declarations, table = conduct.measured.settings.declarations, []
    established, violated = (run.established, dict(run.violated)) if run else ({}, {})
    if looks_ahead:
        violated["replay"] = "A detector's decisions could not have been made live.", NOT_CAUSAL.remedy
    for row in ROWS:
        status, evidence, remedy = _CHECKS[row.id](conduct)
        if row.id in violated:
            status, (evidence, remedy) = "unmet", violated[row.id]
        elif status == "unknown" and (name := _SETTLED_BY.get(row.id)):
            if name in established:
                status, evidence, remedy = "met", established[name], None
            elif name in declarations:
                status, evidence, remedy = "declared", declarations[name], None
            else:
                remedy = f"{remedy} Record it with --declare {name}=TEXT."
        table.append(row.judged(Outcome(status, evidence, remedy)))
    return table
