#!/usr/bin/env bats
# merge, and several inputs to any reader. tests/unit/merge_test.c has the rules of matching.

load helpers
load store

# window START_SECONDS SEQUENCE SAMPLES: a window of a minute, in the directory "windows".
window() {
    mkdir -p windows
    app_profile "windows/profagg-$(date -u -d "@$1" +%Y%m%dT%H%M%S).000Z-60000ms-$2.data" \
        "profile start_time=${1}000000000 end_time=$(($1 + 60))000000000" "sample cycles $3 hot"
}

# bats test_tags=sanitize
@test "addresses are added before the max rule is applied" {
    app_profile a 'event misses lost=1' 'sample misses 300 hot+1' 'sample misses 200 hot+2'
    app_profile b 'event misses lost=2' 'sample misses 10 hot+1' 'sample misses 250 hot+2'
    run -0 profagg merge a b
    assert_contains "$output" "wrote profagg.data: 2 recordings"
    assert_equal "$(figure hot misses value) $(figure hot misses total)" "450 760"
    assert_equal "$(profagg report --json | jq '.events[1].lost')" 3
    assert_equal "$(figure hot misses value -i a -i b)" 450
    assert_equal "$(stat -c %a profagg.data)" 600
}

@test "real recordings of one build at two paths add up exactly" {
    cp "$WORKLOADS/page_loop.c" app.c
    gcc -g -O1 -o app app.c
    strip -o stripped app
    mkdir runs
    record_faults -o runs/1.data -- ./stripped
    record_faults -o runs/2.data -- ./app
    rm app stripped
    profagg merge runs
    assert_equal "$(profagg report --sort line --json | jq -c '.rows[0] | [.line, .events.faults.value]')" "[17,600]"
}

# bats test_tags=sanitize
@test "a directory stands for its profiles, and says what it leaves out" {
    mkdir -p runs/deeper
    app_profile runs/one 'sample cycles 1 hot'
    app_profile elsewhere 'sample cycles 2 hot'
    ln -s ../elsewhere runs/two.data
    app_profile runs/.unfinished 'sample cycles 40 hot'
    app_profile runs/deeper/three.data 'sample cycles 80 hot'
    echo notes >runs/notes.txt
    echo PERFILE2 >runs/perf.data
    mkfifo runs/pipe
    assert_equal "$(figure hot cycles samples -i runs/)" 3
    run -0 profagg report -i runs
    assert_contains "$output" "left out as not a profagg profile: runs/perf.data"
    assert_lacks "$output" notes.txt
    run -0 profagg report -i runs -i elsewhere
    assert_contains "$output" "read and counted more than once: elsewhere"
    head -c 50 elsewhere >runs/cut
    refuses 1 "runs/cut is damaged" report -i runs
}

# bats test_tags=sanitize
@test "--since and --until choose whole windows, and open no others" {
    export TZ=UTC
    for minute in 0 1 2 3; do window $((1700000040 + 60 * minute)) $minute $((1 << minute)); done
    assert_equal "$(figure hot cycles samples -i windows)" 15
    assert_equal "$(figure hot cycles samples -i windows --since '2023-11-14 22:15:30')" 14
    assert_equal "$(figure hot cycles samples -i windows --until 2023-11-14T23:16+01:00)" 3
    echo damaged | tee windows/*-0.data windows/*-3.data
    assert_equal "$(figure hot cycles samples -i windows --since '2023-11-14 22:15' --until '2023-11-14 22:17')" 6
    refuses 1 "-0.data is not a profagg profile" report -i windows
    refuses 1 "the profiles run from 2023-11-14 22:14:00 to 2023-11-14 22:18:00" report -i windows --since 10m
}

@test "a duration counts back from now, and a merged file among windows is not counted again" {
    now=$(date +%s)
    window $((now - 7200)) 1 1
    window $((now - 120)) 2 2
    assert_equal "$(figure hot cycles samples -i windows --since 10m)" 2
    assert_equal "$(figure hot cycles samples -i windows --until 1h)" 1
    profagg merge -o windows/all.data windows
    assert_equal "$(figure hot cycles samples -i windows)" 3
    run -0 profagg report -i windows
    assert_contains "$output" "not one of the daemon's windows: windows/all.data"
}

@test "other profiles are chosen by the times inside them" {
    app_profile old 'profile start_time=1000000000000 end_time=2000000000000' 'sample cycles 1 hot'
    app_profile new 'profile start_time=3000000000000 end_time=4000000000000' 'sample cycles 2 hot'
    assert_equal "$(figure hot cycles samples -i old -i new --since @2500)" 2
}

@test "a recording that is also in a copy or a sum is said to be counted twice" {
    app_profile a.data 'profile start_time=1000 host=one' 'sample cycles 1 hot'
    app_profile b.data 'profile start_time=1000 host=two' 'sample cycles 2 hot'
    app_profile c.data 'profile start_time=1001 host=one' 'sample cycles 4 hot'
    cp c.data copy
    run -0 profagg merge -o sum ./*.data
    assert_lacks "$output" warning
    run -0 profagg report -i c.data -i copy
    assert_contains "$output" "counted twice: copy"
    run -0 profagg report -i a.data -i sum
    assert_contains "$output" "counted twice: sum"
    run -0 profagg report -i sum -i a.data
    assert_contains "$output" "counted twice: a.data"
}

@test "a raw code is said to depend on the CPU model when it is matched across hosts" {
    for file in one two one.again; do
        app_profile $file "profile host=${file%.*}" 'event r1c2 meaning="cpu/config=0x1c2/"' \
            'sample r1c2 1 hot'
    done
    for command in merge diff; do
        run -0 profagg $command one two
        assert_contains "$output" "warning: r1c2 is"
        assert_contains "$output" "by its raw code"
        assert_lacks "$output" "warning: cycles"
        run -0 profagg $command one one.again
        assert_lacks "$output" warning
    done
}

@test "a failed merge says why and keeps the earlier output" {
    mkdir runs empty
    app_profile runs/a 'sample cycles 1 hot'
    profagg merge -o runs/all runs/a
    cp runs/all before
    refuses 2 "name the profiles to merge" merge -o runs/all
    refuses 2 "could be counted twice" merge -o runs/all runs
    refuses 1 "cannot open missing" merge -o runs/all runs/a missing
    refuses 1 "there is no profile in empty" merge -o runs/all empty
    refuses 1 "calls.data: it holds traced calls" merge -o runs/all runs/a "$ROOT/tests/profiles/calls.data"
    refuses 2 "bad time '10'" merge -o runs/all --since 10 runs/a
    refuses 2 "is empty" merge -o runs/all --since 1h --until 2h runs/a
    cmp before runs/all
    profagg merge -o runs/all runs/all runs/a
    assert_equal "$(figure hot cycles samples -i runs/all)" 2
}

@test "a thousand profiles merge in the memory and descriptors of a few" {
    "$TOOLS/make_profile" one 1 2000
    mkdir runs
    # shellcheck disable=SC2046 # one word for each name
    tee $(seq -f runs/%g.data 500) <one >/dev/null
    # shellcheck disable=SC2046
    tee $(seq -f runs/%g.data 501 1000) <one >/dev/null
    (ulimit -d 16384 -n 32 && profagg merge runs)
    assert_equal "$(figure function_7 cycles total)" "$(figure function_7 cycles total -i one)000"
}
