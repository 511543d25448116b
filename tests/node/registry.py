"""An npm registry on loopback, with a toy framework whose releases differ in known ways."""

import io
import json
import tarfile
from http.server import BaseHTTPRequestHandler

ASCII_ONLY = "export const finish = (text) => text.replace(/[^ -~]/g, '');"
MENDED = "export const finish = (text) => text;"
PACKAGES = {
    "toy": {
        "1.0.0": ("2024-02-01", ASCII_ONLY, {"@toys/cog": "1"}),
        "1.1.0": ("2024-03-01", ASCII_ONLY, {"@toys/cog": "1"}),
        "1.2.0": ("2024-06-10", MENDED, {"@toys/cog": "1"}),
        "1.10.0": ("2024-07-01", MENDED, {"@toys/cog": "1"}),
        "2.0.0-beta.1": ("2024-07-10", ASCII_ONLY, {}),
    },
    "@toys/cog": {
        "1.0.0": ("2024-01-01", "", {}),
        "1.5.0": ("2024-06-01", "", {}),
        "2.0.0": ("2024-01-05", "", {}),
    },
}
LATEST = {"toy": "1.10.0", "@toys/cog": "2.0.0"}


def described(name, version):
    needs = PACKAGES[name][version][2]
    own = {"type": "module", "main": "index.js", "scripts": {"postinstall": "exit 1"}}
    return {"name": name, "version": version, "dependencies": needs, **own}


def tarball(name, version):
    files = {"package.json": json.dumps(described(name, version))}
    files["index.js"] = PACKAGES[name][version][1]
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        name, _, version = self.path[1:].replace("%2f", "/").partition("/-/")
        if name not in PACKAGES:
            return self.send_error(404)
        body = tarball(name, version.removesuffix(".tgz")) if version else self.listing(name)
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def listing(self, name):
        place = f"http://{self.headers['host']}/{name}/-"
        versions = {
            each: described(name, each) | {"dist": {"tarball": f"{place}/{each}.tgz"}}
            for each in PACKAGES[name]
        }
        dates = {each: f"{facts[0]}T12:00:00.000Z" for each, facts in PACKAGES[name].items()}
        tags = {"latest": LATEST[name]}
        listing = {"name": name, "versions": versions, "time": dates, "dist-tags": tags}
        return json.dumps(listing).encode()

    def log_message(self, *_):
        pass
