#!/usr/bin/env bats
# flame: the command, and its page in a browser.

load helpers

in_browser() {
    python3 -B "$ROOT/tests/browser/flame_test.py" "$1"
}

# make_up FILE LINE...
make_up() {
    printf '%s\n' "object /opt/app" "symbol main 0x1000 16" "symbol work 0x1100 16" "${@:2}" |
        "$TOOLS/make_profile" "$1"
}

# page_data [OPTIONS...]: the JSON that the page holds.
page_data() {
    profagg flame -o - "$@" | sed -n 's|^<script id="data"[^>]*>\(.*\)</script>$|\1|p'
}

@test "flame: in a browser, zoom, events, search, inversion, ratios, keys and themes" {
    in_browser Samples
}

# bats test_tags=sanitize
@test "flame: in a browser, a baseline, traced calls, markup, and cut, deep or no stacks" {
    in_browser OtherProfiles
}

@test "flame: in a browser, 100,000 stacks" {
    in_browser Large
}

@test "flame: a recording's page has its counts, and its source unless --no-source" {
    record_faults -g -- "$(workload three_stores)"
    page_data >page.json
    assert_equal "$(jq '.events[0].sides[0].amounts | add' page.json)" \
        "$(profagg report --json | jq .events[0].total)"
    assert_equal "$(jq '. as $d | [range(.nodes.site | length) |
        select($d.strings[$d.sites.text[$d.nodes.site[.]]] | contains("/* STORES */")) |
        $d.events[0].sides[0].amounts[.]] | add' page.json)" 600
    assert_lacks "$(page_data --no-source)" "STORES"
}

@test "flame: events without samples are left out, and --event chooses" {
    make_up profagg.data "event gone flags=unsupported" "event cycles" "event idle" "event faults" \
        "sample cycles 5 main work" "sample faults 2 main work"
    assert_equal "$(page_data | jq -c '[.events[] | [.name, (.sides[0].amounts | add)]]')" \
        '[["cycles",5],["faults",2]]'
    assert_contains "$(page_data | jq .warnings)" "idle is left out"
    assert_equal "$(page_data -e faults,cycles | jq -c '[.events[].name]')" '["faults","cycles"]'
    run -2 profagg flame -e cycels
}

@test "flame: a baseline's events are matched by what they measure" {
    make_up profagg.data "event cycles" "event faults" "sample cycles 5 main work" "sample faults 2 main work"
    make_up before.data "event cycles sampled_as=cpu-clock" "event pf meaning=faults" \
        "sample cycles 50 main work" "sample pf 20 main work"
    page_data --baseline before.data >page.json
    assert_equal "$(jq -c '[.events[] | [.name, (.sides[].amounts | add)]]' page.json)" '[["faults",2,20]]'
    assert_contains "$(jq .warnings page.json)" "cycles is left out: the baseline has no samples of it"
    run -1 profagg flame --baseline before.data -e cycles
    assert_contains "$output" "no event has samples in both profiles"
}

# bats test_tags=sanitize
@test "flame: a caller that never returned is as wide as its callees" {
    make_up profagg.data "call main unfinished=1" "call main work durations=30,40"
    assert_equal "$(page_data | jq -c '.events[0].sides[0].amounts')" "[0,0,70]"
}

# bats test_tags=sanitize
@test "flame: nothing to draw or to compare is an error that keeps the earlier page" {
    make_up profagg.data "event cycles" "sample cycles 5 main work"
    make_up empty.data "event cycles"
    make_up flat.data "event cycles" "sample cycles 5 work"
    make_up calls.data "call main unfinished=1"
    run -0 profagg flame
    assert_contains "$output" "wrote profagg.html"
    cp profagg.html earlier.html
    run -1 profagg flame -i empty.data
    assert_contains "$output" "no samples to draw"
    run -1 profagg flame -i calls.data
    assert_contains "$output" "no call in the profile returned"
    run -1 profagg flame --baseline flat.data
    assert_contains "$output" "the baseline has samples without call stacks"
    cmp profagg.html earlier.html
    run -1 profagg flame -o missing/page.html
    run -2 profagg flame -o profagg.data
    run -2 profagg flame -i flat.data -o ./flat.data
    mkdir windows
    cp flat.data windows/
    run -2 profagg flame -i windows -o windows/flat.data
    cmp flat.data windows/flat.data
}
