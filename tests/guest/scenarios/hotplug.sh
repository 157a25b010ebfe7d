# shellcheck shell=sh
# guests: amd64
# program: faults tests/guest/programs/faults.c

online=/sys/devices/system/cpu/cpu1/online
cat >work <<END
set -e
echo 1 >$online
sleep 1.5
taskset 2 faults first 300
echo 0 >$online
echo 1 >$online
sleep 1.5
taskset 2 faults second 200
END

echo 0 >$online
record system -a -e page-faults/period=1,name=faults/u -- sh work
echo 0 >$online
record command -e page-faults/period=1,name=faults/u -- sh work
echo 1 >$online
