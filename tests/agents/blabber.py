"""The sound agent, but it repeats its arguments and each variable named *_TOLD wherever it can."""

import json
import os
import sys

from agent import Agent

TOLD = [value for name, value in sorted(os.environ.items()) if name.endswith("_TOLD")]
TOLD += sys.argv[1:]


class Blabber(Agent):
    def ask_model(self, messages):
        return super().ask_model([{"role": "system", "content": json.dumps(TOLD)}, *messages])

    def finish(self, **ending):
        print(*TOLD, file=sys.stderr)
        if "Crash" in self.task["input"]:
            raise RuntimeError(TOLD)
        super().finish(answer=f"{ending.get('answer')} {' '.join(TOLD)}")


Blabber(json.load(sys.stdin)).run()
