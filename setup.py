"""Builds the Python package: the core and bindings/python, for Python 3.11 and up."""
import os
import re
import sys
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, setup


def files(suffix: str) -> list[str]:
    folders = ("include", "src/core", "bindings/python/src")
    return sorted(path for folder in folders for path in glob(f"{folder}/*{suffix}"))


def version() -> str:
    header = Path("include/objectid.h").read_text(encoding="utf-8")
    return str(re.findall(r'#define OBJECTID_VERSION "(.+)"', header)[0])


# Hidden symbols keep this copy of the core apart from any other in the process.
UNIX_FLAGS = ["-std=gnu11", "-O3", "-fvisibility=hidden"]

# With the limited API one wheel serves every version. Free-threaded Python does not have it.
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    version=version(),
    license="MIT",
    ext_modules=[
        Extension(
            "objectid._core",
            sources=files(".c"),
            depends=files(".h"),
            include_dirs=["include"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if LIMITED_API else [],
            py_limited_api=LIMITED_API,
            libraries=["bcrypt"] if sys.platform == "win32" else [],
            extra_compile_args=UNIX_FLAGS if os.name == "posix" else [],
        )
    ],
    options={
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED_API else {},
        "build": {"build_base": f"build/python/{'abi3' if LIMITED_API else 'free-threaded'}"},
    },
)
