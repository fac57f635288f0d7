"""warpfind-mpi, under the launcher of the MPI that it was built with. The ranks talk through shared memory and
loopback."""

import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from crawls import assert_as_an_ordinary_crawl, await_checkpoint, leftovers, make_lopsided_tree
from sharing import check_listings_equal_find, open_site
from stored import contents

OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # the same two for Open MPI 5
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "HYDRA_IFACE": "lo",
    "HWLOC_COMPONENTS": "-gl,-opencl,-pci,-linuxio",
}


class Job:
    def __init__(self, box):
        self.box = box
        self.program = box.build / "bin/warpfind-mpi"
        found = re.search(r"^MPIEXEC_EXECUTABLE:\w+=(/.*)", (box.build / "CMakeCache.txt").read_text(), re.M)
        if not self.program.exists() or not found:
            pytest.skip("warpfind-mpi is not built")
        self.launcher = found[1]
        leaks = box.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"  # MPI's libraries have their own
        self.env = {**box.env, **OPEN_MPI_SETTINGS, "ASAN_OPTIONS": leaks}

    def start(self, *words, before=()):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        return subprocess.Popen([*before, self.launcher, *words], env=self.env, cwd=self.box.folder, **pipes)

    def launch(self, *words, status=0, before=()):
        with self.start(*words, before=before) as job:
            try:
                complaint = job.communicate(timeout=120)[1]
            finally:
                job.terminate()
        assert job.returncode == status, complaint
        return complaint

    def run(self, ranks, *arguments, status=0):
        return self.launch("-n", str(ranks), self.program, *arguments, status=status)


@pytest.fixture
def job(box):
    return Job(box)


def need_namespaces(kinds):
    if subprocess.run(["unshare", kinds, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make namespaces")


def on_rank(rank, line):
    """Goes before a command. The launcher of Open MPI 5.0.7 crashes when it is given two commands instead."""
    return ["sh", "-c", f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" != {rank} ] || {line}; exec "$@"', "sh"]


def make_long_path(box):
    """Far beyond PATH_MAX, with enough at its end for all ranks."""
    fd = os.open(box.tree, os.O_RDONLY)
    for name in ["x" * 250] * 20:
        os.mkdir(name, dir_fd=fd)
        fd, above = os.open(name, os.O_RDONLY, dir_fd=fd), fd
        os.close(above)
    for number in range(100):
        os.mkdir(str(number), dir_fd=fd)
    os.close(fd)


def test_eight_ranks_give_the_rows_of_one_process(box, job):
    """The limit on the rate gives the work time to spread."""
    options = make_lopsided_tree(box, 2000)
    make_long_path(box)
    assert job.run(8, "index", "tree", "--jobs", "2", "--max-rate", "4000", *options) == b""
    assert_as_an_ordinary_crawl(box, *options)
    box.make("wide/new")
    job.run(2, "refresh")
    assert_as_an_ordinary_crawl(box, *options)
    assert not leftovers(box.store)


def test_a_rank_that_dies_fails_the_job_and_other_ranks_resume_it(box, job):
    box.index()
    options = make_lopsided_tree(box, 2000)
    command = [job.program, "index", "tree", "--max-rate", "300", "--scratch", "home", *options]
    with job.start("-n", "3", *on_rank(2, "echo $$ >pid"), *command) as running:
        await_checkpoint(box, running)
        os.kill(int((box.folder / "pid").read_text()), signal.SIGKILL)
        running.communicate(timeout=60)
    assert running.returncode != 0 and box.find() == ["."]
    assert all(journal.stat().st_size > 1000 for journal in box.home.glob("*/[012].runs")) and leftovers(box.home)
    assert job.run(2, "index", "tree", "--resume", "--max-rate", "0") == b""
    assert_as_an_ordinary_crawl(box, *options)
    assert not leftovers(box.store, box.home)


@pytest.mark.parametrize(("hidden", "advice"), [("tree", b"mount it on every host"), ("store", b"--scratch")])
def test_a_rank_that_lacks_a_mount_fails_the_job(box, job, hidden, advice):
    need_namespaces("-m")
    box.make("file")
    box.index()
    before = contents(box.store)
    hide = ["unshare", "-m", *on_rank(1, f"mount -t tmpfs none {hidden}")]
    command = [job.program, "index", "tree"]
    complaint = job.launch("-n", "2", *hide, *command, status=2)
    assert b"rank 1 on " in complaint and advice in complaint
    assert contents(box.store) == before and not leftovers(box.store)


def test_three_hosts(box, job):
    need_namespaces("-mnu")
    if b"Open" not in subprocess.run([job.launcher, "--version"], capture_output=True, check=True).stdout:
        pytest.skip("the hosts are set up for Open MPI")
    hosts = Path(__file__).with_name("hosts.sh")
    if subprocess.run(["unshare", "-mn", hosts, "true"], capture_output=True, check=False).returncode:
        pytest.skip("there is no ip(8), or no bridge")
    options = make_lopsided_tree(box, 1000)
    job.env.update(
        OMPI_MCA_btl="self,tcp",
        OMPI_MCA_btl_tcp_if_include="10.77.0.0/24",
        OMPI_MCA_oob_tcp_if_include="10.77.0.0/24",
        OMPI_MCA_plm_rsh_agent=f"{hosts} --shell",
        OMPI_MCA_plm_rsh_no_tree_spawn="1",
        OMPI_MCA_orte_keep_fqdn_hostnames="1",
        PRTE_MCA_prte_if_include="10.77.0.0/24",
        PRTE_MCA_plm_ssh_agent=f"{hosts} --shell",
        PRTE_MCA_plm_ssh_no_tree_spawn="1",
    )
    placement = ["--host", "10.77.0.1,10.77.0.2,10.77.0.3", "-n", "3"]
    job.launch(
        *placement, job.program, "index", "tree", "--max-rate", "3000", *options, before=["unshare", "-mn", hosts]
    )
    assert_as_an_ordinary_crawl(box, *options)


def test_it_runs_only_crawls_and_the_main_program_needs_no_mpi(box, job):
    assert b"Usage" in job.run(1, "query", status=2)
    assert b"libmpi" not in box.program.read_bytes()


def test_a_shared_root_gets_its_permissions_from_every_rank(box, job):
    with open_site(box) as site:
        site.index = lambda: job.run(3, "index", site.tree, "--store", site.box.store, "--shared", "--max-rate", "400")
        check_listings_equal_find(site, random.Random(1), "cpu")
