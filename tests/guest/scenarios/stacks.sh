# shellcheck shell=sh
# guests: amd64 arm64
# program: framed tests/workloads/stacks.c -O2 -fno-omit-frame-pointer
# program: frameless tests/workloads/stacks.c -O2 -fomit-frame-pointer

faults=page-faults/period=1,name=faults/

record fp --no-lines --call-graph fp -e "$faults" -- framed realigned,thread,generated,kernel 100
record dwarf --no-lines --call-graph dwarf -e "$faults" -e cpu-clock/period=100000,name=clock/u -- \
    frameless realigned,thread,sorting,interrupted,vdso,kernel,bare,stubs 100
