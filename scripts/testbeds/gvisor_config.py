"""Prints the OCI configuration of a container that runs the arguments here, on this machine's files.

`runsc do` needs none, but cannot let the guest write to just one folder of the host.
"""

import json
import os
import sys

CAPABILITIES = """CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL MKNOD NET_ADMIN
    NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_ADMIN SYS_CHROOT SYS_NICE SYS_PTRACE
    SYS_RESOURCE""".split()

folder = os.getcwd()
capabilities = [f"CAP_{name}" for name in CAPABILITIES]
process = {
    "args": sys.argv[1:],
    "cwd": folder,
    "env": [f"{name}={value}" for name, value in os.environ.items()],
    "user": {"uid": 0, "gid": 0},
    "capabilities": {kind: capabilities for kind in ("bounding", "effective", "permitted")},
}
mounts = [
    {"type": "tmpfs", "source": "tmpfs", "destination": "/dev/shm", "options": ["mode=1777"]},
    {"type": "bind", "source": folder, "destination": folder, "options": ["rbind", "rw"]},
]
config = {"ociVersion": "1.0.0", "hostname": "gvisor", "root": {"path": "/"}}
json.dump(config | {"process": process, "mounts": mounts}, sys.stdout)
