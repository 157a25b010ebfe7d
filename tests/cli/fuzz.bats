#!/usr/bin/env bats
# A short, seeded run of every fuzzer. `scripts/fuzz SECONDS` runs them for longer.

load helpers
load store

@test "every parser survives its seeds and 500 changes to them" {
    run -0 as_owner "$ROOT/scripts/fuzz" --runs 500
    targets=("$ROOT"/tests/fuzz/*.c)
    assert_equal "$(grep -c ': #500.DONE' <<<"$output")" "${#targets[@]}"
}
