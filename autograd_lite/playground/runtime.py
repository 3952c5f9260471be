"""What a browser needs to run the playground alone: this package, Pyodide and Graphviz."""

import base64
import gzip
import io
import json
import zipfile
from importlib import metadata
from pathlib import Path

CDN = "https://cdn.jsdelivr.net"
VERSIONS = {"pyodide": "314.0.8", "@viz-js/viz": "3.31.0"}
FILES = {
    "pyodide.mjs": "pyodide",
    "pyodide.asm.mjs": "pyodide",
    "pyodide.asm.wasm": "pyodide",
    "pyodide-lock.json": "pyodide",
    "python_stdlib.zip": "pyodide",
    "dist/viz.js": "@viz-js/viz",
}
RUNTIME_NAME = "playground-runtime.js"
DEPENDENCIES = ("graphviz", "wcwidth")


def cdn_addresses() -> dict[str, str]:
    """Where the CDN has each file of Pyodide and Graphviz."""
    return {
        name: f"{CDN}/npm/{package}@{VERSIONS[package]}/{name}" for name, package in FILES.items()
    }


def runtime_script(node_modules: Path) -> str:
    """A script that holds those files, from a folder that npm has filled.

    A script is the one kind of file that every host serves with the right type, and that a page
    opened from a disk may read.
    """
    for package, version in VERSIONS.items():
        manifest = node_modules / package / "package.json"
        if not manifest.is_file() or json.loads(manifest.read_bytes()).get("version") != version:
            wanted = " ".join(f"{name}@{number}" for name, number in VERSIONS.items())
            raise ValueError(
                f"{node_modules} does not hold {package} {version}. "
                f"Run `npm install {wanted}`, and give the node_modules folder that it makes"
            )
    packed = {
        name: _base64(gzip.compress((node_modules / package / name).read_bytes(), 6, mtime=0))
        for name, package in FILES.items()
    }
    credit = "// Pyodide (MPL-2.0, pyodide.org) and Viz.js (MIT) with Graphviz (EPL, graphviz.org)."
    return f"{credit}\nwindow.packedRuntime = {json.dumps(packed)};\n"


def packed_package() -> str:
    """This package and the pure-Python ones that it imports, as a zip file in base64."""
    home = Path(__file__).parents[1]
    files = {
        path.relative_to(home.parent).as_posix(): path
        for path in home.rglob("*")
        if path.suffix in {".py", ".html", ".css", ".js"}
    }
    for name in DEPENDENCIES:
        for file in metadata.files(name) or []:
            if file.suffix == ".py" or file.name.startswith("LICEN"):
                files[file.as_posix()] = Path(file.locate())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, path in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return _base64(buffer.getvalue())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
