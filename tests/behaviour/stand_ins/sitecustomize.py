"""Runs at the start of every program under test, and of its spawned children."""

import multiprocessing
import sys
import types

# test-tube's logging module needs pandas and tensorboard, and has no part in a sweep.
sys.modules["test_tube.log"] = types.ModuleType("test_tube.log")
sys.modules["test_tube.log"].Experiment = None

# Python 3.14 has another default. Unlike set_start_method, this leaves the program free to choose.
multiprocessing.context._default_context._default_context = multiprocessing.get_context("fork")
