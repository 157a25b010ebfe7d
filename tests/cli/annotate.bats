#!/usr/bin/env bats
# annotate: on recordings with exact counts, and on made-up samples in real binaries.

load helpers

setup_file() {
    export RECORDED=$BATS_FILE_TMPDIR/stores.data
    record_faults -o "$RECORDED" -- "$(workload three_stores)" >/dev/null
}

teardown() {
    [ -z "${public:-}" ] || rm -rf "$public"
}

line_of() {
    grep -n "/\* $1 \*/" "$WORKLOADS/three_stores.c" | cut -d: -f1
}

# The listing of three_stores(), with each run of spaces as one.
stores() {
    profagg annotate -i "$RECORDED" "$@" three_stores | tr -s ' '
}

# stores_line KEY [OPTIONS...]: that figure of the line with the three stores.
stores_line() {
    profagg annotate -i "$RECORDED" --json "${@:2}" three_stores |
        jq ".functions[0].lines[] | select(.line == $(line_of STORES) and (.inlined | not)) | .events.faults.$1"
}

# make_up BINARY LINE...: profagg.data, with the binary's functions and then those lines.
make_up() {
    {
        echo "event cycles"
        echo "object $(realpath "$1") build_id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')"
        llvm-nm -S --defined-only "$1" | awk '$3 ~ /^[tTwW]$/ { print "symbol", $4, "0x" $1, "0x" $2 }'
        printf '%s\n' "${@:2}"
    } | "$TOOLS/make_profile" profagg.data
}

# Builds ./app from src/app.c, whose line 3 is `return 42; } /* secret */`, and samples its main().
small_app() {
    mkdir -p src
    printf 'int main(void)\n{\n\treturn 42; } /* secret */\n' >src/app.c
    gcc -O1 -g -fcf-protection=none "$@" -o app src/app.c
    make_up app "sample cycles 10 main"
}

# Builds ./app from the x86-64 assembly on standard input.
assemble() {
    cat >app.s
    clang --target=x86_64-linux-gnu -g -nostdlib -static -fuse-ld=lld -Wl,--build-id,-e,f -o app app.s
}

# bats test_tags=sanitize
@test "annotate: a line's value is its worst instruction, or the sum with --agg" {
    assert_equal "$(stores_line value) $(stores_line total)" "300 600"
    assert_equal "$(stores_line value --agg sum)" 600
    assert_contains "$(stores)" "> 80.00% 300 three_stores.c:$(line_of STORES) STORE(a, i, 300)"
    assert_contains "$(stores --agg faults=sum)" "> 80.00% 600 three_stores.c:$(line_of STORES) "
    assert_equal "$(stores --asm | awk '$1 == ">" { print $3 }' | sort -n | xargs)" "100 150 200 300"
}

@test "annotate: lines agree with report, and instructions with objdump and addr2line" {
    app=$(workload three_stores)
    profagg annotate -i "$RECORDED" --json three_stores | jq .functions[0] >function.json
    assert_equal \
        "$(jq -c '[.lines[] | select(.events.faults.total > 0) | [.line, .events.faults.value]]' function.json)" \
        "$(profagg report -i "$RECORDED" --json --sort line |
            jq -c '[.rows[] | select(.symbol == "three_stores") | [.line, .events.faults.value]]')"
    jq -r '.instructions[].address' function.json >addresses
    objdump --disassemble=three_stores --no-show-raw-insn "$app" |
        awk -F'[ :]+' '/^ +[0-9a-f]+:/ { print "0x" $2 }' | diff - addresses
    llvm-addr2line -e "$app" <addresses | sed 's/ (.*//; s/.*://' |
        diff - <(jq '.instructions[].frames[0].line' function.json)
}

