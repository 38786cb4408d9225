"""A packed backup gives what its content does, or else exit 2 and the cause."""
import io
import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import tap
from tap import oid, same

TOOLS = {"gz": "gzip", "zst": "zstd", "xz": "xz", "bz2": "bzip2", "lz4": "lz4"}
DUMP = tap.SAMPLES / "dump"


def compressed(data, ending):
    return subprocess.run([TOOLS[ending], "-c"], input=data, stdout=subprocess.PIPE,
                          check=True).stdout


def tar_of(*members):
    """Each member is a TarInfo, or a name and the path that it stands for."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as tar:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                tar.addfile(member)
            else:
                tar.add(member[1], member[0])
    return out.getvalue()


def saved(name, data):
    Path(name).write_bytes(data)
    return name


def report(source, stdin=b""):
    """What an audit finds, without the files that it names."""
    found = json.loads(oid("audit", "--json", source, stdin=stdin, status=1).stdout,
                       object_hook=lambda row: {k: v for k, v in row.items() if k != "file"})
    return found["collections"], found["paths"], found["skipped"]


def refused(cause, source, stdin=b""):
    done = oid("audit", source, stdin=stdin, status=2)
    assert cause in done.stderr and not done.stdout, (source, done.stderr)


def test_each_packing_gives_the_report_of_the_dump():
    expected = report(DUMP)
    tar = tar_of(("/var/backups/dump", DUMP), ("__MACOSX/._dump", DUMP / "app/users.bson"))
    same(report(saved("backup.tar", tar)), expected)
    for ending in TOOLS:
        same(report(saved("backup", compressed(tar, ending))), expected)
    same(report("-", compressed(tar, "zst")), expected)
    for level in "-0", "-6":
        subprocess.run(["zip", "-qr", level, Path.cwd() / f"{level[1]}.zip", "dump"],
                       cwd=tap.SAMPLES, check=True)
        same(report(f"{level[1]}.zip"), expected)
    same(report("-", Path("6.zip").read_bytes()), expected)


def test_a_lone_file_and_an_archive_within_a_packing():
    archive = tap.SAMPLES / "dump.archive"
    expected = report(archive)
    same(report(saved("dump.archive.xz", compressed(archive.read_bytes(), "xz"))), expected)
    same(report("-", compressed(archive.read_bytes(), "zst")), expected)
    inner = saved("a.gz", compressed(archive.read_bytes(), "gz"))
    same(report(saved("a.tar", tar_of(("x/a.gz", inner)))), expected)
    for name in "users.bson", "users.csv":
        path = tap.SAMPLES / name
        same(report(saved(f"{name}.zst", compressed(path.read_bytes(), "zst"))), report(path))


def test_the_files_of_a_folder_may_be_compressed():
    shutil.copytree(DUMP, "dump")
    for path, ending in zip(sorted(Path("dump/app").iterdir()), ["zst", "xz", "bz2", "lz4"]):
        saved(f"{path}.{ending}", compressed(path.read_bytes(), ending))
        path.unlink()
    same(report("dump"), report(DUMP))
    oid("diff", DUMP, "dump")
    oid("diff", DUMP, saved("nested.tar", tar_of(("dump", "dump"))))
    [orders] = Path("dump/app").glob("orders.bson.*")
    for data in orders.read_bytes()[:-3], b"":
        orders.write_bytes(data)
        for source in "dump", orders:
            refused("cannot be unpacked", source)


def test_exports_keep_their_names():
    with zipfile.ZipFile("exports.zip", "w") as packed:
        for name in "exports/usérs.json", "exports/用户.json", "__MACOSX/exports/._usérs.json":
            packed.writestr(name, '{"_id": 1}\n{"_id": 1}\n')
    same([row["name"] for row in report("exports.zip")[0]], ["usérs", "用户"])


def test_a_packed_dump_is_mended():
    packed = compressed(tar_of(("dump", DUMP)), "zst")
    options = "--twins", "keep-string", "--exclude", "users"
    status = oid("mend", DUMP, "--out", "plain", *options, status=None).returncode
    oid("mend", saved("dump.tar.zst", packed), "--out", "file", *options, status=status)
    oid("mend", "-", "--out", "pipe", *options, stdin=packed, status=status)
    for other in "file", "pipe":
        oid("diff", "plain", other)


def test_a_cut_or_damaged_file_gives_no_verdict():
    tar = tar_of(("dump", DUMP))
    last = tarfile.open(fileobj=io.BytesIO(tar)).getmembers()[-1]
    end = last.offset_data + -(-last.size // 512) * 512
    for length in last.offset, end:
        refused("cut off before its end", "-", tar[:length])
    refused("cut off before its end", "-", compressed(tar[:end], "zst"))
    refused("cannot be unpacked", "-", tar[:last.offset_data + 5])
    refused("more follows", "-", tar[:last.offset] + bytes(1024) + tar[last.offset:])
    for ending in TOOLS:
        whole = compressed(tar, ending)
        cause = "gzip" if ending == "gz" else "cannot be unpacked"
        for at in len(whole) // 2, len(whole) - 3:
            refused(cause, "-", whole[:at])
            refused(cause, "-", whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:])
        refused(cause, "-", compressed(b"{}\n", ending) + b"damage" + compressed(b"{}\n", ending))

    shutil.make_archive("whole", "zip", DUMP)
    whole = Path("whole.zip").read_bytes()
    for length in len(whole) // 2, zipfile.ZipFile("whole.zip").infolist()[-1].header_offset:
        refused("cannot be unpacked", "-", whole[:length])
    with zipfile.ZipFile("stored.zip", "w") as packed:
        packed.writestr("a.json", '{"name": "Ann"}')
    refused("CRC", "-", Path("stored.zip").read_bytes().replace(b"Ann", b"Bob"))


def test_links_and_names_that_lead_outside_are_never_followed():
    users = DUMP / "app/users.bson"
    refused("never followed", "-", tar_of(("../users.bson", users)))
    for kind in tarfile.SYMTYPE, tarfile.LNKTYPE:
        link = tarfile.TarInfo("app/link.bson")
        link.type, link.linkname = kind, str(users)
        refused("never followed", "-", tar_of(("app/users.bson", users), link))
        refused("never followed", "-", tar_of(link, ("app/link.bson/users.bson", users)))
    same(os.listdir(), [])


def test_a_spreadsheet_is_named():
    with zipfile.ZipFile("book.xlsx", "w") as packed:
        packed.writestr("[Content_Types].xml", "<Types/>")
    refused("save it as CSV", "book.xlsx")


def test_endless_unpacking_is_refused():
    refused("more than the limit", "-", compressed(b" " * (16 << 20), "zst") * 100)


tap.run(tap.functions_in(globals()))
