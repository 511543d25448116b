"""A package index on loopback, with a toy framework whose releases differ in known ways."""

import io
import json
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.support import LOOKUP_CALL, LOOKUP_ITEM, write_adapter, write_arena

MUTE = "HINT = ''\ndef finish(text): return 'nothing'\n"
ASCII_ONLY = "HINT = ''\ndef finish(text): return text.encode('ascii', 'ignore').decode()\n"
MENDED = "HINT = ' Keep every accent.'\ndef finish(text): return text\n"


@dataclass
class Wheel:
    name: str
    version: str
    day: str
    source: str = ""
    requires: tuple = ()
    yanked: bool = False

    @property
    def filename(self):
        return f"{self.name}-{self.version}-py3-none-any.whl"

    def data(self):
        info = f"{self.name}-{self.version}.dist-info"
        metadata = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"]
        metadata += [f"Requires-Dist: {each}" for each in self.requires]
        metadata += ["Provides-Extra: fast" for each in self.requires if "extra" in each]
        files = {
            f"{self.name}.py": self.source,
            f"{info}/METADATA": "\n".join(metadata) + "\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
        }
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, text in files.items():
                archive.writestr(zipfile.ZipInfo(name), text)
        return buffer.getvalue()


LATER = ("cog", "turbo; extra == 'fast'")
WHEELS = [
    Wheel("toy", "1.10", "2024-07-01", MENDED, LATER),
    Wheel("toy", "0.8", "2024-01-02", "HINT = ''\n", ("cog",)),
    Wheel("toy", "0.9", "2024-01-03", MUTE, ("cog",)),
    Wheel("toy", "1.0", "2024-02-01", ASCII_ONLY, ("cog",)),
    Wheel("toy", "1.1", "2024-02-05", ASCII_ONLY, ("cog", "absent; extra == 'fast'")),
    Wheel("toy", "1.2", "2024-02-10", ASCII_ONLY, ("cog",)),
    Wheel("toy", "1.3", "2024-02-15", ASCII_ONLY, ("absent",)),
    Wheel("toy", "1.4", "2024-02-20", ASCII_ONLY, ("cog",)),
    Wheel("toy", "1.5", "2024-06-10", MENDED, LATER),
    Wheel("toy", "1.6", "2024-06-15", MENDED, ("absent",)),
    Wheel("toy", "1.7", "2024-06-20", ASCII_ONLY, LATER),
    Wheel("toy", "1.11", "2024-07-05", MUTE, LATER, yanked=True),
    Wheel("toy", "2.0rc1", "2024-07-10", MUTE, LATER),
    Wheel("cog", "1", "2024-01-01"),
    Wheel("cog", "2", "2024-06-01"),
    Wheel("cog", "3", "2024-12-01"),
    Wheel("turbo", "1", "2024-06-01"),
    Wheel("companion", "1", "2024-06-01"),
]


class Index(BaseHTTPRequestHandler):
    """/simple gives JSON; /html gives links with no dates; /private wants a password."""

    def do_GET(self):
        self.server.asked.append(self.path)
        kind, name = self.path.strip("/").split("/")[:2]
        if kind == "private" and self.headers["Authorization"] != "Basic bWU6c2VjcmV0":
            return self.reply(401)
        if name in self.server.refused:
            return self.reply(400)
        if not (wheels := [each for each in WHEELS if name in (each.name, each.filename)]):
            return self.reply(404)
        if kind == "files":
            return self.reply(200, wheels[0].data(), "application/octet-stream")
        if kind == "html":
            links = (
                f'<a href="/files/{w.filename}"{" data-yanked" * w.yanked}>x</a>' for w in wheels
            )
            return self.reply(200, "\n".join(links).encode(), "text/html")
        files = [
            {
                "filename": each.filename,
                "url": f"/files/{each.filename}",
                "hashes": {},
                "upload-time": f"{each.day}T12:00:00Z",
                "yanked": each.yanked,
            }
            for each in wheels
        ]
        page = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files})
        return self.reply(200, page.encode(), "application/vnd.pypi.simple.v1+json")

    do_HEAD = do_GET

    def reply(self, status, body=b"", kind="text/plain"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


ADAPTER = """
from dataclasses import replace

import toy
from frameworks.baseline import adapter as loop

def run(task):
    answer = loop.run(replace(task, system_prompt=task.system_prompt + toy.HINT))
    return Answer(toy.finish(answer.value))
"""
MANIFEST = 'package = "toy"\nrequires = ["toy[fast]", "companion"]\n'


def write_toy(folder, lock="cog==1\ntoy==1.0\n"):
    write_adapter(folder, ADAPTER, MANIFEST)
    if lock:
        (folder / "requirements.txt").write_text(lock)
    return folder


def write_accents(folder):
    accent = {"id": "accent", "input": "Greet.", "checks": [{"type": "contains", "value": "Grüße"}]}
    steps = [{"calls": [LOOKUP_CALL]}, {"text": "Grüße"}]
    return write_arena(folder, [LOOKUP_ITEM, accent], {"accent": steps})
