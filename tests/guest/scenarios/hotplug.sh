# shellcheck shell=sh
# guests: amd64
# program: fault_in tests/guest/programs/fault_in.c

online=/sys/devices/system/cpu/cpu1/online
# Its argument is how long profagg gets to notice the CPU. It looks once a second.
cat >work <<END
set -e
sysctl kernel.perf_event_max_sample_rate=100
echo 1 >$online
sleep \$1
taskset 2 fault_in first 300
echo 0 >$online
echo 1 >$online
sleep \$1
taskset 2 fault_in second 200
END

echo 0 >$online
# The clock's frequency is over the kernel's limit by the time that the CPU returns.
record system -C 0-1 --no-group -e page-faults/period=1,name=faults/u,cpu-clock/freq=101/ -- sh work 2.5
echo 0 >$online
record command -e page-faults/period=1,name=faults/u -- sh work 0
echo 1 >$online
