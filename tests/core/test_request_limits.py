"""A request past one of Arena's own limits ends its trial as an error that names the limit."""

import pytest

from tests.support import CHAT_ITEM, LOOKUP_ITEM, write_adapter, write_arena

SENDER = """
import http.client, urllib.parse

def run(task):
    url = urllib.parse.urlsplit(task.model.base_url + "/chat/completions")
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", url.path, {body!r}, {headers})
    connection.getresponse()
    return Answer("Hello.")
"""


def test_a_huge_tool_result_is_not_the_subjects_failure(run, tmp_path):
    item = LOOKUP_ITEM | {"checks": []}
    steps = [{"calls": [{"name": "dump", "arguments": {}}]}, {"text": "Done."}]
    tool = '[[tools]]\nhandler = "tools.py:dump"\n'
    arena = write_arena(tmp_path / "a", [item], {"lookup": steps}, tool)
    (arena / "tools.py").write_text('def dump():\n    "All of it."\n    return "x" * 2**26\n')
    result = run("-f", "baseline", "-a", arena)
    assert (result.status, result.only["verdict"]) == (3, "error")
    assert "Arena's limit of 64 MiB" in result.only["reason"]


@pytest.mark.parametrize(
    ("body", "headers", "limit"),
    [
        (b"", "{'x': 'x' * 70_000}", "64 KiB"),
        (b"4000001\r\n", "{'transfer-encoding': 'chunked'}", "64 MiB"),
    ],
)
def test_headers_and_chunks_name_their_limits_too(run, tmp_path, body, headers, limit):
    adapter = write_adapter(tmp_path / "mine", SENDER.format(body=body, headers=headers))
    trial = run("-f", adapter, "-a", write_arena(tmp_path / "a", [CHAT_ITEM])).only
    assert (trial["verdict"], f"Arena's limit of {limit}" in trial["reason"]) == ("error", True)
