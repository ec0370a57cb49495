"""The advice of `tune` as a diff of the rule files, and `--write`."""

import difflib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from alarmbench.atomic import staged
from alarmbench.model.words import listing, prometheus_duration
from alarmbench.replaying.plans import Plan
from alarmbench.results.tuning import RuleTuning
from alarmbench.tuning.editing import Edit, edited
from alarmbench.tuning.quantities import Holding


class Changeable(NamedTuple):
    plan: Plan
    holding: Holding


def changed_files(
    rules: Mapping[str, RuleTuning], changeable: Mapping[str, Changeable], *, writes: bool
) -> tuple[str, list[str], list[str]]:
    """Return the diff, the files that were written, and what is left to the user."""
    before, after, by_hand, annotated = dict[Path, str](), dict[Path, str](), [], []
    for name, (plan, holding) in changeable.items():
        if rules[name].advice == "change":
            path = Path(plan.rule.file)
            before.setdefault(path, path.read_bytes().decode(errors="surrogateescape"))
            if text := edited(after.get(path, before[path]), _edit(plan, holding, rules[name])):
                after[path] = text
            else:
                by_hand.append(name)
            if re.search(
                r"\d", re.sub(r"\{\{.*?\}\}|https?://\S+", "", str(plan.rule.node["annotations"].value))
            ):
                annotated.append(name)
    for path in after if writes else ():
        target = path.resolve()
        with staged(target.parent, [target.name]) as (temporary,):
            temporary.write_bytes(after[path].encode())
            shutil.copymode(target, temporary)
    diff = "".join(_diff(str(path), before[path], text) for path, text in after.items())
    notes = [f"Change {listing(by_hand)} by hand, as its lines are shared or are not plain YAML."] * bool(
        by_hand
    )
    notes += [f"The annotations of {listing(annotated)} may still name the old numbers."] * bool(annotated)
    return diff, list(map(str, after)) * writes, notes


def _diff(name: str, before: str, after: str) -> str:
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, name, name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _edit(plan: Plan, holding: Holding, tuning: RuleTuning) -> Edit:
    old, new = tuning.current, tuning.proposed
    durations = {
        key: prometheus_duration(getattr(new, f"{key}_seconds"))
        for key in ("for", "keep_firing_for")
        if getattr(new, f"{key}_seconds") != getattr(old, f"{key}_seconds")
    }
    if new.threshold == old.threshold:
        return Edit(plan.rule.node.path, plan.outline, (), "", durations)
    places = [comparison.number for comparison in holding.comparisons]
    return Edit(
        plan.rule.node.path,
        plan.outline,
        places,
        holding.numbers[holding.thresholds.index(new.threshold)],
        durations,
    )
