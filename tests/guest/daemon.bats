#!/usr/bin/env bats
# daemon with its default target, the whole machine.

load helpers

@test "a system-wide daemon counts another process's faults exactly, with its cgroup" {
    scenario amd64 daemon
    assert_step daemon
    assert_equal "$(figure steady faults total -i windows)" "$(<count)"
    assert_equal "$(profagg report -i windows --json --sort cgroup,symbol |
        jq -r '.rows[] | select(.symbol == "steady") | .cgroup')" /web
    assert_between "$(profagg report -i windows --json | jq '.events[0].samples')" 1 100000
}
