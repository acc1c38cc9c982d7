// The arrows of a timeline, each from the lane of a waker to that of the thread that it woke.

import { themed } from "./dom.js";
import { LANE_PX } from "./lanes.js";

/** @import { Timeline } from "./timeline.js" */

/** More than one to so many pixels would hide the lanes. */
const ARROW_ROOM_PX = 20;
const ARROW_HEAD_PX = 7;

/** @typedef {{x: number, tail: number, head: number}} Arrow in pixels */

/**
 * The arrows to draw, and how many of those in sight are left out for want of room.
 * @param {Timeline} timeline
 */
export function placeWakeUps({ canvas, scroller, plan, view }) {
	const { clientWidth: width, clientHeight: height } = canvas;
	const { scrollTop } = scroller;
	const { fromNs, toNs } = view.window;
	const top = plan.pinned * LANE_PX;
	/** Of a lane out of sight, just past the edge. @param {number} index */
	const yOf = (index) =>
		Math.max(top - LANE_PX, Math.min(height + LANE_PX, (index + 0.5) * LANE_PX - scrollTop));
	/** @param {number} index */
	const isInSight = (index) => yOf(index) > top && yOf(index) < height;

	const all = plan.wakeUps.filter(
		({ timeNs, from, to }) =>
			timeNs >= fromNs && timeNs <= toNs && (isInSight(from) || isInSight(to)),
	);
	const whole = all.filter(({ from, to }) => isInSight(from) && isInSight(to));
	const drawn = [all, whole].find(({ length }) => length <= width / ARROW_ROOM_PX) ?? [];
	const arrows = drawn.map(({ timeNs, from, to }) => ({
		x: Math.round((width * (timeNs - fromNs)) / (toNs - fromNs)) + 0.5,
		tail: yOf(from),
		head: yOf(to),
	}));
	return { arrows: arrows.sort((a, b) => a.x - b.x), leftOut: all.length - drawn.length };
}

/**
 * Where the arrows cross the lane whose top is at y.
 * @param {Arrow[]} arrows
 * @param {number} y
 */
export function crossings(arrows, y) {
	return arrows
		.filter(({ tail, head }) => Math.min(tail, head) < y + LANE_PX && Math.max(tail, head) > y)
		.map(({ x }) => x);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Timeline} timeline
 * @param {Arrow[]} placed
 */
export function paintWakeUps(pen, { canvas, plan }, placed) {
	const arrows = new Path2D();
	for (const { x, tail, head } of placed) {
		const neck = head - Math.sign(head - tail) * ARROW_HEAD_PX;
		arrows.moveTo(x + 2, tail);
		arrows.arc(x, tail, 2, 0, 2 * Math.PI);
		arrows.addPath(
			new Path2D(`M${x} ${tail}V${neck}h-3.5L${x} ${head}L${x + 3.5} ${neck}H${x}`),
		);
	}

	pen.beginPath();
	pen.rect(0, plan.pinned * LANE_PX, canvas.clientWidth, canvas.clientHeight);
	pen.clip();
	pen.lineJoin = "round";
	// An outline sets them off from any colour.
	for (const [colour, lineWidth] of Object.entries({ "--card": 3, "--text": 1 })) {
		Object.assign(pen, { strokeStyle: themed(colour), fillStyle: themed(colour), lineWidth });
		pen.stroke(arrows);
		pen.fill(arrows);
	}
}
