"""Builds, copies and indexes records, the same in every run."""

import marshal
import sys

numbers = range(int(sys.argv[1]))
records = [{"id": number + 1000, "name": f"record {number}", "tags": [number / 7] * 3} for number in numbers]
for _ in range(2):
    copies = marshal.loads(marshal.dumps(records))
    index = {record["name"].upper(): repr(record) for record in copies}
