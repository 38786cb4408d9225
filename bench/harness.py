"""What the benchmarks share: an installed copy of the project, timing, and tables."""
import functools
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "bench-work"
PREFIX = WORK / "prefix"
DATA = Path(os.environ.get("BENCH_DATA") or WORK)
# Long runs vary little. A race ends once it has had so many rounds, and taken so many seconds.
ENOUGH = (3, 10), (1, 40)

ENVIRONMENT = {
    **os.environ,
    "PATH": f"{PREFIX}/bin:{os.environ['PATH']}",
    "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig",
    "LC_ALL": "C",
}


def shell(command: str) -> str:
    """Runs a command in the work folder, and returns its output."""
    return subprocess.run(["bash", "-c", command], cwd=WORK, env=ENVIRONMENT, check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def make_once(name: str, command: str) -> str:
    """Keeps a command's output as a file in the data folder, and returns its path for a shell."""
    path = shlex.quote(str(DATA / name))
    if not (DATA / name).exists():
        DATA.mkdir(parents=True, exist_ok=True)
        shell(f"set -o pipefail; {command} > {path}.part && mv {path}.part {path}")
    return path


@functools.cache
def build_program(name: str) -> Path:
    """Compiles a C file of this folder against the installed shared library and libbson."""
    program = WORK / Path(name).name
    shell(f"cc -O2 -pthread {ROOT}/bench/{name}.c -o {program} -Wl,-rpath,{PREFIX}/lib "
          "$(pkg-config --cflags --libs objectid libbson-1.0)")
    return program


@dataclass
class Cost:
    seconds: float
    peak_mib: float


def run_once(command: str) -> Cost:
    start = time.perf_counter()
    # GNU time starts the command from a small process, so that Python's memory is not counted.
    process = subprocess.run(["/usr/bin/time", "-q", "-f", "%M", "-o", "peak", "sh", "-c", command],
                             cwd=WORK, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=False)
    seconds = time.perf_counter() - start
    if process.returncode not in (0, 1):  # 1 is an answer, such as a finding
        raise SystemExit(f"failed with {process.returncode}: {command}")
    return Cost(seconds, int((WORK / "peak").read_text()) / 1024)


def race(commands: Mapping[str, str], rounds: int, before: str = ":") -> dict[str, Cost]:
    """Runs the commands in turns, and gives each one's median time and highest memory."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    chosen = os.environ.get("BENCH_ROUNDS")
    start = time.perf_counter()
    for done in range(int(chosen or rounds)):
        spent = time.perf_counter() - start
        if not chosen and any(done >= count and spent > seconds for count, seconds in ENOUGH):
            break
        for name, command in commands.items():
            shell(before)
            costs[name].append(run_once(command))
    return {name: Cost(statistics.median(cost.seconds for cost in runs),
                       max(cost.peak_mib for cost in runs)) for name, runs in costs.items()}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def print_tables(tables: Mapping[str, Callable[[], None]]) -> None:
    """Prints the tables that the arguments name, or else all."""
    for name in sys.argv[1:] or tables:
        if name not in tables:
            raise SystemExit(f"There is no table {name}. This part has: {', '.join(tables)}")
        tables[name]()


def document_counts(*usual: int) -> list[int]:
    """The sizes to measure: those of --documents, or else the table's own."""
    chosen = os.environ.get("BENCH_DOCUMENTS")
    return [int(count) for count in chosen.split(",")] if chosen else list(usual)


def export_of(count: int) -> str:
    """A file of JSON lines with this many documents."""
    return make_once(f"{count}.jsonl", f"python3 {ROOT}/bench/make-documents.py {count}")


def bson_of(count: int) -> str:
    return make_once(f"{count}.bson",
                     f"oid rewrite {export_of(count)} --to objectid --field _id -o bson")


def gzipped_bson_of(count: int) -> str:
    """One gzip member at the default level, as mongodump writes."""
    return make_once(f"{count}.bson.gz", f"pigz < {bson_of(count)}")
