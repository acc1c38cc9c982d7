// Adds up the selected samples by node of the call tree and by function. Everything here is one
// pass over typed arrays, which is what keeps a million samples interactive.

/** @import { Profile, Samples } from "./profile.js" */
/** @typedef {{fromNs: number, toNs: number}} Span */

/** How a sample counts against the range. */
const [LEFT_OUT, INSTANT, INTERVAL] = [0, 1, 2];

const WAITS = /** @type {const} */ (["blocked", "preempted"]);

export class Tally {
	/**
	 * @param {Profile} profile
	 * @param {Samples} samples
	 * @param {boolean[]} keeps for each context
	 * @param {Span | null} range
	 */
	constructor(profile, samples, keeps, range) {
		const nodeCount = profile.tree.frame.length;
		const waits = profile.contexts.some(({ state }, id) => keeps[id] && state !== "running");

		this.profile = profile;
		this.samples = samples;
		this.range = range ?? { fromNs: -Infinity, toNs: Infinity };
		/** For each context. */
		this.extents = Uint8Array.from(profile.contexts, ({ unit }, id) => {
			if (!keeps[id]) return LEFT_OUT;
			return unit === "ns" ? INTERVAL : INSTANT;
		});
		/** For each node. */
		this.self = new Float64Array(nodeCount);
		this.blocked = new Float64Array(waits ? nodeCount : 0);
		this.preempted = new Float64Array(waits ? nodeCount : 0);
		/** For each frame. */
		this.frameSelf = new Float64Array(profile.frames.length);
		this.frameTotal = new Float64Array(profile.frames.length);

		this.count(this.self, this.extents);
		for (const state of waits ? WAITS : []) {
			const only = this.extents.map((extent, id) =>
				profile.contexts[id].state === state ? extent : LEFT_OUT,
			);
			this.count(this[state], only);
		}
		this.total = this.self.slice();
		for (const amounts of [this.total, this.blocked, this.preempted]) this.carryUp(amounts);
		this.sumFrames();
		this.amount = this.total[0];
	}

	/**
	 * @param {Float64Array} amounts
	 * @param {Uint8Array} extents
	 */
	count(amounts, extents) {
		const { timeNs, amount, context, node } = this.samples;
		const { fromNs, toNs } = this.range;
		for (let row = 0; row < node.length; row++) {
			amounts[node[row]] += partInside(
				extents[context[row]],
				timeNs[row],
				amount[row],
				fromNs,
				toNs,
			);
		}
	}

	/**
	 * How much of one sample is selected.
	 * @param {number} row
	 */
	partOf(row) {
		const { timeNs, amount, context } = this.samples;
		const { fromNs, toNs } = this.range;
		return partInside(this.extents[context[row]], timeNs[row], amount[row], fromNs, toNs);
	}

	/** @param {Float64Array} amounts */
	carryUp(amounts) {
		const { parent } = this.profile.tree;
		for (let node = amounts.length - 1; node > 0; node--)
			amounts[parent[node]] += amounts[node];
	}

	sumFrames() {
		const { frame, recursive } = this.profile.tree;
		const { self, total, frameSelf, frameTotal } = this;
		for (let node = 1; node < frame.length; node++) {
			frameSelf[frame[node]] += self[node];
			if (!recursive[node]) frameTotal[frame[node]] += total[node];
		}
	}

	/**
	 * The amount with at least one of the marked frames on its stack.
	 * @param {boolean[]} marked
	 */
	under(marked) {
		const { frame, end } = this.profile.tree;
		let amount = 0;
		for (let node = 1; node < frame.length;) {
			const done = marked[frame[node]] || !this.total[node];
			if (done) amount += this.total[node];
			node = done ? end[node] : node + 1;
		}
		return amount;
	}

	/**
	 * The frames directly above and below one, each with the amount in which that call appears.
	 * @param {number} wanted
	 */
	neighbours(wanted) {
		const { frame, parent, end } = this.profile.tree;
		/** @param {Map<number, {amount: number, end: number}>} calls */
		const adder = (calls) => (/** @type {number} */ other, /** @type {number} */ node) => {
			const call = calls.get(other) ?? { amount: 0, end: 0 };
			// A call that recursion repeats within one stack counts once.
			if (node >= call.end)
				calls.set(other, { amount: call.amount + this.total[node], end: end[node] });
		};
		const [callers, callees] = [new Map(), new Map()];
		const [addCaller, addCallee] = [adder(callers), adder(callees)];
		const below = [];

		for (let node = 1; node < frame.length; node++) {
			if (frame[node] !== wanted || !this.total[node]) continue;
			addCaller(frame[parent[node]], node);
			for (let child = node + 1; child < end[node]; child = end[child]) {
				if (this.total[child]) below.push(child);
			}
		}
		for (const node of below.sort((a, b) => a - b)) addCallee(frame[node], node);
		return { callers: ranked(callers), callees: ranked(callees) };
	}
}

/** @type {(extent: number, timeNs: number, amount: number, fromNs: number, toNs: number) => number} */
function partInside(extent, timeNs, amount, fromNs, toNs) {
	if (extent === LEFT_OUT || timeNs >= toNs) return 0;
	if (extent === INSTANT) return timeNs < fromNs ? 0 : amount;
	return Math.max(0, amount - Math.max(0, fromNs - timeNs) - Math.max(0, timeNs + amount - toNs));
}

/** @param {Map<number, {amount: number}>} calls */
function ranked(calls) {
	const list = [...calls].map(([frame, { amount }]) => ({ frame, amount }));
	return list.sort((a, b) => b.amount - a.amount);
}
