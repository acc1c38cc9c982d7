// Adds up the selected samples by node of the call tree and by function. Everything here is one
// pass over typed arrays, which is what keeps a million samples interactive.

/** @import { Profile, Samples } from "./profile.js" */
/** @typedef {{fromNs: number, toNs: number}} Span */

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
		/** For each sample, how much of it is selected. */
		this.counted = new Float64Array(samples.node.length);
		/** For each node. */
		this.self = new Float64Array(nodeCount);
		this.blocked = new Float64Array(waits ? nodeCount : 0);
		this.preempted = new Float64Array(waits ? nodeCount : 0);
		/** For each frame. */
		this.frameSelf = new Float64Array(profile.frames.length);
		this.frameTotal = new Float64Array(profile.frames.length);

		this.count(keeps, range ?? { fromNs: -Infinity, toNs: Infinity });
		this.total = this.self.slice();
		for (const amounts of [this.total, this.blocked, this.preempted]) this.carryUp(amounts);
		this.sumFrames();
		this.amount = this.total[0];
	}

	/**
	 * @param {boolean[]} keeps
	 * @param {Span} range
	 */
	count(keeps, { fromNs, toNs }) {
		const { timeNs, amount, context, node } = this.samples;
		const waits = this.profile.contexts.map(({ state }) => state !== "running" && this[state]);
		const lasts = this.profile.contexts.map(({ unit }) => unit === "ns");

		for (let i = 0; i < node.length; i++) {
			if (!keeps[context[i]]) continue;
			let part = amount[i];
			if (lasts[context[i]]) {
				// Only the part of an interval that lies inside the range counts.
				part -= Math.max(0, fromNs - timeNs[i]) + Math.max(0, timeNs[i] + part - toNs);
				if (part <= 0) continue;
			} else if (timeNs[i] < fromNs || timeNs[i] > toNs) {
				continue;
			}
			const wait = waits[context[i]];
			if (wait) wait[node[i]] += part;
			this.self[node[i]] += part;
			this.counted[i] = part;
		}
	}

	/** @param {Float64Array} amounts */
	carryUp(amounts) {
		const { parent } = this.profile.tree;
		for (let node = amounts.length - 1; node > 0; node--)
			amounts[parent[node]] += amounts[node];
	}

	sumFrames() {
		const { frame, recursive } = this.profile.tree;
		for (let node = 1; node < frame.length; node++) {
			if (!this.total[node]) continue;
			this.frameSelf[frame[node]] += this.self[node];
			if (!recursive[node]) this.frameTotal[frame[node]] += this.total[node];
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

		for (let node = 1; node < frame.length; node++) {
			if (!this.total[node]) continue;
			if (frame[node] === wanted) addCaller(frame[parent[node]], node);
			if (frame[parent[node]] === wanted) addCallee(frame[node], node);
		}
		return { callers: ranked(callers), callees: ranked(callees) };
	}
}

/** @param {Map<number, {amount: number}>} calls */
function ranked(calls) {
	const list = [...calls].map(([frame, { amount }]) => ({ frame, amount }));
	return list.sort((a, b) => b.amount - a.amount);
}
