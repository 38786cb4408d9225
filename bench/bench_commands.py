"""The id commands beside ripgrep, wc and true."""
import json
import shlex
import statistics

from harness import ROOT, WORK, make_once, race, shell, table, times

RIPGREP = r"rg -oN '(?-u)\b[0-9a-fA-F]{24}\b'"


def short_race(commands: list[str], runs: int) -> list[float]:
    """Median milliseconds. hyperfine starts the commands with no shell, which would count here."""
    samples: list[list[float]] = [[] for _ in commands]
    for _ in range(5):
        shell(f"hyperfine -N --style none -w 1 -r {runs} --export-json times.json "
              f"{shlex.join(commands)} 2>/dev/null")
        for kept, result in zip(samples, json.loads((WORK / "times.json").read_text())["results"]):
            kept += result["times"]
    return [statistics.median(kept) * 1000 for kept in samples]


def scan_times(share: str) -> list[float]:
    """Of oid scan, ripgrep and wc -l, on a log in which this share of the lines has ids."""
    log = make_once(f"{share}.log", f"python3 {ROOT}/bench/make-log.py 1000000 {share}")
    shell(f"cmp <(oid scan {log}) <({RIPGREP} {log})")
    return short_race([f"oid scan {log}", f"{RIPGREP} {log}", f"wc -l {log}"], runs=3)


def time_table() -> None:
    """Ids in no order defeat any cache of the last date."""
    ids = make_once("shuffled-ids.txt", "oid range --from 2018-01-01 --to 2026-01-01 "
                    "--split 5000000 | cut -f1 | shuf")
    commands = {call: f"{call} < {ids}" for call in ("oid time", "oid time -u", "oid convert")}
    table(["Five million ids of eight years, in no order", "Time"],
          ([f"`{name}`", f"{cost.seconds * 1000:.0f} ms"]
           for name, cost in race(commands, rounds=9).items()))


def main() -> None:
    rows = []
    for label, share in ("ids on every line", "1"), ("ids on 1% of lines", "0.01"):
        ours, ripgrep, wc = scan_times(share)
        rows.append([label, f"{ours:.0f} ms", f"{ripgrep:.0f} ms", times(ripgrep / ours),
                     f"{times(ours / wc)} ({wc:.0f} ms)"])
    table(["A log of a million lines", "`oid scan`", "ripgrep", "Faster by",
           "Time against `wc -l`"], rows)

    ours, true = short_race(["oid new", "/bin/true"], runs=200)
    table(["Whole process", "Time", "Time against `/bin/true`"],
          [["`oid new`", f"{ours:.2f} ms", f"{times(ours / true)} ({true:.2f} ms)"]])

    ids = make_once("ids.txt", "oid range --from @0 --to @4294967295 --split 10000000 | cut -f1")
    commands = {"oid new -n 10000000": "oid new -n 10000000"}
    for call in "oid check", "oid time", "oid convert", "oid convert --to uuid":
        commands[call] = f"{call} < {ids}"
    table(["Ten million lines", "Time", "Peak memory"],
          ([f"`{name}`", f"{cost.seconds * 1000:.0f} ms", f"{cost.peak_mib:.1f} MiB"]
           for name, cost in race(commands, rounds=5).items()))
    time_table()


if __name__ == "__main__":
    main()
