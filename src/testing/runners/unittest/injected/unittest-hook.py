"""Logs each test that unittest's own runner runs. Its printed lines will not do, since a test's output splits them.

This is loaded into every Python process of a test command, so it imports next to nothing until unittest is imported.
"""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

HERE = os.path.dirname(os.path.abspath(__file__))
PROJECT = os.environ.get("GOALPOST_PROJECT", "")


def is_in_project(path):
    return os.path.realpath(path).startswith(PROJECT) and "site-packages" not in path


def ignore_project_bytecode():
    """Python trusts cached bytecode if its source has the same size and second of change, as after a quick swap."""
    path_stats = SourceFileLoader.path_stats

    def outside_project(loader, path):
        if is_in_project(path):
            raise OSError(path)
        return path_stats(loader, path)

    SourceFileLoader.path_stats = outside_project


def find_module_file(name):
    """The file of a module, also of one that did not load. It is empty if there is none."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return os.path.abspath(file)
    stems = [os.path.join(os.path.abspath(folder), *name.split(".")) for folder in sys.path]
    candidates = [stem + ending for stem in stems for ending in (".py", os.sep + "__init__.py")]
    return next((path for path in candidates if os.path.isfile(path)), "")


def identify(test):
    """The file and the name of a test. The name is empty for what stands in for a whole module."""
    module = type(test).__module__
    if module == "unittest.loader":
        return dict(file=find_module_file(test._testMethodName), name="")
    if module == "unittest.suite":
        # A set-up that failed or skipped is described as in "setUpClass (tests.test_cart.CartTest)".
        method, _, owner = test.description.rstrip(")").partition(" (")
        if method.endswith("Module"):
            return dict(file=find_module_file(owner), name="")
        module, _, class_name = owner.rpartition(".")
        return dict(file=find_module_file(module), name=class_name)
    if module == "doctest":
        return dict(file=os.path.abspath(test._dt_test.filename or ""), name=test.id(), isInline=True)
    name = test.id()[len(module) + 1 :] if test.id().startswith(module + ".") else test.id()
    return dict(file=find_module_file(module), name=name.replace(".", "::", 1))


def list_tests(suite):
    if not hasattr(suite, "_tests"):
        return [suite]
    return [test for member in suite for test in list_tests(member)]


class Log:
    """Each test is logged as failed until its real result replaces that, so a crash shows where it happened."""

    def __init__(self, reports, suite):
        import json
        import tempfile

        folder = tempfile.mkdtemp(prefix="unittest.", dir=reports)
        with open(os.path.join(folder, "cwd"), "w") as file:
            file.write(os.getcwd())
        self.file = open(os.path.join(folder, "report"), "wb", buffering=0)
        # This is bound here, because a test may replace it.
        self.dumps = json.dumps
        self.failed = set()
        self.pending = {test.id(): test for test in list_tests(suite) if hasattr(test, "id")}
        for test in self.pending.values():
            self.record(test, "failed", message="unittest stopped before this test had run.", didNotRun=True)

    def write(self, line):
        self.file.write(self.dumps(line).encode() + b"\n")

    def record(self, test, status, **details):
        if test.id() not in self.failed:
            self.write([test.id(), dict(identify(test), status=status, **details)])

    def startTest(self, test):
        self.pending.pop(test.id(), None)
        self.record(test, "failed", message="unittest stopped before this test had ended.")

    def addSuccess(self, test):
        self.record(test, "passed")

    def addFailure(self, test, error):
        import traceback

        frames = [frame for frame in traceback.extract_tb(error[2]) if is_in_project(frame.filename)]
        message = "".join(traceback.format_exception_only(*error[:2]) + traceback.format_list(frames[-1:]))
        is_test = type(test).__module__ not in ("unittest.loader", "unittest.suite")
        self.record(test, "failed" if is_test else "suiteError", message=message[-2000:])
        self.failed.add(test.id())

    addError = addFailure

    def addSubTest(self, test, subtest, error):
        if error:
            self.addFailure(test, error)

    def addSkip(self, test, reason):
        if type(test).__module__ != "unittest.suite":
            # A subtest that is skipped stands for its test.
            return self.record(getattr(test, "test_case", test), "skipped")
        owner = test.description.rstrip(")").partition(" (")[2]
        for name, skipped in self.pending.items():
            if name.startswith(owner + "."):
                self.record(skipped, "skipped")

    def addExpectedFailure(self, test, error):
        self.record(test, "skipped")

    def addUnexpectedSuccess(self, test):
        self.record(test, "failed", message="Unexpected success")

    def listen_to(self, result):
        def chain(ours, theirs):
            def call_both(*arguments):
                ours(*arguments)
                return theirs(*arguments)

            return call_both

        for name in dir(self):
            if name.startswith(("add", "startTest")) and hasattr(result, name):
                setattr(result, name, chain(getattr(self, name), getattr(result, name)))
        return result


def patch_runner(runner_class):
    run = runner_class.run

    def run_with_log(runner, suite):
        # A runner that the tests themselves start is no part of the suite.
        reports = os.environ.pop("GOALPOST_REPORTS", None)
        if not reports:
            return run(runner, suite)
        log = Log(reports, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: log.listen_to(make_result())
        runner.failfast = False
        with log.file:
            result = run(runner, suite)
            log.write("end")
        os.environ["GOALPOST_REPORTS"] = reports
        return result

    runner_class.run = run_with_log


class RunnerFinder:
    """Patches unittest's runner as soon as it has been imported."""

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if not spec:
            return None
        exec_module = spec.loader.exec_module

        def exec_and_patch(module):
            exec_module(module)
            ignore_project_bytecode()
            patch_runner(module.TextTestRunner)

        spec.loader.exec_module = exec_and_patch
        return spec


def run_hidden_sitecustomize():
    """Python loads only the first module of this name on its path, which is ours."""
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if os.environ.get("GOALPOST_REPORTS"):
    sys.meta_path.insert(0, RunnerFinder())
run_hidden_sitecustomize()
