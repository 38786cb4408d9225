"""objectid.refs."""
import dataclasses
import json
from collections.abc import Iterable
from typing import Any, Literal

from objectid._oid import OidError, Rules, Source, error_of, run_refs

__tracebackhide__ = True  # pytest would print each frame's arguments, and so a URI's password.


@dataclasses.dataclass(frozen=True, slots=True)
class Row:
    """A path that holds keys, as in `oid refs --json`. Only a reference has counts of problems."""

    database: str | None
    collection: str
    path: str
    kind: Literal["reference", "embedded_id", "unknown"]
    targets: list[str]
    basis: Literal["declared", "convention", "values", "name_and_values", "name"] | None
    values: int
    key: str | None = None
    matched: int = 0
    wrong_type: int = 0
    dangling: int = 0
    distinct_dangling: int = 0
    excluded: int = 0
    malformed: int = 0
    missing: int = 0
    other: int = 0
    indexed: bool | None = None


def row_of(path: dict[str, Any]) -> Row:
    """A later oid may have more keys."""
    return Row(**{field.name: path[field.name] for field in dataclasses.fields(Row)
                  if field.name in path})


def refs(source: Source, *, rules: Rules = (), exclude: Iterable[str] = ()) -> list[Row]:
    """Finds and checks the references of a path, a URI or a pymongo Database.

    `rules` is the path of a rules file, or a list of rules. `exclude` names collections to leave
    out. It raises OidError unless everything else was checked.
    """
    outcome = run_refs(source, rules, exclude, "--json")
    if outcome.status not in (0, 1, 2) or not outcome.output:
        raise error_of(outcome)
    report = json.loads(outcome.output)
    if not report["complete"]:
        gaps = {key: report[key] for key in ("skipped", "cut_short", "unchecked_dbrefs")
                if report[key]}
        raise OidError(f"Not everything was checked: {json.dumps(gaps)}")
    if outcome.status == 2:
        raise error_of(outcome)
    return [row_of(path) for path in report["paths"]]
