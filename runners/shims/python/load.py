"""Imports entry points and reads route tables. It calls no command, route or factory.

Arguments: the copy's root, a JSON list of what to load, and the file that gets one line of JSON for each.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]
Row = tuple[str, str, object]
ROOT = sys.argv[1] + os.sep
FRAMEWORKS = ("click", "typer", "flask", "werkzeug", "fastapi", "starlette", "django.urls")
OUTWARD = ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo")


def refuse_network(event: str, _: object) -> None:
    """An import may reach for a real database, which no copy stands in for."""
    if event in OUTWARD:
        raise OSError("diffmut allows no network while it loads an entry point")


def is_own(module: str | None) -> bool:
    found = sys.modules.get((module or "").partition(".")[0])
    places = [getattr(found, "__file__", None) or "", *getattr(found, "__path__", [])]
    return any(place.startswith(ROOT) and "site-packages" not in place for place in places)


def run_imports(load: Message) -> object:
    path = ROOT + load["file"]
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    tree.body = [statement for statement in tree.body if isinstance(statement, (ast.Import, ast.ImportFrom))]
    package = load["module"] if path.endswith("__init__.py") else load["module"].rpartition(".")[0]
    names = {"__name__": "_diffmut_script", "__package__": package}
    exec(compile(tree, path, "exec"), names)
    return names


def resolve(load: Message) -> object:
    if load["settings"]:
        os.environ["DJANGO_SETTINGS_MODULE"] = load["settings"]
        importlib.import_module("django").setup()
    names = load["attribute"].split(".") if load["attribute"] else []
    # As `from package import name` does, this also finds a submodule.
    found: object = __import__(load["module"], fromlist=names[:1] or ["__name__"])
    for name in names:
        found = getattr(found, name)
    return found


def starlette_rows(routes: list[Any], prefix: str) -> Iterator[Row]:
    for route in routes:
        path = prefix + getattr(route, "path", "")
        if hasattr(route, "endpoint"):
            yield from ((method, path, route.endpoint) for method in getattr(route, "methods", None) or ["ANY"])
        elif hasattr(route, "original_router"):
            yield from starlette_rows(route.original_router.routes, prefix + route.include_context.prefix)
        else:
            yield from starlette_rows(getattr(route, "routes", []), path)


def django_rows(patterns: list[Any], prefix: str) -> Iterator[Row]:
    for pattern in patterns:
        path = prefix + str(pattern.pattern).lstrip("^").rstrip("$")
        if hasattr(pattern, "url_patterns"):
            yield from django_rows(pattern.url_patterns, path)
        else:
            yield "ANY", path, pattern.callback


def rows(app: Any) -> Iterator[Row]:
    if hasattr(app, "url_map"):
        for rule in app.url_map.iter_rules():
            yield from ((method, rule.rule, app.view_functions.get(rule.endpoint)) for method in rule.methods or ())
    elif hasattr(app, "urlpatterns"):
        yield from django_rows(app.urlpatterns, "/")
    else:
        yield from starlette_rows(getattr(app, "routes", []), "")


def table(app: object) -> Iterator[Message]:
    for method, path, view in rows(app):
        handler = getattr(view, "view_class", None) or getattr(view, "cls", None) or view
        handler = inspect.unwrap(handler) if callable(handler) else handler
        file = getattr(sys.modules.get(getattr(handler, "__module__", "")), "__file__", None) or ""
        if file.startswith(ROOT) and method not in ("HEAD", "OPTIONS"):
            yield {
                "method": method,
                "path": path,
                "file": file[len(ROOT) :],
                "handler": getattr(handler, "__name__", ""),
            }


def is_certain(error: BaseException, load: Message) -> bool:
    """Whether the same would happen on any machine."""
    text = str(error)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    raiser = frames[-1].f_globals.get("__name__", "")
    if "relative import" in text or ("partially initialized" in text and not (load["attribute"] or load["routes"])):
        return False
    if isinstance(error, ImportError):
        return is_own(error.name)
    if isinstance(error, AttributeError) and text.startswith(("module '", "partially initialized module '")):
        return is_own(text.split("'")[1])
    if isinstance(error, NameError):
        return frames[-1].f_code.co_filename.startswith(ROOT)
    if isinstance(error, SyntaxError):
        return (error.filename or "").startswith(ROOT)
    is_about_surroundings = isinstance(error, (OSError, LookupError, RuntimeError)) or "Improperly" in repr(error)
    return f"{raiser}.".startswith(tuple(f"{name}." for name in FRAMEWORKS)) and not is_about_surroundings


def answer(load: Message) -> Message:
    sys.path[:0] = [ROOT + root for root in load["roots"]]
    try:
        found = run_imports(load) if load["importsOnly"] else resolve(load)
    except BaseException as error:
        message = (str(error).replace(ROOT, "").splitlines() or [""])[0][:300]
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        return {"error": f"{type(error).__name__}: {message}", "certain": is_certain(error, load), "missing": missing}
    try:
        return {"routes": list(table(found)) if load["routes"] else []}
    except Exception as error:
        return {"error": f"its routes cannot be read ({type(error).__name__})"}


def main() -> None:
    asked, answered = sys.argv[2:]
    with open(asked, "rb") as file:
        loads = json.load(file)
    del sys.argv[1:], sys.path[0]
    sys.addaudithook(refuse_network)
    with open(answered, "w", buffering=1) as out:
        for load in loads:
            result = answer(load)
            print(json.dumps(result), file=out)
            # What is half imported would spoil the next answer, so that one gets a new process.
            if "error" in result:
                break
    os._exit(0)


main()
