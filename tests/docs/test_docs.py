"""Runs the examples of the README and docs/.

A `console` block is commands, after `$ `, and their output. A page's blocks run in one shell, in a
copy of the samples. A line of `...` stands for any lines. After `<!-- varies -->`, digits may
differ. A `c` block is saved as example.c for the commands that follow. /usr/local stands for a
fresh install, and `<!-- needs SERVER -->` starts a server for the page.
"""
import functools
import os
import re
import shutil
import subprocess

import mongodb
import postgresql
import tap

BLOCK = re.compile(r"(<!-- varies -->\n)?^```(console|c)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*\n(?:(?:>|    (?<=[\\|]\n    )).*\n)*)", re.M)
MARK = "\x1e"


def steps_of(page):
    for varies, language, body in BLOCK.findall(page.read_text()):
        if language == "c":
            yield f"cat > example.c <<'END'\n{body}END\n", "", False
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
    os.mkdir("scripts")
    os.symlink(shutil.which("oid"), "scripts/run")
    prefix = os.path.abspath("prefix")
    subprocess.run(["cmake", "--install", os.environ["BUILD"], "--prefix", prefix], check=True,
                   stdout=subprocess.DEVNULL)
    environment = {**os.environ, **servers_for(page.read_text()),
                   "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}

    script = "".join(f"{command}printf {MARK}\n" for command, _, _ in steps_of(page))
    done = subprocess.run(["bash", "-c", script.replace("/usr/local", prefix)], env=environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True)
    return re.sub(r"(?m) +$", "", done.stdout).split(MARK)[:-1]


def check_page(page):
    for (command, expected, varies), got in zip(steps_of(page), outputs_of(page), strict=True):
        assert re.fullmatch(pattern_for(expected, varies), got), f"$ {command}{got}"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


PAGES = [tap.ROOT / "README.md", *sorted(tap.ROOT.glob("docs/*.md"))]
if __name__ == "__main__":
    tap.run([(page.name, functools.partial(check_page, page))
             for page in PAGES if any(steps_of(page))] + tap.functions_in(globals()))
