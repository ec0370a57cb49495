"""The advice of `tune` as a diff of the rule files, and `--write`."""

import difflib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from alarmbench.atomic import staged
from alarmbench.replaying.plans import Plan
from alarmbench.results.tuning import RuleTuning
from alarmbench.tuning.editing import Edit, edited
from alarmbench.tuning.quantities import Holding


class Changeable(NamedTuple):
    plan: Plan
    holding: Holding
    is_whole: bool  # all of its series were judged


def changed_files(
    rules: Mapping[str, RuleTuning], changeable: Mapping[str, Changeable], *, writes: bool
) -> tuple[str, list[str], list[str]]:
    """Return the diff, the files that were written, and what is left to the user."""
    before, after, notes = dict[Path, str](), dict[Path, str](), []
    for name, (plan, holding, is_whole) in changeable.items():
        if rules[name].advice != "change":
            continue
        path = Path(plan.rule.file)
        if path not in before:
            before[path] = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
        if not is_whole:
            notes.append(
                f"{name} is not edited, as that would also change the series that --where leaves out."
            )
        elif text := edited(after.get(path, before[path]), _edit(plan, holding, rules[name])):
            after[path] = text
        else:
            notes.append(f"Change {name} by hand, as its lines are shared, or are not in a plain YAML file.")
    for path in after if writes else ():
        target = path.resolve()
        with staged(target.parent, [target.name]) as (temporary,):
            temporary.write_bytes(after[path].encode())
            shutil.copymode(target, temporary)
    diff = "".join(_diff(str(path), before[path], text) for path, text in after.items())
    notes += ["Comments and annotations may still name the old numbers."] * bool(diff)
    return diff, list(map(str, after)) * writes, notes


def _diff(name: str, before: str, after: str) -> str:
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, name, name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _edit(plan: Plan, holding: Holding, tuning: RuleTuning) -> Edit:
    old, new = tuning.current, tuning.proposed
    durations = new.durations_unlike(old)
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
