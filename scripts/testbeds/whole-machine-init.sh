#!/busybox sh
# shellcheck shell=dash
# The first process of the qemu guest. Its root is the host's, and keeps what is written in memory.
[ $$ = 1 ] || exit # It ends by rebooting, which ends qemu.
set -e
trap '/busybox reboot -f' EXIT
/busybox mkdir -p /bin /host /job /layers /new
/busybox --install -s /bin
export PATH=/bin

read -r modules </modules
for module in $modules; do insmod "/$module.ko"; done
ip link set lo up
hostname whole-machine
from_host() { mount -t 9p -o "trans=virtio,version=9p2000.L,msize=262144,$3" "$1" "$2"; }
from_host host /host ro,cache=loose
from_host job /job cache=none
mount -t tmpfs tmpfs /layers
mkdir -m 755 /layers/upper /layers/work
mount -t overlay -o lowerdir=/host,upperdir=/layers/upper,workdir=/layers/work overlay /new

folder=$(cat /workdir)
from_host folder "/new$folder" cache=mmap
mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t devtmpfs dev /new/dev
ln -s /proc/self/fd /new/dev/fd
mkdir /new/dev/shm
mount -t tmpfs tmpfs /new/dev/shm
mount -t tmpfs tmpfs /new/sys/fs/cgroup
mkdir /new/sys/fs/cgroup/perf_event
mount -t cgroup -o perf_event,cpuacct cgroup /new/sys/fs/cgroup/perf_event
cp /job/command /new/dev/shm/command

# A mere chroot would give every mapped file a path that begins with /new.
status=0
cd /new
mount --move . /
/busybox chroot . /bin/env -i -C "$folder" /bin/setsid /bin/bash /dev/shm/command <dev/null >>/job/stdout \
    2>>/job/stderr || status=$?
echo "$status" >/job/status
