#!/usr/bin/env python3
"""scripts/generate-help.py OID [FOLDER]

Writes the completions, and the commands in the man page, from what the program OID says in --help.
They go into the project, or into FOLDER.
"""
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Written by scripts/generate-help.py from oid's --help."
FILE_VALUES = ("DB", "SOURCE", "FILE")


@dataclass
class Option:
    letter: str
    name: str
    value: str
    help: str
    choices: list[str]

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    paragraphs: list[str]
    options: list[Option]
    examples: list[str]

    @property
    def takes_files(self) -> bool:
        return any(value in self.usage for value in FILE_VALUES)


def ask(oid: str, *arguments: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run([oid, *arguments], cwd=folder, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def choices_of(oid: str, command: str, usage: str, option: str) -> list[str]:
    """An option with fixed choices lists them when it gets another value."""
    needed = ["x"] * len(re.sub(r"\[.*?\](\.\.\.)?", "", usage).split())
    for others in "", "--to=hex":
        message = ask(oid, command, *others.split(), f"--{option}=?", *needed)
        if listed := re.search(rf"--{option} is one of (.*); not", message):
            return listed[1].split(", ")
    return []


def read_command(oid: str, name: str, summary: str) -> Command:
    first, *paragraphs, options, examples, _ = ask(oid, name, "--help").split("\n\n")
    usage = first.removeprefix(f"Usage: oid {name} ")
    return Command(name, summary, usage, paragraphs, [
        Option(letter, long, value, text, choices_of(oid, name, usage, long) if value else [])
        for letter, long, value, text in re.findall(r"(?:-(\w), )?--(\S+) (\S*) +(.*)", options)
    ], [line.strip() for line in examples.splitlines()[1:]])


def read_commands(oid: str) -> list[Command]:
    listing = ask(oid, "--help").split("Commands:\n")[1].split("\n\n")[0]
    return [read_command(oid, *line.split(maxsplit=1)) for line in listing.splitlines()]


def man_sections(commands: list[Command]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"(?m)^(?=[-.|:;#\[\]])", r"\\", re.sub(r"([_*\\])", r"\\\1", text))

    paragraphs = [text for command in commands for text in command.paragraphs]
    shared = dict.fromkeys(text for text in paragraphs if paragraphs.count(text) > 1)
    blocks = ["# ARGUMENTS", *map(escaped, shared), "# COMMANDS"]
    for command in commands:
        blocks.append(f"## oid {command.name} {command.usage}")
        blocks += [escaped(text) for text in command.paragraphs if text not in shared]
        blocks += [", ".join(f"*{spelling}*" for spelling in option.spellings) +
                   f" _{option.value}_" * bool(option.value) + f"\n\t{escaped(option.help)}"
                   for option in command.options]
        blocks.append("\n".join(["```", *command.examples, "```"]))
    return "\n\n".join(blocks) + "\n"


def bash(commands: list[Command]) -> str:
    cases = []
    for command in commands:
        for option in (option for option in command.options if option.value):
            action = ("return" if option.value in FILE_VALUES else
                      f"words='{' '.join(option.choices)}'")
            pattern = " | ".join(f"{command.name}:{name}" for name in option.spellings)
            cases.append(f"    {pattern}) {action} ;;")
        names = " ".join(f"--{option.name}" for option in command.options)
        cases.append(f"    {command.name}:*) [[ $2 == -* ]] && words='{names}' ;;")
    names = " ".join(command.name for command in commands)
    return "\n".join([
        f"# {NOTICE}", "# shellcheck shell=bash", "", "_oid() {", "    local words=",
        "    case ${COMP_WORDS[1]}:$3 in",
        f"    *:\"$1\" | help:*) words='{names} --help --version' ;;", *cases, "    esac",
        '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")', "}", "",
        "complete -o default -F _oid oid", ""])


def zsh(commands: list[Command]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", r"'\''") + "'"

    lines = ["#compdef oid", f"# {NOTICE}", "", "if ((CURRENT == 2)); then",
             "    local -a commands=("]
    lines += [f"        {quoted(f'{command.name}:{command.summary}')}" for command in commands]
    lines += ["    )", "    _describe command commands", "    return", "fi", "",
              "local context state state_descr line", "local -A opt_args", "shift words",
              "((CURRENT--))", "case $words[1] in"]
    for command in commands:
        specs = ["'*:file:_files'" if command.takes_files else "'*: :->words'"]
        for option in command.options:
            action = ("_files" if option.value in FILE_VALUES else
                      f"({' '.join(option.choices)})" if option.choices else " ")
            for spelling in option.spellings:
                equals = "=" * (bool(option.value) and spelling.startswith("--"))
                value = f":{option.value}:{action}" * bool(option.value)
                specs.append(quoted(f"*{spelling}{equals}[{option.help}]{value}"))
        lines += [f"{command.name})", " \\\n        ".join(["    _arguments -s", *specs]), "    ;;"]
    return "\n".join([*lines, "esac", ""])


def fish(commands: list[Command]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", r"\'") + "'"

    lines = [f"# {NOTICE}"]
    for command in commands:
        lines += ["", f"complete -c oid -n __fish_use_subcommand -f -a {command.name} "
                      f"-d {quoted(command.summary)}"]
        start = f"complete -c oid -n '__fish_seen_subcommand_from {command.name}'"
        lines += [f"{start} -f"] * (not command.takes_files)
        for option in command.options:
            value = " -r -F" if option.value in FILE_VALUES else " -x" * bool(option.value)
            lines.append(start + f" -s {option.letter}" * bool(option.letter) +
                         f" -l {option.name}{value} -d {quoted(option.help)}" +
                         f" -a '{' '.join(option.choices)}'" * bool(option.choices))
    return "\n".join([*lines, ""])


def main(oid: str, folder: str = str(ROOT)) -> None:
    commands = read_commands(str(Path(shutil.which(oid) or oid).resolve()))
    start, _, end = re.split(r"(?ms)(?<=comment\.\n)(.*)^(?=; The end)",
                             (ROOT / "man/oid.1.scd").read_text())
    for name, text in {"man/oid.1.scd": start + man_sections(commands) + end,
                       "completions/oid.bash": bash(commands),
                       "completions/oid.zsh": zsh(commands),
                       "completions/oid.fish": fish(commands)}.items():
        path = Path(folder, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
