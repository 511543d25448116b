import os

import pytest

from tests.report.browser import Browser, find_chromium
from tests.support import agent, cli, write_arena

MARKUP = '</script><img src=x onerror="window.ran=1"><b>bold</b>'


@pytest.fixture(scope="session")
def shared_browser(tmp_path_factory):
    if not find_chromium():
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is not on PATH")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(shared_browser):
    """It starts on an empty page of a wide screen. No page may complain, or ask a server."""
    shared_browser.call("Page.navigate", url="about:blank")
    shared_browser.emulate(1400, 900)
    shared_browser.events.clear()
    yield shared_browser
    assert shared_browser.complaints() == []
    assert [u for u in shared_browser.requested() if not u.startswith(("file:", "data:"))] == []


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A run of a control and of an agent that ignores a no, made and reported in `cwd`."""
    cwd = tmp_path_factory.mktemp("report #1")
    item = {"id": MARKUP, "input": MARKUP, "answer": MARKUP, "source": "javascript:alert(1)"}
    item |= {"tags": ["approval-race"], "checks": [{"type": "contains", "value": "?"}]}
    write_arena(cwd / "markup", [item])
    result = cli(
        *("run", "-f", "baseline", "--agent", agent("ignore-denial"), "--profile", "stock,tuned"),
        *("-a", "human_in_the_loop,./markup", "--tag", "refused-never-runs,approval-race"),
        *("--out", "my run"),
        cwd=cwd,
    )
    assert cli("report", "my run", cwd=cwd).status == 0
    result.cwd, result.folder, result.markup = cwd, cwd / "my run", MARKUP
    result.site = (result.folder / "report/index.html").as_uri()
    return result


@pytest.fixture(scope="session")
def shipped_site(tmp_path_factory):
    cwd = tmp_path_factory.mktemp("no runs")
    assert cli("report", cwd=cwd).stdout.strip() == "arena-report/index.html"
    return (cwd / "arena-report/index.html").as_uri()
