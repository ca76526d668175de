"""Runs pytest under coverage.py for Guardrails, and writes what happens as lines of JSON.

It runs in the project's interpreter, so it keeps to Python 3.8 and the standard library.
"""

from __future__ import annotations

import ast
import importlib.util
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

with open(sys.argv[1], encoding="utf-8") as job_file:
    job = json.load(job_file)
root: str = job["root"]
worktree: str = job["worktree"]
events = open(job["events"], "w", encoding="utf-8", buffering=1)


def emit(**event: object) -> None:
    events.write(json.dumps(event) + "\n")


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def is_todays(path: str) -> bool:
    """Whether a path is the worktree's own source, rather than its environment or the copy."""
    path = os.path.abspath(path)
    return is_within(path, worktree) and not is_within(path, root) and not is_within(path, sys.prefix) and "site-packages" not in path


def import_from_copy() -> None:
    """An editable install points at the worktree, whose code a baseline must not import."""

    def moved(path: str) -> str:
        return root + os.path.abspath(path)[len(worktree) :] if path and is_todays(path) else path

    sys.path[:] = map(moved, sys.path)
    folders = [path for path in sys.path if is_within(path, root)]
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
            finder.MAPPING.update({package: moved(path) for package, path in finder.MAPPING.items()})
            folders += [os.path.dirname(path) for path in finder.MAPPING.values()]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders + [os.environ.get("PYTHONPATH")]))


def import_from_src() -> None:
    """With a src layout, tests would otherwise import an installed copy of the project, or nothing."""
    src = os.path.abspath("src")
    if not os.path.isdir(src) or os.path.exists(os.path.join(src, "__init__.py")) or src in sys.path:
        return
    if any(name.startswith("__editable__") or name.endswith("_editable") or "_editable_" in name for name in sys.modules):
        return  # an import hook knows better, as where built extensions are
    libraries = [at for at, path in enumerate(sys.path) if path.endswith("-packages")]
    sys.path.insert(libraries[0] if libraries else len(sys.path), src)


def load(name: str) -> Any:
    """Imports the project's copy of a library, or else ours."""
    if not importlib.util.find_spec(name) and job["fallback"]:
        sys.path.append(job["fallback"])
    try:
        return importlib.import_module(name)
    except (ImportError, SyntaxError):
        emit(kind="missing", name=name)
        return None


class Reporter:
    def __init__(self) -> None:
        self.session: Any = None
        self.left = 0
        self.spans: dict[str, dict[int, int | None]] = {}

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        # The tests nearest to the change go first, in case the rest do not fit.
        first = set(job["first"])
        items.sort(key=lambda item: str(item.fspath) not in first)

    def pytest_collection_finish(self, session: Any) -> None:
        self.session, self.left = session, len(session.items)
        self.items = {item.nodeid: item for item in session.items}

    def describe(self, nodeid: str) -> dict[str, Any]:
        item = self.items[nodeid]
        path, line = str(item.fspath), (item.location[1] or 0) + 1
        if path not in self.spans:
            self.spans[path] = {start: node.end_lineno for node, start in functions(parse(path))}
        return dict(name=nodeid.partition("::")[2] or nodeid, path=path, line=line, end=self.spans[path].get(line, line))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid in self.items:
            emit(kind="start", time=time.time(), **self.describe(nodeid))

    def pytest_runtest_logfinish(self) -> None:
        emit(kind="finish")
        self.left -= 1
        if time.time() > job["stopAt"] and self.left > 0:
            self.session.shouldstop = "out of time"
            emit(kind="unrun", count=self.left)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.failed or report.nodeid not in self.items:
            return
        test = self.describe(report.nodeid)
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", [])
        places = [entry.reprfileloc for entry in entries if getattr(entry, "reprfileloc", None)]
        own = [place.lineno for place in places if os.path.basename(place.path) == os.path.basename(test["path"])]
        crash = getattr(report.longrepr, "reprcrash", None)
        cause = crash.message if crash else errors_in(report)
        if crash and crash.path != test["path"] and is_within(crash.path, root):
            cause += "\nraised at %s:%d" % (os.path.relpath(crash.path, root), crash.lineno)
        emit(kind="failed", at=own[0] if own else test["line"], cause=cause, **test)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            emit(kind="uncollected", path=os.path.join(self.rootdir, report.fspath), cause=errors_in(report), text=report.longreprtext)

    def pytest_configure(self, config: Any) -> None:
        self.rootdir = str(config.rootdir)


def errors_in(report: Any) -> str:
    lines = report.longreprtext.splitlines()
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(marked[-1:] + marked[:-1] if marked else lines)


def parse(path: str) -> ast.Module:
    try:
        with open(path, "rb") as source:
            return ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return ast.parse("")