@test "annotate: the four percent types" {
    small_app -O0
    make_up app "sample cycles 1 main total=600" "sample cycles 3 main+4 total=200" \
        "sample cycles 6 _start total=1200"
    for expected in global-period=30 global-hits=10 local-period=75 local-hits=25; do
        assert_equal "$(profagg annotate --json --percent-type "${expected%=*}" main |
            jq '.functions[0].instructions[0].events.cycles.percent + 0')" "${expected#*=}"
    done
    assert_contains "$(profagg annotate main)" "75.00%"
}

# bats test_tags=sanitize
@test "annotate: targets are named, inlined code is labelled and cold code is folded" {
    listing=$(stores --no-fold)
    assert_contains "$listing" "<elsewhere>"
    assert_contains "$listing" "<puts@plt>"
    assert_contains "$listing" "<three_stores+0x"
    assert_contains "$listing" "three_stores.c:$(line_of CALLER) poke(d, i);"
    assert_contains "$listing" "three_stores.c:$(line_of INLINED) [inlined poke] STORE("
    assert_lacks "$listing" "cold instructions"
    folded=$(stores | awk '/cold instructions/ { n += $2 } / [0-9a-f]+: / { n++ } END { print n }')
    assert_equal "$folded" "$(grep -cE ' [0-9a-f]+: ' <<<"$listing")"
    assert_lacks "$(stores)" "<puts@plt>"
}

# bats test_tags=sanitize
@test "annotate: --source has no instructions and --asm no source" {
    source=$(stores --source)
    assert_contains "$source" "> 80.00% 300 $(line_of STORES) STORE(a"
    assert_contains "$source" " $(line_of CALLER) poke(d, i); /* CALLER */
> 20.00% 150 three_stores.c:$(line_of INLINED) [inlined poke]"
    assert_contains "$source" "void three_stores("
    assert_lacks "$source" "<three_stores+"
    assert_lacks "$(stores --asm)" "STORE("
    run -2 profagg annotate -i "$RECORDED" --source --asm
}

@test "annotate: with no symbol, the hottest few" {
    symbols() { profagg annotate --json "$@" | jq -r '[.functions[].symbol] | join(" ")'; }
    printf 'void %s(void) {}\n' a b c d main >app.c
    gcc -w -o app app.c
    make_up app "sample cycles 200 a" "sample cycles 400 b" "sample cycles 300 c" "sample cycles 100 d"
    assert_equal "$(symbols)" "b c a"
    assert_equal "$(symbols --top 2)" "b c"
    assert_equal "$(symbols '[a-c]' d)" "b c a d"
    make_up app "sample cycles 1000 a" "sample cycles 1 b"
    assert_equal "$(symbols)" "a"
    assert_equal "$(symbols --top 2)" "a b"
    run -2 profagg annotate ""
}

@test "annotate: a name that is unknown, only inlined, or in the kernel" {
    run -1 profagg annotate -i "$RECORDED" three_store
    assert_contains "$output" "did you mean 'three_stores'?"
    run -0 profagg annotate -i "$RECORDED" poke
    assert_contains "$output" "only where it was inlined"
    assert_contains "$output" "function: three_stores"
    small_app
    make_up app "object [kernel] kind=kernel" "symbol clear_page 0x10 8" \
        "sample cycles 90 _start clear_page" "sample cycles 10 main"
    run -0 profagg annotate
    assert_contains "$output" "not listed: clear_page is in the kernel"
    assert_contains "$output" "function: main"
    run -1 profagg annotate clear_page
    run -1 profagg annotate _start
    assert_contains "$output" "no samples fell in the code"
}

@test "annotate: two statics with one name are listed apart" {
    for name in one two; do
        echo "static int helper(void) { return sizeof(\"$name\"); } int $name(void) { return helper(); }" >$name.c
    done
    echo 'int main(void) { return 0; }' >main.c
    gcc -g -o app one.c two.c main.c
    mapfile -t at < <(llvm-nm -n app | awk '$3 == "helper" { print "0x" $1 }')
    make_up app "sample cycles 10 ${at[0]}" "sample cycles 30 ${at[1]}"
    assert_equal "$(profagg annotate --json helper |
        jq -c '[.functions[] | [(.lines[0].file | sub(".*/"; "")), .events.cycles.total]]')" \
        '[["two.c",30],["one.c",10]]'
}

