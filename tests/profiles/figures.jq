# The parts of `report --json` that the .expected files hold; later releases may add other keys.
(.events[] | {name, sampled_as, supported, rule, samples, total, lost}),
(.rows[] | select(.calls) | {symbol, object} + (.calls | {count, duration, self, longest, shortest})),
(.rows[] | select(.events) | {symbol, object, file, line, address}
    + (.events | map_values([.samples, .total, .peak, .value, .percent + 0, .children.total // empty])))
