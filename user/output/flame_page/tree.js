/*
 * The data as frames. The page holds one tree of nodes, each a source line of a function, with
 * parents first and the root at 0. A frame gathers the nodes that have one path of functions.
 * Frames are made only when they come into view, which keeps a large profile quick.
 */

class Stacks {
    constructor(data) {
        this.site = new Int32Array(data.nodes.site);
        this.count = this.site.length;
        this.func = new Int32Array(this.count);
        this.inlined = new Uint8Array(this.count);
        this.parent = new Int32Array(this.count);
        this.firstChild = new Int32Array(this.count);
        this.nextSibling = new Int32Array(this.count);
        for (let node = this.count - 1; node > 0; node--) {
            this.func[node] = data.sites.func[this.site[node]];
            this.inlined[node] = data.sites.inlined[this.site[node]];
            this.parent[node] = node - data.nodes.up[node];
            this.nextSibling[node] = this.firstChild[this.parent[node]];
            this.firstChild[this.parent[node]] = node;
        }
    }

    /* One number for each node: its own, and added up with everything that it called. */
    series(self) {
        const total = new Float64Array(self);
        for (let node = this.count - 1; node > 0; node--)
            total[this.parent[node]] += total[node];
        return {self, total, sum: total[0]};
    }

    /* The part of a series in stacks that hold a matching function; each stack counts once. */
    matchedSum(series, matches) {
        const matched = new Uint8Array(this.count);
        let sum = 0;
        for (let node = 1; node < this.count; node++) {
            matched[node] = matched[this.parent[node]] | matches[this.func[node]];
            if (matched[node])
                sum += series.self[node];
        }
        return sum;
    }
}

function sumOver(values, nodes) {
    let sum = 0;
    for (let i = 0; i < nodes.length; i++)
        sum += values[nodes[i]];
    return sum;
}

class Frame {
    constructor(parent, func) {
        this.parent = parent;
        this.func = func;
        this.depth = parent ? parent.depth + 1 : 0;
        this.nodes = [];
        this.leaves = null; /* inverted: for each node, the end of the stack that led to it */
        this.inlined = Boolean(parent); /* at every one of its nodes */
        this.start = 0;
        this.width = 0;
        this.index = 0;
        this.children = null;
    }

    /* From the root to this frame. */
    path() {
        const frames = [];
        for (let frame = this; frame; frame = frame.parent)
            frames.push(frame);
        return frames.reverse();
    }
}

class Tree {
    /* `widths` is a series. `leaves`, the nodes at which stacks end, makes the tree inverted. */
    constructor(stacks, widths, leaves) {
        this.stacks = stacks;
        this.widths = widths;
        this.inverted = Boolean(leaves);
        this.root = new Frame(null, 0);
        this.root.nodes = leaves ?? [0];
        this.root.leaves = leaves;
        this.root.width = widths.sum;
    }

    total(frame, series) {
        return this.inverted ? sumOver(series.self, frame.leaves)
                             : sumOver(series.total, frame.nodes);
    }

    /* The part of the total that fell in the frame's own function. */
    self(frame, series) {
        if (!this.inverted)
            return sumOver(series.self, frame.nodes);
        return frame.depth === 1 ? this.total(frame, series) : 0;
    }

    /* Widest first, without those of no width. */
    children(frame) {
        if (frame.children)
            return frame.children;
        const children = [...(this.inverted ? this.callers(frame) : this.callees(frame)).values()];
        for (const child of children)
            child.width = this.total(child, this.widths);
        frame.children = children.filter(child => child.width > 0)
                                 .sort((a, b) => b.width - a.width || a.func - b.func);
        let start = frame.start;
        frame.children.forEach((child, index) => {
            child.index = index;
            child.start = start;
            start += child.width;
        });
        return frame.children;
    }

    callees(frame) {
        const {firstChild, nextSibling} = this.stacks, children = new Map();
        for (const parent of frame.nodes)
            for (let node = firstChild[parent]; node; node = nextSibling[node])
                this.gather(children, frame, node);
        return children;
    }

    callers(frame) {
        const children = new Map();
        frame.nodes.forEach((callee, i) => {
            const node = frame.parent ? this.stacks.parent[callee] : callee;
            if (node)
                (this.gather(children, frame, node).leaves ??= []).push(frame.leaves[i]);
        });
        return children;
    }

    gather(children, parent, node) {
        const func = this.stacks.func[node];
        let child = children.get(func);
        if (!child)
            children.set(func, child = new Frame(parent, func));
        child.nodes.push(node);
        child.inlined &&= Boolean(this.stacks.inlined[node]);
        return child;
    }

    /* The child that covers a position, in the units of the widths. */
    childAt(frame, position) {
        return this.children(frame).find(child => position < child.start + child.width) ?? null;
    }

    /* The frame with the same path as one of another tree, or its nearest ancestor that exists. */
    counterpart(other) {
        let frame = this.root;
        for (const step of other.path().slice(1)) {
            const child = this.children(frame).find(({func}) => func === step.func);
            if (!child)
                break;
            frame = child;
        }
        return frame;
    }

    /* The frame's width by source line, largest first. */
    lines(frame) {
        const lines = new Map(), {self, total} = this.widths;
        frame.nodes.forEach((node, i) => {
            const site = this.stacks.site[node];
            if (!lines.has(site))
                lines.set(site, {site, total: 0, self: 0});
            const line = lines.get(site);
            line.total += this.inverted ? self[frame.leaves[i]] : total[node];
            line.self += !this.inverted || frame.depth === 1 ? self[node] : 0;
        });
        return [...lines.values()].filter(line => line.total).sort((a, b) => b.total - a.total);
    }
}
