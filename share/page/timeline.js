// Lanes over a time axis, on which a range is selected by dragging or with the keyboard. What a
// lane is, a CPU or a thread, is the caller's plan. Only the lanes in sight are drawn.

import { button, card, element, fill, onKeys, onWidth, swatch, tooltip } from "./dom.js";
import { formatDuration } from "./format.js";
import { paintLane } from "./lanes.js";

/** @import { Series } from "./lanes.js" */
/** @import { Context } from "./profile.js" */
/** @import { Span } from "./tally.js" */
/** @import { Filter, View } from "./view.js" */

/**
 * @typedef {Span & {kind: "stall" | "trigger", label: string}} Mark
 *
 * @typedef {object} Lane
 * @property {string} label
 * @property {Filter} filter what a click on it selects
 * @property {number} [indent]
 * @property {string} [title] more about it, shown on hovering over the label
 * @property {number} [fromNs] when it began, if not with the session
 * @property {number} [toNs]
 * @property {Mark[]} [marks]
 *
 * @typedef {object} Plan
 * @property {string} title
 * @property {Lane[]} lanes
 * @property {(context: Context, timeNs: number) => number} laneOf an index of lanes, or -1
 * @property {(Series & {filter?: Filter})[]} series
 * @property {(context: Context) => number} seriesOf an index of series
 */

const DRAG_LEAST_PX = 4;
const KEY_STEPS = 50;

class Timeline {
	axis = element("div", { class: "axis" });
	/** For each lane, its samples. @type {number[][]} */
	rows = [];
	/** @type {number[]} */
	seriesOf = [];
	/** The lanes in sight, each with what is under a given x. */
	inSight = /** @type {Map<number, ReturnType<typeof paintLane>>} */ (new Map());

	/**
	 * @param {View} view
	 * @param {Plan} plan
	 */
	constructor(view, plan) {
		this.view = view;
		this.plan = plan;
		this.lanes = plan.lanes.map((lane, index) => this.makeLane(lane, index));
		this.list = fill(
			element("div", {
				class: "lanes",
				tabindex: "0",
				role: "group",
				"aria-label":
					"Arrow keys move the selected range, and with Shift resize it. Escape clears it.",
			}),
			this.lanes.map(({ row }) => row),
		);
		this.sortIntoLanes();
		this.watchSight();
		this.listenToKeys();
		view.on(["event"], () => this.sortIntoLanes());
		view.on(["event", "window", "theme"], () => this.paint());
		view.on(["selection"], () => this.inSight.forEach((_, index) => this.showSelection(index)));
		onWidth(this.axis, () => this.paint());
	}

	/**
	 * @param {Lane} lane
	 * @param {number} index
	 */
	makeLane(lane, index) {
		const label = button(
			{ title: lane.title },
			() => this.view.toggle(lane.filter),
			lane.label,
		);
		const canvas = element("canvas");
		const overlay = element("div", { class: "overlay" });
		const range = element("div", { class: "range" });
		const veil = element("div", { class: "veil" }, range);
		const life = element("div", { class: "life" });
		const track = element("div", { class: "track" }, life, canvas, veil, overlay);
		const row = element(
			"div",
			{ class: lane.marks?.length ? "lane marked" : "lane" },
			label,
			track,
		);

		label.style.paddingLeft = `${6 + 10 * Math.min(lane.indent ?? 0, 8)}px`;
		track.addEventListener("pointerdown", (event) => this.drag(event, track, lane));
		track.addEventListener("mousemove", (event) => this.hover(event, track, index));
		track.addEventListener("mouseleave", (event) => tooltip(event));
		return { row, label, canvas, overlay, range, life };
	}

	sortIntoLanes() {
		const { profile, samples, event } = this.view;
		const present = new Set(this.view.contexts);

		this.seriesOf = profile.contexts.map((each) =>
			present.has(each) ? this.plan.seriesOf(each) : 0,
		);
		this.rows = this.lanes.map(() => []);
		for (let row = 0; row < samples.context.length; row++) {
			const context = profile.contexts[samples.context[row]];
			const lane =
				context.event === event ? this.plan.laneOf(context, samples.timeNs[row]) : -1;
			if (lane >= 0) this.rows[lane].push(row);
		}
	}

	watchSight() {
		/** @type {Map<Element, number>} */
		const indexOf = new Map(this.lanes.map(({ row }, index) => [row, index]));
		const observer = new IntersectionObserver(
			(entries) => {
				for (const { target, isIntersecting } of entries) {
					const index = indexOf.get(target) ?? 0;
					if (!isIntersecting) this.inSight.delete(index);
					else if (this.axis.firstChild) this.paintOne(index);
					else this.inSight.set(index, () => []); // The first paint() is still to come.
				}
			},
			{ root: this.list, rootMargin: "100px" },
		);
		for (const { row } of this.lanes) observer.observe(row);
	}

	listenToKeys() {
		/** @type {(fromSteps: number, toSteps: number) => () => void} */
		const nudge = (fromSteps, toSteps) => () => {
			const { window, range, filter } = this.view;
			const stepNs = (window.toNs - window.fromNs) / KEY_STEPS;
			const fromNs = range ? range.fromNs + fromSteps * stepNs : window.fromNs;
			const toNs = range ? range.toNs + toSteps * stepNs : fromNs + 5 * stepNs;
			const inside = fromNs > window.fromNs - stepNs && toNs < window.toNs + stepNs;
			if (inside && toNs - fromNs > stepNs / 2) this.view.select(filter, { fromNs, toNs });
		};
		onKeys(this.list, {
			ArrowLeft: nudge(-1, -1),
			ArrowRight: nudge(1, 1),
			"Shift+ArrowLeft": nudge(0, -1),
			"Shift+ArrowRight": nudge(0, 1),
			Escape: () => this.view.clear(),
		});
	}

