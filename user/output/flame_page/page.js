/* The page's state, and what the controls, the mouse and the keys do to it. */

const byId = id => document.getElementById(id);

/* Text in any letter case, or else a regular expression. */
function findFunctions(names, query) {
    const text = query.toLowerCase();
    let pattern = null;
    try {
        pattern = new RegExp(query, "i");
    } catch {
        /* Such as "operator(", which is only text. */
    }
    return Uint8Array.from(names, (name, func) =>
        func > 0 && (name.toLowerCase().includes(text) || Boolean(pattern?.test(name))));
}

function fillSelect(select, names, index) {
    select.replaceChildren(...names.map(name => new Option(name)));
    select.selectedIndex = Math.min(index, names.length - 1);
    select.parentElement.hidden = names.length < 2;
}

function chooseNext(select) {
    if (select.parentElement.hidden)
        return;
    select.selectedIndex = (select.selectedIndex + 1) % select.length;
    select.dispatchEvent(new Event("change"));
}

class Page {
    constructor(data) {
        for (const key of ["name", "brief", "object"])
            data.functions[key] = data.functions[key].map(id => data.strings[id]);
        this.data = data;
        this.stacks = new Stacks(data);
        this.events = data.events.map(event => ({...event, sides: event.sides.map(side => ({
            amounts: this.stacks.series(side.amounts),
            samples: this.stacks.series(side.samples),
            calls: side.traced?.map(node => node.calls),
        }))}));
        this.graph = new Graph(byId("graph"), byId("canvas"), data.functions);
        this.inverted = false;
        this.matches = null;
        this.zoomed = this.selected = null;

        document.title = `${data.title} · profagg`;
        byId("title").textContent = byId("title").title = data.title;
        byId("facts").textContent = data.facts.join(" · ");
        byId("warnings").append(...data.warnings.map(text => element("li", "", text)));
        byId("side").parentElement.hidden = !data.baseline;
        fillSelect(byId("event"), this.events.map(event => event.name), 0);
        this.setDark(matchMedia("(prefers-color-scheme: dark)").matches);
        this.buildTree();
        this.listen();
        byId("graph").focus();
    }

    /* The nodes at which any stack ends, in any event or profile. */
    leaves() {
        const sides = this.events.flatMap(event => event.sides), leaves = [];
        for (let node = 1; node < this.stacks.count; node++)
            if (sides.some(side => side.samples.self[node]))
                leaves.push(node);
        return leaves;
    }

    buildTree() {
        this.event = this.events[byId("event").selectedIndex];
        this.side = byId("side").selectedIndex;
        this.tree = new Tree(this.stacks, this.event.sides[this.side].amounts,
                             this.inverted ? this.leaves() : null);
        this.zoomed = this.zoomed ? this.tree.counterpart(this.zoomed) : this.tree.root;
        this.selected &&= this.tree.counterpart(this.selected);
        this.offerColourings();
        this.showMatchedShare();
        this.refresh();
    }

    offerColourings() {
        const {data, tree, event, side} = this;
        const changes = data.baseline ? [true, false] : [];

        this.colourings = [
            ...changes.map(byShare => colourByChange(tree, event, byShare)),
            colourByKind(data),
            ...this.events.filter(other => other !== event)
                   .map(other => colourByRatio(tree, event, other, side, data.ratio_samples)),
        ];
        fillSelect(byId("colour"), this.colourings.map(colouring => colouring.name),
                   Math.max(byId("colour").selectedIndex, 0));
    }

    get colouring() {
        return this.colourings[byId("colour").selectedIndex];
    }

    refresh() {
        byId("legend").replaceChildren(...this.colouring.legend.map(([label, tint]) => {
            const swatch = element("i", "");
            swatch.style.background = cssColour(tint, this.dark);
            return element("span", "", swatch, label);
        }));
        byId("reset").disabled = this.zoomed === this.tree.root;
        this.graph.layOut(this.tree, this.zoomed);
        this.select(this.selected);
        this.paint();
    }

    paint() {
        this.hover(null);
        this.graph.paint(this.colouring, this.matches, this.dark);
    }

    select(frame) {
        this.selected = frame;
        byId("details").hidden = !frame;
        byId("details").replaceChildren(...(frame ? frameDetails(this, frame) : []));
        this.graph.outline(byId("cursor"), frame);
        if (frame)
            this.graph.reveal(frame);
    }

    zoom(frame, selected) {
        this.zoomed = frame;
        this.selected = selected;
        this.refresh();
    }

