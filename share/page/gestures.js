// What the pointer, the wheel and the keys do to a timeline.

import { onKeys, tooltip } from "./dom.js";
import { LANE_PX } from "./lanes.js";
import { firstEndingAfter } from "./slices.js";
import { NARROWEST_WINDOW_NS } from "./view.js";

/** @import { Span } from "./tally.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { View } from "./view.js" */

const DRAG_LEAST_PX = 4;
const WHEEL_PX_TO_DOUBLE = 200;
const WHEEL_LINE_PX = 40;

/** A key moves the range by one of so many parts of the window, and the window by ten. */
const KEY_STEPS = 50;
const KEY_ZOOM = 1.5;

/**
 * @param {View} view
 * @param {number} fixedNs stays where it is
 * @param {number} factor of the window's length
 */
function zoomAround(view, fixedNs, factor) {
	const { fromNs, toNs } = view.window;
	const least = Math.max(factor, NARROWEST_WINDOW_NS / (toNs - fromNs));
	const scaled = (/** @type {number} */ ns) => fixedNs + (ns - fixedNs) * least;
	view.zoom({ fromNs: scaled(fromNs), toNs: scaled(toNs) }, "zoom");
}

/**
 * @param {View} view
 * @param {Span} window
 * @param {number} part of its length
 */
function pan(view, { fromNs, toNs }, part) {
	const ns = Math.round(part * (toNs - fromNs));
	view.zoom({ fromNs: fromNs + ns, toNs: toNs + ns }, "zoom");
}

/**
 * Calls follow while a press is dragged, and then release with whether it was.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} follow
 * @param {(moved: boolean) => void} release
 */
function followPress(press, follow, release) {
	const target = /** @type {HTMLElement} */ (press.currentTarget);
	const done = new AbortController();
	const until = { signal: done.signal };
	let moved = false;
	/** @param {PointerEvent} event */
	const move = (event) => {
		moved ||= Math.abs(event.clientX - press.clientX) >= DRAG_LEAST_PX;
		if (moved) follow(event);
	};
	target.setPointerCapture(press.pointerId);
	target.addEventListener("pointermove", move, until);
	target.addEventListener("pointerup", () => release(moved), until);
	target.addEventListener("lostpointercapture", () => done.abort(), until);
}

/**
 * @param {Timeline} timeline
 * @param {PointerEvent[]} events
 */
function spanBetween(timeline, ...events) {
	const times = events.map(({ clientX }) => timeline.timeAt(clientX));
	return { fromNs: Math.min(...times), toNs: Math.max(...times) };
}

/**
 * @param {Timeline} timeline
 * @param {PointerEvent} press
 */
function pressLane(timeline, press) {
	const { view, canvas } = timeline;
	const { window } = view;
	const lane = timeline.laneAt(press.offsetY);
	const slice = lane && timeline.partsOf(lane).picture.sliceAt(timeline.timeAt(press.clientX));
	const pans = press.shiftKey || press.button === 1;

	if (press.button > 1) return;
	followPress(
		press,
		(event) => {
			const range = spanBetween(timeline, press, event);
			if (pans) pan(view, window, (press.clientX - event.clientX) / canvas.clientWidth);
			else if (range.fromNs < range.toNs) view.select(range, `drag ${press.timeStamp}`);
		},
		(moved) => {
			if (moved || press.button) return;
			if (slice) lane.select?.(slice);
			else if (lane?.filter) view.toggle(lane.filter, press.shiftKey || press.ctrlKey);
		},
	);
}

/**
 * @param {Timeline} timeline
 * @param {WheelEvent} event
 */
function turnWheel(timeline, event) {
	const { view } = timeline;
	const [across, down] = [event.deltaX, event.deltaY].map(
		(delta) => delta * (event.deltaMode ? WHEEL_LINE_PX : 1),
	);
	const pans = event.shiftKey || Math.abs(across) > Math.abs(down);

	// With nothing left to zoom out to, the wheel scrolls.
	if (!pans && down > 0 && view.window === view.span) return;
	event.preventDefault();
	tooltip(event);
	if (pans) pan(view, view.window, (across || down) / timeline.canvas.clientWidth);
	else zoomAround(view, timeline.timeAt(event.clientX), 2 ** (down / WHEEL_PX_TO_DOUBLE));
}

/** @param {Timeline} timeline */
export function listenToPointer(timeline) {
	const { view, canvas, axis } = timeline;
	canvas.addEventListener("pointerdown", (press) => pressLane(timeline, press));
	canvas.addEventListener("dblclick", () => view.range && view.zoom(view.range));
	canvas.addEventListener("mouseleave", (event) => tooltip(event));
	canvas.addEventListener("mousemove", (event) => {
		const lane = !event.buttons && timeline.laneAt(event.offsetY);
		tooltip(
			event,
			...(lane ? timeline.describeTime(lane, timeline.timeAt(event.clientX)) : []),
		);
	});
	for (const target of /** @type {HTMLElement[]} */ ([canvas, axis])) {
		target.addEventListener("wheel", (event) => turnWheel(timeline, event), { passive: false });
	}
	axis.addEventListener("pointerdown", (press) => {
		/** @param {Span | null} span */
		const show = (span) => {
			timeline.dragged = span;
			timeline.paint();
		};
		followPress(
			press,
			(event) => show(spanBetween(timeline, press, event)),
			() => {
				if (timeline.dragged) view.zoom(timeline.dragged);
				show(null);
			},
		);
	});
}

