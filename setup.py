"""Builds the Python package: the core and bindings/python, as one wheel for Python 3.11 and up."""
import os
import re
import sys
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

setup(
    version=version(),
    license="MIT",
    ext_modules=[
        Extension(
            "objectid._core",
            sources=files(".c"),
            depends=files(".h"),
            include_dirs=["include"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            libraries=["bcrypt"] if sys.platform == "win32" else [],
            extra_compile_args=UNIX_FLAGS if os.name == "posix" else [],
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build": {"build_base": "build/python"}},
)
