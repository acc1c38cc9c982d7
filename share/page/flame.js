// The flame graph of the selection, root at the top. It is a canvas the size of what is in sight,
// scrolled by hand, so that neither many frames nor deep stacks make it slow.

import {
	button,
	card,
	element,
	freshPen,
	onKeys,
	onWidth,
	swatch,
	themed,
	tooltip,
} from "./dom.js";
import { formatAmount, formatShare } from "./format.js";
import { isFunction } from "./profile.js";
import { mergedShape, reversedShape, timedShape } from "./shapes.js";

/** @import { Box } from "./shapes.js" */
/** @import { View } from "./view.js" */
/** @typedef {{box: Box, x: number, width: number, depth: number, parent?: Placed}} Placed */

const ROW_PX = 20;
const NARROWEST_PX = 0.75;

/** By the mode in the address. */
const FLAME_MODES = [
	{ mode: "", label: "Merged", shape: mergedShape },
	{ mode: "reversed", label: "Reversed", shape: reversedShape },
	{ mode: "time", label: "Time order", shape: timedShape },
];

/** A kind's colour is --flame-KIND. */
const FLAME_KINDS = ["user", "kernel", "blocked", "preempted"];

class Flame {
	/** From the root to the box that fills the width. @type {Box[]} */
	zoomed = [];
	/** What is laid out, by depth. @type {Placed[][]} */
	rows = [];
	/** The box that the keyboard is on. @type {Placed | undefined} */
	cursor;

	canvas = element("canvas", {
		tabindex: "0",
		role: "application",
		"aria-label": "Flame graph. Arrow keys move, Enter zooms in, Escape zooms out.",
	});
	content = element("div", {}, this.canvas);
	scroller = element("div", { class: "flame", tabindex: "-1" }, this.content);
	status = element("p", { class: "status", role: "status" });
	resetButton = button({}, () => this.zoomTo(this.rows[0][0]), "Reset zoom");

	/** @param {View} view */
	constructor(view) {
		this.view = view;
		view.on(["selection", "flame"], () => this.rebuild());
		view.on(["search", "function", "theme"], () => this.paint());
		onWidth(this.canvas, () => this.layOut());
		this.scroller.addEventListener("scroll", () => this.paint());
		this.listenToPointer();
		this.listenToKeys();
		this.rebuild();
	}

	listenToPointer() {
		this.canvas.addEventListener("mousemove", (event) => {
			const placed = this.under(event);
			this.canvas.style.cursor = placed ? "pointer" : "";
			tooltip(event, ...(placed ? this.describe(placed.box) : []));
		});
		this.canvas.addEventListener("mouseleave", (event) => tooltip(event));
		this.canvas.addEventListener("click", (event) => this.zoomTo(this.under(event)));
	}

	listenToKeys() {
		/** @param {number} step */
		const sideways = (step) => {
			const row = this.rows[this.cursor?.depth ?? 0];
			this.moveTo(row[row.findIndex((placed) => placed === this.cursor) + step]);
		};
		const widestChild = () =>
			(this.rows[(this.cursor?.depth ?? 0) + 1] ?? [])
				.filter(({ parent }) => parent === this.cursor)
				.sort((a, b) => b.width - a.width)[0];

		onKeys(this.canvas, {
			ArrowLeft: () => sideways(-1),
			ArrowRight: () => sideways(1),
			ArrowUp: () => this.moveTo(this.cursor?.parent),
			ArrowDown: () => this.moveTo(widestChild()),
			Enter: () => this.zoomTo(this.cursor),
			Escape: () => this.zoomTo(this.rows[0][0]),
		});
		for (const type of ["focus", "blur"])
			this.canvas.addEventListener(type, () => this.paint());
	}

