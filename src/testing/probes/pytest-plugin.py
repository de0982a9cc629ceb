"""A pytest plugin that reports each test. pytest's JUnit file is one for all its runs, and names no test's file."""

import json
import os
import runpy
import tempfile
from importlib.machinery import SourceFileLoader

import pytest

# A pytest that the tests themselves start is no part of the suite.
REPORTS = os.environ.pop("GOALPOST_REPORTS", None)
IS_ORIGINAL = os.environ.get("GOALPOST_FORM") == "original"
RUNS_NO_TEST = ("version", "help", "collectonly")
UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected success", "Failed: Unexpected success")

# A script that overwrites PYTHONPATH drops the watchers of other-checkouts.ts too.
if os.environ.get("GOALPOST_WATCHERS"):
    runpy.run_path(os.path.join(os.environ["GOALPOST_WATCHERS"], "sitecustomize.py"))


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
    """Each result is written at once, so that a crash leaves those before it and names the test that it was in."""

    def __init__(self, folder):
        self.log = open(os.path.join(folder, "report"), "wb", buffering=0)
        self.started = set()
        self.failed = set()

    def write(self, line, dumps=json.dumps):
        self.log.write(dumps(line).encode() + b"\n")

    def note(self, nodeid, status, **details):
        file, _, name = nodeid.partition("::")
        self.write([nodeid, dict(file=self.root + os.sep + file, name=name, status=status, **details)])

    def note_pending(self, nodeids):
        for nodeid in nodeids:
            self.note(nodeid, "failed", message="pytest stopped before this test had run.", didNotRun=True)

    def note_skip(self, report, **details):
        place = None
        if hasattr(report, "goalpost_skipped_by"):
            place = report.goalpost_skipped_by
        elif isinstance(report.longrepr, tuple):
            place = report.longrepr[0]
        elif "XFailed" in (crash_of(report, "message") or ""):
            place = crash_of(report, "path")
        self.note(report.nodeid, "skipped", skippedBy=place, **details)

    def pytest_configure(self, config):
        self.root = str(config.rootdir)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["goalpost"] = True

    def pytest_collectreport(self, report):
        if report.failed:
            self.note(report.nodeid, "broken", message=report.longreprtext[-2000:])
        elif report.skipped:
            self.note_skip(report)

    def pytest_collection_finish(self, session):
        self.note_pending(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        # A worker that replaces one which crashed collects them all again.
        self.note_pending(nodeid for nodeid in ids if nodeid not in self.started)

    def pytest_runtest_logstart(self, nodeid, location):
        if nodeid not in self.failed:
            self.note(nodeid, "failed", message="pytest stopped before this test had ended.", isInline=is_doctest(location))
        self.started.add(nodeid)

    def pytest_runtest_logreport(self, report):
        if report.nodeid in self.failed:
            return
        inline = is_doctest(report.location)
        if report.failed:
            self.failed.add(report.nodeid)
            message = crash_of(report, "message") or report.longreprtext[-2000:]
            self.note(report.nodeid, "failed", message=message, isInline=inline)
        elif report.skipped:
            self.note_skip(report, isInline=inline)
        elif report.passed and report.when == "call":
            self.note(report.nodeid, "passed", isInline=inline)

    def pytest_sessionfinish(self):
        self.write("end")

    def pytest_unconfigure(self):
        self.log.close()


def is_doctest(location):
    return str(location[2]).startswith("[doctest]")


def is_suite(config):
    """Whether it is the pytest that reports, or one of its workers under xdist, which read the options for themselves."""
    return config.pluginmanager.has_plugin("goalpost-reporter") or "goalpost" in getattr(config, "workerinput", ())


# Plugins read these as they are configured, and a conftest.py may set them after that.
@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if is_suite(config):
        vars(config.option).update(maxfail=0, stepwise=False, lf=False, continue_on_collection_errors=True)


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session):
    pytest_configure(session.config)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    raised = call.excinfo
    report = (yield).get_result()
    # pytest files unittest's SkipTest under the test, wherever it was raised.
    if report.skipped and raised and raised.typename == "SkipTest":
        report.goalpost_skipped_by = str(raised.traceback[-1].path)
    # The original of a test that was expected to fail still has that mark after the fix. Passing it here lets
    # the rest of the command run too.
    is_original = IS_ORIGINAL and is_suite(item.config)
    if is_original and report.failed and str(report.longrepr).startswith(UNEXPECTED_PASS):
        report.outcome, report.longrepr = "passed", None


def crash_of(report, field):
    return getattr(getattr(report.longrepr, "reprcrash", None), field, None)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    global REPORTS
    if "PYTEST_XDIST_WORKER" in os.environ and "GOALPOST_PROJECT" in os.environ:
        ignore_project_bytecode()
    if not REPORTS or any(getattr(early_config.known_args_namespace, option, None) for option in RUNS_NO_TEST):
        return
    folder = tempfile.mkdtemp(prefix="pytest.", dir=REPORTS)
    REPORTS = None
    with open(os.path.join(folder, "cwd"), "w") as file:
        file.write(os.getcwd())
    ignore_project_bytecode()
    early_config.pluginmanager.register(Reporter(folder), "goalpost-reporter")
