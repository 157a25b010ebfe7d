# shellcheck shell=sh
# guests: amd64
# program: steady_faults tests/workloads/steady_faults.c

# observe NAME PATTERN OPTIONS...: runs a daemon with no target beside a workload that is not its
# child, until a little after its metrics match PATTERN.
observe() {
    name=$1 pattern=$2 status=0
    shift 2
    profagg daemon --dir "$name" --interval 1s -e page-faults/period=1,name=faults/u "$@" \
        2>"$name.err" &
    daemon=$!
    wait_until grep -qs recording "$name.err"
    sh -c 'echo $$ >/sys/fs/cgroup/web/cgroup.procs; exec steady_faults stop' >"$name.count" &
    workload=$!
    wait_until grep -qE "$pattern" "$name/profagg.prom"
    sleep 0.5
    touch stop
    wait "$workload"
    rm stop
    kill "$daemon"
    wait "$daemon" || status=$?
    echo "$status" >"$name.status"
}

mkdir /sys/fs/cgroup/web
observe exact '^profagg_saved_windows_total [1-9]' --max-overhead 0 -e cycles:u
observe slowed '^profagg_rate_divisor ([2-9]|..)' --max-overhead 0.2
rmdir /sys/fs/cgroup/web