	/**
	 * @param {HTMLElement} track
	 * @param {number} clientX
	 */
	timeAt(track, clientX) {
		const { left, width } = track.getBoundingClientRect();
		const { fromNs, toNs } = this.view.window;
		return fromNs + (toNs - fromNs) * Math.max(0, Math.min(1, (clientX - left) / width));
	}

	/**
	 * A press that moves selects a range, and one that does not selects the lane.
	 * @param {PointerEvent} press
	 * @param {HTMLElement} track
	 * @param {Lane} lane
	 */
	drag(press, track, lane) {
		if (press.button) return;
		const done = new AbortController();
		const until = { signal: done.signal };
		let moved = false;
		/** @param {PointerEvent} event */
		const follow = ({ clientX }) => {
			moved ||= Math.abs(clientX - press.clientX) >= DRAG_LEAST_PX;
			const times = [press.clientX, clientX].map((x) => this.timeAt(track, x));
			const range = { fromNs: Math.min(...times), toNs: Math.max(...times) };
			if (moved && range.fromNs < range.toNs) this.view.select(this.view.filter, range);
		};

		track.setPointerCapture(press.pointerId);
		track.addEventListener("pointermove", follow, until);
		track.addEventListener("pointerup", () => moved || this.view.toggle(lane.filter), until);
		track.addEventListener("lostpointercapture", () => done.abort(), until);
	}

	/**
	 * @param {MouseEvent} event
	 * @param {HTMLElement} track
	 * @param {number} index
	 */
	hover(event, track, index) {
		if (event.buttons) return tooltip(event);
		const sinceNs = this.timeAt(track, event.clientX) - (this.view.span?.fromNs ?? 0);
		const parts =
			this.inSight.get(index)?.(event.clientX - track.getBoundingClientRect().left) ?? [];
		const lines = parts.map(({ label, colour, part }) =>
			element("span", {}, swatch(colour), `${label} ${Math.round(100 * part)}%`),
		);
		const heading = `${this.plan.lanes[index].label} at ${formatDuration(sinceNs)}`;
		tooltip(event, heading, ...(lines.length ? lines : ["no samples"]));
	}

	/**
	 * @param {HTMLElement} target
	 * @param {Span} span
	 */
	place(target, { fromNs, toNs }) {
		const { window } = this.view;
		/** @param {number} ns */
		const percent = (ns) =>
			Math.max(
				0,
				Math.min(100, (100 * (ns - window.fromNs)) / (window.toNs - window.fromNs)),
			);
		target.hidden = toNs < window.fromNs || fromNs > window.toNs;
		target.style.left = `${percent(fromNs)}%`;
		target.style.width = `${percent(toNs) - percent(fromNs)}%`;
		target.classList.toggle("late", percent(fromNs) > 88);
		return target;
	}

	/** @param {number} index */
	showSelection(index) {
		const { label, range } = this.lanes[index];
		const { filter } = this.plan.lanes[index];
		label.ariaPressed = String(Object.keys(filter).length > 0 && this.view.isSelected(filter));
		if (this.view.range) this.place(range, this.view.range);
		else range.hidden = true;
	}

	/** @param {number} index */
	paintOne(index) {
		const { canvas, overlay, life } = this.lanes[index];
		const { fromNs = -Infinity, toNs = Infinity, marks = [] } = this.plan.lanes[index];
		/** @param {Mark} mark */
		const draw = (mark) =>
			element("div", { class: mark.kind }, element("span", {}, mark.label));

		this.inSight.set(
			index,
			paintLane(canvas, this.view, this.rows[index], this.plan.series, this.seriesOf),
		);
		this.place(life, { fromNs, toNs });
		fill(
			overlay,
			marks.map((mark) => this.place(draw(mark), mark)),
		);
		this.showSelection(index);
	}

	paint() {
		const { window, span } = this.view;
		const originNs = span?.fromNs ?? 0;
		const roughNs = ((window.toNs - window.fromNs) * 90) / Math.max(this.axis.clientWidth, 90);
		const power = 10 ** Math.floor(Math.log10(roughNs));
		const stepNs = power * ([1, 2, 5].find((times) => times * power >= roughNs) ?? 10);
		const decimals = Math.max(0, Math.min(9, Math.ceil(-Math.log10(stepNs / 1e9) - 1e-9)));
		const first = Math.ceil((window.fromNs - originNs) / stepNs);
		// The last label needs room to its right.
		const count = Math.floor((window.toNs - roughNs / 2 - originNs) / stepNs) - first + 1;

		const ticks = Array.from({ length: count }, (_, i) => {
			const sinceNs = (first + i) * stepNs;
			const tick = element("span", {}, `${(sinceNs / 1e9).toFixed(decimals)}\u00a0s`);
			return this.place(tick, { fromNs: originNs + sinceNs, toNs: originNs + sinceNs });
		});
		fill(this.axis, ticks);
		this.inSight.forEach((_, index) => this.paintOne(index));
	}
}

/**
 * @param {View} view
 * @param {Plan} plan
 */
export function timeline(view, plan) {
	const { axis, list } = new Timeline(view, plan);
	const legend = plan.series.map(({ label, colour, filter }) => {
		if (!filter) return element("span", {}, swatch(colour), label);
		const made = button(
			{ "aria-pressed": "false" },
			() => view.toggle(filter),
			swatch(colour),
			label,
		);
		view.on(["selection"], () => (made.ariaPressed = String(view.isSelected(filter))));
		return made;
	});
	const made = card(plan.title, [element("div", { class: "legend" }, ...legend)], list, axis);
	made.classList.add("timeline");
	return made;
}
