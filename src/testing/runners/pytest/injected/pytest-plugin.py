"""A pytest plugin that logs each test.

pytest's own JUnit XML will not do: every run in a command would overwrite it, and it names no test's file.
"""

import json
import os
import runpy
import tempfile
from importlib.machinery import SourceFileLoader

import pytest

# A pytest that the tests themselves start is no part of the suite.
REPORTS = os.environ.pop("GOALPOST_REPORTS", None)
IS_ORIGINAL = os.environ.get("GOALPOST_TEST_VERSION") == "original"
RUNS_NO_TEST = ("version", "help", "collectonly")
UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected success", "Failed: Unexpected success")

# A script that overwrites PYTHONPATH drops the watchers of other-checkouts.ts too.
if os.environ.get("GOALPOST_WATCHERS"):
    runpy.run_path(os.path.join(os.environ["GOALPOST_WATCHERS"], "sitecustomize.py"))


def ignore_project_bytecode():
    """Python trusts cached bytecode if its source has the same size and second of change, as after a quick swap."""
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
    """Each test is logged as failed until its real result replaces that, so a crash shows where it happened."""

    def __init__(self, folder):
        self.file = open(os.path.join(folder, "report"), "wb", buffering=0)
        self.started = set()
        self.failed = set()

    # json.dumps is bound here, because a test may replace it.
    def write(self, line, dumps=json.dumps):
        self.file.write(dumps(line).encode() + b"\n")

    def log_result(self, nodeid, status, **details):
        file, _, name = nodeid.partition("::")
        self.write([nodeid, dict(file=self.root + os.sep + file, name=name, status=status, **details)])

    def log_pending(self, nodeids):
        for nodeid in nodeids:
            self.log_result(nodeid, "failed", message="pytest stopped before this test had run.", didNotRun=True)

    def log_skip(self, report, **details):
        place = None
        if hasattr(report, "goalpost_skipped_by"):
            place = report.goalpost_skipped_by
        elif isinstance(report.longrepr, tuple):
            place = report.longrepr[0]
        elif "XFailed" in (read_crash(report, "message") or ""):
            place = read_crash(report, "path")
        self.log_result(report.nodeid, "skipped", skippedBy=place, **details)

    def pytest_configure(self, config):
        self.root = str(config.rootdir)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["goalpost"] = True

    def pytest_collectreport(self, report):
        if report.failed:
            self.log_result(report.nodeid, "suiteError", message=report.longreprtext[-2000:])
        elif report.skipped:
            self.log_skip(report)

    def pytest_collection_finish(self, session):
        self.log_pending(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        # A worker that replaces one which crashed collects them all again.
        self.log_pending(nodeid for nodeid in ids if nodeid not in self.started)

    def pytest_runtest_logstart(self, nodeid, location):
        if nodeid not in self.failed:
            self.log_result(nodeid, "failed", message="pytest stopped before this test had ended.", isInline=is_doctest(location))
        self.started.add(nodeid)

    def pytest_runtest_logreport(self, report):
        if report.nodeid in self.failed:
            return
        inline = is_doctest(report.location)
        if report.failed:
            self.failed.add(report.nodeid)
            message = read_crash(report, "message") or report.longreprtext[-2000:]
            self.log_result(report.nodeid, "failed", message=message, isInline=inline)
        elif report.skipped:
            self.log_skip(report, isInline=inline)
        elif report.passed and report.when == "call":
            self.log_result(report.nodeid, "passed", isInline=inline)

    def pytest_sessionfinish(self):
        self.write("end")

    def pytest_unconfigure(self):
        self.file.close()


def is_doctest(location):
    return str(location[2]).startswith("[doctest]")


def is_reporting(config):
    """Whether this is the pytest that reports, or one of its xdist workers, which read the options for themselves."""
    return config.pluginmanager.has_plugin("goalpost-reporter") or "goalpost" in getattr(config, "workerinput", ())


# These options make every test run. They are set twice: before other plugins read them, and after a conftest.py may
# have changed them.
@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if is_reporting(config):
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
    is_original = IS_ORIGINAL and is_reporting(item.config)
    if is_original and report.failed and str(report.longrepr).startswith(UNEXPECTED_PASS):
        report.outcome, report.longrepr = "passed", None


def read_crash(report, field):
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
