"""What is added to an evaluation on request: a verdict, and the outcome of `--require`."""

from collections.abc import Sequence
from dataclasses import replace

from alarmbench.model.settings import Rule
from alarmbench.scoring.comparison.verdict import compare_pair
from alarmbench.scoring.comparison.wording import comparison_lead
from alarmbench.scoring.conclusion import conclusion
from alarmbench.scoring.engine import Evaluation
from alarmbench.scoring.gates import judge


def compared(evaluation: Evaluation) -> Evaluation:
    """The evaluation's two detectors are BEFORE and AFTER."""
    detectors = evaluation.report.detectors
    verdict, comparison = compare_pair(detectors, evaluation.contenders, evaluation.settings)
    words = conclusion(detectors, comparison_lead(verdict, comparison, detectors))
    added = {"verdict": verdict, "comparison": comparison, "conclusion": words}
    return replace(evaluation, report=evaluation.report.model_copy(update=added))


def gated(evaluation: Evaluation, rules: Sequence[Rule]) -> Evaluation:
    gates = list(judge(rules, evaluation.report))
    return replace(evaluation, report=evaluation.report.model_copy(update={"gates": gates}))
