"""Speed and faults beside libbson, Node's bson and Python's bson. Also draws docs/speed.svg."""
import json

from bench_library import measure
from chart import draw
from harness import ROOT, WORK, build_program, shell, table
from peer_programs import NODE, PYTHON, ask

JOBS = ("generate", "format", "parse")

# The cases of library.c that do those three jobs.
C_CASES = {
    "objectid, bulk": ("new_many", "format_packed", "parse_packed"),
    "objectid": ("new", "format", "parse"),
    "objectid, a sequence for each thread": ("sequence", "format", "parse"),
    "libbson, a context for each thread": ("bson_private", "bson_format", "bson_parse"),
    "libbson, default context": ("bson_default", "bson_format", "bson_parse"),
    "libbson, unchecked parse": ("bson_private", "bson_format", "bson_unchecked"),
    "memcpy": ("copy_ids", "copy_texts", "copy_texts"),
}

FAULTS = {
    "Clock frozen: repeats of 1,000 ids": ["repeats", "0"],
    "Clock stepped back: the same": ["repeats", "1"],
    "A forked child's next id": ["fork"],
    "Parse `…943901g`": ["read", "507f1f77bcf86cd79943901g"],
    "Parse 22 digits and 2 spaces": ["read", "507f1f77bcf86cd7994390  "],
    "An id for the time 1350508407000": ["stamp", "1350508407000"],
}


def speeds(threads: int) -> dict[str, list[float]]:
    in_c = measure(threads)
    rows = {name: [in_c[case] for case in cases] for name, cases in C_CASES.items()}
    for name, program in ("Node", NODE), ("Python", PYTHON):
        ns = json.loads(ask(program, "speed", str(threads)))
        rows[name] = [ns[job] for job in JOBS]
    rows["memcpy"] = rows.pop("memcpy")
    return rows


def main() -> None:
    print(f"libbson {shell('pkg-config --modversion libbson-1.0').strip()},",
          f"Node's bson {ask(NODE, 'version').decode().strip()},",
          f"Python's bson {ask(PYTHON, 'version').decode()}")
    one, two = speeds(1), speeds(2)
    table(["ns an id", *JOBS, *(f"{job}, 2 threads" for job in JOBS)],
          ([name, *(f"{ns:.2f}" if ns < 10 else f"{ns:.0f}" for ns in one[name] + two[name])]
           for name in one))

    shown = {"objectid, bulk": "objectid, bulk", "objectid": "objectid",
             "libbson": "libbson, a context for each thread", "Node": "Node", "Python": "Python"}
    (WORK / "speed.svg").write_text(draw(JOBS, {label: one[name] for label, name in shown.items()}))

    in_c = str(build_program("peers/peer"))
    programs = {"objectid": [in_c, "objectid"], "libbson": [in_c, "default"],
                "libbson, own context": [in_c, "private"], "Node": NODE, "Python": PYTHON}
    table(["Fault", *programs],
          ([fault, *(ask(program, *job).decode().strip() for program in programs.values())]
           for fault, job in FAULTS.items()))
    print(f"The chart is in {(WORK / 'speed.svg').relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
