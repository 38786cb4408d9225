"""Runs the examples of the README and docs/.

A `console` block is commands, after `$ `, and their output. A page's blocks run in one shell, in a
copy of the samples, beside examples/. A line of `...` stands for any lines. After `<!-- varies
-->`, digits may differ. A `c` or `cpp` block is saved as example.c or example.cpp for the commands
that follow. /usr/local stands for a fresh install, and `<!-- needs SERVER -->` starts a server for
the page.

Every command of a pipe must exit with 0, unless the page shows why not:
- 1 or 2 goes with an error message in the output, such as `oid find: ...` or `ERROR: ...`;
- 1 also goes with `2>`, which hides the message, and with a command whose answer it is: audit
  or refs (unless the output says "All clear"), grep, diff or cmp;
- any status goes with a next command of `echo $?`.
"""
import functools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import mongodb
import postgresql
import tap

BLOCK = re.compile(r"(<!-- varies -->\n)?^```(console|c|cpp)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*\n(?:(?:>|    (?<=[\\|]\n    )).*\n)*)", re.M)
MARK = "\x1e"
# Prints the statuses of the last pipe between marks, and keeps $? for the next command.
REPORT = f'report() {{ printf "{MARK}%s{MARK}" "${{*:2}}"; return "$1"; }}\n'
MESSAGE = re.compile(r"^(oid( [a-z]+)?|ERROR|psql|\w+ error.*|Error): ", re.M)
ANSWERS_WITH_1 = re.compile(r"\b(audit|refs|grep|diff|cmp)\b|2>(?!&)")
CLOSED_PIPE = 128 + signal.SIGPIPE


def steps_of(page):
    for varies, language, body in BLOCK.findall(page.read_text()):
        if language != "console":
            yield f"cat > example.{language} <<'END'\n{body}END\n", "", False
            continue
        parts = COMMAND.split(body)[1:]
        for command, output in zip(parts[::2], parts[1::2]):
            yield re.sub(r"(?m)^> ?", "", command), output, bool(varies)


def pattern_for(output, varies):
    pattern = ""
    for line in output.splitlines():
        pattern += r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n"
    return re.sub(r"[0-9a-f]{24}|[0-9]+", "[0-9a-f]+", pattern) if varies else pattern


def servers_for(text):
    environment = {}
    if "<!-- needs mongodb -->" in text:
        mongodb.require("mongoexport", "mongoimport", "mongodump")
        environment["URI"] = mongodb.start_server() + "app"
    if "<!-- needs postgresql -->" in text:
        environment |= postgresql.Server("system").environment
    return environment


def outputs_of(page):
    shutil.copytree(tap.SAMPLES, ".", dirs_exist_ok=True)
    os.symlink(tap.ROOT / "tests", "tests")
    os.symlink(tap.ROOT / "examples", "examples")
    os.mkdir("scripts")
    os.symlink(shutil.which("oid"), "scripts/run")
    prefix = os.path.abspath("prefix")
    subprocess.run(["cmake", "--install", os.environ["BUILD"], "--prefix", prefix], check=True,
                   stdout=subprocess.DEVNULL)
    environment = {**os.environ, **servers_for(page.read_text()),
                   "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}

    script = REPORT + "".join(command + 'report $? "${PIPESTATUS[@]}"\n'
                              for command, _, _ in steps_of(page))
    done = subprocess.run(["bash", "-c", script.replace("/usr/local", prefix)], env=environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True)
    parts = re.sub(r"(?m) +$", "", done.stdout).split(MARK)
    return [(output, [int(status) for status in statuses.split()])
            for output, statuses in zip(parts[::2], parts[1::2])]


def is_explained(statuses, command, shown):
    allowed = {0}
    if MESSAGE.search(shown):
        allowed |= {1, 2}
    if ANSWERS_WITH_1.search(command) and "All clear" not in shown:
        allowed.add(1)
    return statuses[-1] in allowed and set(statuses[:-1]) <= allowed | {CLOSED_PIPE}


def check_page(page):
    steps = list(steps_of(page))
    next_commands = [command for command, _, _ in steps[1:]] + [""]
    for step, next_command, result in zip(steps, next_commands, outputs_of(page), strict=True):
        (command, expected, varies), (got, statuses) = step, result
        assert re.fullmatch(pattern_for(expected, varies), got), f"$ {command}{got}"
        assert next_command == "echo $?\n" or is_explained(statuses, command, expected), \
            f"$ {command}exited with {statuses}, and the page does not show why"


def test_an_unexplained_status_fails_a_page():
    page = Path("page.md").resolve()
    for number, (block, passes) in enumerate([
        ("$ false\n", False),
        ("$ oid new --nope 2>/dev/null | cat\n", False),
        ("$ false\n$ echo $?\n1\n", True),
    ]):
        page.write_text(f"```console\n{block}```\n")
        os.mkdir(page.parent / str(number))
        os.chdir(page.parent / str(number))
        try:
            check_page(page)
        except AssertionError as error:
            assert not passes and "does not show why" in str(error), error
        else:
            assert passes, block


def test_the_diagram_is_that_of_the_example():
    drawn = subprocess.run(["oid", "refs", tap.ROOT / "examples/shop", "--format", "mermaid"],
                           stdout=subprocess.PIPE, text=True).stdout
    assert f"```mermaid\n{drawn}```" in (tap.ROOT / "docs/references.md").read_text(), drawn


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


PAGES = [tap.ROOT / "README.md", *sorted(tap.ROOT.glob("docs/*.md"))]
if __name__ == "__main__":
    tap.run([(page.name, functools.partial(check_page, page))
             for page in PAGES if any(steps_of(page))] + tap.functions_in(globals()))
