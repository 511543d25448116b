import re

from tests.support import ROOT

FIRST_ON_NODE_24 = {
    "actions/cache": 5,
    "actions/checkout": 5,
    "actions/deploy-pages": 5,
    "actions/download-artifact": 7,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "actions/upload-pages-artifact": 5,  # By the upload-artifact that it calls.
    "mamba-org/setup-micromamba": 3,
}
"""From `runs.using` in each action.yml. GitHub's runners have no older Node."""


def test_every_action_runs_on_a_node_that_github_has():
    files = [*ROOT.glob(".github/**/*.yml"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("*.md")]
    used = {found for file in files for found in re.findall(r"uses: (\S+)@(\S+)", file.read_text())}
    assert {action for action, _ in used} == FIRST_ON_NODE_24.keys()
    assert not [(a, tag) for a, tag in used if int(tag.lstrip("v")) < FIRST_ON_NODE_24[a]]
