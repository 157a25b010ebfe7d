# shellcheck shell=bash
# Loaded by every file of tests. Each test runs in an empty directory of its own.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT
export PROFAGG=${PROFAGG:-$ROOT/build/profagg}
export WORKLOADS=$ROOT/tests/workloads
export TOOLS=$ROOT/build/tests/tools
export DEBUGINFOD_URLS=
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-240}
unset NO_COLOR PAGER COLUMNS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

profagg() {
    "$PROFAGG" "$@"
}

# workload NAME [FLAGS...]: prints the path of tests/workloads/NAME.c, compiled once a run.
workload() {
    local directory
    directory=$BATS_RUN_TMPDIR/workloads/$(cksum <<<"$*" | cut -d' ' -f1)
    if [ ! -x "$directory/$1" ]; then
        mkdir -p "$directory"
        gcc -O1 -g -D_GNU_SOURCE -pthread -o "$directory/$1" "$WORKLOADS/$1.c" "${@:2}" >&2 || return
    fi
    echo "$directory/$1"
}

# record_faults ARGS...: records every page fault in user mode, as the event "faults".
record_faults() {
    profagg record -e 'page-faults/period=1,name=faults/u' "$@"
}

# figure SYMBOL EVENT KEY [REPORT OPTIONS...]: that key, added over the symbol's rows.
figure() {
    profagg report --json "${@:4}" | jq --arg symbol "$1" --arg event "$2" --arg key "$3" \
        '[.rows[] | select(.symbol == $symbol) | .events[$event][$key]] | add // 0'
}

fail() {
    echo "$*" >&2
    return 1
}

assert_equal() {
    [ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "'$2' is missing from: $1"
}

assert_lacks() {
    [[ $1 != *"$2"* ]] || fail "'$2' should not be in: $1"
}

# assert_between VALUE LOW HIGH
assert_between() {
    jq -en "$1 >= $2 and $1 <= $3" >/dev/null || fail "got $1, expected $2 to $3"
}

# wait_until COMMAND...: retries for up to 30 seconds.
wait_until() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || fail "never came true: $*" || return
        sleep 0.02
    done
}
