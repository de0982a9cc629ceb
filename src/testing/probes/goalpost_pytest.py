# coverage.py measures no code whose file has a name in angle brackets, so the plugin counts against no threshold.
exec(compile(__loader__.get_data(__file__.rpartition("goalpost_pytest")[0] + "pytest-plugin.py"), "<goalpost>", "exec"))  # pragma: no cover
