"""The code that is sent to a host over each new connection. Nothing is installed there."""

import base64
import functools
import importlib.util
import json
import zlib
from pathlib import Path

# The exit status of a login shell that finds no python3, and of a Python that is too old.
NO_PYTHON = 127
_PACKAGES = ("supervisors.keeper", "actors.common.machine.portable", "send2trash")
_MODULES = ("actors.common.storage.files",)
_LOADER = """
import sys
if sys.version_info < (3, 8):
    sys.exit({no_python})
import base64, json, zlib
from importlib.machinery import ModuleSpec

class Bundle:
    sources = json.loads(zlib.decompress(base64.b64decode({packed!r})))

    def find_spec(self, name, path=None, target=None):
        is_package = any(known.startswith(name + ".") for known in self.sources)
        return ModuleSpec(name, self, is_package=is_package) if is_package or name in self.sources else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(compile(self.sources.get(module.__name__, ""), module.__name__, "exec", optimize=2), vars(module))

sys.meta_path.insert(0, Bundle())
"""


def _file_of(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


@functools.cache
def boot() -> bytes:
    """Python that makes the modules importable."""
    files = {module: _file_of(module) for module in _MODULES}
    for package in _PACKAGES:
        files |= {
            f"{package}.{path.stem}".removesuffix(".__init__"): path for path in _file_of(package).parent.glob("*.py")
        }
    sources = json.dumps({module: path.read_text("utf-8") for module, path in files.items()})
    return _LOADER.format(no_python=NO_PYTHON, packed=base64.b64encode(zlib.compress(sources.encode()))).encode()


def remote_command(keeper_name: str) -> str:
    """It reads just the boot code from its input. Any login shell takes these quotes alike."""
    script = f"import sys;boot=sys.stdin.buffer.read({len(boot())});exec(boot)"
    script += ";from actors.common.machine.portable.visitor import main;main(boot)"
    return f'python3 -IS -X utf8 -c "{script}" {keeper_name}'
