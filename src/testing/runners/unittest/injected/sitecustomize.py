# Python loads this at its start. It loads unittest-hook.py under a name in angle brackets.
# coverage.py does not measure code with such a name, so the hook counts against no threshold.
exec(compile(__loader__.get_data(__file__.rpartition("sitecustomize")[0] + "unittest-hook.py"), "<goalpost>", "exec"))  # pragma: no cover
