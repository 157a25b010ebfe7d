#!/usr/bin/env bats
# The systemd units and the container files, as far as they can be checked without running either.
# shellcheck disable=SC2154 # service.bash sets url and started

load service

UNITS=$ROOT/scripts/systemd

# setting UNIT KEY: its values, with continued lines joined.
setting() {
    sed -e ':a; /\\$/ { N; s/\\\n//; ba }' "$UNITS/$1.service" | sed -n "s/^$2=//p" | xargs
}

@test "systemd accepts the units and rates them well" {
    for unit in profagg profagg-push; do
        sed "s|/usr/bin/profagg|$PROFAGG|" "$UNITS/$unit.service" >"$unit.service"
    done
    run -0 systemd-analyze verify --man=no --recursive-errors=no ./profagg.service ./profagg-push.service
    assert_lacks "$output" profagg
    systemd-analyze security --offline=yes --threshold=40 ./profagg.service
    systemd-analyze security --offline=yes --threshold=20 ./profagg-push.service
    mkdir -p root/etc
    systemd-sysusers --root "$PWD/root" - <"$UNITS/profagg.sysusers"
    grep -q '^profagg:' root/etc/group
}

# forbidden_calls UNIT TRACE: the calls in strace's output that systemd would make fail.
forbidden_calls() {
    local filter
    filter=$(setting "$1" SystemCallFilter)
    [ -z "$(setting "$1" RestrictSUIDSGID)$(setting "$1" DynamicUser)" ] || filter+=' ~openat2'
    systemd-analyze syscall-filter 2>/dev/null | awk -F '[ (]+' -v filter="$filter" '
        function mark(names, verdict,    list, i) {
            for (i = split(names, list, " "); i; i--)
                if (list[i] in members) mark(members[list[i]], verdict)
                else allowed[list[i]] = verdict
        }
        FILENAME == "-" && /^@/ { group = $1 }
        FILENAME == "-" && /^ +[^ #]/ { members[group] = members[group] " " $2 }
        FILENAME != "-" && /^[a-z0-9_]+\(/ { made[$1] }
        END {
            for (i = 1; i <= split(filter, parts, "~"); i++) mark(parts[i], i == 1)
            for (call in made) if (!allowed[call]) print call
        }' - "$2"
}

@test "the units' commands work with the units' capabilities and system calls, on another user's process" {
    start_mock server
    mkdir -m 700 private
    cp "$(workload steady_faults)" private
    chown -R 4242 private
    touch private/stop
    read -ra daemon < <(setting profagg ExecStart | sed -E 's|/(var/lib\|run)/||g; s|--group \w+|--group 4343|')
    read -ra push < <(setting profagg-push ExecStart | sed 's|/var/lib/||g')
    capabilities=$(setting profagg CapabilityBoundingSet | sed 's/CAP_/,+/g; s/ //g')
    mkdir profagg-push
    setpriv --regid 4343 --clear-groups --no-new-privs --bounding-set "-all${capabilities,,}" \
        strace -o daemon.trace "$PROFAGG" "${daemon[@]:1:${#daemon[@]}-2}" \
        -e page-faults/period=1,name=faults/ -- \
        setpriv --reuid 4242 env -C private ./steady_faults stop >count
    setpriv --bounding-set -all strace -o push.trace "$PROFAGG" "${push[@]:1:${#push[@]}-2}" \
        --once --url "$url"
    assert_equal "$(pushed faults '.stack == "steady"')" "$(<count)"
    assert_equal "$(forbidden_calls profagg daemon.trace)" ""
    # An output file is handed to the user of sudo if that is possible, and kept if not.
    assert_equal "$(forbidden_calls profagg-push push.trace | sed /^fchown$/d)" ""
    assert_contains "$(forbidden_calls profagg-push daemon.trace)" openat2
}

# arguments CONTAINER: its arguments in the DaemonSet, one a line, with paths made relative.
arguments() {
    /usr/bin/python3 -c '
import sys, yaml
for container in yaml.safe_load(sys.stdin)["spec"]["template"]["spec"]["containers"]:
    if container["name"] == sys.argv[1]:
        print(*container["args"], sep="\n")' "$1" <"$ROOT/scripts/container/daemonset.yaml" |
        sed "s|/var/lib/||; s|\$(URL)|$url|; s|\$(NODE)|node-1|"
}

@test "the DaemonSet's two commands work together" {
    start_mock server
    mapfile -t daemon < <(arguments daemon)
    mapfile -t push < <(arguments push)
    mkdir profagg-push
    profagg "${daemon[@]}" -e page-faults/period=1/ -- true
    profagg "${push[@]}" --once
    assert_equal "$(requests '.[] | [.status, .labels.host]')" '[200,"node-1"]'
}

@test "the Dockerfile installs every library that the binary names" {
    mapfile -t patterns < <(readelf -d "$PROFAGG" |
        sed -n "s|.*NEEDED.*\[\(.*\)\]|*/$(gcc -dumpmachine)/\1|p")
    packages=$(dpkg-query -S "${patterns[@]}" | sed 's/\(t64\)\?:.*//')
    assert_contains "$packages" libbpf
    for package in $packages libcurl4; do
        # Another release than the image's may have other versions of the libraries.
        grep -q '^12\.' /etc/debian_version || package="${package%%[0-9]*}[0-9][0-9a-z]*"
        [[ $package == libc[6[]* ]] || grep -qw "$package" "$ROOT/scripts/container/Dockerfile" ||
            fail "$package is missing from the Dockerfile"
    done
}
