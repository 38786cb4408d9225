"""pip installs the package from git, the sdist and the wheel, and it runs with nothing else."""
import os
import re
import subprocess
import sys
from pathlib import Path

import tap
from checks import HEX
from tap import same

DIST = tap.ROOT / "build/python/dist"  # tests/python/run fills it
[VERSION] = re.findall(r'OBJECTID_VERSION "(.+)"', (tap.ROOT / "include/objectid.h").read_text())
FREE_THREADED = tap.ROOT / "build/conda/python-free-threaded/bin/python"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

FIRST_USE = f"""
import importlib.metadata, importlib.resources, objectid
package = importlib.resources.files(objectid)
assert (package / "py.typed").is_file() and (package / "_core.pyi").is_file()
assert objectid.InvalidId.__bases__ == (ValueError,), "pymongo is installed"
assert objectid.ObjectId() not in (objectid.ObjectId(), None)
print(objectid.__version__, importlib.metadata.version("objectid"), objectid.extract("0x{HEX}"))
"""

WITHOUT_THE_GIL = """
import concurrent.futures, sys, objectid
def make(count):
    ids = [objectid.ObjectId() for _ in range(count)]
    assert objectid.scan(" ".join(map(str, ids))) == ids
    return ids
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(len(set().union(*pool.map(make, [20000] * 4))), sys._is_gil_enabled())
"""


def run(*command):
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_install(python, source):
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir",
        "--target", ".", source)
    # With -S, Python sees only its own library and this folder.
    same(run(python, "-S", "-c", FIRST_USE).split(), [VERSION, VERSION, HEX])


def wheel():
    [path] = DIST.glob(f"objectid-{VERSION}-cp311-abi3-*.whl")
    return path


def test_from_a_git_url():
    if not (tap.ROOT / ".git").exists():
        raise tap.Skip("this is not a clone")
    check_install(sys.executable, f"git+{tap.ROOT.as_uri()}")


def test_from_the_wheel():
    check_install(sys.executable, wheel())
    [extension] = Path("objectid").glob("*.so")
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", extension).split()
    same([name for name in exported if not name.startswith("_")], ["PyInit__core"])


def test_from_the_same_wheel_in_the_python_of_the_system():
    check_install("/usr/bin/python3", wheel())


def test_from_the_sdist_in_free_threaded_python_which_stays_without_the_gil():
    check_install(FREE_THREADED, DIST / f"objectid-{VERSION}.tar.gz")
    same(run(FREE_THREADED, "-S", "-c", WITHOUT_THE_GIL).split(), ["80000", "False"])


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
