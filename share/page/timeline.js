// Lanes under a time axis, with arrows for wake-ups. What a lane is, a CPU or a thread, is the
// caller's plan. One canvas shows the lanes that are in sight, however many there are.

import { fillAxis, formatTime } from "./axis.js";
import { button, card, element, fill, freshPen, onWidth, swatch, themed } from "./dom.js";
import { counted, formatDuration } from "./format.js";
import { listenToKeys, listenToPointer } from "./gestures.js";
import { LANE_PX, LanePicture } from "./lanes.js";
import { keepInPlace } from "./place.js";
import { sliceDetails, sliceLabel } from "./slices.js";
import { crossings, paintWakeUps, placeWakeUps } from "./wake_ups.js";

/** @import { Bar } from "./bars.js" */
/** @import { Child } from "./dom.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Span } from "./tally.js" */
/** @import { Topic, View } from "./view.js" */

/**
 * @typedef {{timeNs: number, from: number, to: number}} WakeUp between two indexes of lanes
 *
 * @typedef {object} Plan
 * @property {Lane[]} lanes
 * @property {number} pinned so many of the first stay in sight
 * @property {WakeUp[]} wakeUps
 * @property {Iterable<number>} series the indexes in the palette of those that the legend has
 * @property {(tid: number) => string} threadName
 * @property {number} resolutionNs shorter slices were merged
 */

const POINTER_HINT =
	"Click a bar or drag to select, and double-click to zoom to it. Ctrl+wheel zooms, Shift+drag pans.";
const KEY_HINT =
	"Up and Down choose a lane, Enter selects it, N and P its bars. W and S zoom, A and D pan, " +
	"Z zooms to the range. Left and Right move the range, with Shift resize it. Escape widens.";

export class Timeline {
	axis = element("div", { class: "axis" });
	legend = element("div", { class: "legend" });
	labels = element("div", { class: "labels" });
	canvas = element("canvas");
	screen = element("div", { class: "screen" }, this.labels, this.canvas);
	content = element("div", {}, this.screen);
	scroller = element(
		"div",
		{ class: "lanes", tabindex: "0", role: "application", "aria-label": `Lanes. ${KEY_HINT}` },
		this.content,
	);
	status = element("p", { class: "status", role: "status" });
	/** The index of the lane that the keyboard is on. */
	cursor = 0;
	/** What the status line has in place of its hints. */
	words = "";
	hiddenArrows = 0;
	/** What is being dragged out on the axis. @type {Span | null} */
	dragged = null;
	/** @type {Map<Lane, {picture: LanePicture, label: HTMLElement}>} */
	made = new Map();

	/**
	 * @param {View} view
	 * @param {() => Plan} makePlan
	 * @param {Topic[]} topics on which the plan may change
	 */
	constructor(view, makePlan, topics) {
		this.view = view;
		this.plan = makePlan();
		view.on(topics, () => {
			const plan = makePlan();
			if (plan === this.plan) return;
			this.plan = plan;
			this.layOut();
		});
		view.on(["selection", "window", "theme"], () => this.paint());
		view.on(["selection"], () => this.markLegend());
		onWidth(this.canvas, () => this.paint());
		this.scroller.addEventListener("scroll", () => this.paint());
		for (const type of ["focus", "blur"]) {
			this.scroller.addEventListener(type, () => {
				this.say(this.scroller.matches(":focus-visible") ? KEY_HINT : "");
				this.paint();
			});
		}
		keepInPlace(this.scroller, {
			get: () => this.cursor,
			set: (cursor) => (this.cursor = cursor),
		});
		listenToPointer(this);
		listenToKeys(this);
		this.layOut();
	}

	layOut() {
		const { view, plan } = this;
		const series = [...new Set(plan.series)].sort((a, b) => a - b);
		this.entries = series.map((index) => {
			const { label, colour, filter } = view.palette.series[index];
			const made = filter
				? button({}, (event) => view.toggle(filter, event.shiftKey || event.ctrlKey))
				: element("span");
			return { filter, made: fill(made, [swatch(colour), label]) };
		});
		fill(
			this.legend,
			this.entries.map(({ made }) => made),
		);
		this.markLegend();
		this.made.clear();
		this.cursor = this.scroller.scrollTop = 0;
		this.content.style.height = `${plan.lanes.length * LANE_PX}px`;
		this.say("");
		this.paint();
	}

