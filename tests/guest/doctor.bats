#!/usr/bin/env bats
# What doctor and list say of machines that are known.

load helpers

verdict() {
    jq -r --arg name "$2" '.checks[] | select(.name == $name) | .verdict' "$1.out"
}

@test "doctor finds nothing wrong in the guest with a PMU" {
    scenario arm64 doctor
    assert_step doctor
    assert_equal "$(jq -c '[.checks[].verdict] | unique' doctor.out)" '["ok"]'
}

@test "doctor finds the PMU missing in the guest without one, and still passes" {
    scenario amd64 doctor
    assert_step doctor
    assert_equal "$(verdict doctor PMU)" limited
}

@test "list shows the hardware events that the PMU has, and no others" {
    hardware='[.events[] | select(.kind == "hardware" or .kind == "cache") | .name]'
    scenario arm64 doctor
    assert_equal "$(jq -c "$hardware" list.out)" '["cycles","instructions"]'
    assert_contains "$(cat list.out)" '/cpu_cycles/'
    scenario amd64 doctor
    assert_equal "$(jq -c "$hardware" list.out)" '[]'
}
