"""Runs `oid refs` on a path, a URI or a pymongo Database."""
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union
from urllib.parse import unquote

if TYPE_CHECKING:
    from pymongo.database import Database

__tracebackhide__ = True  # pytest would print each frame's arguments, and so a URI's password.

Source: TypeAlias = Union[str, os.PathLike[str], "Database[Any]"]
Rules: TypeAlias = str | os.PathLike[str] | Iterable[str]

HOW_TO_INSTALL = """\
The program oid is not on the PATH. To install it, run this in a clone of objectid:
    cmake -S . -B build/install && cmake --build build/install -j
    sudo cmake --install build/install && sudo ldconfig
The clone's docs/install.md lists the packages that this needs."""

URI = re.compile(r"(.*?://)(?:([^:@/?]*)(?::([^@/?]*))?@)?(.*)", re.DOTALL)
SECRET_OPTION = re.compile(r"[?&;](\w*password|authMechanismProperties)=", re.IGNORECASE)


class OidError(Exception):
    """oid is absent, or failed, or could not check everything."""


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str


class Input(NamedTuple):
    """How oid gets at a source."""

    arguments: list[str]
    environment: dict[str, str] = {}
    stdin: Iterable[bytes] = ()


def input_of_uri(uri: re.Match[str]) -> Input:
    """Any user of the machine can read a command line, so the password goes another way."""
    scheme, user, password, rest = uri.groups()
    if "@" in rest:
        raise OidError("The URI is not valid: percent-encode any @ / or ? in its user or password, "
                       "and any @ in its options.")
    if secret := SECRET_OPTION.search(unquote(rest)):
        raise OidError(f"The URI's {secret[1]} would show in a command line. "
                       "Connect with pymongo, and give the Database instead.")
    location = scheme + ("" if user is None else f"{user}@") + rest
    return Input(["--allow-empty", "--", location],
                 {"OID_PASSWORD": unquote(password)} if password else {})


def input_of(source: Source, exclude: Sequence[str]) -> Input:
    if isinstance(source, str) and (uri := URI.fullmatch(source)):
        return input_of_uri(uri)
    if isinstance(source, (str, os.PathLike)):
        return Input(["--", os.fspath(source)])

    from pymongo.database import Database

    from objectid._archive import archive_of
    if not isinstance(source, Database):
        raise TypeError("the source must be a path, a URI or a pymongo Database, "
                        f"not {type(source).__name__}")
    return Input(["--allow-empty", "-"], stdin=archive_of(source, exclude))


def run(command: list[str], source: Input, folder: Path) -> Outcome:
    """The outputs go to files, since a full pipe would stop oid from reading."""
    with open(folder / "output", "w+b") as output, open(folder / "errors", "w+b") as errors:
        process = subprocess.Popen(
            command + source.arguments, stdin=subprocess.PIPE, stdout=output, stderr=errors,
            env={**os.environ, "NO_COLOR": "1", **source.environment})
        assert process.stdin
        try:
            # If oid stops reading, its status and its message say why.
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.writelines(source.stdin)
            process.wait()
        finally:
            process.kill()
            process.wait()
    return Outcome(process.returncode, *((folder / name).read_text("utf-8", "replace")
                                         for name in ("output", "errors")))


def run_refs(source: Source, rules: Rules, exclude: Iterable[str], *options: str) -> Outcome:
    program = shutil.which("oid")
    if not program:
        raise OidError(HOW_TO_INSTALL)
    exclude = [exclude] if isinstance(exclude, str) else list(exclude)
    with tempfile.TemporaryDirectory(prefix="objectid-") as folder:
        # Unlike a --ref, a rule in a file may fit nothing, as many do in a test's small database.
        listed = Path(folder, "rules")
        if not isinstance(rules, (str, os.PathLike)):
            listed.write_text("\n".join(rules), "utf-8")
            rules = listed
        command = [program, "refs", *options, f"--refs={os.fspath(rules)}",
                   *(f"--exclude={name}" for name in exclude)]
        outcome = run(command, input_of(source, exclude), Path(folder))
    return outcome._replace(errors=outcome.errors.replace(str(listed), "rules"))


def error_of(outcome: Outcome) -> OidError:
    return OidError(f"oid ended with status {outcome.status}.\n"
                    f"{outcome.errors}{outcome.output}".rstrip())
