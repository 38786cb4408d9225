"""Makes a large shop from one of tests/data/make-shop.py: repeat-shop.py FOLDER COPIES NEW_FOLDER.

Each copy has other bytes for the processes that made its ids, so it refers only to itself, and has
the same faults. The invoices are numbered on, and the few coupons are written once.
"""
import re
import runpy
import sys
from pathlib import Path

GENERATOR = Path(__file__).resolve().parent.parent / "tests/data/make-shop.py"
CLIENTS: list[int] = runpy.run_path(str(GENERATOR))["clients"]


def with_other_ids(data: bytes, copy: int) -> bytes:
    for client in CLIENTS:
        old, new = client.to_bytes(5, "big"), (client ^ copy).to_bytes(5, "big")
        data = data.replace(old, new).replace(old.hex().encode(), new.hex().encode())
    return data


def renumbered(invoices: bytes, copy: int) -> bytes:
    first = copy * invoices.count(b"orderId")
    if invoices.startswith(b'{"_id"'):
        return re.sub(rb'(?<="_id":)\d+', lambda old: b"%d" % (first + int(old[0])), invoices)
    return re.sub(rb"(?s)(?<=\x10_id\0)....",
                  lambda old: (first + int.from_bytes(old[0], "little")).to_bytes(4, "little"),
                  invoices)


def main(folder: Path, copies: int, new_folder: Path) -> None:
    (new_folder / "shop").mkdir(parents=True)
    for file in (folder / "shop").iterdir():
        data = file.read_bytes()
        with (new_folder / "shop" / file.name).open("wb") as output:
            output.write(data)
            for copy in range(1, 1 if file.stem == "coupons" else copies):
                numbered = renumbered(data, copy) if file.stem == "invoices" else data
                output.write(with_other_ids(numbered, copy))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
