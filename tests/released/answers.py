"""Runs a command or a query on kept profiles, and gives the result in the form in which it is kept."""

import gzip
import json
import re
import shlex
import sqlite3
import subprocess
from contextlib import closing

PAGE_DATA = re.compile(rb'<script id="data" type="application/json">(.*?)</script>', re.DOTALL)
GZIP_MAGIC = b"\x1f\x8b"


def as_text(data):
    """Loses nothing, whatever the bytes."""
    return data.decode(errors="surrogateescape")


def of_command(tickprof, command, folder):
    """Of a page only the data counts, and of compressed output only the contents."""
    result = subprocess.run(
        [tickprof, *shlex.split(command)], cwd=folder, env={}, capture_output=True, timeout=60
    )
    answer = {"status": result.returncode, "stderr": as_text(result.stderr)}
    if page := PAGE_DATA.search(result.stdout):
        return answer | {"page": json.loads(page[1])}
    is_compressed = result.stdout.startswith(GZIP_MAGIC)
    return answer | {"stdout": as_text(gzip.decompress(result.stdout) if is_compressed else result.stdout)}


def of_query(query, path):
    with closing(sqlite3.connect(path.as_uri() + "?mode=ro", uri=True)) as database:
        database.text_factory = as_text
        return [list(row) for row in database.execute(query)]


def queries_in(manual):
    queries = re.findall(r"```sql\n(.*?)```", manual.read_text(), re.DOTALL)
    return [" ".join(query.split()) for query in queries]
