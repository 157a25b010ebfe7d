# shellcheck shell=sh
# guests: amd64
# program: faults tests/guest/programs/faults.c

faults=page-faults/period=1,name=faults/u

step inside unshare -pf --mount-proc \
    profagg record -o inside.data -e "$faults" -- sh -c 'faults first 300; unshare -pf faults second 200'

# A process outside the namespace has no pid in it.
mkfifo gate
faults second 200 >gate &
step system unshare -pf --mount-proc \
    profagg record -o system.data -a -e "$faults" -- sh -c 'faults first 300; cat gate'
rm gate
