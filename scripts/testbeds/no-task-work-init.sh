# shellcheck shell=bash disable=SC2016,SC2154
# The first process of the user-mode Linux guest. It has $bed, $job and $folder, and the host's files, read-only.
(($$ == 1)) || exit # It ends by killing every process and powering off.
set -e
export PATH=/usr/bin:/bin
busybox() { "$bed/busybox" "$@"; }
trap 'busybox poweroff -f' EXIT

busybox insmod "$bed/overlay.ko"
busybox insmod "$bed/fuse.ko"
busybox ip link set lo up
busybox hostname no-task-work
chmod 666 /dev/fuse

# The new root keeps what is written in memory. Its parts are mounted in /sys, which is of no other use here.
busybox mount -t proc proc /proc
busybox mount -t tmpfs tmpfs /sys
root=/sys/root
mkdir -m 755 /sys/{root,upper,work,host}
busybox mount -t overlay -o lowerdir=/,upperdir=/sys/upper,workdir=/sys/work overlay $root
busybox mount -t proc proc $root/proc
busybox mount -t sysfs sysfs $root/sys
mkdir /dev/{pts,shm}
busybox mount --bind /dev $root/dev
busybox mount -t devpts -o ptmxmode=666 devpts $root/dev/pts
busybox mount -t tmpfs tmpfs $root/dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
busybox mount -t hostfs -o / hostfs /sys/host
mkdir -p "$root$folder"
busybox mount --bind "/sys/host$folder" "$root$folder"

exec 3> >(exec cat >>"/sys/host$job/stdout")
readers=($!)
exec 4> >(exec cat 3>&- >>"/sys/host$job/stderr")
readers+=($!)

# A mere chroot would forbid user namespaces, so the new root is moved over the old one first.
status=0
(
    cd $root
    exec unshare --mount --propagation unchanged bash -c \
        '"$1/busybox" mount --move . / && exec "$1/busybox" chroot . /bin/env -i -C "$2" setsid bash "$3/command"' \
        testbed "$bed" "$folder" "$job"
) </dev/null >&3 2>&4 3>&- 4>&- || status=$?

# The readers end when nothing holds their pipes.
exec 3>&- 4>&-
for process in /proc/[0-9]*; do
    [[ " 1 ${readers[*]} " == *" ${process##*/} "* ]] || kill -KILL "${process##*/}" 2>/dev/null || true
done
wait "${readers[@]}" || true
echo "$status" >"/sys/host$job/status"
