// The picture in one lane of a timeline: for each slice of time, how much of it each series filled.

import { freshPen, themed } from "./dom.js";

/** @import { View } from "./view.js" */
/** @typedef {{label: string, colour: string}} Series colour names a custom property */

const SLICE_PX = 2;

/**
 * How long one sample stands for: by the frequency, or failing that by the usual gap.
 * @param {View} view
 * @param {number[]} rows
 */
function periodOf({ session, samples }, rows) {
	if (session.frequency_hz) return 1e9 / session.frequency_hz;
	const gaps = rows
		.slice(1, 1000)
		.map((row, i) => samples.timeNs[row] - samples.timeNs[rows[i]])
		.filter((gap) => gap > 0);
	return gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 1e6;
}

/**
 * Slice by slice, the part that each series covers.
 * @param {View} view
 * @param {number[]} rows
 * @param {number[]} seriesOf for each context
 * @param {number} seriesCount
 * @param {number} sliceCount
 */
function coverage(view, rows, seriesOf, seriesCount, sliceCount) {
	const { timeNs, amount, context } = view.samples;
	const { fromNs, toNs } = view.window;
	const slicesPerNs = sliceCount / (toNs - fromNs);
	const periodNs = view.unit === "ns" ? 0 : periodOf(view, rows);
	const covered = new Float32Array(sliceCount * seriesCount);

	for (const row of rows) {
		const start = (timeNs[row] - fromNs) * slicesPerNs;
		const end = Math.min(sliceCount, start + (periodNs || amount[row]) * slicesPerNs);
		for (let slice = Math.max(0, Math.floor(start)); slice < end; slice++) {
			const part = Math.min(end, slice + 1) - Math.max(start, slice);
			covered[slice * seriesCount + seriesOf[context[row]]] += part;
		}
	}
	return covered;
}

/**
 * Returns a function that tells which series fill the slice at x, and by what part.
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 * @param {number[]} rows the lane's samples
 * @param {Series[]} series
 * @param {number[]} seriesOf for each context
 */
export function paintLane(canvas, view, rows, series, seriesOf) {
	const pen = freshPen(canvas);
	const { clientWidth: width, clientHeight: height } = canvas;
	const sliceCount = Math.ceil(width / SLICE_PX);
	const covered = coverage(view, rows, seriesOf, series.length, sliceCount);
	const colours = series.map(({ colour }) => themed(colour));
	/** @param {number} slice */
	const partsOf = (slice) => {
		const parts = covered.subarray(slice * series.length, (slice + 1) * series.length);
		// Samples come a little early and late; that is no gap, and no excess.
		const sum = parts.reduce((a, b) => a + b, 0);
		return sum > 0.9 ? parts.map((part) => part / sum) : parts;
	};

	for (let slice = 0; slice < sliceCount; slice++) {
		let y = height;
		partsOf(slice).forEach((part, i) => {
			if (!part) return;
			y -= part * height;
			pen.fillStyle = colours[i];
			pen.fillRect(slice * SLICE_PX, y, SLICE_PX, Math.max(part * height, 0.5));
		});
	}
	return (/** @type {number} */ x) =>
		[...partsOf(Math.floor(x / SLICE_PX))]
			.map((part, i) => ({ ...series[i], part }))
			.filter(({ part }) => part > 0);
}
