# The parts of `report --json` that the .expected files hold; later releases may add other keys.
# Adding 0 makes jq 1.7 print 1.0 as 1, like jq 1.6.
(.events[] | {name, sampled_as, supported, rule, samples, total, lost}),
(.rows[] | select(.calls) | {symbol, object} + (.calls | {count, duration, self, longest, shortest})),
(.rows[] | select(.events) | {symbol, object, file, line, address}
    + (.events | map_values([.samples, .total, .peak, .value, .percent, .children.total // empty])))
| walk(if type == "number" then . + 0 else . end)