	/** @param {MouseEvent} event */
	under({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_PX)];
		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
	}

	/** @param {Box} box */
	describe({ frame, amount, blocked, preempted }) {
		const { unit, tally, profile } = this.view;
		const { name, file } = profile.frames[frame];
		const parts = Object.entries({ running: amount - blocked - preempted, blocked, preempted })
			.filter(([, part]) => part > 0)
			.map(([state, part]) => `${formatAmount(part, unit)} ${state}`);
		return [
			name,
			`${formatAmount(amount, unit)}, ${formatShare(amount, tally.amount)}`,
			blocked + preempted > 0 && parts.join(", "),
			file,
		];
	}

	/** @param {Placed | undefined} placed */
	moveTo(placed) {
		if (!placed) return;
		const top = placed.depth * ROW_PX;
		const { scrollTop, clientHeight } = this.scroller;
		this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_PX - clientHeight));
		this.point(placed);
		this.paint();
	}

	/** @param {Placed} placed */
	point(placed) {
		this.cursor = placed;
		this.status.textContent = this.view.tally.amount
			? this.describe(placed.box).filter(Boolean).join(" \u00b7 ")
			: "No sample was taken in this selection. Widen it, or remove a filter.";
	}

	/** @param {Placed | undefined} placed */
	zoomTo(placed) {
		if (!placed) return;
		const steps = [];
		for (let up = placed; up.parent; up = up.parent) steps.unshift(this.stepTo(up.box));
		const { frame } = placed.box;
		const chosen = isFunction(this.view.profile.frames[frame]) && { function: String(frame) };
		this.view.set({ frame: steps.join("-"), ...chosen });
	}

	get shape() {
		return (FLAME_MODES.find(({ mode }) => mode === this.view.get("mode")) ?? FLAME_MODES[0])
			.shape;
	}

	/**
	 * What tells a box from the others under its caller.
	 * @param {Box} box
	 */
	stepTo({ frame, offset }) {
		return this.shape === timedShape ? `${frame}_${Math.round(offset)}` : String(frame);
	}

	/** Stays zoomed in as far as the new selection has the same calls. */
	rebuild() {
		this.zoomed = [this.shape(this.view.tally)];
		for (const step of this.view.get("frame").split("-").filter(Boolean)) {
			const children = this.zoomed[this.zoomed.length - 1].children(Number.MIN_VALUE);
			const same = children.find((child) => this.stepTo(child) === step);
			if (!same) break;
			this.zoomed.push(same);
		}
		this.layOut();
	}

	layOut() {
		const width = this.canvas.clientWidth;
		/** @type {Placed[][]} */
		const rows = [];
		for (const [depth, box] of this.zoomed.entries()) {
			rows.push([{ box, x: 0, width, depth, parent: rows[depth - 1]?.[0] }]);
		}
		const [top] = rows[rows.length - 1];
		const scale = width / top.box.amount;

		for (let row = [top]; width && top.box.amount && row.length;) {
			row = row.flatMap((parent) =>
				parent.box.children(NARROWEST_PX / scale).map((box) => ({
					box,
					x: parent.x + box.offset * scale,
					width: box.amount * scale,
					depth: parent.depth + 1,
					parent,
				})),
			);
			if (row.length) rows.push(row);
		}
		this.rows = rows;
		this.content.style.height = `${rows.length * ROW_PX + 4}px`;
		this.canvas.style.height = `${this.scroller.clientHeight}px`;
		this.resetButton.hidden = !top.depth;
		this.point(top);
		this.paint();
	}

	/** @param {Box} box */
	kindOf({ frame, amount, blocked, preempted }) {
		const { kind } = this.view.profile.frames[frame];
		if (kind === "process" || kind === "file") return "group";
		if (2 * (blocked + preempted) <= amount) return kind;
		return blocked >= preempted ? "blocked" : "preempted";
	}

	paint() {
		const pen = freshPen(this.canvas);
		const { found, profile } = this.view;
		const chosen = this.view.chosen || -1;
		const { scrollTop, clientHeight } = this.scroller;
		const kinds = ["group", ...FLAME_KINDS];
		const colours = Object.fromEntries(kinds.map((kind) => [kind, themed(`--flame-${kind}`)]));
		const [ink, text] = [themed("--flame-ink"), themed("--text")];
		const keyboard = this.canvas.matches(":focus-visible");
		const first = Math.floor(scrollTop / ROW_PX);

		pen.font = `12px ${themed("--monospace")}`;
		pen.textBaseline = "middle";
		pen.strokeStyle = text;
		const letterPx = pen.measureText("m").width;
		const inSight = this.rows.slice(first, first + clientHeight / ROW_PX + 2).flat();

		// Callees too narrow to draw leave a stub, or they would pass for time in their caller.
		pen.fillStyle = colours.group;
		for (const { box, x, width, depth } of inSight) {
			const part = depth < this.zoomed.length - 1 ? 0 : (box.callees ?? 0) / box.amount;
			if (width > 3) pen.fillRect(x, (depth + 1) * ROW_PX - scrollTop, (width - 1) * part, 4);
		}
		for (const placed of inSight) {
			const { box, x, depth } = placed;
			const y = depth * ROW_PX - scrollTop;
			const width = placed.width > 3 ? placed.width - 1 : placed.width;
			const faded = found ? !found[box.frame] : depth < this.zoomed.length - 1;
			const { name } = profile.frames[box.frame];

			pen.clearRect(x, y, placed.width, ROW_PX);
			pen.globalAlpha = faded ? 0.22 : shadeOf(box.frame);
			pen.fillStyle = colours[this.kindOf(box)];
			pen.fillRect(x, y, width, ROW_PX - 1);
			if (!faded) paintStates(pen, box, colours, x, y + ROW_PX - 4, width);
			pen.globalAlpha = faded ? 0.75 : 1;
			pen.fillStyle = faded ? text : ink;
			const letters = Math.floor((width - 8) / letterPx);
			if (letters > 2) {
				const label = name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name;
				pen.fillText(label, x + 4, y + ROW_PX / 2, width - 6);
			}
			if (keyboard ? placed === this.cursor : box.frame === chosen) {
				pen.globalAlpha = 1;
				pen.lineWidth = keyboard ? 2 : 1;
				pen.strokeRect(x + 0.5, y + 0.5, width - 1, ROW_PX - 2);
			}
		}
	}
}