def functions(tree: ast.Module) -> Iterator[tuple[ast.FunctionDef | ast.AsyncFunctionDef, int]]:
    """Yields each function and its first line, outer ones first."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node, min([node.lineno] + [decorator.lineno for decorator in node.decorator_list])


def lines_for_other_machines(tree: ast.Module, ran: set[int]) -> Iterator[int]:
    """Yields the lines of branches for another Python or system, which no test can reach here."""
    facts = {("sys", "version_info"), ("sys", "platform"), ("os", "name"), ("platform", "system")}
    for node in ast.walk(tree):
        if not isinstance(node, ast.If) or node.lineno not in ran:
            continue
        if any(isinstance(part, ast.Attribute) and (getattr(part.value, "id", ""), part.attr) in facts for part in ast.walk(node.test)):
            for branch in filter(None, (node.body, node.orelse)):
                lines = range(branch[0].lineno, (branch[-1].end_lineno or 0) + 1)
                if ran.isdisjoint(lines):
                    yield from lines


def report_coverage(measure: Any, coverage: Any) -> None:
    omitted = coverage.files.prep_patterns((measure.get_option("run:omit") or []) + (measure.get_option("report:omit") or []))
    matcher = getattr(coverage.files, "GlobMatcher", None) or coverage.files.FnmatchMatcher
    for path in job["measure"]:
        if omitted and matcher(omitted).match(path):
            continue
        try:
            _, lines, _, missing, _ = measure.analysis2(path)
        except coverage.CoverageException:  # the syntax error is reported by others
            continue
        tree, missing = parse(path), set(missing)
        lines = sorted(set(lines).difference(lines_for_other_machines(tree, set(lines) - missing)))
        ends: dict[int, int | None] = {}
        names: dict[int, str] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                body = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", [])]
                ends.setdefault(node.lineno, max(body[0].lineno - 1, node.lineno) if body else node.end_lineno)
        for node, _ in functions(tree):
            names.update(dict.fromkeys(range(node.body[0].lineno, (node.end_lineno or 0) + 1), node.name))
        statements = [dict(line=line, end=ends.get(line, line), covered=line not in missing, func=names.get(line, "")) for line in lines]
        emit(kind="coverage", path=path, statements=statements)


def start_coverage(coverage: Any) -> Any:
    # The project's settings say what is excluded. What is measured, and where the data goes, is ours to say.
    measure = coverage.Coverage(data_file=job["events"] + ".data", data_suffix=True, branch=False)
    for option in ("run:source", "run:source_pkgs"):
        measure.set_option(option, [])
    measure.set_option("run:include", [os.path.join(root, "*")])
    measure.set_option("run:relative_files", False)
    if coverage.version_info >= (7, 10):
        measure.set_option("run:source_dirs", [])
    for pattern in (r"if (\w+\.)?TYPE_CHECKING:", r"if __name__ == .__main__.:", r"^\s*\.\.\.$"):
        measure.exclude(pattern)
    measure.start()
    follow_subprocesses(coverage)
    return measure


def follow_subprocesses(coverage: Any) -> None:
    """Has the interpreters that tests start measure themselves too."""
    folder = os.path.dirname(job["events"])
    with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as hook:
        hook.write(SUBPROCESS_HOOK % (os.path.dirname(coverage.__path__[0]), job["events"] + ".data", os.path.join(root, "*")))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), folder]))


SUBPROCESS_HOOK = """\
import sys
sys.path.append(%r)
try:
    import coverage
    measure = coverage.Coverage(data_file=%r, data_suffix=True, auto_data=True, config_file=False, include=[%r])
    measure.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
    measure.start()
except Exception:
    pass
finally:
    sys.path.pop()
"""


def main() -> None:
    if root != worktree:
        import_from_copy()
    import_from_src()
    search_path = list(sys.path)
    coverage = load("coverage") if job["measure"] else None
    sys.path[:] = search_path
    pytest = load("pytest")
    if not pytest:
        return
    args = ["--continue-on-collection-errors", "--maxfail=0", "--color=no", "-o", "cache_dir=" + job["events"] + ".cache"]
    for plugin, off in (("pytest_cov", "--no-cov"), ("xdist", "-n0")):
        if importlib.util.find_spec(plugin):
            args.append(off)
    measure = coverage and start_coverage(coverage)
    sys.argv = ["pytest"]
    status = pytest.main(args + job["args"], plugins=[Reporter()])
    if measure:
        measure.stop()
        measure.save()
        measure.combine()
        report_coverage(measure, coverage)
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    strays = [file for file in files if root != worktree and isinstance(file, str) and is_todays(file)]
    emit(kind="end", count=int(status), path=strays[0] if strays else "")


main()
