"""Describes the interpreter that runs it, as NUL-separated `name=value` entries. It runs no code of the project."""

import os
import site
import sys
import sysconfig
from importlib.machinery import PathFinder


def describe() -> "list[tuple[str, str]]":
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    sites = [folder for folder in sys.path if folder in (*user_site, *site.getsitepackages())]
    standard = os.path.dirname(os.__file__)
    names = ("pytest", "pytest_cov", "pytest_django", "xdist")
    return [
        ("version", "{}.{}.{}".format(*sys.version_info)),
        ("executable", sys.executable),
        ("prefix", sys.prefix),
        ("scripts", sysconfig.get_path("scripts")),
        ("layout", sysconfig.get_path("purelib", "posix_prefix", {"base": "."})),
        *[("site", folder) for folder in sites],
        *[("imports", folder) for folder in sys.path if folder != standard and folder not in sites],
        *[("module", name) for name in names if PathFinder.find_spec(name, [path for path in sys.path if path])],
    ]


if __name__ == "__main__":
    os.write(1, b"".join(b"\0" + os.fsencode(name + "=" + value) for name, value in describe()))
