"""Runs the examples of the README and docs/.

A `console` block is commands, after `$ `, and their output. A page's blocks run in one shell, in a
copy of the samples. A line of `...` stands for any lines. After `<!-- varies -->`, digits may
differ. A `c` block is saved as example.c for the commands that follow.
"""
import functools
import os
import re
import shutil
import subprocess

import tap

BLOCK = re.compile(r"(<!-- varies -->\n)?^```(console|c)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*\n(?:(?:> |    (?<=[\\|]\n    )).*\n)*)", re.M)
MARK = "\x1e"


def steps_of(page):
    for varies, language, body in BLOCK.findall(page.read_text()):
        if language == "c":
            yield f"cat > example.c <<'END'\n{body}END\n", "", False
            continue
        parts = COMMAND.split(body)[1:]
        for command, output in zip(parts[::2], parts[1::2]):
            yield re.sub(r"(?m)^> ", "", command), output, bool(varies)


def pattern_for(output, varies):
    pattern = ""
    for line in output.splitlines():
        pattern += r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n"
    return re.sub(r"[0-9a-f]{24}|[0-9]+", "[0-9a-f]+", pattern) if varies else pattern


def check_page(page):
    shutil.copytree(tap.SAMPLES, ".", dirs_exist_ok=True)
    os.symlink(tap.ROOT / "tests", "tests")
    os.mkdir("scripts")
    os.symlink(shutil.which("oid"), "scripts/run")
    prefix = os.path.abspath("prefix")
    subprocess.run(["cmake", "--install", os.environ["BUILD"], "--prefix", prefix], check=True,
                   stdout=subprocess.DEVNULL)
    environment = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                   "LD_LIBRARY_PATH": f"{prefix}/lib"}

    steps = list(steps_of(page))
    script = "".join(f"{command}printf {MARK}\n" for command, _, _ in steps)
    outputs = subprocess.run(["bash", "-c", script], env=environment, text=True,
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT).stdout.split(MARK)
    for (command, expected, varies), got in zip(steps, outputs[:-1], strict=True):
        assert re.fullmatch(pattern_for(expected, varies), got), f"$ {command}{got}"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


PAGES = [tap.ROOT / "README.md", *sorted(tap.ROOT.glob("docs/*.md"))]
tap.run([(page.name, functools.partial(check_page, page)) for page in PAGES if any(steps_of(page))]
        + tap.functions_in(globals()))