    hover(pointer) {
        const frame = pointer && this.graph.frameAt(pointer), tooltip = byId("tooltip");

        tooltip.hidden = !frame;
        byId("canvas").style.cursor = frame ? "pointer" : "";
        this.graph.outline(byId("hover"), frame);
        if (frame && frame !== this.hovered)
            tooltip.replaceChildren(...frameSummary(this, frame));
        this.hovered = frame;
        if (!frame)
            return;
        const {clientX, clientY} = pointer, {offsetWidth, offsetHeight} = tooltip;
        const x = Math.max(Math.min(clientX + 12, innerWidth - offsetWidth - 8), 0);
        const fitsBelow = clientY + 18 + offsetHeight < innerHeight;
        tooltip.style.translate = `${x}px ${clientY + (fitsBelow ? 18 : -offsetHeight - 12)}px`;
    }

    search() {
        const query = byId("search").value.trim();
        this.matches = query ? findFunctions(this.data.functions.name, query) : null;
        this.showMatchedShare();
        this.paint();
    }

    showMatchedShare() {
        const {widths} = this.tree;
        const sum = this.matches && this.stacks.matchedSum(widths, this.matches);
        byId("matched").textContent =
            sum ? `${formatShare(sum, widths.sum)} matched` : this.matches ? "No match" : "";
    }

    setDark(dark) {
        this.dark = dark;
        document.documentElement.classList.toggle("dark", dark);
        byId("theme").setAttribute("aria-pressed", dark);
    }

    invert() {
        this.inverted = !this.inverted;
        this.zoomed = this.selected = null;
        byId("invert").setAttribute("aria-pressed", this.inverted);
        byId("graph").scrollTop = 0;
        this.buildTree();
    }

    /* The selection goes where `step` says; the zoom follows if that is out of view. */
    move(step) {
        const frame = this.selected ? step(this.selected) : this.zoomed;
        if (!frame)
            return;
        byId("graph").focus();
        const depth = Math.min(frame.depth, this.zoomed.depth);
        const inView = frame.path()[depth] === this.zoomed.path()[depth];
        if (inView && frame.depth < this.graph.rows.length)
            this.select(frame);
        else
            this.zoom(frame, frame);
    }

    /* Keys that work wherever the focus is, except in the search box. */
    shortcuts() {
        return {
            "/": () => byId("search").select(),
            "e": () => chooseNext(byId("event")),
            "b": () => chooseNext(byId("side")),
            "c": () => chooseNext(byId("colour")),
            "i": () => this.invert(),
            "t": () => byId("theme").click(),
            "Escape": () => this.zoom(this.tree.root, null),
            "Backspace": () => this.zoom(this.zoomed.parent ?? this.zoomed, this.selected),
        };
    }

    graphKeys() {
        const sibling = offset => frame => frame.parent?.children[frame.index + offset];
        return {
            ArrowUp: () => this.move(frame => frame.parent),
            ArrowDown: () => this.move(frame => this.tree.children(frame)[0]),
            ArrowLeft: () => this.move(sibling(-1)),
            ArrowRight: () => this.move(sibling(1)),
            Enter: () => this.zoom(this.selected ?? this.zoomed, this.selected),
        };
    }

    searchKeys() {
        return {
            Enter: () => byId("graph").focus(),
            Escape: () => {
                byId("search").value = "";
                this.search();
                byId("graph").focus();
            },
        };
    }

    actionFor({key, target, ctrlKey, metaKey, altKey}) {
        if (ctrlKey || metaKey || altKey)
            return key === "f" && !altKey ? this.shortcuts()["/"] : null;
        if (target === byId("search"))
            return this.searchKeys()[key];
        const forControl = target.matches(key === "Enter" ? "button, select" : "select");
        return this.shortcuts()[key] ?? (forControl ? null : this.graphKeys()[key]);
    }

    listen() {
        const on = (id, type, handler) => byId(id).addEventListener(type, handler);
        const changeTheme = dark => {
            this.setDark(dark);
            this.refresh();
        };

        on("event", "change", () => this.buildTree());
        on("side", "change", () => this.buildTree());
        on("colour", "change", () => this.refresh());
        on("invert", "click", () => this.invert());
        on("reset", "click", () => {
            this.zoom(this.tree.root, null);
            byId("graph").focus();
        });
        on("theme", "click", () => changeTheme(!this.dark));
        on("search", "input", () => this.search());
        on("graph", "scroll", () => this.paint());
        on("canvas", "mousemove", pointer => this.hover(pointer));
        on("canvas", "mouseleave", () => this.hover(null));
        on("canvas", "click", pointer => {
            const frame = this.graph.frameAt(pointer);
            this.zoom(frame ?? this.zoomed, frame);
        });
        document.addEventListener("keydown", press => {
            const action = this.actionFor(press);
            if (action) {
                press.preventDefault();
                action();
            }
        });
        matchMedia("(prefers-color-scheme: dark)")
            .addEventListener("change", ({matches}) => changeTheme(matches));
        new ResizeObserver(() => this.refresh()).observe(byId("graph"));
    }
}

new Page(JSON.parse(byId("data").textContent));
