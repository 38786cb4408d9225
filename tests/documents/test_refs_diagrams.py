"""Graphviz and Mermaid draw the diagrams of `oid refs`, and show every name as text."""
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import tap
from odd_names import NAMES, new_id, ring, write_dump
from tap import oid, same

NODE_MODULES = tap.ROOT / "build/node/node_modules"
DATABASES = ["app", "<i>b;#'`[x]"]
RED = "#d1242f"


def shown(name):
    return re.sub("[\x00-\x1f\u202e]",
                  lambda found: "".join(f"\\x{byte:02x}" for byte in found[0].encode()), name)


def path_of(name):
    return "\\" + name if name in ("*", "$key") else re.sub(r"[.\\]", r"\\\g<0>", name)


def draw(form, command, **options):
    write_dump(ring(DATABASES[0], NAMES))
    write_dump({(DATABASES[1], "sound"): [{"_id": new_id(1), "parent": new_id(1)}]})
    diagram = oid("refs", "dump", "--format", form, status=1).stdout
    done = subprocess.run(command, input=diagram, capture_output=True, timeout=300, **options)
    same((done.returncode, done.stderr), (0, b""))
    return ElementTree.fromstring(done.stdout)


def of_class(svg, name):
    return [element for element in svg.findall(".//{*}g")
            if name in element.get("class", "").split()]


def check(svg, edge_class, text_of):
    """Blanks are left out of the comparison, since a renderer may wrap a label."""
    def same_labels(class_name, expected):
        got = ["".join(text_of(element)) for element in of_class(svg, class_name)]
        same(*(sorted(re.sub(r"[\s\ufeff]", "", label) for label in labels)
               for labels in (got, expected)))

    same_labels("cluster", DATABASES)
    same_labels("node", map(shown, [*NAMES, "sound"]))
    same_labels(edge_class,
                ["parent", *(f"{shown(path_of(name))} 1 of 2 dangling" for name in NAMES)])
    lines = [path for path in svg.findall(".//{*}path") if path.get("fill") == "none"]
    same(sum(line.get("stroke") == RED for line in lines), len(NAMES))


def test_graphviz():
    if not shutil.which("dot"):
        raise tap.Skip("needs graphviz")
    svg = draw("dot", ["dot", "-Tsvg"])
    check(svg, "edge", lambda element: [text.text or "" for text in element.findall("{*}text")])


def test_mermaid():
    chromium = shutil.which("chromium")
    modules = ["mermaid", "playwright-core"]
    if not chromium or not all((NODE_MODULES / name).exists() for name in modules):
        raise tap.Skip(f"needs chromium, and: npm install --prefix build/node {' '.join(modules)}")
    svg = draw("mermaid", ["node", tap.ROOT / "tests/documents/render_mermaid.js", chromium],
               env=os.environ | {"NODE_PATH": str(NODE_MODULES)})
    check(svg, "edgeLabel", lambda element: element.itertext())


tap.run(tap.functions_in(globals()))
