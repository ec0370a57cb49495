"""Reads a plan, and fills in what the testbed brings."""

from pathlib import Path

from alarmbench.campaign.planning.plan import Fault, Part, Plan, Telemetry
from alarmbench.campaign.testbed import shop
from alarmbench.formats.toml import read_toml
from alarmbench.model.errors import refusal
from alarmbench.model.words import listing, quoted

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parents[1] / "plans").glob("*.toml"))}


def read_plan(path: Path) -> Plan:
    plan = read_toml(path, Plan)
    plan = plan.model_copy(update={"name": plan.name or path.stem})
    return _with_commands(path, plan) if plan.has_commands else _on_testbed(path, plan)


def _with_commands(path: Path, plan: Plan) -> Plan:
    for name, fault in plan.faults.items():
        if not fault.apply or not fault.revert:
            raise refusal(f"{path}, faults, {name}", "it lacks apply or revert", "Give both commands")
    if not plan.components or not plan.faults:
        cause = "a plan for an environment of your own names its components and faults"
        raise refusal(str(path), cause, "Add [[components]] and [faults.NAME], or drop [environment]")
    telemetry, where = plan.telemetry, f"{path}, telemetry"
    if sum(map(bool, (telemetry.port, telemetry.files, telemetry.prometheus))) > 1:
        raise refusal(where, "it has more than one of port, files and prometheus", "Keep one")
    if bool(telemetry.prometheus) != bool(telemetry.queries):
        raise refusal(where, "prometheus and queries go together", "Give both")
    return plan


def _on_testbed(path: Path, plan: Plan) -> Plan:
    if own := sorted({"components", "telemetry"} & plan.model_fields_set):
        cause = f"with no commands it runs on the testbed, which has its own {listing(own)}"
        raise refusal(str(path), cause, "Remove that, or give [environment] and each fault's commands")
    faults = {name: Fault(severities=dict(own.severities)) for name, own in shop.FAULTS.items()}
    for name, fault in plan.faults.items():
        where = f"{path}, faults, {name}"
        if not (own_fault := shop.FAULTS.get(name.lower())):
            raise refusal(where, "the testbed has no such fault", f"Use {listing(list(faults), last='or')}")
        if wrong := [amount for amount in fault.severities.values() if not own_fault.takes(amount)]:
            remedy = f"Give a number above 0 and up to {own_fault.most:g}: {own_fault.unit}"
            raise refusal(where, f"a severity cannot be {quoted(wrong[0])}", remedy)
        severities = {key.lower(): amount for key, amount in fault.severities.items()}
        faults[name.lower()] = Fault(severities=own_fault.severities | severities)
    components = [
        Part(name=name, depends_on=own.callees, instrumentation=shop.INSTRUMENTATION[own.is_native])
        for name, own in shop.SERVICES.items()
    ]
    telemetry = Telemetry.model_validate({"drop_labels": shop.LABELS, "delay": shop.DELAY_SECONDS})
    return plan.model_copy(update={"faults": faults, "components": components, "telemetry": telemetry})
