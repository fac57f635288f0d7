"""The program with a GPU, and with each way of having none."""

import json
import random
import shutil

import pytest
from sharing import check_listings_equal_find, open_site

MODULE = "lib/warpfind/warpfind-cuda.so"
NO_CARD = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def indexed(box):
    box.make("libssl.so", "docs/Café.txt", "docs/notes.md")
    box.index()
    return box


@pytest.fixture
def on_gpu(indexed):
    probe = indexed.run("query", "--engine", "gpu", "-c", status=None)
    if probe.returncode != 0:
        pytest.skip(probe.stderr.decode().strip())
    return indexed


def move_program(box):
    """Runs a copy of the program from now on, and gives the place where that looks for its module."""
    prefix = box.folder / "prefix"
    (prefix / "bin").mkdir(parents=True)
    (prefix / MODULE).parent.mkdir(parents=True)
    box.program = shutil.copy(box.program, prefix / "bin")
    return prefix / MODULE


def check_unusable(box, reason, env=None):
    assert reason in box.run("query", "--engine", "gpu", "ssl", status=2, env=env).stderr
    assert box.find("ssl", env=env) == ["libssl.so"]


def test_without_a_module(indexed):
    move_program(indexed)
    check_unusable(indexed, b"no GPU module")
    assert b"no GPU module" in indexed.run("status").stdout


def test_with_a_module_that_is_no_library(indexed):
    move_program(indexed).write_text("not a library")
    check_unusable(indexed, b"the GPU module does not load")


def test_without_a_driver_or_a_card(indexed):
    if not (indexed.build / MODULE).exists():
        pytest.skip("built without CUDA")
    check_unusable(indexed, b"no NVIDIA ", env=NO_CARD)


def test_with_room_for_no_snapshot(on_gpu):
    assert b"too little GPU memory" in on_gpu.run("query", "--engine", "gpu", "--gpu-memory", "1K", status=2).stderr
    assert on_gpu.find("--gpu-memory", "1K", "ssl") == ["libssl.so"]


def test_a_snapshot_that_does_not_fit_falls_to_the_cpu_with_one_line(on_gpu):
    on_gpu.run("import", "-", "--as", "large", input=b"".join(b"/large/%0200d.ssl\n" % i for i in range(20000)))
    result = on_gpu.run("query", "--engine", "gpu", "--gpu-memory", "2M", "-c", "ssl")
    (reason,) = result.stderr.splitlines()
    assert b"too little GPU memory" in reason and result.stdout == b"20001\n"


def test_a_moved_copy_answers_on_the_gpu(on_gpu):
    shutil.copy(on_gpu.build / MODULE, move_program(on_gpu))
    result = on_gpu.run("query", "--engine", "gpu", "--stats", "cafe|ssl", "--sort", "-name")
    assert result.stdout == on_gpu.run("query", "--engine", "cpu", "cafe|ssl", "--sort", "-name").stdout
    assert len(result.stdout.splitlines()) == 2 and json.loads(result.stderr)["engine"] == "gpu"


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_listing_equals_what_find_reaches(on_gpu, seed):
    with open_site(on_gpu) as site:
        check_listings_equal_find(site, random.Random(seed), "gpu")
