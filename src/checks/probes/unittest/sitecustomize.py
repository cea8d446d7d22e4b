"""Keeps unittest, and so Django, from stopping at the first failure. Python loads this file as it starts."""

import os
import sys
import unittest

unittest.TestResult.failfast = property(lambda result: False, lambda result, value: None)

# This file hides the system's own file of the same name, so that one is loaded now.
sys.path.remove(os.path.dirname(__file__))
this_module = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = this_module
