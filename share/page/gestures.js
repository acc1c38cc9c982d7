// What the pointer, the wheel and the keys do to a timeline.

import { writeAddress } from "./address.js";
import { Bars } from "./bars.js";
import { onKeys, tooltip } from "./dom.js";
import { LANE_PX } from "./lanes.js";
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
 * @param {(moved: boolean) => void} release
 */
function dragInLanes(timeline, press, release) {
	const { view, canvas } = timeline;
	const { window } = view;
	const pans = press.shiftKey || press.button === 1;
	/** @param {PointerEvent} event */
	const follow = (event) => {
		const range = spanBetween(timeline, press, event);
		if (pans) pan(view, window, (press.clientX - event.clientX) / canvas.clientWidth);
		else if (range.fromNs < range.toNs) view.select(range, `drag ${press.timeStamp}`);
	};
	if (press.button <= 1) followPress(press, follow, release);
}

/**
 * The selected range, if it has that time and is not what the window already shows.
 * @param {View} view
 * @param {number} timeNs
 */
function rangeToZoomTo(view, timeNs) {
	const { range } = view;
	const [span, zoom, stall] = [view.get("span"), view.get("zoom"), view.stallChanges()];
	const isShown = zoom === span || (span === stall?.span && zoom === stall.zoom);
	return range && !isShown && timeNs >= range.fromNs && timeNs <= range.toNs ? range : null;
}

/**
 * Selects what is under the pointer. Returns what a second click is to do: zoom to the range that
 * was under the pointer before this click, or else to the bar.
 * @param {Timeline} timeline
 * @param {MouseEvent} click
 */
function clickLane(timeline, click) {
	const { view, canvas } = timeline;
	const { address } = view;
	const [lane, timeNs] = [timeline.laneAt(click.offsetY), timeline.timeAt(click.clientX)];
	const bar = lane && timeline.partsOf(lane).picture.barAt(timeNs, canvas.clientWidth);
	const range = rangeToZoomTo(view, timeNs);
	const gesture = `click ${click.timeStamp}`;

	if (lane) timeline.cursor = timeline.plan.lanes.indexOf(lane);
	const changes = bar && lane.pick?.(bar);
	if (changes) view.set(changes, gesture);
	else if (!bar && lane?.filter)
		view.toggle(lane.filter, click.shiftKey || click.ctrlKey, gesture);

	return () => {
		if ((range || !bar) && view.show(address)) writeAddress(address, gesture);
		const target = range ?? bar;
		if (target) view.zoom(target, gesture);
	};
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

	// The wheel alone scrolls, as on the rest of the page. A pinch comes as Ctrl with the wheel.
	if (!pans && !event.ctrlKey && !event.metaKey) return;
	event.preventDefault();
	tooltip(event);
	if (pans) pan(view, view.window, (across || down) / timeline.canvas.clientWidth);
	else zoomAround(view, timeline.timeAt(event.clientX), 2 ** (down / WHEEL_PX_TO_DOUBLE));
}

/** @param {Timeline} timeline */
export function listenToPointer(timeline) {
	const { view, canvas, axis } = timeline;
	let wasDragged = false;
	/** @type {(() => void) | undefined} */
	let secondClick;
	canvas.addEventListener("pointerdown", (press) =>
		dragInLanes(timeline, press, (moved) => (wasDragged = moved)),
	);
	canvas.addEventListener("click", (click) => {
		if (wasDragged) secondClick = undefined;
		else if (click.detail === 2) secondClick?.();
		else secondClick = clickLane(timeline, click);
	});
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
 * Selects the bar after the selected one, or before it, and brings it into sight.
 * @param {Timeline} timeline
 * @param {1 | -1} step
 * @param {boolean} bySlice also to those that are too short to draw
 */
function stepThroughBars(timeline, step, bySlice) {
	const { view, canvas } = timeline;
	const { window } = view;
	const lane = timeline.plan.lanes[timeline.cursor];
	if (!lane) return;
	const { picture } = timeline.partsOf(lane);
	const bars = bySlice ? new Bars(picture.index, 0) : picture.bars(canvas.clientWidth);
	const at = bars.firstEndingAfter((view.range ?? window).fromNs);
	const here = bars.at(at);
	const isSelected = here && view.spanText(here) === view.get("span");
	const bar = bars.at(at + (isSelected || step < 0 ? step : 0));
	const changes = bar && lane.pick?.(bar);
	if (!changes) return;

	view.set(changes);
	timeline.say(timeline.describe(lane, bar).filter(Boolean).join(" \u00b7 "));
	if (bar.toNs <= window.fromNs || bar.fromNs >= window.toNs)
		pan(view, window, (bar.fromNs - window.fromNs) / (window.toNs - window.fromNs) - 0.5);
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
		n: ({ shiftKey }) => stepThroughBars(timeline, 1, shiftKey),
		p: ({ shiftKey }) => stepThroughBars(timeline, -1, shiftKey),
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
