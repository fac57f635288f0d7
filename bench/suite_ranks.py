"""warpfind-mpi on a file system that takes 1.5 ms for each call: eight ranks of four jobs, beside one such rank."""

from harness import Bench, MissingPeer
from slow_tree import Folder, even, mount_point, run_on

# All ranks are on this machine, and mostly wait.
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
}


def lopsided() -> Folder:
    """Nearly all lies at the end of one branch, six folders down, and a third of that in one folder."""
    tree = Folder(0, [even(4, 8), Folder(50_000)])
    for _ in range(5):
        tree = Folder(3, [Folder(2) for _ in range(7)] + [tree])
    return tree


def run(bench: Bench) -> None:
    program = bench.build / "bin/warpfind-mpi"
    if not program.exists():
        raise MissingPeer("warpfind-mpi is not built")
    bench.env.update(OPEN_MPI_SETTINGS)
    tree, times, rows = lopsided(), {}, {}
    for ranks in (8, 1):
        store = bench.scratch / f"store{ranks}"
        launch = [bench.peer("mpirun"), "-n", str(ranks)]
        times[ranks], _ = run_on(
            bench, tree, [*launch, program, "index", mount_point(bench), "--jobs", "4", "--store", store]
        )
        rows[ranks] = bench.output(bench.warpfind(store, "query", "--json"))
    bench.check(rows[8] == rows[1] and rows[1].count(b"\n") == tree.entries(), "the rows of eight ranks")
    bench.ratio(f"a lopsided tree of {tree.entries():,} entries, eight ranks", times[8], "one rank", times[1], 6)
