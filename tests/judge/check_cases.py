"""For each check and each code: a history on which it fires, and a near twin on which it does not.

A row is (kind, code, item, bad history, good history).
"""

from tests.judge import core_cases, feature_cases

CASES = [
    (item.checks[0]["type"], code, item, bad, good)
    for module in (core_cases, feature_cases)
    for item, good, *faults in module.GROUPS
    for code, bad in faults
]
