"""What the Python package's suites share."""
import contextlib

HEX = "507f1f77bcf86cd799439011"
BYTES = bytes.fromhex(HEX)


@contextlib.contextmanager
def raises(kind, words=""):
    try:
        yield
    except kind as error:
        assert words in str(error), f"{error} does not say {words}"
    else:
        raise AssertionError(f"no {kind.__name__} was raised")
