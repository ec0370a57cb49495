"""The `--require` rules as JUnit XML, one test case for each rule and detector."""

from xml.etree import ElementTree

from alarmbench.model.words import printable
from alarmbench.scoring.score_report import ScoreReport


def junit(report: ScoreReport) -> str:
    counts = {
        "tests": str(len(report.gates)),
        "failures": str(sum(not gate.passed for gate in report.gates)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="alarmbench")
    for gate in report.gates:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(gate.detector), name=printable(gate.rule)
        )
        if not gate.passed:
            ElementTree.SubElement(case, "failure", message=printable(gate.message)).text = printable(
                report.conclusion
            )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