	markLegend() {
		for (const { filter, made } of this.entries ?? []) {
			if (filter) made.ariaPressed = String(this.view.has(filter));
		}
	}

	/** @param {string} words none for the usual ones */
	say(words) {
		const { resolutionNs } = this.plan;
		const hints = [
			resolutionNs > 0 && `Slices under ${formatDuration(resolutionNs)} were merged.`,
			this.hiddenArrows > 0 &&
				`Zoom in for the arrows of ${counted(this.hiddenArrows, "wake-up")}.`,
			POINTER_HINT,
		];
		const text = (this.words = words) || hints.filter(Boolean).join(" ");
		if (this.status.textContent !== text) this.status.textContent = text;
	}

	/** @param {Lane} lane */
	partsOf(lane) {
		const known = this.made.get(lane);
		if (known) return known;
		const { filter, title = lane.label, indent = 0 } = lane;
		const label = filter
			? button(
					{ title, tabindex: "-1" },
					(event) => this.view.toggle(filter, event.shiftKey || event.ctrlKey),
					lane.label,
				)
			: element("span", { title }, lane.label);
		label.addEventListener("click", () => (this.cursor = this.plan.lanes.indexOf(lane)));
		const parts = { picture: new LanePicture(this.view, lane), label };
		label.style.paddingLeft = `${6 + 10 * Math.min(indent, 8)}px`;
		this.made.set(lane, parts);
		return parts;
	}

	/** @param {number} index */
	topOf(index) {
		return index * LANE_PX - (index < this.plan.pinned ? 0 : this.scroller.scrollTop);
	}

	/** @param {number} y */
	laneAt(y) {
		const scrolled = y < this.plan.pinned * LANE_PX ? 0 : this.scroller.scrollTop;
		return this.plan.lanes.at(Math.max(0, Math.floor((y + scrolled) / LANE_PX)));
	}

	/** @param {number} clientX */
	timeAt(clientX) {
		const { left, width } = this.canvas.getBoundingClientRect();
		const { fromNs, toNs } = this.view.window;
		return fromNs + (toNs - fromNs) * Math.max(0, Math.min(1, (clientX - left) / width));
	}

	/** @param {number} timeNs */
	xOf(timeNs) {
		const { fromNs, toNs } = this.view.window;
		return (this.canvas.clientWidth * (timeNs - fromNs)) / (toNs - fromNs);
	}

	/**
	 * @param {Lane} lane
	 * @param {Bar} bar
	 */
	describe(lane, bar) {
		return [
			sliceLabel(bar, Boolean(lane.ofThread)),
			...sliceDetails(bar, this.plan.threadName),
		];
	}

	/**
	 * The lines of a tooltip: of the bar that a click would pick. Where that is mixed, or there is
	 * none, they begin with what has the pixel's time.
	 * @param {Lane} lane
	 * @param {number} timeNs
	 * @returns {Child[]}
	 */
	describeTime(lane, timeNs) {
		const { picture } = this.partsOf(lane);
		const { fromNs, toNs } = this.view.window;
		const pixelNs = (toNs - fromNs) / this.canvas.clientWidth;
		const heading = `${lane.label} at ${formatTime(this.view, timeNs, pixelNs)}`;
		const bar = picture.barAt(timeNs, this.canvas.clientWidth);
		const ofBar = bar ? this.describe(lane, bar) : [];
		if (bar && bar.kind !== "mixed") return [heading, ...ofBar];
		const lines = picture
			.partsOf({ fromNs: timeNs, toNs: timeNs + pixelNs })
			.map(({ label, colour, part }) =>
				element("span", {}, swatch(colour), `${label} ${Math.round(100 * part)}%`),
			);
		return [heading, ...(lines.length || bar ? [...lines, ...ofBar] : ["nothing recorded"])];
	}

