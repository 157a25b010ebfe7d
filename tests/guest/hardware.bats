#!/usr/bin/env bats
# Hardware events, on the arm64 guest's PMU driver and on this machine's PMU if it has one.

load helpers

# perf_samples EVENT: whether perf gets samples of it on this machine.
perf_samples() {
    local data=$BATS_FILE_TMPDIR/perf.data
    perf record -q -B -N --no-bpf-event -o "$data" -e "$1" awk 'BEGIN { while (i++ < 1e6); }' &&
        [ -n "$(perf script -i "$data" -F period)" ]
}

setup_file() {
    "$ROOT/scripts/guest" run host "$RESULTS/host" hardware
    export MACHINES=arm64 HOST_HAS_MISSES=false
    if perf_samples instructions:u; then MACHINES+=' host'; fi
    if perf_samples cache-misses; then HOST_HAS_MISSES=true; fi
}

# assert_millions VALUE MILLIONS PERCENT: a count of instructions, for this machine's scale.
assert_millions() {
    local exact=$(($2 * 1000000 * $(cat scale)))
    assert_between "$1" $((exact * (100 - $3) / 100)) $((exact * (100 + $3) / 100))
}

@test "cycles,instructions is one hardware group and gives the 3:1 split" {
    for machine in $MACHINES; do
        scenario "$machine" hardware
        recorded group
        assert_equal "$(event cycles:u sampled_as)" cycles:u
        assert_equal "$(event cycles:u group)" "$(event instructions:u group)"
        assert_millions "$(figure three instructions:u total)" 30 3
        assert_millions "$(figure one instructions:u total)" 10 6
        assert_between "$(figure three cycles:u percent)" 55 90
    done
    scenario arm64 hardware
    assert_between "$(figure three cycles:u samples)" 119 121
    assert_between "$(figure one cycles:u samples)" 39 41
    assert_equal "$(profagg report --json | jq -c .warnings)" '[]'
}

@test "cycles takes the sum of a line's addresses, and instructions the largest" {
    scenario arm64 hardware
    recorded group
    by_address() {
        profagg report --json --sort ip |
            jq --arg event "$1" '[.rows[] | select(.symbol == "three") | .events[$event].total]'
    }
    assert_equal "$(by_address instructions:u | jq 'map(select(. > 0)) | length')" 2
    assert_equal "$(figure three cycles:u value --sort line)" "$(by_address cycles:u | jq add)"
    assert_equal "$(figure three instructions:u value --sort line)" \
        "$(by_address instructions:u | jq max)"
}

@test "leader sampling gives each address the growth of the sibling" {
    for machine in $MACHINES; do
        scenario "$machine" hardware
        recorded leader
        assert_equal "$(event instructions by_leader)" true
        assert_equal "$(figure three instructions samples)" "$(figure three cycles samples)"
        assert_millions "$(figure three instructions total)" 30 10
        assert_millions "$(event instructions total)" 40 10
    done
    scenario arm64 hardware
    assert_between "$(figure three instructions peak)" 249900 250100
}

@test "multiplexed totals are scaled to the truth, and marked" {
    for machine in $MACHINES; do
        scenario "$machine" hardware
        recorded multiplexed
        for n in 1 2 3 4 5 6; do
            assert_millions "$(event "i$n" total)" 200 "$([ "$machine" = host ] && echo 30 || echo 5)"
        done
    done
    scenario arm64 hardware
    assert_equal "$(event i1 scaled)" true
    assert_between "$(event i1 samples)" 200 600
    assert_contains "$(profagg report 2>&1)" 'scaled-up'
}

@test "cycles,cache-misses keeps cycles and reports what the PMU lacks" {
    scenario arm64 hardware
    recorded misses
    assert_equal "$(event cycles sampled_as) $(event cache-misses supported)" 'cycles false'
    assert_contains "$(cat misses.err)" cache-misses
    assert_between "$(figure three cycles total)" 29000000 31000000
}

@test "this machine samples cache-misses if perf can, and otherwise says so" {
    scenario host hardware
    recorded misses
    assert_between "$(figure three cycles percent)" 50 90
    if $HOST_HAS_MISSES; then
        assert_between "$(event cache-misses samples)" 1 1e9
    else
        assert_equal "$(event cache-misses total | sed s/null/0/)" 0
    fi
    assert_equal "$(event cache-misses sampled_as | grep -c clock)" 0
}

@test "a PMU's own names, raw codes and terms sample the same events" {
    scenario arm64 pmu
    recorded spellings
    assert_equal "$(event listed rule) $(event r11:u rule) $(event raw rule)" 'sum sum max'
    for name in listed r11:u raw; do
        assert_between "$(figure three "$name" samples)" 59 61
    done
}

@test "more loose events than counters are split into groups that fit" {
    scenario arm64 pmu
    recorded crowded
    assert_equal "$(profagg report --json | jq -c '[.events[].supported] | unique')" '[true]'
    assert_equal "$(profagg report --json | jq '[.events[].group] | unique | length')" 2
}

@test "a group that never ran is reported" {
    scenario arm64 pmu
    recorded starved
    assert_equal "$(event starved samples)" 0
    assert_contains "$(profagg report 2>&1)" 'starved never ran'
}

@test "a gap between the counter and the samples is reported" {
    scenario arm64 pmu
    recorded late
    assert_equal "$(event instructions:u gap)" \
        $(($(event instructions:u count) - $(event instructions:u total)))
    assert_between "$(event instructions:u gap)" 10000000 21000000
    assert_contains "$(profagg report 2>&1)" 'instructions:u has a gap'
}

@test "throttling of a hardware event is reported" {
    scenario arm64 pmu
    recorded throttled
    assert_between "$(event cycles:u throttles)" 1 1e9
    assert_contains "$(profagg report 2>&1)" 'was throttled'
}
