# shellcheck shell=sh
# guests: arm64 host
# program: loops tests/guest/programs/loops.c

# Real hardware is faster, so it runs more instructions at longer periods for as many samples.
scale=1
[ "$GUEST" != host ] || scale=25
echo "$scale" >scale

record misses -e cycles,cache-misses -- loops $((10 * scale))
record group -e cycles:u,instructions:u -c $((250000 * scale + 3)) -- loops $((10 * scale))

# The thread waits at the FIFO until the recording's command opens it.
mkfifo gate
loops $((10 * scale)) >gate &
record leader -e '{cycles,instructions}:uS' -c $((250000 * scale + 3)) -t $! -- cat gate
kill $! 2>/dev/null || true
rm gate

# Twelve counters are more than any PMU has.
groups=
for n in 1 2 3 4 5 6; do
    groups="$groups{cycles/name=c$n/,instructions/name=i$n/}:u,"
done
record multiplexed -e "$groups" -c $((250000 * scale + 3)) -- loops $((50 * scale))
