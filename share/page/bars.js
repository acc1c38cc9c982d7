// A lane's slices as they look at one zoom. Slices that cannot be told apart make one bar. Names,
// tooltips, clicks and keys all go by these bars, so that what is drawn is what is picked.

import { firstEndingAfter } from "./slices.js";

/** @import { Slice } from "./slices.js" */

/**
 * One slice; or one that resumes after interruptions too short to see; or, of the kind "mixed", a
 * stretch of short slices in which none prevails.
 * @typedef {Slice & {sliceCount?: number, interruptedNs?: number}} Bar
 */

/** The search for where a slice resumes passes at most so many others. */
const MOST_INTERRUPTIONS = 16;

/** @type {(a: Slice, b: Slice) => boolean} */
const isSame = (a, b) =>
	a.tid === b.tid && a.cpu === b.cpu && a.kind === b.kind && a.name === b.name;

/** @param {Slice} slice */
const sliceNs = ({ fromNs, toNs }) => toNs - fromNs;

/**
 * The index at which a slice resumes, or 0. The interruption must be at most half of one of its
 * neighbours, so that a bar is named for what has most of its time.
 * @param {Slice} slice
 * @param {number} index
 * @param {Slice[]} slices
 */
function resumption(slice, index, slices) {
	const end = Math.min(slices.length, index + 2 + MOST_INTERRUPTIONS);
	for (let next = index + 2; next < end; next++) {
		if (!isSame(slice, slices[next])) continue;
		const gapNs = slices[next].fromNs - slice.toNs;
		return 2 * gapNs <= Math.max(sliceNs(slice), sliceNs(slices[next])) ? next : 0;
	}
	return 0;
}

/**
 * What is the same at every zoom, in arrays that are quick to go through.
 * @param {Slice[]} slices
 * @param {{fromNs: Float64Array, toNs: Float64Array}} times theirs
 */
export function indexSlices(slices, { fromNs, toNs }) {
	return { slices, fromNs, toNs, resumesAt: Uint32Array.from(slices.map(resumption)) };
}

export class Bars {
	/** For each bar, the index of its first slice; and then the number of slices. @type {number[]} */
	starts = [];
	/** By the index of a bar. @type {boolean[]} */
	mixed = [];

	/**
	 * @param {ReturnType<typeof indexSlices>} index
	 * @param {number} leastNs that can be told apart; 0 makes a bar of each slice
	 */
	constructor({ slices, fromNs, toNs, resumesAt }, leastNs) {
		this.slices = slices;
		this.leastNs = leastNs;
		for (let first = 0, last, wasNarrow = false; first < slices.length; first = last + 1) {
			last = first;
			while (leastNs && resumesAt[last] && fromNs[resumesAt[last]] - toNs[last] < leastNs)
				last = resumesAt[last];
			const isNarrow = toNs[last] - fromNs[first] < leastNs;
			if (isNarrow && wasNarrow && fromNs[first] - toNs[first - 1] < leastNs)
				this.mixed[this.starts.length - 1] = true;
			else this.starts.push(first);
			wasNarrow = isNarrow;
		}
		this.starts.push(slices.length);
	}

	/**
	 * The index of the first bar that ends after that time.
	 * @param {number} timeNs
	 */
	firstEndingAfter(timeNs) {
		const slice = firstEndingAfter(this.slices, timeNs);
		let [low, high] = [0, this.starts.length - 1];
		while (low < high) {
			const middle = (low + high) >> 1;
			if (this.starts[middle + 1] <= slice) low = middle + 1;
			else high = middle;
		}
		return low;
	}

	/**
	 * @param {number} index
	 * @returns {Bar | undefined}
	 */
	at(index) {
		const { slices } = this;
		const [start, end] = [this.starts[index], this.starts[index + 1]];
		if (!(start < end)) return undefined;
		const first = slices[start];
		if (end - start === 1) return first;

		const bar = { ...first, toNs: slices[end - 1].toNs, sliceCount: end - start };
		if (this.mixed[index]) {
			for (let i = start; i < end; i++) {
				if (slices[i].cpu !== first.cpu) bar.cpu = -1;
				if (slices[i].tid !== first.tid) bar.tid = -1;
			}
			return { ...bar, kind: "mixed", name: "", waker: undefined };
		}
		let interruptedNs = sliceNs(bar);
		for (let i = start; i < end; i++)
			if (isSame(first, slices[i])) interruptedNs -= sliceNs(slices[i]);
		return { ...bar, interruptedNs };
	}
}
