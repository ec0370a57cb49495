"""The `--require` rules as JUnit XML, one test case for each rule and detector."""

from collections.abc import Sequence
from xml.etree import ElementTree

from alarmbench.model.words import printable
from alarmbench.results.comparisons import Gate


def junit(gates: Sequence[Gate], conclusion: str) -> str:
    counts = {
        "tests": str(len(gates)),
        "failures": str(sum(not gate.passed for gate in gates)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="alarmbench")
    for gate in gates:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(gate.detector), name=printable(gate.rule)
        )
        if not gate.passed:
            ElementTree.SubElement(case, "failure", message=printable(gate.message)).text = printable(
                conclusion
            )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
