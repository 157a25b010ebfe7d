/*
 * What the tooltip and the panel say about a frame. `view` has the page's `data` and `events`, and
 * the `tree`, `event`, `side` (0 for the profile, 1 for its baseline) and `colouring` now shown.
 */

const LINES_SHOWN = 10;

function frameCalls({event, side}, frame) {
    const {calls} = event.sides[side];
    const nodes = frame.parent && calls ? frame.leaves ?? frame.nodes : [];
    const parts = nodes.map(node => calls[node]).filter(Boolean);
    return parts.length ? combineCalls(parts) : null;
}

function frameOrigin({data}, {func, inlined}) {
    const kind = data.functions.kind[func], object = data.functions.object[func];
    if (kind === "truncated")
        return "The outermost callers of these stacks are unknown";
    return inlined ? `Inlined, in ${baseName(object)}` : baseName(object);
}

/* A row for each event, or for the profile and its baseline. */
function frameAmounts({data, events, tree, event: shown, side}, frame) {
    const sampled = !shown.sides[0].calls;
    const row = (label, event, {amounts, samples}) => {
        const total = tree.total(frame, amounts);
        return [label, formatAmount(event, total), formatShare(total, amounts.sum),
                formatShare(tree.self(frame, amounts), amounts.sum),
                ...(sampled ? [formatCount(tree.total(frame, samples))] : [])];
    };
    const rows = data.baseline
        ? [row("This profile", shown, shown.sides[0]), row("Baseline", shown, shown.sides[1])]
        : events.map(event => row(event.name, event, event.sides[side]));

    return table("", ["", "Total", "Share", "Self", ...(sampled ? ["Samples"] : [])], rows);
}

function frameSummary(view, frame) {
    const calls = frameCalls(view, frame), explanation = view.colouring.explain?.(frame);
    const share = `${formatShare(frame.width, view.tree.root.width)} of the traced time`;

    return [element("h2", "", view.data.functions.name[frame.func]),
            element("p", "faint", frameOrigin(view, frame)),
            calls && !view.data.baseline ? element("p", "", share) : frameAmounts(view, frame),
            ...(calls ? callStatistics(calls) : []),
            ...(explanation ? [element("p", "", explanation)] : [])];
}

function lineRow({sites, strings}, frame, {site, total, self}) {
    const bar = element("div", ""), file = strings[sites.file[site]];
    const place = element("span", "", file ? `${baseName(file)}:${sites.line[site]}` : "no line");

    bar.style.width = `${100 * total / frame.width}%`;
    place.title = file;
    return [element("div", "meter", bar), formatShare(total, frame.width),
            self ? formatShare(self, frame.width) : "", place, strings[sites.text[site]]];
}

function hottestLines({data, tree}, frame) {
    if (data.functions.kind[frame.func] === "group" ||
        data.functions.kind[frame.func] === "truncated")
        return [];
    const lines = tree.lines(frame);
    if (!lines.some(({site}) => data.sites.file[site]))
        return [element("p", "faint", "The profile has no source lines for this function.")];
    const heading = lines.length > LINES_SHOWN
        ? `Hottest ${LINES_SHOWN} of ${lines.length} lines` : "Hottest lines";
    return [table("lines", ["", "Of frame", "Self", heading, ""],
                  lines.slice(0, LINES_SHOWN).map(line => lineRow(data, frame, line)))];
}

function frameDetails(view, frame) {
    const calls = frameCalls(view, frame);
    return [element("div", "", ...frameSummary(view, frame)),
            element("div", "", ...(calls ? callDistribution(calls) : hottestLines(view, frame)))];
}
