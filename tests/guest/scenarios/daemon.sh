# shellcheck shell=sh
# guests: amd64
# program: steady_faults tests/workloads/steady_faults.c

saved_two() {
    grep -qsE '^profagg_saved_windows_total ([2-9]|..)' windows/profagg.prom
}

# With no target, and a workload that is not the daemon's child.
profagg daemon --dir windows --interval 700ms --max-overhead 0 \
    -e cycles,page-faults/period=1,name=faults/u 2>daemon.err &
daemon=$!
wait_until grep -qs recording daemon.err
mkdir /sys/fs/cgroup/web
sh -c 'echo $$ >/sys/fs/cgroup/web/cgroup.procs; exec steady_faults stop' >count &
workload=$!
wait_until saved_two
touch stop
wait "$workload"
kill "$daemon"
status=0
wait "$daemon" || status=$?
echo "$status" >daemon.status
rmdir /sys/fs/cgroup/web
