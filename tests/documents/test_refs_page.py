"""The page of `oid refs --format html`, in Chromium."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import tap
from odd_names import NAMES, new_id, ring, write_dump
from tap import oid, same

NODE_MODULES = tap.ROOT / "build/node/node_modules"
HOSTILE = "</pre></script><img src=x onerror=f()>"


def read(*arguments):
    chromium = shutil.which("chromium")
    if not (chromium and shutil.which("dot") and (NODE_MODULES / "playwright-core").exists()):
        raise tap.Skip("needs graphviz, chromium and playwright-core: run scripts/test --all")
    Path("page.html").write_bytes(oid("refs", *arguments, "--format", "html", status=1).stdout)
    seen = json.loads(subprocess.run(
        ["node", tap.ROOT / "tests/documents/read_report.js", chromium, "page.html"], check=True,
        stdout=subprocess.PIPE, env=os.environ | {"NODE_PATH": str(NODE_MODULES)}).stdout)
    same((seen["requests"], seen["errors"], seen["img"], len(seen["script"])), (1, [], [], 1))
    assert seen["fits"], "the page is wider than a phone"
    return seen


def test_the_shop_has_every_part_and_sorts_by_keyboard():
    shop = tap.ROOT / "examples/shop"
    seen = read(shop)
    same(seen["h1"], oid("refs", shop, status=1).stdout.decode().splitlines()[:1])
    same(seen["h2"], ["Every reference", "Faults over time", "Examples", "Rules"])
    same(len(seen[".node text"]), 6)
    worst, by_name, fewest_dangling = seen["orders"]
    same((worst[0], by_name, fewest_dangling[-2:]),
         ("orders.customerId \u2192 customers", sorted(worst), [worst[1], worst[0]]))
    light, dark, paper = seen["colours"]
    assert light == paper != dark
    names = [json.loads(line)["name"] for line in next(shop.glob("products.*")).open()]
    assert names and not any(name in Path("page.html").read_text() for name in names)


def test_names_and_keys_stay_text_among_200_collections():
    write_dump(ring("app", NAMES + [f"c{i}" for i in range(200 - len(NAMES))]))
    write_dump({("app", "keys"): [{"_id": HOSTILE}, {"_id": new_id(7000)}],
                ("app", "uses"): [{"_id": HOSTILE, HOSTILE: [HOSTILE, "a", "b", "c"]}]})
    Path("dump/app/<b>.bson.part").write_bytes(bytes(range(256)))
    seen = read("dump", "--ref", "uses." + HOSTILE.replace("=", "\\=") + "=keys")
    same(len(seen["orders"][0]), 201)
    assert f"'{HOSTILE}'" in seen["code"], seen["code"]
    same(seen["orders"][0][0].removeprefix("app."), f"uses.{HOSTILE} \u2192 keys")
    assert 40 <= len(seen[".node text"]) <= 80
    assert "<b>.bson.part" in seen[".gap"][0] and "Not everything was checked" in seen["h1"][0]


def test_without_graphviz_there_is_an_error_and_no_half_page():
    shop = tap.ROOT / "examples/shop"
    done = subprocess.run([shutil.which("oid"), "refs", shop, "--format=html"],
                          capture_output=True, env=os.environ | {"PATH": "."})
    same((done.returncode, done.stdout), (2, b""))
    assert b"graphviz" in done.stderr


tap.run(tap.functions_in(globals()))
