# shellcheck shell=sh
# guests: amd64
# program: fault_in tests/guest/programs/fault_in.c

faults=page-faults/period=1,name=faults/u
umount /sys/fs/cgroup
mkdir '/tmp/odd place'
mount -t cgroup2 none '/tmp/odd place'
mkdir -p '/tmp/odd place/shop/cart' '/tmp/odd place/other'
cat >enter <<'END'
echo $$ >"/tmp/odd place/$1/cgroup.procs"
shift
exec "$@"
END
work='sh enter shop fault_in first 100; sh enter shop/cart fault_in first 300
      sh enter other fault_in second 200'

record shop -G shop -e "$faults" -- sh -c "$work"
record all -a -e "$faults" -- sh -c "$work"
record missing -G nowhere -e "$faults" -- true

rmdir '/tmp/odd place/shop/cart' '/tmp/odd place/shop' '/tmp/odd place/other'
umount '/tmp/odd place'
mount -t cgroup2 cgroup2 /sys/fs/cgroup
