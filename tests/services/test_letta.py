import shutil

import pytest

from arena import paths
from tests.support import write_arena

WORST_TIMING = """
import gc
from sqlalchemy import event

@event.listens_for(engine.sync_engine, "do_connect")
def collect(*_):
    gc.collect()
"""


@pytest.mark.frameworks
@pytest.mark.xdist_group("letta")
def test_collecting_a_model_client_does_not_hang_a_database_connection(run, tmp_path):
    """With no pool and a collection before each connection, the rare race is lost every time."""
    letta = shutil.copytree(paths.FRAMEWORKS / "letta", tmp_path / "letta")
    with (letta / "server.py").open("a") as server:
        server.write(WORST_TIMING)
    manifest, pooled = (letta / "framework.toml").read_text(), 'POOLING = "false"'
    assert pooled in manifest
    (letta / "framework.toml").write_text(manifest.replace(pooled, 'POOLING = "true"'))
    result = run(
        "-f", letta, "-a", write_arena(tmp_path / "lookup"), "--wire", "responses,messages"
    )
    assert [trial["outcome"] for trial in result.trials] == ["completed"] * 2
