# shellcheck shell=bash
# Loaded by every file of guest tests, which check on the host what a scenario left in a guest.

load ../cli/helpers

# scenario GUEST NAME: enters the scenario's results, and fails unless it ran to its end.
scenario() {
    cd "$RESULTS/$1/$2" || return
    [ "$(cat scenario.status)" = 0 ] || fail "$2 failed in $1: $(tail -n 20 scenario.log ./*.err)"
}

# assert_step NAME [STATUS]
assert_step() {
    [ "$(cat "$1.status")" = "${2:-0}" ] || fail "$1 ended with $(cat "$1.status" "$1.err")"
}

# recorded NAME: checks a recording's step and makes it the profile that `figure` and `report` read.
recorded() {
    assert_step "$1" && cp "$1.data" profagg.data
}

# event NAME KEY: that key of the event in the report.
event() {
    profagg report --json | jq -r --arg name "$1" --arg key "$2" \
        '.events[] | select(.name == $name) | .[$key]'
}
