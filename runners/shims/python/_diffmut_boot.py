"""Runs at the start of every interpreter of a copy's environment.

It borrows the packages of the project's own environment, and leads each import of the checkout into the copy.
Every child process of a test pays for this module, so it imports only what Python has already loaded.
"""

import os
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def _read_settings() -> "dict[str, list[str]]":
    found: dict[str, list[str]] = {"package": []}
    with open(os.path.join(os.path.dirname(__file__), "diffmut.settings"), "rb") as file:
        for entry in file.read().split(b"\0"):
            name, _, value = os.fsdecode(entry).partition("=")
            found.setdefault(name, []).append(value)
    return found


SETTINGS = _read_settings()
[COPY], [STATE], [BYTECODE] = SETTINGS["copy"], SETTINGS["state"], SETTINGS["bytecode"]
CHECKOUTS = tuple(path + os.sep for path in SETTINGS["checkout"])
INSTALLED = tuple(path + os.sep for path in SETTINGS["site"])
PACKAGES = {os.path.basename(path).removesuffix(".py"): path for path in SETTINGS["package"]}
_external = sys.modules["_frozen_importlib_external"]


def into_copy(path: str) -> str:
    """The copy's twin of a path in the checkout; any other path as it is."""
    inside = path + os.sep
    if not inside.startswith(CHECKOUTS) or inside.startswith((*INSTALLED, COPY + os.sep)):
        return path
    checkout = next(checkout for checkout in CHECKOUTS if inside.startswith(checkout))
    twin = os.path.join(COPY, path[len(checkout) :]).rstrip(os.sep)
    return twin if os.path.exists(twin) else path


def checkout_bytecode(cached: str) -> "str | None":
    """The checkout's twin of a bytecode file in the copy, if it was written after the last edit of its source."""
    if not cached.startswith(COPY + os.sep):
        return None
    twin = CHECKOUTS[0] + cached[len(COPY) + 1 :]
    folder, name = os.path.split(twin)
    source = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
    try:
        return twin if os.stat(twin).st_mtime_ns > os.stat(source).st_mtime_ns else None
    except OSError:
        return None


class Redirect:
    """Catches what `sys.path` does not show: editable finders, installed copies and paths added later."""

    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        finders: list[object] = list(sys.meta_path)
        for finder in finders[finders.index(Redirect) + 1 :] if Redirect in finders else ():
            spec: ModuleSpec | None = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return _redirected(spec)
        return None


def _redirected(spec: "ModuleSpec") -> "ModuleSpec":
    origin, folders = spec.origin or "", spec.submodule_search_locations
    twin = into_copy(origin)
    ours = PACKAGES.get(spec.name) if origin.startswith(INSTALLED) else None
    if ours and ours.endswith(".py"):
        twin = twin if folders else ours
    elif ours and folders:
        # An installed copy of a changed package. It stays behind ours, for what only its build made.
        twin, folders = os.path.join(ours, "__init__.py"), [ours, *folders]
    if twin == origin:
        return spec
    folders = folders and [into_copy(folder) for folder in folders]
    redirected: ModuleSpec = _external.spec_from_file_location(spec.name, twin, submodule_search_locations=folders)
    return redirected


def _share_bytecode() -> None:
    """Reads the bytecode that the project's own runs left, and writes none outside the cache."""
    loader = _external.SourceFileLoader
    read, write = loader.get_data, loader.set_data

    def get_data(self: object, path: str) -> object:
        try:
            return read(self, path)
        except FileNotFoundError:
            if not isinstance(path, str) or not path.endswith(".pyc"):
                raise
            return read(self, checkout_bytecode(path) or BYTECODE + path)

    def set_data(self: object, path: str, data: bytes, **options: int) -> None:
        write(self, BYTECODE + path if path.startswith((*INSTALLED, *CHECKOUTS)) else path, data, **options)

    loader.get_data, loader.set_data = get_data, set_data


def start() -> None:
    if Redirect in sys.meta_path:
        return
    import _diffmut_switch

    _diffmut_switch.install(STATE)
    _share_bytecode()
    sys.meta_path.insert(0, Redirect)
    for folder in SETTINGS["site"]:
        site.addsitedir(folder)
    sys.path[:] = map(into_copy, sys.path)