	/** The indexes of the lanes in sight; the pinned ones last, since they cover the others. */
	inSight() {
		const { lanes, pinned } = this.plan;
		const { scrollTop, clientHeight } = this.scroller;
		const first = pinned + Math.floor(scrollTop / LANE_PX);
		const end = Math.min(lanes.length, Math.ceil((scrollTop + clientHeight) / LANE_PX));
		const from = (/** @type {number} */ start, /** @type {number} */ length) =>
			Array.from({ length }, (_, i) => start + i);
		return [...from(first, end - first), ...from(0, pinned)];
	}

	/** @param {number[]} indexes */
	placeLabels(indexes) {
		const keyboard = this.scroller.matches(":focus-visible");
		const labels = [...indexes]
			.sort((a, b) => a - b)
			.map((index) => {
				const lane = this.plan.lanes[index];
				const { label } = this.partsOf(lane);
				label.style.top = `${this.topOf(index)}px`;
				label.classList.toggle("pinned", index < this.plan.pinned);
				label.classList.toggle("cursor", keyboard && index === this.cursor);
				if (lane.filter) label.ariaPressed = String(this.view.has(lane.filter));
				return label;
			});
		// Taking out a label that is being pressed would lose the click.
		const { children } = this.labels;
		if (children.length !== labels.length || labels.some((label, i) => label !== children[i]))
			fill(this.labels, labels);
	}

	paint() {
		const width = this.canvas.clientWidth;
		if (!width) return;
		this.screen.style.height = `${this.scroller.clientHeight}px`;
		const indexes = this.inSight();
		const { series } = this.view.palette;
		const colours = {
			fills: series.map(({ colour }) => themed(colour)),
			inks: series.map(({ ink }) => themed(ink)),
			well: themed("--well"),
			life: themed("--kind-other"),
			card: themed("--card"),
			mark: themed("--alarm"),
		};
		const pen = freshPen(this.canvas);
		pen.font = `11px ${themed("--monospace")}`;
		pen.textBaseline = "middle";
		const { arrows, leftOut } = placeWakeUps(this);
		for (const index of indexes) {
			const arrowXs = index < this.plan.pinned ? [] : crossings(arrows, this.topOf(index));
			pen.save();
			pen.translate(0, this.topOf(index));
			pen.clearRect(0, 0, width, LANE_PX);
			this.partsOf(this.plan.lanes[index]).picture.paint(pen, width, colours, arrowXs);
			pen.restore();
		}
		this.paintRange(pen, this.dragged ?? this.view.range);
		this.paintTrigger(pen);
		paintWakeUps(pen, this, arrows);
		this.hiddenArrows = leftOut;
		if (!this.words) this.say("");
		this.placeLabels(indexes);
		fillAxis(this.axis, this.view, width);
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Span | null} range
	 */
	paintRange(pen, range) {
		if (!range) return;
		const { clientWidth: width, clientHeight: height } = this.canvas;
		const [left, right] = [range.fromNs, range.toNs].map((ns) =>
			Math.max(-2, Math.min(width + 2, this.xOf(ns))),
		);
		pen.fillStyle = themed("--veil");
		pen.fillRect(0, 0, left, height);
		pen.fillRect(right, 0, width + 2 - right, height);
		pen.fillStyle = themed("--accent");
		for (const x of [left, right]) pen.fillRect(Math.round(x) - 1, 0, 2, height);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintTrigger(pen) {
		const x = Math.round(this.xOf(this.view.stall?.trigger_ns ?? -Infinity));
		if (!(x >= 0 && x <= this.canvas.clientWidth)) return;
		pen.fillStyle = themed("--text");
		pen.fill(new Path2D(`M${x - 5} 0h10l-5 7z`));
	}
}

/**
 * @param {View} view
 * @param {string} title
 * @param {() => Plan} makePlan
 * @param {Topic[]} topics on which the plan may change
 */
export function timelineCard(view, title, makePlan, topics) {
	const { legend, axis, scroller, status } = new Timeline(view, makePlan, topics);
	const made = card(title, [legend], axis, scroller, status);
	made.classList.add("timeline");
	return made;
}
