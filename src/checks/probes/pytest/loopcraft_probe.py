"""Keeps pytest from stopping at the first failure, and from collecting the test files that do not matter."""

import os

# Taken out of the environment, so that a pytest which the tests start is not narrowed.
ONLY = os.environ.pop("LOOPCRAFT_ONLY", "").splitlines()


def pytest_configure(config):
    config.option.maxfail = 0


def pytest_ignore_collect(collection_path):
    is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
    if ONLY and is_module and os.path.realpath(collection_path) not in ONLY:
        return True
    return None
