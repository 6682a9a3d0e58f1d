import gc


def pytest_collection_finish():
    """Spare every later collection the thousands of tests that pytest holds."""
    gc.collect()
    gc.freeze()
