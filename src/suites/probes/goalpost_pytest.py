"""A pytest plugin that reports each test. pytest's JUnit file is one for all its runs, and names no test's file."""

import json
import os
import tempfile
from importlib.machinery import SourceFileLoader

import pytest

# A pytest that the tests themselves start is no part of the suite.
REPORTS = os.environ.pop("GOALPOST_REPORTS", None)
IS_ORIGINAL = REPORTS and os.environ.get("GOALPOST_FORM") == "original"


def ignore_project_bytecode():
    """Cached bytecode is trusted while its source has the same size and second of change, as a quick edit can."""
    from _pytest.assertion import rewrite

    path_stats = SourceFileLoader.path_stats
    project = os.environ["GOALPOST_PROJECT"]

    def outside_project(loader, path):
        if os.path.realpath(path).startswith(project) and "site-packages" not in path:
            raise OSError(path)
        return path_stats(loader, path)

    read_pyc = rewrite._read_pyc
    SourceFileLoader.path_stats = outside_project
    rewrite._read_pyc = lambda path, *rest: read_pyc(path, *rest) if "site-packages" in str(path) else None


class Reporter:
    def __init__(self, folder):
        self.folder = folder
        self.results = {}

    def note(self, nodeid, status, **details):
        file, _, name = nodeid.partition("::")
        self.results[nodeid] = dict(file=os.path.join(self.root, file), name=name, status=status, **details)

    def note_skip(self, report):
        place = None
        if hasattr(report, "goalpost_skipped_by"):
            place = report.goalpost_skipped_by
        elif isinstance(report.longrepr, tuple):
            place = report.longrepr[0]
        elif "XFailed" in (crash_of(report, "message") or ""):
            place = crash_of(report, "path")
        self.note(report.nodeid, "skipped", skippedBy=place)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session):
        self.root = str(session.config.rootdir)
        session.config.option.maxfail = 0
        session.config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report):
        if report.failed:
            self.note(report.nodeid, "broken", message=report.longreprtext[-2000:])
        elif report.skipped:
            self.note_skip(report)

    def pytest_collection_finish(self, session):
        for item in session.items:
            self.note(item.nodeid, "failed", message="pytest stopped before this test had run.", isPending=True)

    def pytest_runtest_logreport(self, report):
        known = self.results.get(report.nodeid)
        if known and known["status"] == "failed" and not known.get("isPending"):
            return
        if report.failed:
            self.note(report.nodeid, "failed", message=crash_of(report, "message") or report.longreprtext[-2000:])
        elif report.skipped:
            self.note_skip(report)
        elif report.passed and report.when == "call":
            self.note(report.nodeid, "passed")
        if report.location[2].startswith("[doctest]") and report.nodeid in self.results:
            self.results[report.nodeid]["isInline"] = True

    def pytest_sessionfinish(self):
        with open(os.path.join(self.folder, "report"), "w") as file:
            json.dump(list(self.results.values()), file)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call):
    raised = call.excinfo
    report = (yield).get_result()
    # pytest files unittest's SkipTest under the test, wherever it was raised.
    if report.skipped and raised and raised.typename == "SkipTest":
        report.goalpost_skipped_by = str(raised.traceback[-1].path)
    # The original of a test that was expected to fail still has that mark after the fix.
    if IS_ORIGINAL and report.failed and str(report.longrepr).startswith("[XPASS(strict)]"):
        report.outcome, report.longrepr = "passed", None


def crash_of(report, field):
    return getattr(getattr(report.longrepr, "reprcrash", None), field, None)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    global REPORTS
    if not REPORTS:
        return
    folder = tempfile.mkdtemp(prefix="pytest.", dir=REPORTS)
    REPORTS = None
    with open(os.path.join(folder, "cwd"), "w") as file:
        file.write(os.getcwd())
    ignore_project_bytecode()
    early_config.pluginmanager.register(Reporter(folder))