/**
 * Underlines a frame that both ran and waited with the part of each.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {Record<string, string>} colours
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function paintStates(pen, { amount, blocked, preempted }, colours, x, y, width) {
	if (!blocked && !preempted) return;
	for (const [kind, part] of Object.entries({
		user: amount - blocked - preempted,
		preempted,
		blocked,
	})) {
		if (part === amount) return;
		pen.fillStyle = colours[kind];
		pen.fillRect(x, y, (width * part) / amount, 3);
		x += (width * part) / amount;
	}
}

/**
 * Neighbours differ a little, and a function looks the same wherever it appears.
 * @param {number} frame
 */
function shadeOf(frame) {
	return 1 - ((frame * 7) % 5) * 0.04;
}

/** @param {View} view */
export function flamePanel(view) {
	const flame = new Flame(view);
	const modes = FLAME_MODES.filter(({ shape }) => view.span || shape !== timedShape);
	const switches = modes.map(({ mode, label }) =>
		button({}, () => view.set({ mode, frame: null }), label),
	);
	const mark = () =>
		switches.forEach((each, i) => (each.ariaPressed = String(modes[i].shape === flame.shape)));
	view.on(["flame"], mark);
	mark();
	const states = new Set(["user", "kernel", ...view.contexts.map(({ state }) => state)]);
	const legend = FLAME_KINDS.filter((kind) => states.has(kind)).map((kind) =>
		element("span", {}, swatch(`--flame-${kind}`), kind),
	);

	return card(
		"Flame graph",
		[
			element("div", { class: "legend" }, ...legend),
			flame.resetButton,
			element("div", { class: "switch", role: "group", "aria-label": "Order" }, ...switches),
		],
		flame.scroller,
		flame.status,
	);
}
