// The scale of a timeline, in the unit that suits its zoom.

import { element, fill } from "./dom.js";

/** @import { View } from "./view.js" */

const TICK_PX = 110;

/**
 * A time since the stall or the session began, to at least the given precision.
 * @param {View} view
 * @param {number} timeNs
 * @param {number} stepNs
 */
export function formatTime({ originNs, window }, timeNs, stepNs) {
	const furthestNs = Math.max(originNs - window.fromNs, window.toNs - originNs);
	const [unitNs, unit] =
		furthestNs >= 2e9 ? [1e9, "s"] : furthestNs >= 2e6 ? [1e6, "ms"] : [1e3, "\u00b5s"];
	const decimals = Math.max(0, Math.ceil(Math.log10(unitNs / Math.max(1, stepNs)) - 1e-9));
	const figure = (Math.abs(timeNs - originNs) / unitNs).toFixed(decimals);
	return `${timeNs < originNs && Number(figure) ? "\u2212" : ""}${figure}\u00a0${unit}`;
}

/**
 * @param {HTMLElement} axis
 * @param {View} view
 * @param {number} width
 */
export function fillAxis(axis, view, width) {
	const { fromNs, toNs } = view.window;
	const tickPx = Math.max(TICK_PX / 2, Math.min(TICK_PX, width / 5));
	const roughNs = ((toNs - fromNs) * tickPx) / Math.max(width, tickPx);
	const power = 10 ** Math.floor(Math.log10(roughNs));
	const stepNs = power * ([1, 2, 5].find((times) => times * power >= roughNs) ?? 10);
	const first = Math.ceil((fromNs - view.originNs) / stepNs);
	// The last label needs room to its right.
	const count = Math.floor((toNs - roughNs / 2 - view.originNs) / stepNs) - first + 1;

	const ticks = Array.from({ length: count }, (_, i) => {
		const timeNs = view.originNs + (first + i) * stepNs;
		const tick = element("span", {}, formatTime(view, timeNs, stepNs));
		tick.style.left = `${(width * (timeNs - fromNs)) / (toNs - fromNs)}px`;
		return tick;
	});
	fill(axis, ticks);
}
