// The picture in one lane of a timeline. Each column of pixels is divided among what filled its
// time, so that a thousand short interrupts look as small as they were.

import { firstEndingAfter, sliceLabel } from "./slices.js";

/** @import { Series } from "./palette.js" */
/** @import { Slice } from "./slices.js" */
/** @import { Span } from "./tally.js" */
/** @import { Filter, View } from "./view.js" */

/**
 * @typedef {object} Lane
 * @property {string} label
 * @property {string} [title] more about it, shown on hovering over the label
 * @property {number} [indent]
 * @property {Filter} [filter] what a click on the label selects
 * @property {boolean} [ofThread]
 * @property {Span} [life] if it is not the session's
 * @property {Span[]} [underlined] in order
 * @property {() => Slice[]} [slices] in order of their ends
 * @property {() => number[]} [rows] samples, which show where there is no slice
 * @property {(slice: Slice) => void} [select] what a click on a slice does
 *
 * @typedef {{fromNs: Float64Array, toNs: Float64Array, series: Uint8Array}} Layer
 * @typedef {{fills: string[], inks: string[], well: string, life: string, card: string, mark: string}} Colours
 */

export const LANE_PX = 26;
const BAR_PX = LANE_PX - 4;
const SAMPLE_COLUMN_PX = 2;

/** A slice of this width is set off from its neighbour, and one of the next has its name. */
export const DISTINCT_PX = 3;
const NAMED_PX = 24;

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

/** @param {number} count */
function emptyLayer(count) {
	const [fromNs, toNs] = [new Float64Array(count), new Float64Array(count)];
	return { fromNs, toNs, series: new Uint8Array(count) };
}

/**
 * @param {View} view
 * @param {number[]} rows
 */
function layerOfRows(view, rows) {
	const { timeNs, amount, context } = view.samples;
	const lasts = !rows.length || view.profile.contexts[context[rows[0]]].unit === "ns";
	const periodNs = lasts ? 0 : periodOf(view, rows);
	const seriesOf = new Map();
	const layer = emptyLayer(rows.length);
	rows.forEach((row, i) => {
		const id = context[row];
		if (!seriesOf.has(id))
			seriesOf.set(id, view.palette.indexOfContext(view.profile.contexts[id]));
		layer.fromNs[i] = timeNs[row];
		layer.toNs[i] = timeNs[row] + (periodNs || amount[row]);
		layer.series[i] = seriesOf.get(id);
	});
	return layer;
}

/**
 * @param {View} view
 * @param {Slice[]} slices
 */
function layerOfSlices({ palette }, slices) {
	const layer = emptyLayer(slices.length);
	slices.forEach(({ fromNs, toNs, kind, name }, i) => {
		layer.fromNs[i] = fromNs;
		layer.toNs[i] = toNs;
		layer.series[i] = palette.indexOf(kind, name);
	});
	return layer;
}

/**
 * Column by column, the part that each series covers. Empty if nothing is in the window.
 * @param {Layer} layer
 * @param {Span} window
 * @param {number} columnCount
 * @param {number} seriesCount
 */
function coverage({ fromNs, toNs, series }, window, columnCount, seriesCount) {
	const columnsPerNs = columnCount / (window.toNs - window.fromNs);
	let covered = new Float32Array(0);
	for (let i = 0; i < series.length; i++) {
		if (toNs[i] <= window.fromNs || fromNs[i] >= window.toNs) continue;
		if (!covered.length) covered = new Float32Array(columnCount * seriesCount);
		const start = Math.max(0, (fromNs[i] - window.fromNs) * columnsPerNs);
		const end = Math.min(columnCount, (toNs[i] - window.fromNs) * columnsPerNs);
		for (let column = Math.floor(start); column < end; column++) {
			const part = Math.min(end, column + 1) - Math.max(start, column);
			covered[column * seriesCount + series[i]] += part;
		}
	}
	return covered;
}

/**
 * Samples come a little early and late; that is no gap, and no excess.
 * @param {Float32Array} covered
 * @param {number} at where a column starts
 * @param {number} seriesCount
 */
function wholeOfColumn(covered, at, seriesCount) {
	let sum = 0;
	for (let i = 0; i < seriesCount; i++) sum += covered[at + i];
	return sum > 0.9 ? sum : 1;
}

/**
 * As pixels, since a rectangle for each part of each column would take ten times as long.
 * @param {CanvasRenderingContext2D} pen
 * @param {Float32Array} covered
 * @param {number} width
 * @param {string[]} fills as #rrggbb
 */
function paintColumns(pen, covered, width, fills) {
	const count = fills.length;
	const columns = covered.length / count;
	if (!columns) return;
	const image = new ImageData(columns, BAR_PX);
	const pixels = new DataView(image.data.buffer);
	const rgba = fills.map((fill) => parseInt(`${fill.slice(1)}ff`, 16));

	for (let column = 0; column < columns; column++) {
		const whole = wholeOfColumn(covered, column * count, count);
		for (let i = 0, part = 0, y = 0; i < count; i++) {
			if (!covered[column * count + i]) continue;
			part += covered[column * count + i] / whole;
			// However little it had, it gets a pixel.
			y = Math.min(y, BAR_PX - 1);
			do pixels.setUint32(4 * ((BAR_PX - 1 - y) * columns + column), rgba[i]);
			while (++y < Math.round(part * BAR_PX));
		}
	}
	const strip = new OffscreenCanvas(columns, BAR_PX);
	strip.getContext("2d")?.putImageData(image, 0, 0);
	pen.imageSmoothingEnabled = false;
	pen.drawImage(strip, 0, 0, width, BAR_PX);
}

