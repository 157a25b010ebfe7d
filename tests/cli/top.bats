#!/usr/bin/env bats
# top, in a tmux server of the test's own, always with a target that the test starts.
# shellcheck disable=SC2154,SC2016 # service.bash sets started; inner shells expand scripts

load service

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    steady=$(workload steady_faults)
    events="-e cpu-clock,page-faults/period=1,name=faults/u --interval 50ms"
    terminal -f /dev/null new-session -d -x 100 -y 30 "PS1='ready> ' HISTFILE= bash --norc" 3>&-
    type_line 'stty -g >before'
}

teardown() {
    touch "$BATS_TEST_TMPDIR/stop"
    terminal kill-server
    stop_background
}

terminal() {
    TMUX='' tmux -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

press() {
    terminal send-keys "$@"
}

type_line() {
    press -l "$1"
    press Enter
}

screen() {
    terminal capture-pane -p
}

shows() {
    screen | grep -qE -- "$1"
}

await() {
    wait_until shows "$1" || fail "$(screen)"
}

lacks() {
    ! shows "$1"
}

# start_top ARGUMENTS: its pid goes to the file `pid`.
start_top() {
    type_line "sh -c 'echo \$\$ >pid; exec \"\$@\"' sh '$PROFAGG' top $events $1"
}

is_restored() {
    [ "$(terminal display -p '#{alternate_on}#{cursor_flag}#{wrap_flag}')" = 011 ]
}

# assert_restored STATUS: the shell is back, with the terminal as it was.
assert_restored() {
    wait_until is_restored
    type_line 'echo "status $?"; stty -g >after; echo "over $((1 + 1))"'
    await 'over 2'
    shows "status $1\$" || fail "$(screen)"
    cmp before after
    type_line clear
    wait_until lacks 'over 2'
}

# bats test_tags=sanitize
@test "top has a column for each event, sorts, annotates, and keeps the figures of an ended command" {
    start_top "--history 40s -- sh -c 'echo noise; \"$steady\" stop >count; exit 3'"
    await '\*cpu-clock +faults'
    await ' steady_faults +steady$'
    touch stop
    await '^\[ended with status 3\] [0-9,]+ samples in .* of sh'
    press s
    await 'cpu-clock +\*faults'
    assert_equal "$(screen | awk '$1 == ">" { gsub(",", ""); print $(NF - 2), $NF }')" \
        "$(<count) steady"
    terminal resize-window -x 60 -y 30
    await 'Percent +Max +Symbol'
    terminal resize-window -x 100 -y 30
    press a
    await 'DEFINE_TOUCH\(steady\)'
    await '100\.00.* (mov|strb)'
    press q Down
    await '^ .* steady_faults +steady$'
    press q
    assert_restored 0
}

@test "p freezes the view while sampling goes on, and z starts afresh" {
    start_top "--history 40s -- sh -c '\"$steady\" stop >count; exec sleep 60'"
    await ' steady_faults +steady$'
    press p
    await '^\[paused\]'
    frozen=$(screen)
    sleep 0.3
    touch stop
    wait_until test -s count
    assert_equal "$(screen)" "$frozen"
    press p
    await " $(sed -E ':a; s/([0-9])([0-9]{3})\b/\1,\2/; ta' count) +steady_faults +steady$"
    press z
    wait_until lacks ' steady_faults +steady$'
    press C-c
    assert_restored 0
}

@test "a function's name stays text in the table and in its annotation" {
    objcopy --redefine-sym steady=$'=\e[2J;\xff\nx' "$steady" renamed
    start_top "-- ./renamed stop"
    await ' renamed +=\\x1b\[2J;\\xff\\x0ax$'
    press 2 Home a
    await 'function: =\\x1b\[2J;\\xff\\x0ax'
}

@test "the view follows the terminal's size, and names stay text" {
    cp "$steady" $'odd\e[2Jname'
    start_top "-- ./odd* stop"
    await ' odd\\x1b\[2Jname +steady$'
    press p
    for size in 1x1 5x3 44x9; do
        terminal resize-window -x "${size%x*}" -y "${size#*x}"
    done
    wait_until eval 'screen | sed -n 9p | grep -q "^q quit"'
    terminal resize-window -x 120 -y 40
    wait_until eval 'screen | sed -n 40p | grep -q "^q quit"'
    await 'name +steady$'
    press q
    assert_restored 0
}

@test "the terminal is restored after a signal, a crash, a failure, -d and Ctrl-Z" {
    background "$steady" stop
    for ending in TERM=0 ABRT=134; do
        start_top "-p $started"
        await '^q quit'
        kill "-${ending%=*}" "$(<pid)"
        assert_restored "${ending#*=}"
    done
    start_top "-p $started --agg missing=sum"
    await "error: .*missing"
    assert_restored 2
    start_top "-p $started -d 100ms; echo \"gone \$?\""
    await 'gone 0'
    assert_restored 0
    start_top "-p $started"
    await '^q quit'
    press C-z
    assert_restored 148
    type_line fg
    await ' steady_faults +steady$'
    press q
    assert_restored 0
}

has_exited() {
    [ ! -e "/proc/$1" ] || grep -qs '^State:.Z' "/proc/$1/status"
}

@test "top ends with its terminal, and refuses to start without one" {
    run -2 profagg top -- touch ran
    assert_contains "$output" "needs a terminal"
    [ ! -e ran ]
    terminal new-window "trap '' HUP; echo \$\$ >pid; exec '$PROFAGG' top -- '$steady' stop"
    await '^q quit'
    terminal kill-window
    wait_until has_exited "$(<pid)"
}