@test "annotate: columns follow --event, and ratios need enough samples" {
    small_app -O0
    make_up app "event gone flags=unsupported" "event instructions" \
        "sample cycles 100 main" "sample instructions 250 main" \
        "sample cycles 100 main+4" "sample instructions 2 main+4"
    listing=$(profagg annotate --asm | tr -s ' ')
    assert_contains "$listing" "Percent Sum Percent Max IPC"
    assert_contains "$listing" "> 50.00% 100 99.21% 250 2.50 "
    assert_equal "$(profagg annotate --json | jq -c '[.functions[0].instructions[] |
        select(.events.cycles.total > 0) | .ratios.IPC]')" "[2.5,null]"
    assert_contains "$(profagg annotate --asm -e instructions,cycles | tr -s ' ')" "> 99.21% 250 50.00% 100 "
}

@test "annotate: --pid keeps one process's samples" {
    small_app
    make_up app "sample cycles 10 main" "process 2 other" "sample cycles 5 main"
    assert_equal "$(profagg annotate --json --pid 2 | jq .functions[0].events.cycles.total)" 5
}

# bats test_tags=sanitize
@test "annotate: missing source gives assembly and a hint, and --source-dir finds it" {
    small_app
    mkdir -p moved/src
    mv src/app.c moved/src
    echo "the wrong file" >moved/app.c
    run -0 profagg annotate
    assert_contains "$output" "$PWD/src/app.c is missing; name a directory that has the source with --source-dir"
    assert_contains "$output" "0x2a"
    run -0 profagg annotate --source-dir moved
    assert_contains "$output" "app.c:3  return 42;"
    assert_lacks "$output" "hint:"
    run -1 profagg annotate --source-dir nowhere
}

@test "annotate: source that is newer than the binary, or no debug info, gets a hint" {
    small_app
    touch -d '1 minute' src/app.c
    assert_contains "$(profagg annotate)" "app.c is newer than the binary"
    assert_contains "$(profagg flame 2>&1)" "app.c is newer than its binary"
    small_app -g0
    assert_contains "$(profagg annotate --source)" "compile with -g"
    assert_contains "$(profagg annotate --source)" "0x2a"
}

@test "annotate: stored lines stand in for debug info that is gone" {
    small_app
    make_up app "frame main main $PWD/src/app.c 3" "sample cycles 10 main"
    strip -g app
    assert_contains "$(profagg annotate)" "app.c:3  return 42;"
}

@test "annotate: another build is refused, and --binary names the right one" {
    small_app
    mv app kept
    run -1 profagg annotate
    assert_contains "$output" "--binary"
    gcc -O0 -g -o app src/app.c
    run -1 profagg annotate
    assert_contains "$output" "is not the build that was profiled"
    assert_contains "$(profagg annotate --binary kept)" "return 42;"
    make_up app "sample cycles 1 main" "object $PWD/app build_id=abcd" "symbol main 0x1000 8" "sample cycles 9 main"
    run -0 profagg annotate main
    assert_contains "$output" "warning: cannot annotate main: $PWD/app is not the build"
    assert_contains "$output" "1 sample,"
}

# bats test_tags=sanitize
@test "annotate: source stays text, and only regular files of bounded size are read" {
    small_app
    printf '\xef\xbb\xbfint main(void)\r\n{\r\n\t42 \e[2J\xff\r\n}' >src/app.c
    assert_contains "$(profagg annotate --source)" '1  int main(void)
'
    assert_contains "$(profagg annotate)" 'app.c:3  42 \x1b[2J\xff
'
    truncate -s 1G src/app.c
    assert_contains "$(profagg annotate)" "is too large to show"
    rm src/app.c
    mkfifo src/app.c
    assert_contains "$(profagg annotate)" "is not a regular file"
}

