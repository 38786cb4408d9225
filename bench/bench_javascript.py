"""The JavaScript package beside npm's bson, in Node. javascript.mjs does the timing."""
import json

from harness import ROOT, make_once, print_tables, shell, table, times

LINES = 300_000
SCAN_FLOOR = 2


def measure(job: str) -> dict[str, list[float]]:
    """For each case, our nanoseconds and bson's."""
    cases: dict[str, list[float]] = json.loads(shell(f"node {ROOT}/bench/javascript.mjs {job}"))
    return cases


def scans() -> None:
    rows = []
    for share, lines in (1, "every line"), (0.01, "1% of lines"):
        log = make_once(f"{LINES}-{share}.log", f"python3 {ROOT}/bench/make-log.py {LINES} {share}")
        rows += [[f"ids in {lines}, from {source}", f"{ours / 1e6:.0f}", f"{theirs / 1e6:.0f}",
                  times(theirs / ours), times(SCAN_FLOOR)]
                 for source, (ours, theirs) in measure(f"scan {log}").items()]
    table([f"ms for a log of {LINES:,} lines", "`scan`", "a regular expression, then bson",
           "Faster by", "Floor"], rows)


def calls() -> None:
    cases = measure("calls")
    table(["ns an id", "objectid", "bson", "Faster by"],
          ([f"`{call}`", f"{ours:.0f}", f"{theirs:.0f}", times(theirs / ours)]
           for call, (ours, theirs) in cases.items()))
    losses = [f"`{call}`" for call, (ours, theirs) in cases.items() if ours > theirs]
    print(f"The crossing into WebAssembly loses in: {', '.join(losses) or 'none of these'}.")


if __name__ == "__main__":
    print_tables({"scan": scans, "calls": calls})
