#!/bin/bash
# Usage: whole_machine_job.sh INSTALLATION
# In a guest: records the profiles of test_whole_machine.py, and leaves them in the current folder, which has `mix`.
set -euo pipefail
[[ $(hostname) == whole-machine ]]

results=$PWD
mount -t tmpfs tmpfs /usr/lib/debug || true # Reading libc's debug file would take longer than all the rest.
cp -r mix "$1"/{bin,lib} /dev/shm
cd /dev/shm
trap 'cp ./*.db ./*.txt "$results"' EXIT
record() { bin/tickprof record -o "$1.db" "${@:2}" 2>"$1.txt"; }

sleep 9999 &
cp mix older
./older 9999999 &
older=$!
record older --system --duration 2
kill $older

perf record -qaBN --no-bpf-event -e cpu-clock -c 3700000 -- \
    bin/tickprof record -o mix.db --system -- sh -c './mix 3000; cat /usr/bin/perf >/dev/null' 2>mix.txt
perf script -F period,ip,sym >perf.txt

record faults --system --event page-faults -- ./mix 100
bin/tickprof -collect hotspots -analyze-system -duration 1 -result-dir vtune.db 2>vtune.txt

mkdir /sys/fs/cgroup/perf_event/box
record box --cgroup /box -- sh -c './mix 100 & echo $$ >/sys/fs/cgroup/perf_event/box/tasks; ./older 1000; wait'

setpriv --reuid 65534 bin/tickprof record --system -o /tmp/refused.db -- true 2>refused.txt || echo $? >>refused.txt
echo 2 >/proc/sys/kernel/kptr_restrict
record hidden --system -- ./mix 300
