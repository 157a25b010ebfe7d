# shellcheck shell=bash
# Boots the guests side by side, once, before any test looks at what their scenarios left.
# SCENARIOS limits the run to some scenarios; AMD64_GUEST=amd64-5.10 swaps in the oldest kernel.

setup_suite() {
    local guest pid pids=() status=0
    export RESULTS=$BATS_RUN_TMPDIR/results
    for guest in "${AMD64_GUEST:-amd64}" arm64; do
        # shellcheck disable=SC2086 # the names are words
        "$(dirname "${BASH_SOURCE[0]}")/../../scripts/guest" run "$guest" "$RESULTS/${guest%%-*}" \
            ${SCENARIOS:-} &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" || status=1
    done
    return "$status"
}
