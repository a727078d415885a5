"""Builds the wheel for pip: the package, libsurtune and the surtune command."""

import base64
import hashlib
import re
import subprocess
import sysconfig
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

METADATA = """\
Metadata-Version: 2.1
Name: surtune
Version: {version}
Summary: Answers a simulation's calls from a learned surrogate, or runs it with tuned knobs
Requires-Python: >=3.10
Provides-Extra: frames
Requires-Dist: pandas; extra == "frames"
"""


class UnsupportedOperation(Exception):
    """Tells pip that there is no source archive but the repository."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("surtune is built from its repository; ask for a wheel")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    subprocess.run(["make", "build", "lib"], cwd=ROOT, check=True)
    version = _version()
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info = f"surtune-{version}.dist-info"

    sources = [*HERE.glob("surtune/*.py"), HERE / "surtune/py.typed", *ROOT.glob("lib/libsurtune.*")]
    files = {f"surtune/{path.name}": path.read_bytes() for path in sources}
    for program in ROOT.glob("bin/surtune*"):
        files[f"surtune-{version}.data/scripts/{program.name}"] = program.read_bytes()
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: surtune\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/RECORD"] = "".join([*map(_record, files.items()), f"{info}/RECORD,,\n"]).encode()

    name = f"surtune-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if "/scripts/" in path else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return name


def _version() -> str:
    """Gives the command's version as pip spells it: v1.2.0-3-gabc is 1.2.0+3.gabc."""
    printed = subprocess.run([ROOT / "bin/surtune", "--version"], check=True, capture_output=True, text=True).stdout
    found = re.search(r"\bv(\d+(?:\.\d+)*)(?:-([\w.-]+))?", printed)
    if found is None:
        return "0.0.0"
    return found[1] + ("+" + found[2].replace("-", ".") if found[2] else "")


def _record(file: tuple[str, bytes]) -> str:
    path, content = file
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"
