# shellcheck shell=sh
# guests: amd64 arm64
# program: framed tests/workloads/stacks.c -O2 -fno-omit-frame-pointer
# program: frameless tests/workloads/stacks.c -O2 -fomit-frame-pointer

faults=page-faults/period=1,name=faults/

record fp --no-lines --call-graph fp -e "$faults" -- framed realigned,thread,generated,kernel 100
record dwarf --no-lines --call-graph dwarf -e "$faults" -- \
    frameless realigned,thread,sorting,interrupted,vdso,kernel,bare 100
# Only this guest's samples fall evenly over instructions.
[ "$GUEST" != arm64 ] || record stubs --no-lines -g -e cycles:u -c 50021 -- frameless stubs 100
