"""A run of any size, made of the trials of real ones."""

import hashlib
import itertools
import json
import re

from arena.scenario.placeholders import DRAWN, draw

_FRESH = re.compile(rf"(?P<drawn>{DRAWN})|(?<![0-9a-f])(?=\d*[a-f])[0-9a-f]{{12,}}")


def copied_run(sources, count, out):
    """Every copy gets ids and drawn values of its own, since equal bytes would flatter a cache."""
    infos = [json.loads((source / "run.json").read_text()) for source in sources]
    trials = [
        (source, json.loads(line))
        for source in sources
        for line in (source / "trials.jsonl").read_text().splitlines()
    ]
    if count < len(trials):
        trials = [trials[n * len(trials) // count] for n in range(count)]
    ran = {
        (each["name"], each["version"]): each
        for source, info in zip(sources, infos, strict=True)
        for each in info["frameworks"]
        if any(s == source and line["framework"] == each["name"] for s, line in trials)
    }
    plan = infos[0]["plan"] | {"trials": count, "repeats": -(-count // len(trials))}
    out.mkdir(parents=True)
    info = infos[0] | {"plan": plan, "frameworks": list(ran.values())}
    (out / "run.json").write_text(json.dumps(info))
    items = {
        (item["arena"], item["item"]["id"]): item
        for source in sources
        for item in map(json.loads, (source / "items.jsonl").read_text().splitlines())
    }
    (out / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items.values()))
    with open(out / "trials.jsonl", "w") as lines, open(out / "histories.jsonl", "wb") as histories:
        for number, (source, line) in zip(range(count), itertools.cycle(trials)):
            with open(source / "histories.jsonl", "rb") as file:
                file.seek(line["history"][0])
                data = _redrawn(file.read(line["history"][1]).decode(), f"{out}/{number}").encode()
            own = {"repeat": number // len(trials) + 1, "history": [histories.tell(), len(data)]}
            histories.write(data)
            lines.write(json.dumps(line | own) + "\n")
    return out


def _redrawn(text, salt):
    def fresh(match):
        if match["drawn"]:
            return draw(salt, match[0])
        # The first two may belong to an escape, and the third keeps it from being a number.
        digits = hashlib.shake_128(f"{salt}{match[0]}".encode()).hexdigest(len(match[0]))
        return f"{match[0][:2]}a{digits}"[: len(match[0])]

    return _FRESH.sub(fresh, text)
