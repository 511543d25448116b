"""A feature is one folder. This one hides a password at an address, for the agent to pass on."""

import shutil

import pytest

from tests.support import ROOT, cli, read_trials, write_adapter, write_arena

FILES = {
    "__init__.py": "",
    "keys.py": """
from arena.scenario.feature import Feature

class Vault(Feature, key="vault"):
    declared = {"vault": "fetches a password"}
    apart = ("kills",)

    password: str

    def needs(self, item):
        return {"vault": True}

    def problems(self, item):
        if not self.password:
            yield "vault.password is empty; give one"
""",
    "events.py": """
from arena.history.events import Event

class VaultOpened(Event):
    def told(self, history):
        yield "vault", "gives its password"
""",
    "driver.py": """
from arena.features.vault.events import VaultOpened
from arena.features.vault.keys import Vault
from arena.run.driver import Driver

class VaultDriver(Driver[Vault]):
    async def route(self, path, request, response):
        if path == "/vault":
            self.history.add(VaultOpened(self.history.now()))
            response.json({"password": self.keys.password})
        return path == "/vault"
""",
    "checks.py": """
from arena.features.vault.keys import Vault
from arena.judge.checks.registry import Check
from arena.judge.findings import Code

LOST = Code("password-lost", "loss", "The password never reached the model")

class PasswordSent(Check, kind="password_sent"):
    def failure(self, seen):
        sent = seen.first_holding(Vault.of(seen.item).password)
        return None if sent else LOST("no request holds the password", seen.final)
""",
}
ADAPTER = """
import json, urllib.request

def run(task):
    text = task.input
    if task.profile == "tuned":
        text += urllib.request.urlopen(task.harness_url + "/vault").read().decode()
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    urllib.request.urlopen(task.model.base_url + "/chat/completions", json.dumps(body).encode())
    return Answer("Hello.")
"""
ITEM = {"id": "open", "input": "Hello.", "answer": "Hello.", "checks": [{"type": "password_sent"}]}


@pytest.fixture(scope="module")
def amended(tmp_path_factory):
    """Runs a copy of the product that has the folder, and no other change."""
    root = tmp_path_factory.mktemp("amended")
    shutil.copytree(ROOT / "arena", root / "arena")
    for name in ("arenas", "frameworks"):
        (root / name).symlink_to(ROOT / name)
    (root / "arena/features/vault").mkdir()
    for name, source in FILES.items():
        (root / "arena/features/vault" / name).write_text(source)
    return lambda *words: cli(*words, cwd=root, env={"PYTHONPATH": str(root)})


def test_an_item_that_uses_it_is_played_judged_stored_and_shown(amended, tmp_path):
    arena = write_arena(tmp_path / "safe", [ITEM | {"vault": {"password": "heron"}}], config="")
    adapter = write_adapter(tmp_path / "mine", ADAPTER, 'features.vault.how = "By hand."')
    subjects, out = ("-f", adapter, "-f", "baseline"), tmp_path / "run"
    amended("run", "-a", arena, *subjects, "--profile", "all", "--out", out)
    trials = {(each["framework"], each["profile"]): each for each in read_trials(out)}
    assert trials["mine", "tuned"]["verdict"] == "pass"
    assert [each["code"] for each in trials["mine", "stock"]["findings"]] == ["password-lost"]
    assert "does not say that it fetches a password" in trials["baseline", "stock"]["reason"]
    shown = amended("show", out, "mine", "safe", "open", "--profile", "tuned")
    assert "vault   gives its password" in shown.stdout


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"vault": {"password": ""}}, "vault.password is empty"),
        ({"valut": {}}, "did you mean 'vault'?"),
        (
            {"vault": {"password": "x"}, "kills": [{"at": "request", "step": 1}]},
            "`vault` does not go with `kills`",
        ),
    ],
)
def test_its_keys_are_validated(amended, tmp_path, keys, words):
    result = amended("validate", write_arena(tmp_path / "safe", [ITEM | keys], config=""))
    assert (result.status, words in result.stderr) == (2, True), result.stderr
