# shellcheck shell=sh
# guests: amd64
# program: fault_in tests/guest/programs/fault_in.c

faults=page-faults/period=1,name=faults/u

step inside unshare -pf --mount-proc \
    profagg record -o inside.data -e "$faults" -- sh -c 'fault_in first 300; unshare -pf fault_in second 200'

# A process outside the namespace has no pid in it.
mkfifo gate
fault_in second 200 >gate &
step system unshare -pf --mount-proc \
    profagg record -o system.data -a -e "$faults" -- sh -c 'fault_in first 300; cat gate'
rm gate
