# shellcheck shell=sh
# What every scenario can call. Scenarios run under `sh -e`, which is busybox in a guest.

# step NAME COMMAND...: runs a command that may fail; keeps NAME.out, NAME.err and NAME.status.
step() {
    step_name=$1 step_status=0
    shift
    { "$@" >"$step_name.out" 2>"$step_name.err"; } 2>/dev/null || step_status=$?
    echo "$step_status" >"$step_name.status"
}

# record NAME ARGUMENTS...: a step that records into NAME.data.
record() {
    record_name=$1
    shift
    step "$record_name" profagg record -o "$record_name.data" "$@"
}

# wait_until COMMAND...: retries until it succeeds or the scenario's time is up.
wait_until() {
    until "$@"; do sleep 0.1; done
}

# is_recording PID: whether that profagg has started sampling and waits in its main loop.
is_recording() {
    grep -qE '^(232|22) ' "/proc/$1/syscall" # epoll_wait on amd64, epoll_pwait on arm64
}