/** @type {(a: Slice, b: Slice) => boolean} */
const isSame = (a, b) => a.tid === b.tid && a.cpu === b.cpu && a.name === b.name;

export class LanePicture {
	/**
	 * @param {View} view
	 * @param {Lane} lane
	 */
	constructor(view, lane) {
		this.view = view;
		this.lane = lane;
		this.slices = lane.slices?.() ?? [];
		this.traced = layerOfSlices(view, this.slices);
		this.sampled = layerOfRows(view, lane.rows?.() ?? []);
	}

	/**
	 * @param {CanvasRenderingContext2D} pen with its origin at the lane's corner
	 * @param {number} width
	 * @param {Colours} colours
	 */
	paint(pen, width, colours) {
		const { window } = this.view;
		const { life = window, underlined = [] } = this.lane;
		const { fills } = colours;
		/** @type {(span: Span, y: number, height: number) => void} */
		const bar = (span, y, height) => {
			const [left, right] = this.edgesOf(span, width);
			if (span.toNs > window.fromNs) pen.fillRect(left, y, Math.max(2, right - left), height);
		};
		const columns = Math.ceil(width / SAMPLE_COLUMN_PX);

		pen.translate(0, (LANE_PX - BAR_PX) / 2);
		pen.fillStyle = this.lane.life ? colours.life : colours.well;
		bar(life, 0, BAR_PX);
		pen.globalAlpha = this.slices.length ? 0.45 : 1;
		paintColumns(pen, coverage(this.sampled, window, columns, fills.length), width, fills);
		pen.globalAlpha = 1;
		paintColumns(pen, coverage(this.traced, window, width, fills.length), width, fills);
		this.paintNames(pen, width, colours);
		pen.fillStyle = colours.mark;
		for (
			let i = firstEndingAfter(underlined, window.fromNs);
			underlined[i]?.fromNs < window.toNs;
			i++
		)
			bar(underlined[i], BAR_PX - 2, 3);
	}

	/**
	 * @param {Span} span
	 * @param {number} width
	 */
	edgesOf({ fromNs, toNs }, width) {
		const { window } = this.view;
		const scale = width / (window.toNs - window.fromNs);
		return [fromNs, toNs].map((ns) =>
			Math.max(0, Math.min(width, (ns - window.fromNs) * scale)),
		);
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} width
	 * @param {Colours} colours
	 */
	paintNames(pen, width, { inks, card }) {
		const { series } = this.traced;
		const letterPx = pen.measureText("m").width;

		for (const [first, last] of this.distinctSlices(width)) {
			const span = { fromNs: this.slices[first].fromNs, toNs: this.slices[last].toNs };
			const [left, right] = this.edgesOf(span, width);
			pen.fillStyle = card;
			if (series[last + 1] === series[first])
				pen.fillRect(Math.round(right) - 1, 0, 1, BAR_PX);
			if (right - left < NAMED_PX) continue;

			const name = sliceLabel(this.slices[first], Boolean(this.lane.ofThread));
			const letters = Math.floor((right - left - 6) / letterPx);
			const label = name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name;
			pen.fillStyle = inks[series[first]];
			pen.fillText(label, left + 4, BAR_PX / 2 + 1, right - left - 5);
		}
	}

	/**
	 * The first and last index of each slice in sight that is wide enough to tell apart. One that
	 * goes on after an interruption too short to see counts as one.
	 * @param {number} width
	 */
	distinctSlices(width) {
		const { window } = this.view;
		const { fromNs, toNs, series } = this.traced;
		const leastNs = (DISTINCT_PX * (window.toNs - window.fromNs)) / width;
		const end = Math.min(series.length, firstEndingAfter(this.slices, window.toNs) + 1);
		const found = [];

		for (
			let first = firstEndingAfter(this.slices, window.fromNs), last;
			first < end;
			first = last + 1
		) {
			for (last = first; last + 2 < end; last += 2) {
				const resumes =
					series[last + 2] === series[first] && fromNs[last + 2] - toNs[last] < leastNs;
				if (!resumes || !isSame(this.slices[first], this.slices[last + 2])) break;
			}
			if (toNs[last] - fromNs[first] >= leastNs && fromNs[first] < window.toNs)
				found.push([first, last]);
		}
		return found;
	}

	/** @param {number} timeNs */
	sliceAt(timeNs) {
		const slice = this.slices[firstEndingAfter(this.slices, timeNs)];
		return slice?.fromNs <= timeNs ? slice : undefined;
	}

	/**
	 * The series that fill a short time, each with its part.
	 * @param {Span} span
	 * @returns {(Series & {part: number})[]}
	 */
	partsOf(span) {
		const { series } = this.view.palette;
		const layer = this.sliceAt(span.fromNs) ? this.traced : this.sampled;
		const covered = coverage(layer, span, 1, series.length);
		const whole = wholeOfColumn(covered, 0, series.length);
		return series
			.map((each, i) => ({ ...each, part: covered[i] / whole }))
			.filter(({ part }) => part > 0);
	}
}
