"""Builds a change into a git checkout as its developer would have it, and puts it back after a tool has run."""

import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from changes import Change
from interpreters import Interpreter
from processes import BenchError, progress, step

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "diffmut-bench"
VENV = ".venv"
# Beside each checkout, for tools that take the change as a file.
DIFF = "change.diff"
PACKAGES = "node_modules"
BYPRODUCTS = [PACKAGES, VENV, "__pycache__", ".pytest_cache", "*.egg-info", "/target", "/mutants.out*"]

# The caller's settings for these tools, and the event of a CI job that runs the benchmark, must not reach a checkout.
FOREIGN_VARIABLES = ("CI_", "COVERAGE_", "DIFFMUT_", "GIT_", "GITHUB_", "GITLAB_", "PYTEST_", "PYTHON")
GIT_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Benchmark",
    "GIT_AUTHOR_EMAIL": "benchmark@example.invalid",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.invalid",
}


@dataclass(frozen=True)
class Checkout:
    """A repository with the old release on `main` and the new one checked out on `change`."""

    change: Change
    root: Path

    @property
    def snapshot(self) -> Path:
        """A copy of all but the virtual environment. Git cannot stand in for it: tests need some ignored files."""
        return self.root.with_name("snapshot")

    @property
    def env(self) -> dict[str, str]:
        """The variables of a developer's shell, with any virtual environment active."""
        kept = {
            key: value for key, value in os.environ.items() if key != "CI" and not key.startswith(FOREIGN_VARIABLES)
        }
        venv = self.root / VENV
        active = {"VIRTUAL_ENV": str(venv), "PATH": os.pathsep.join([str(venv / "bin"), *os.get_exec_path()])}
        # A backtrace for each failing test would slow every tool.
        quiet = {"RUST_BACKTRACE": "0"}
        node = {"PATH": os.pathsep.join([str(self.root / PACKAGES / ".bin"), *os.get_exec_path()])}
        own = {"python": active, "rust": quiet, "javascript": node}[self.change.language]
        return kept | GIT_VARIABLES | own | self.change.env

    def run(self, *command: str | Path) -> None:
        step(command, self.root, self.env)

    @contextmanager
    def fresh(self) -> Iterator[None]:
        """Lends the checkout as it was built, with no tool's cache, and undoes whatever is done to it."""
        self._restore()
        try:
            yield
        finally:
            self._restore()

    def _restore(self) -> None:
        _empty(self.root, VENV, PACKAGES)
        for cache in (".cache", ".vite"):
            shutil.rmtree(self.root / PACKAGES / cache, ignore_errors=True)
        # The copy keeps modification times, so the bytecode from the first test run stays valid.
        shutil.copytree(self.snapshot, self.root, symlinks=True, dirs_exist_ok=True)
        self.run("git", "update-index", "-q", "--refresh")


def build(change: Change, python: Interpreter, tools: Sequence[str] = ()) -> Checkout:
    """Builds a checkout, unless the same one is cached.

    One with `tools` installed is kept apart from the plain one, which their pytest plugins would slow.
    """
    folder = CACHE / f"python-{python}" / change.name / ("peers" if tools else "plain")
    checkout = Checkout(change, folder / change.name)
    stamp, recipe = folder / "recipe", repr((change, python, list(tools)))
    if stamp.exists() and stamp.read_text() == recipe:
        return checkout

    progress(f"{change.name}: building {checkout.root}")
    if folder.exists():
        shutil.rmtree(folder)
    checkout.root.mkdir(parents=True)
    checkout.run("git", "init", "--template=", "--initial-branch=main")
    (checkout.root / ".git/info").mkdir()
    (checkout.root / ".git/info/exclude").write_text("\n".join(BYPRODUCTS) + "\n")
    _commit_release(checkout, python, change.old)
    checkout.run("git", "switch", "--create", "change")
    _commit_release(checkout, python, change.new)
    if change.language == "python":
        checkout.run(python.path, "-m", "venv", VENV)
        checkout.run("python", "-m", "pip", "install", "--editable", ".", *change.dependencies, *tools)
    if change.language == "javascript":
        _install_packages(checkout, tools)
    checkout.run(*change.command)
    (folder / DIFF).write_text(step(["git", "diff", "main"], checkout.root, checkout.env))
    shutil.copytree(checkout.root, checkout.snapshot, symlinks=True, ignore=shutil.ignore_patterns(VENV, PACKAGES))
    stamp.write_text(recipe)
    return checkout


def _commit_release(checkout: Checkout, python: Interpreter, version: str) -> None:
    change = checkout.change
    _empty(checkout.root, ".git")
    fetch = {"python": lambda *release: _fetch(*release, python), "rust": _crate, "javascript": _pack}
    fetched = fetch[change.language](change.package, version)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fetched) as archive:
        archive.extractall(scratch, filter="data")
        (release,) = Path(scratch).iterdir()
        # New modification times, because git overlooks an edit that keeps a file's size and time.
        shutil.copytree(release, checkout.root, copy_function=shutil.copy, dirs_exist_ok=True)
    if change.language == "javascript":
        _adapt_package(checkout)
    for name in change.remove:
        (checkout.root / name).unlink(missing_ok=True)
    if change.language == "rust":
        checkout.run("cargo", "fetch")
    checkout.run("git", "add", "--all")
    checkout.run("git", "commit", "--message", f"Release {version}")


def _adapt_package(checkout: Checkout) -> None:
    """A release's scripts and dependencies are those of a repository that it is only a part of."""
    change, path = checkout.change, checkout.root / "package.json"
    if change.keep:
        _empty(checkout.root, ".git", *change.keep)
    for name, text in change.files.items():
        (checkout.root / name).write_text(text)
    manifest = {key: value for key, value in json.loads(path.read_text()).items() if "dependencies" not in key.lower()}
    pins = dict(pin.rsplit("@", 1) for pin in change.dependencies)
    path.write_text(json.dumps(manifest | {"scripts": {"test": change.script}, "devDependencies": pins}, indent=2))


def _install_packages(checkout: Checkout, tools: Sequence[str]) -> None:
    checkout.run("npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-save", "--no-package-lock", *tools)


def _pack(package: str, version: str) -> Path:
    folder = CACHE / "releases" / f"npm-{package.replace('/', '-')}-{version}"
    if not any(folder.glob("*.tgz")):
        folder.mkdir(parents=True, exist_ok=True)
        step(["npm", "pack", f"{package}@{version}"], folder)
    return next(folder.glob("*.tgz"))


def _fetch(package: str, version: str, python: Interpreter) -> Path:
    """The source archive of a release: wheels have no tests."""
    folder = CACHE / "releases" / f"{package}-{version}"
    if not any(folder.glob("*.tar.gz")):
        options = ["--no-deps", "--no-binary", package, "--dest", str(folder)]
        step([python.path, "-m", "pip", "download", *options, f"{package}=={version}"])
    for archive in folder.glob("*.tar.gz"):
        return archive
    raise BenchError(f"{package} {version} has no .tar.gz source archive")


def _crate(package: str, version: str) -> Path:
    """Asking cargo about a release downloads it."""
    step(["cargo", "info", f"{package}@{version}"], CACHE)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for archive in home.glob(f"registry/cache/*/{package}-{version}.crate"):
        return archive
    raise BenchError(f"cargo did not download {package} {version}")


def _empty(folder: Path, *keep: str) -> None:
    for entry in folder.iterdir():
        if entry.name in keep:
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
