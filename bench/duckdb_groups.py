"""DuckDB's side of suite_reports.py. It runs in a virtual environment that has DuckDB:

    duckdb_groups.py ROWS.csv FOLDER FIXED_NOW NOW...

It prints a JSON object of milliseconds, and writes to FOLDER all groups by folder, and by idleness at each NOW.
"""

import importlib
import json
import os
import statistics
import sys
import time

IDLE_DAYS = {"<1d": 1, "<7d": 7, "<30d": 30, "<90d": 90, "<180d": 180, "<1y": 365, "<3y": 1095}
FOLDER = r"coalesce(nullif(regexp_extract(path, '^((?:/[^/]+){1,4})/', 1), ''), '/')"


def by_idle(now: int) -> str:
    """Groups by a small number, which is quicker than by the label."""
    cases = " ".join(f"WHEN accessed > {now - days * 86400} THEN {i}" for i, days in enumerate(IDLE_DAYS.values()))
    groups = f"""SELECT uid, (CASE {cases} ELSE 7 END)::TINYINT AS idle, count(*) AS files, sum(size) AS bytes
                 FROM entries WHERE NOT is_dir GROUP BY ALL"""
    return f"SELECT uid, {[*IDLE_DAYS, '>=3y']}[idle + 1], files, bytes FROM ({groups}) ORDER BY bytes DESC"


def by_folder(folder: str) -> str:
    return f"""SELECT {folder}, uid, count(*), sum(size) AS bytes
               FROM entries WHERE NOT is_dir GROUP BY ALL ORDER BY bytes DESC"""


def main(rows: str, folder: str, fixed_now: str, *nows: str) -> None:
    database = importlib.import_module("duckdb").connect(config={"threads": len(os.sched_getaffinity(0))})
    database.execute(f"""CREATE TABLE entries AS SELECT path, type = 'dir' AS is_dir, size, uid::INTEGER AS uid,
        epoch(accessed)::BIGINT AS accessed, {FOLDER} AS folder FROM read_csv('{rows}', header = true, quote = '"')""")

    def median_ms(statement: str) -> float:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            database.execute(statement).fetchall()
            times.append((time.perf_counter() - start) * 1000)
        return statistics.median(times[1:])

    for now in nows:
        database.execute(f"COPY ({by_idle(int(now))}) TO '{folder}/idle-{now}.csv' (HEADER false)")
    database.execute(f"COPY ({by_folder('folder')}) TO '{folder}/folder.csv' (HEADER false)")
    times = {
        "idle": median_ms(by_idle(int(fixed_now)) + " LIMIT 100"),
        "folder": median_ms(by_folder("folder") + " LIMIT 100"),
        "folder from the path": median_ms(by_folder(FOLDER) + " LIMIT 100"),
        "all folders": median_ms(f"COPY ({by_folder('folder')}) TO '/dev/null' (USE_TMP_FILE false)"),
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
