// The two plots of a watched thread. A profile has no single cycles but the late ones, so the
// others are drawn as it sums them up: by slot of time, and by length.

import { element, freshPen, onWidth, themed, tooltip } from "./dom.js";
import { counted, formatCount, formatDuration } from "./format.js";
import { lengthOf, linkTo } from "./stalls.js";

/** @import { WatchedThread } from "./cycles.js" */
/** @import { BlindSpan } from "./profile.js" */

const CYCLE_INSET_PX = { left: 62, right: 24, top: 20, bottom: 22 };
const CYCLE_DOT_PX = 3.5;
const CYCLE_TICK_PX = 100;
const CYCLE_COLOURS = {
	mean: "--accent",
	longest: "--flame-blocked",
	late: "--alarm",
	blind: "--kind-unaccounted",
};

/** In seconds, above those that are 1, 2 or 5 times a power of ten. */
const CYCLE_TIME_STEPS = [30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

/**
 * Whole powers of ten around some values, placed between two pixels.
 * @param {number[]} values
 * @param {number} fromPx
 * @param {number} toPx
 */
function decadeScale(values, fromPx, toPx) {
	const powerOf = (/** @type {number} */ value) => Math.log10(Math.max(1, value));
	const lowest = Math.floor(powerOf(values.reduce((a, b) => Math.min(a, b))));
	const highest = Math.floor(powerOf(values.reduce((a, b) => Math.max(a, b)))) + 1;
	return {
		ticks: Array.from({ length: highest - lowest + 1 }, (_, i) => 10 ** (lowest + i)),
		px: (/** @type {number} */ value) =>
			fromPx + ((toPx - fromPx) * (powerOf(value) - lowest)) / (highest - lowest),
	};
}

/** @param {number} ns */
const roundDuration = (ns) => formatDuration(ns).replace(/\.0+ /, " ");

/**
 * @param {number} lengthNs
 * @param {number} most
 */
function elapsedTicks(lengthNs, most) {
	const rough = lengthNs / 1e9 / Math.max(1, most);
	const power = 10 ** Math.floor(Math.log10(rough));
	const steps = rough > 20 ? CYCLE_TIME_STEPS : [1, 2, 5, 10].map((times) => times * power);
	const step = steps.find((seconds) => seconds >= rough) ?? 86400 * Math.ceil(rough / 86400);
	const units = /** @type {const} */ ([
		[86400, "d"],
		[3600, "h"],
		[60, "min"],
	]);
	const unit = units.find(([seconds]) => step >= seconds);
	return Array.from({ length: Math.floor(lengthNs / 1e9 / step) + 1 }, (_, i) => {
		const ns = i * step * 1e9;
		return {
			ns,
			text: !i ? "0" : unit ? `${(i * step) / unit[0]} ${unit[1]}` : roundDuration(ns),
		};
	});
}

/** The area inside a canvas's axes. Making one clears the canvas. */
class CycleAxes {
	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {string} caption
	 */
	constructor(canvas, caption) {
		this.pen = freshPen(canvas);
		this.left = CYCLE_INSET_PX.left;
		this.top = CYCLE_INSET_PX.top;
		this.right = canvas.clientWidth - CYCLE_INSET_PX.right;
		this.bottom = canvas.clientHeight - CYCLE_INSET_PX.bottom;
		this.pen.font = "11px system-ui, sans-serif";
		this.pen.textBaseline = "middle";
		this.write(caption, this.left, 8, "left");
	}

	/** @type {(text: string, x: number, y: number, align: CanvasTextAlign, colour?: string) => void} */
	write(text, x, y, align, colour = "--muted") {
		this.pen.fillStyle = themed(colour);
		this.pen.textAlign = align;
		this.pen.fillText(text, x, y);
	}

	/** At least a pixel each way. @type {(colour: string, ...edges: number[]) => void} */
	box(colour, left, top, right, bottom) {
		this.pen.fillStyle = themed(colour);
		this.pen.fillRect(left, top, Math.max(1, right - left), Math.max(1, bottom - top));
	}

	/** @type {(text: string, y: number) => void} */
	rowLine(text, y) {
		this.box("--line", this.left, Math.round(y), this.right, 0);
		this.write(text, this.left - 6, y, "right");
	}

	/** @type {(text: string, x: number) => void} */
	columnLine(text, x) {
		this.box("--line", Math.round(x), this.top, 0, this.bottom + 4);
		this.write(text, x, this.bottom + 13, "center");
	}
}

/**
 * @param {string} label
 * @param {() => void} paint
 * @param {(event: MouseEvent) => (string | null)[]} linesAt
 */
function cycleCanvas(label, paint, linesAt) {
	const canvas = element("canvas", { role: "img", "aria-label": label });
	onWidth(canvas, paint);
	canvas.addEventListener("mousemove", (event) => tooltip(event, ...linesAt(event)));
	canvas.addEventListener("mouseleave", (event) => tooltip(event));
	return canvas;
}

export class CyclePlot {
	/** @type {(ns: number) => number} */
	xOf = () => NaN;
	/** @type {(ns: number) => number} */
	yOf = () => NaN;

	/**
	 * @param {WatchedThread} thread
	 * @param {BlindSpan[]} blind
	 */
	constructor(thread, blind) {
		const { startNs, epochMs, slots, late, figures } = thread;
		const lastNs = Math.max(
			figures?.end_ns ?? 0,
			slots.at(-1)?.toNs ?? 0,
			late.at(-1)?.stall.end_ns ?? 0,
		);

		this.thread = thread;
		this.lengthNs = Math.max(1e6, lastNs - startNs);
		this.bands = blind.flatMap((span) => {
			const sinceNs = (span.epoch_ms - (epochMs ?? NaN)) * 1e6;
			const [from, to] = [
				Math.max(0, sinceNs),
				Math.min(this.lengthNs, sinceNs + span.length_ns),
			];
			const isItsHost = !span.host || !thread.host || span.host === thread.host;
			return isItsHost && from < to
				? { span, fromNs: startNs + from, toNs: startNs + to }
				: [];
		});
		this.canvas = cycleCanvas(
			"The length of its cycles against time. The table of stalls has the late ones.",
			() => this.paint(),
			(event) => this.linesAt(event),
		);
		this.canvas.addEventListener("click", (event) => {
			const listed = this.lateAt(event);
			if (listed) location.hash = linkTo(listed.session, listed.stall);
		});
	}

	legend() {
		const { slots, late } = this.thread;
		return [
			slots.length ? [CYCLE_COLOURS.mean, "mean"] : [],
			slots.length ? [CYCLE_COLOURS.longest, "up to the longest"] : [],
			late.length ? [CYCLE_COLOURS.late, "late"] : [],
			this.bands.length ? [CYCLE_COLOURS.blind, "blind"] : [],
		].filter((entry) => entry.length);
	}

	/** @param {MouseEvent} event */
	lateAt({ offsetX, offsetY }) {
		let [nearest, leastPx] = [-1, 3 * CYCLE_DOT_PX];
		this.thread.late.forEach(({ stall }, i) => {
			const px = Math.hypot(
				this.xOf(stall.start_ns ?? 0) - offsetX,
				this.yOf(lengthOf(stall)) - offsetY,
			);
			if (px < leastPx) [nearest, leastPx] = [i, px];
		});
		return nearest < 0 ? undefined : this.thread.late[nearest];
	}

	/** @param {MouseEvent} event */
	linesAt(event) {
		/** @param {{fromNs: number, toNs: number}} span */
		const isUnder = ({ fromNs, toNs }) =>
			event.offsetX >= this.xOf(fromNs) &&
			event.offsetX < Math.max(this.xOf(toNs), this.xOf(fromNs) + 2);
		const stall = this.lateAt(event)?.stall;
		const slot = this.thread.slots.find(isUnder);
		const blind = this.bands.find(isUnder)?.span;

		this.canvas.style.cursor = stall ? "pointer" : "";
		if (stall) return [stall.date, stall.sentence];
		return [
			slot &&
				`${counted(slot.cycles, "cycle")}: mean ${formatDuration(slot.meanNs)}, longest ${formatDuration(slot.longestNs)}`,
			blind && `blind for ${formatDuration(blind.length_ns)}: ${blind.reason}`,
		].filter((line) => line !== undefined);
	}

	paint() {
		if (!this.canvas.clientWidth) return;
		const { startNs, deadlineNs, slots, late, figures } = this.thread;
		const origin = figures ? "first seen" : "the first";
		const axes = new CycleAxes(this.canvas, `Length, by time since ${origin}`);
		const { pen, left, right, top, bottom } = axes;
		const lengths = [
			...slots.flatMap(({ meanNs, longestNs }) => [meanNs, longestNs]),
			...late.map(({ stall }) => lengthOf(stall)),
			...(deadlineNs ? [deadlineNs] : []),
		];
		const { ticks, px: yOf } = decadeScale(lengths, bottom, top);
		const xOf = (/** @type {number} */ ns) =>
			left + ((right - left) * (ns - startNs)) / this.lengthNs;

		Object.assign(this, { xOf, yOf });
		for (const { fromNs, toNs } of this.bands)
			axes.box(
				CYCLE_COLOURS.blind,
				xOf(fromNs),
				top,
				Math.max(xOf(toNs), xOf(fromNs) + 2),
				bottom,
			);
		for (const ns of ticks) axes.rowLine(roundDuration(ns), yOf(ns));
		for (const { ns, text } of elapsedTicks(this.lengthNs, (right - left) / CYCLE_TICK_PX))
			axes.columnLine(text, xOf(startNs + ns));
		for (const { fromNs, toNs, meanNs, longestNs } of slots) {
			const [from, to] = [fromNs, toNs].map((ns) => Math.round(xOf(ns)));
			axes.box(CYCLE_COLOURS.longest, from, yOf(longestNs), to - 1, yOf(meanNs));
			axes.box(CYCLE_COLOURS.mean, from, yOf(meanNs) - 1, to, yOf(meanNs) + 1);
		}
		if (deadlineNs) {
			axes.box(CYCLE_COLOURS.late, left, Math.round(yOf(deadlineNs)), right, 0);
			axes.write(
				`\u2014 deadline ${formatDuration(deadlineNs)}`,
				right,
				8,
				"right",
				CYCLE_COLOURS.late,
			);
		}
		pen.fillStyle = themed(CYCLE_COLOURS.late);
		for (const { stall } of late) {
			pen.beginPath();
			pen.arc(xOf(stall.start_ns ?? 0), yOf(lengthOf(stall)), CYCLE_DOT_PX, 0, 2 * Math.PI);
			pen.fill();
		}
	}
}

export class CycleHistogram {
	/** @type {(ns: number) => number} */
	xOf = () => NaN;

	/** @param {WatchedThread} thread */
	constructor(thread) {
		this.thread = thread;
		this.canvas = cycleCanvas(
			"How many of its cycles had each length",
			() => this.paint(),
			({ offsetX }) =>
				thread.bars
					.filter(
						({ fromNs, toNs }) =>
							offsetX >= this.xOf(fromNs) && offsetX < this.xOf(toNs),
					)
					.map(
						({ cycles, fromNs, toNs }) =>
							`${counted(cycles, "cycle")} of ${formatDuration(fromNs)} to ${formatDuration(toNs)}`,
					),
		);
	}

	paint() {
		if (!this.canvas.clientWidth) return;
		const { bars, deadlineNs } = this.thread;
		const axes = new CycleAxes(this.canvas, "Cycles of each length");
		const { left, right, top, bottom } = axes;
		const edges = [
			...bars.flatMap(({ fromNs, toNs }) => [fromNs, toNs]),
			...(deadlineNs ? [deadlineNs] : []),
		];
		const lengths = decadeScale(edges, left, right);

		// A bar of one cycle needs a height too.
		const counts = decadeScale([1, ...bars.map(({ cycles }) => cycles)], bottom - 12, top);

		this.xOf = lengths.px;
		for (const count of counts.ticks) axes.rowLine(formatCount(count), counts.px(count));
		for (const ns of lengths.ticks) axes.columnLine(roundDuration(ns), lengths.px(ns));
		for (const { cycles, fromNs, toNs } of bars) {
			const colour =
				deadlineNs && fromNs >= deadlineNs ? CYCLE_COLOURS.late : CYCLE_COLOURS.mean;
			const [from, to] = [fromNs, toNs].map((ns) => Math.round(lengths.px(ns)));
			axes.box(colour, from, counts.px(cycles), to - 1, bottom);
		}
		if (deadlineNs) {
			const x = Math.round(lengths.px(deadlineNs));
			axes.box(CYCLE_COLOURS.late, x, top, 0, bottom);
			axes.write("| deadline", right, 8, "right", CYCLE_COLOURS.late);
		}
	}
}
