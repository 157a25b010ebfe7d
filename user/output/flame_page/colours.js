/*
 * Colourings. Each has a `name`, a `legend` of [label, tint] pairs, `tint(frame)`, and perhaps
 * `explain(frame)`. A tint is [hue, strength]: strength runs from 0, which is grey, to 1.
 */

const KINDS = {
    native: {label: "Native code", hue: 22, spread: 26, strength: 0.72},
    inlined: {label: "Inlined", hue: 47, spread: 8, strength: 0.62},
    kernel: {label: "Kernel", hue: 208, spread: 24, strength: 0.6},
    generated: {label: "JIT code", hue: 135, spread: 36, strength: 0.48},
    unnamed: {label: "No symbol", hue: 26, spread: 0, strength: 0.16},
    truncated: {label: "Stack cut short", hue: 350, spread: 0, strength: 0.9},
    group: {hue: 0, spread: 0, strength: 0},
};
const NEUTRAL = [0, 0];
const NO_DATA = [0, -0.42];
const MATCH = [285, 0.85];

function cssColour([hue, strength], dark) {
    const saturation = Math.max(strength, 0) ** 0.6 * (dark ? 62 : 100);
    const lightness = dark ? 29 + 13 * strength : 86 - 19 * strength;
    return `hsl(${hue.toFixed(0)} ${saturation.toFixed(0)}% ${lightness.toFixed(0)}%)`;
}

/* From -0.5 to 0.5, and the same for a name in every graph. */
function nameJitter(name) {
    let hash = 2166136261;
    for (let i = 0; i < name.length; i++)
        hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
    return (hash >>> 16) / 65535 - 0.5;
}

function colourByKind({functions, sites}) {
    const present = new Set(functions.kind);
    if (sites.inlined.includes(1))
        present.add("inlined");
    return {
        name: "Kind of code",
        legend: Object.entries(KINDS).filter(([kind, {label}]) => label && present.has(kind))
                      .map(([, {label, hue, strength}]) => [label, [hue, strength]]),
        tint(frame) {
            const {hue, spread, strength} =
                KINDS[frame.inlined ? "inlined" : functions.kind[frame.func]];
            return [hue + spread * nameJitter(functions.name[frame.func]), strength];
        },
    };
}

/* Red above 1 and blue below, at full strength from `limit` and its inverse. */
function factorTint(factor, limit) {
    return [factor > 1 ? 6 : 214, Math.min(Math.abs(Math.log(factor) / Math.log(limit)), 1)];
}

/* How much of `other` a frame has for each unit of `event`, against the whole profile. */
function colourByRatio(tree, event, other, side, minSamples) {
    const above = other.sides[side], below = event.sides[side];
    const overall = above.amounts.sum / below.amounts.sum;
    const scale = (event.nanoseconds ? 1e9 : 1) / (other.nanoseconds ? 1e9 : 1);
    const unit = of => of.nanoseconds ? `${of.name} (s)` : of.name;
    const name = `${unit(other)} / ${unit(event)}`;
    const written = ratio => formatNumber(ratio * scale);

    /* A frame with few samples of `other` still has a ratio if many were to be expected. */
    function ratio(frame) {
        const expected = above.samples.sum * frame.width / below.amounts.sum;
        const enough = tree.total(frame, below.samples) >= minSamples &&
                       Math.max(tree.total(frame, above.samples), expected) >= minSamples;
        return enough ? tree.total(frame, above.amounts) / frame.width : null;
    }

    return {
        name,
        legend: [[`${written(overall / 4)} or less`, factorTint(1 / 4, 4)],
                 [`${written(overall)}, the average`, NEUTRAL],
                 [`${written(overall * 4)} or more`, factorTint(4, 4)],
                 ["Too few samples", NO_DATA]],
        tint(frame) {
            const value = ratio(frame);
            return value === null ? NO_DATA : factorTint(value / overall, 4);
        },
        explain(frame) {
            const value = ratio(frame);
            return value === null ? "Too few samples for a ratio"
                : `${name}: ${written(value)}, ${formatNumber(value / overall)} times the average`;
        },
    };
}

/* How a frame changed from the baseline: its share of the profile, or its amount. */
function colourByChange(tree, event, byShare) {
    const [after, before] = event.sides.map(side => side.amounts);
    const measure = (frame, series) => tree.total(frame, series) / (byShare ? series.sum : 1);
    const factor = frame => measure(frame, after) / measure(frame, before);
    const what = byShare ? "share" : "amount";

    return {
        name: `Change in ${what}`,
        legend: [["Halved or less", factorTint(1 / 2, 2)], [`Same ${what}`, NEUTRAL],
                 ["Doubled or more", factorTint(2, 2)]],
        tint: frame => factorTint(factor(frame), 2),
        explain(frame) {
            const value = factor(frame), percent = (100 * (value - 1)).toFixed(1);
            if (value === Infinity || value === 0)
                return value ? "New: not in the baseline" : "Gone: only in the baseline";
            return `Change in ${what}: ${value >= 1 ? "+" : ""}${percent}%`;
        },
    };
}