@test "annotate: root shows only source that the binary's and the profile's owners may read" {
    public=$(mktemp -d -p /tmp)
    chmod 755 "$public"
    cd "$public"
    umask 022
    small_app
    for owned in app profagg.data; do
        chown 65534 $owned
        chmod 644 src/app.c
        assert_contains "$(profagg annotate)" "secret"
        assert_contains "$(profagg flame -o -)" "secret"
        chmod 640 src/app.c
        assert_contains "$(profagg annotate)" "owner may not read it"
        assert_lacks "$(profagg annotate --json --source-dir src)" "secret"
        assert_lacks "$(profagg flame -o -)" "secret"
        chown 0 $owned
    done
    assert_contains "$(profagg annotate)" "secret"
}

# bats test_tags=sanitize
@test "annotate: after undecodable bytes it falls into step at the next line or sample" {
    assemble <<'END'
        .globl f
        .type f, @function
f:      nop
        .byte 0x06, 0xb8
        xor %eax, %eax
        kmovd %k0, %eax
        .byte 0x06, 0xb8
        xor %ecx, %ecx
        nop
        ret
        .size f, . - f
END
    make_up app "sample cycles 7 f+11"
    landmarks() {
        profagg annotate --json -M intel | jq -c '[.functions[0].instructions[] |
            select(.text | test("^(xor|ret)")) | [.text, .events.cycles.total]]'
    }
    assert_equal "$(landmarks)" '[["xor     eax, eax",0],["xor     ecx, ecx",7],["ret",0]]'
    llvm-strip -g app
    assert_equal "$(landmarks)" '[["xor     ecx, ecx",7],["ret",0]]'
}

# bats test_tags=sanitize
@test "annotate: a symbol without a size ends at its last sample, and a false size is refused" {
    printf '.globl f\n.type f, @function\nf: nop\nxor %%eax, %%eax\nret\n' | assemble
    make_up app "sample cycles 7 f+1"
    assert_equal "$(profagg annotate --json | jq -c '[.functions[0].instructions[].size]')" "[1,2]"
    start=0x$(llvm-nm app | awk '$3 == "f" { print $1 }')
    make_up app "symbol g $start 0x100000000" "sample cycles 7 g"
    run -1 profagg annotate
    assert_contains "$output" "8 MiB"
    make_up app "symbol g $start 0x1000" "sample cycles 7 g+0x800"
    run -1 profagg annotate
    assert_contains "$output" "samples outside its code"
}

@test "annotate: arm64 code, on any host" {
    cat >app.c <<'END'
int other(long);
int sum(long n)
{
    int total = 0;
    while (n--)
        total += other(n);
    return total;
}
END
    clang --target=aarch64-linux-gnu -O1 -g -shared -fPIC -nostdlib -fuse-ld=lld -Wl,--build-id -o app app.c
    make_up app "sample cycles 10 sum+8"
    listing=$(profagg annotate --no-fold | tr -s ' ')
    assert_contains "$listing" "app.c:6 total += other(n);"
    grep -E ' bl 0x[0-9a-f]+ <other@plt>' <<<"$listing"
    grep -E ' (cbn?z|b\.).* 0x[0-9a-f]+ <sum\+0x' <<<"$listing"
}

@test "annotate: text fits the terminal, and has colour only when asked" {
    assert_between "$(COLUMNS=60 profagg annotate -i "$RECORDED" | wc -L)" 50 60
    assert_equal "$(COLUMNS=55 profagg annotate -i "$RECORDED" | grep '^>' | wc -L)" 55
    assert_lacks "$(stores)" $'\e'
    assert_contains "$(COLUMNS=60 stores)" "Percent Max"
    assert_contains "$(COLUMNS=40 stores)" "note: a wider terminal"
    assert_contains "$(stores --color always)" $'\e[31m>'
}