/**
 * @param {Timeline} timeline
 * @param {number} step in lanes
 */
function moveCursor(timeline, step) {
	const { plan, scroller } = timeline;
	const cursor = (timeline.cursor = Math.max(
		0,
		Math.min(plan.lanes.length - 1, timeline.cursor + step),
	));
	const least = (cursor + 1) * LANE_PX - scroller.clientHeight;
	scroller.scrollTop = Math.min(
		(cursor - plan.pinned) * LANE_PX,
		Math.max(scroller.scrollTop, least),
	);
	timeline.say(plan.lanes[cursor]?.title ?? plan.lanes[cursor]?.label ?? "");
	timeline.paint();
}

/**
 * Selects the slice after the selected one, or before it, and brings it into sight.
 * @param {Timeline} timeline
 * @param {1 | -1} step
 */
function stepThroughSlices(timeline, step) {
	const { view } = timeline;
	const lane = timeline.plan.lanes[timeline.cursor];
	const slices = lane ? timeline.partsOf(lane).picture.slices : [];
	const { fromNs, toNs } = view.range ?? view.window;
	const at = firstEndingAfter(slices, fromNs);
	const isSelected = slices[at]?.fromNs === fromNs && slices[at].toNs === toNs;
	const slice = slices[at + (isSelected || step < 0 ? step : 0)];
	if (!slice) return;

	const { window } = view;
	lane.select?.(slice);
	timeline.say(timeline.describe(lane, slice).filter(Boolean).join(" \u00b7 "));
	if (slice.toNs <= window.fromNs || slice.fromNs >= window.toNs)
		pan(view, window, (slice.fromNs - window.fromNs) / (window.toNs - window.fromNs) - 0.5);
}

/** @param {Timeline} timeline */
export function listenToKeys(timeline) {
	const { view, scroller } = timeline;
	/** @type {(fromSteps: number, toSteps: number) => () => void} */
	const nudge = (fromSteps, toSteps) => () => {
		const { window, range, span } = view;
		const stepNs = (window.toNs - window.fromNs) / KEY_STEPS;
		const fromNs = range ? range.fromNs + fromSteps * stepNs : window.fromNs;
		const toNs = range ? range.toNs + toSteps * stepNs : fromNs + 5 * stepNs;
		const inside = span && fromNs > span.fromNs - stepNs && toNs < span.toNs + stepNs;
		if (inside && toNs - fromNs > stepNs / 2) view.select({ fromNs, toNs }, "nudge");
	};
	/** @param {number} factor */
	const zoom = (factor) => () => {
		const { window, range } = view;
		const middles = [range ?? window, window].map(({ fromNs, toNs }) => (fromNs + toNs) / 2);
		zoomAround(view, middles.find((ns) => ns > window.fromNs && ns < window.toNs) ?? 0, factor);
	};
	/** @param {boolean} keepsOthers */
	const pick = (keepsOthers) => () => {
		const filter = timeline.plan.lanes[timeline.cursor]?.filter;
		if (filter) view.toggle(filter, keepsOthers);
	};
	const page = () => Math.floor(scroller.clientHeight / LANE_PX) - timeline.plan.pinned;

	onKeys(scroller, {
		ArrowUp: () => moveCursor(timeline, -1),
		ArrowDown: () => moveCursor(timeline, 1),
		PageUp: () => moveCursor(timeline, -page()),
		PageDown: () => moveCursor(timeline, page()),
		Home: () => moveCursor(timeline, -Infinity),
		End: () => moveCursor(timeline, Infinity),
		Enter: pick(false),
		"Shift+Enter": pick(true),
		n: () => stepThroughSlices(timeline, 1),
		p: () => stepThroughSlices(timeline, -1),
		ArrowLeft: nudge(-1, -1),
		ArrowRight: nudge(1, 1),
		"Shift+ArrowLeft": nudge(0, -1),
		"Shift+ArrowRight": nudge(0, 1),
		...Object.fromEntries(["w", "+", "="].map((key) => [key, zoom(1 / KEY_ZOOM)])),
		...Object.fromEntries(["s", "-"].map((key) => [key, zoom(KEY_ZOOM)])),
		a: () => pan(view, view.window, -10 / KEY_STEPS),
		d: () => pan(view, view.window, 10 / KEY_STEPS),
		z: () => view.range && view.zoom(view.range),
		Escape: () => view.widen(),
	});
}
