"""Gates as JUnit XML, which CI servers show test by test."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd


def write_junit(gates: pd.DataFrame, failures: pd.DataFrame, path: Path) -> None:
    """An undecided gate is a failure here, as it is in the exit status. A case that crashed is an error."""
    root = ElementTree.Element("testsuites")
    counts = {
        "tests": len(gates) + len(failures),
        "failures": (gates["status"] != "pass").sum(),
        "errors": len(failures),
    }
    suite = _add(root, "testsuite", name="igtsim", **counts)
    for gate in gates.itertuples():
        case = _add(suite, "testcase", classname=gate.study, name=gate.gate)
        if gate.status != "pass":
            advice = gate.suggests if gate.status == "fail" else "The study is too small to decide."
            _add(case, "failure", type=gate.status, message=f"{gate.detail} {advice}")
    for failure in failures.itertuples():
        _add(_add(suite, "testcase", classname="cases", name=failure.case), "error", message=failure.reason)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    legal = {key: re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(value)) for key, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = legal.get("message")  # GitLab shows the text alone
    return element
