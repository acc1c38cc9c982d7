// The picture in one lane of a timeline. Each column of pixels is divided among what filled its
// time, so that a thousand short interrupts look as small as they were.

import { Bars, indexSlices } from "./bars.js";
import { firstEndingAfter, sliceLabel } from "./slices.js";

/** @import { Changes } from "./address.js" */
/** @import { Bar } from "./bars.js" */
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
 * @property {boolean} [ofStalls] its slices are never joined, and are drawn wide enough to click
 * @property {Span} [life] if it is not the session's
 * @property {Span[]} [underlined] in order
 * @property {() => Slice[]} [slices] in order of their ends
 * @property {() => number[]} [rows] samples, which show where there is no slice
 * @property {(bar: Bar) => Changes | null} [pick] what selects a bar; null if it opened another screen
 *
 * @typedef {{fromNs: Float64Array, toNs: Float64Array, series: Uint8Array}} Layer
 * @typedef {{fills: string[], inks: string[], well: string, life: string, card: string, mark: string}} Colours
 */

export const LANE_PX = 26;
const BAR_PX = LANE_PX - 4;
const SAMPLE_COLUMN_PX = 2;

/** A bar of this width is set off from its neighbour, and one of the next has its name. */
const DISTINCT_PX = 3;
const NAMED_PX = 24;
const NARROWEST_STALL_PX = 8;

/** A name keeps this far from an arrow. */
const ARROW_CLEARANCE_PX = 3;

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

/**
 * The first stretch between arrows that has room for a name, or else the widest.
 * @param {number} left
 * @param {number} right
 * @param {number[]} arrowXs in order
 * @param {number} namePx
 */
function roomForName(left, right, arrowXs, namePx) {
	const stretches = [];
	let from = left;
	for (const x of arrowXs) {
		if (x < left - ARROW_CLEARANCE_PX || x > right + ARROW_CLEARANCE_PX) continue;
		stretches.push({ x: from, width: x - ARROW_CLEARANCE_PX - from });
		from = x + ARROW_CLEARANCE_PX;
	}
	stretches.push({ x: from, width: right - from });
	return (
		stretches.find(({ width }) => width >= namePx) ??
		stretches.reduce((widest, each) => (each.width > widest.width ? each : widest))
	);
}

export class LanePicture {
	/** At the latest zoom. @type {Bars | undefined} */
	latestBars;

	/**
	 * @param {View} view
	 * @param {Lane} lane
	 */
	constructor(view, lane) {
		this.view = view;
		this.lane = lane;
		this.slices = lane.slices?.() ?? [];
		this.traced = layerOfSlices(view, this.slices);
		this.index = indexSlices(this.slices, this.traced);
		this.sampled = layerOfRows(view, lane.rows?.() ?? []);
	}

	/**
	 * @param {CanvasRenderingContext2D} pen with its origin at the lane's corner
	 * @param {number} width
	 * @param {Colours} colours
	 * @param {number[]} arrowXs where arrows will cross the lane, in order
	 */
	paint(pen, width, colours, arrowXs) {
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
		if (this.lane.ofStalls) this.paintStalls(pen, width, colours);
		else paintColumns(pen, coverage(this.traced, window, width, fills.length), width, fills);
		this.paintNames(pen, width, colours, arrowXs);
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
	 * The stalls in sight as they are drawn, the shortest last since it is on top.
	 * @param {number} width
	 */
	placedStalls(width) {
		const { window } = this.view;
		return this.slices
			.filter(({ fromNs, toNs }) => toNs >= window.fromNs && fromNs <= window.toNs)
			.sort((a, b) => b.toNs - b.fromNs - (a.toNs - a.fromNs))
			.map((stall) => {
				const [left, right] = this.edgesOf(stall, width);
				const px = Math.max(NARROWEST_STALL_PX, right - left);
				return { stall, x: Math.max(0, Math.min(width - px, (left + right - px) / 2)), px };
			});
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} width
	 * @param {Colours} colours
	 */
	paintStalls(pen, width, { mark, card }) {
		Object.assign(pen, { fillStyle: mark, strokeStyle: card });
		for (const { x, px } of this.placedStalls(width)) {
			pen.strokeRect(x, 0, px, BAR_PX);
			pen.fillRect(x, 0, px, BAR_PX);
		}
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} width
	 * @param {Colours} colours
	 * @param {number[]} arrowXs
	 */
	paintNames(pen, width, { inks, card }, arrowXs) {
		const { series } = this.traced;
		const letterPx = pen.measureText("m").width;
		const bars = this.bars(width);
		const { window } = this.view;

		for (let i = bars.firstEndingAfter(window.fromNs); i + 1 < bars.starts.length; i++) {
			const [first, next] = [bars.starts[i], bars.starts[i + 1]];
			const span = { fromNs: this.slices[first].fromNs, toNs: this.slices[next - 1].toNs };
			if (span.fromNs >= window.toNs) break;
			const [left, right] = this.edgesOf(span, width);
			if (bars.mixed[i] || right - left < DISTINCT_PX) continue;
			pen.fillStyle = card;
			if (series[next] === series[first] && !this.lane.ofStalls)
				pen.fillRect(Math.round(right) - 1, 0, 1, BAR_PX);
			if (right - left < NAMED_PX) continue;

			const name = sliceLabel(this.slices[first], Boolean(this.lane.ofThread));
			const room = roomForName(left, right, arrowXs, name.length * letterPx + 6);
			if (room.width < NAMED_PX) continue;
			const letters = Math.floor((room.width - 6) / letterPx);
			const label = name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name;
			pen.fillStyle = inks[series[first]];
			pen.fillText(label, room.x + 4, BAR_PX / 2 + 1, room.width - 5);
		}
	}

	/** @param {number} width */
	bars(width) {
		const { fromNs, toNs } = this.view.window;
		const leastNs = this.lane.ofStalls ? 0 : (DISTINCT_PX * (toNs - fromNs)) / width;
		if (this.latestBars?.leastNs !== leastNs) this.latestBars = new Bars(this.index, leastNs);
		return this.latestBars;
	}

	/**
	 * The bar that is drawn at that time; or else a narrow one that the pointer just missed.
	 * @param {number} timeNs
	 * @param {number} width
	 * @returns {Bar | undefined}
	 */
	barAt(timeNs, width) {
		if (this.lane.ofStalls) {
			const [at] = this.edgesOf({ fromNs: timeNs, toNs: timeNs }, width);
			return this.placedStalls(width).findLast(({ x, px }) => at >= x && at <= x + px)?.stall;
		}
		const bars = this.bars(width);
		const index = bars.firstEndingAfter(timeNs);
		const next = bars.at(index);
		if (next && next.fromNs <= timeNs) return next;
		return [next, bars.at(index - 1)].find(
			(bar) =>
				bar &&
				bar.toNs - bar.fromNs < bars.leastNs &&
				Math.max(bar.fromNs - timeNs, timeNs - bar.toNs) < bars.leastNs,
		);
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
