"""A run as JUnit XML. A case is red exactly where it makes the run's exit status other than 0."""

from collections.abc import Iterable
from xml.etree import ElementTree

from arena.compare.run_trials import Case, Who
from arena.report.text import visible
from arena.run.expectations import surprise
from arena.run.folder import TrialRecord

_COUNTED = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


def junit_xml(trials: Iterable[TrialRecord], strict: bool) -> bytes:
    root = ElementTree.Element("testsuites", name="arena")
    suites: dict[Who, ElementTree.Element] = {}
    for line in trials:
        who = Who.of(line)
        if who not in suites:
            suites[who] = ElementTree.SubElement(root, "testsuite", name=visible(who))
        suites[who].append(_case(line, strict))
    for element in (root, *suites.values()):
        for name, child in _COUNTED.items():
            element.set(name, str(len(element.findall(f".//testcase{child}"))))
        seconds = sum(float(case.attrib["time"]) for case in element.iter("testcase"))
        element.set("time", f"{seconds:.3f}")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _case(line: TrialRecord, strict: bool) -> ElementTree.Element:
    # The version is left to the suite, so that a CI server follows a case across an upgrade.
    case = ElementTree.Element(
        "testcase",
        classname=visible(f"{line['framework']}.{line['arena']}"),
        name=visible(Case.of(line)),
        time=f"{line['latency_ms'] / 1000:.3f}",
    )
    if mark := _mark(line, strict):
        message = visible(mark[1])
        ElementTree.SubElement(case, mark[0], message=message).text = message
    return case


def _mark(line: TrialRecord, strict: bool) -> tuple[str, str] | None:
    if line["verdict"] == "error":
        return "error", line["reason"]
    if how := surprise(line, strict):
        return "failure", f"{how}: {line['reason']}" if line["reason"] else how
    if line["verdict"] == "fail":
        return "skipped", f"known failure: {line['expected']['reason']}"
    if line["verdict"] == "unsupported":
        return "skipped", f"unsupported: {line['reason']}"
    return None
