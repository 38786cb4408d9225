"""No id repeats among threads and processes."""
import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tap
from objectid import ObjectId
from tap import same

COUNT = 5000


def make(count=COUNT):
    return [ObjectId() for _ in range(count)]


def assert_apart(batches, processes):
    ids = [id for batch in batches for id in batch]
    same(len(set(ids)), COUNT * len(batches))
    same(len({id.binary[4:9] for id in ids}), processes)


def fork_a_family(generations):
    """Each member forks two children, and then writes its own ids to a file."""
    children = []
    for _ in range(2 if generations else 0):
        child = os.fork()
        if child == 0:
            try:
                fork_a_family(generations - 1)
            finally:
                os._exit(0)
        children.append(child)
    Path(str(os.getpid())).write_text(" ".join(map(str, make())))
    for child in children:
        os.waitpid(child, 0)


def test_forked_children_and_grandchildren_draw_their_own():
    make()
    fork_a_family(2)
    assert_apart([map(ObjectId, file.read_text().split()) for file in Path().iterdir()], 7)


def test_pools_of_every_start_method():
    os.chdir(tap.ROOT)  # a fork server outlives this test's folder
    for method in multiprocessing.get_all_start_methods():
        batches = [make()]
        with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
            batches += pool.map(make, [COUNT] * 3, chunksize=1)
        assert_apart(batches, 4)


def test_threads_share_one_counter():
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(8) as pool:
        assert_apart(list(pool.map(make, [COUNT] * 32)), 1)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
