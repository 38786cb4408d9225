"""One line for a test suite, which fails if a database has a broken reference."""
from collections.abc import Iterable

from objectid._oid import Rules, Source, error_of, run_refs

__all__ = ["assert_refs"]
__tracebackhide__ = True  # pytest then shows the caller's line, and no URI's password.

# The report ends in commands, which name a pipe and a file that are gone by then.
_ADVICE = "\nWhat to run next\n"


def assert_refs(source: Source, *, rules: Rules = (), exclude: Iterable[str] = (),
                strict: bool = False) -> None:
    """Raises AssertionError, with the report of `oid refs`, if a reference is broken.

    The arguments are those of objectid.refs. With `strict`, ids with no known target fail too. It
    raises OidError if oid fails, or finds nothing wrong but could not check everything.
    """
    outcome = run_refs(source, rules, exclude, *(["--strict"] if strict else []))
    if outcome.status == 1:
        raise AssertionError((outcome.output.partition(_ADVICE)[0] + outcome.errors).rstrip())
    if outcome.status != 0:
        raise error_of(outcome)
