// The three ways to stack the selected samples into a flame graph. A box works out its children
// only when asked, so that the cost follows what is visible and not the size of the profile.

import { isFunction } from "./profile.js";

/** @import { Tally } from "./tally.js" */

/**
 * @typedef {object} Box
 * @property {number} frame
 * @property {number} offset its start within its parent
 * @property {number} amount
 * @property {number} blocked
 * @property {number} preempted
 * @property {number} [callees] the amount of all its children, if they stand together at its left
 * @property {(least: number) => Box[]} children those of at least that amount, left to right
 */

/**
 * Callers first, with equal stacks merged.
 * @param {Tally} tally
 * @returns {Box}
 */
export function mergedShape(tally, node = 0, offset = 0) {
	const { frame, end } = tally.profile.tree;
	return {
		frame: frame[node],
		offset,
		amount: tally.total[node],
		callees: tally.total[node] - tally.self[node],
		blocked: tally.blocked[node] ?? 0,
		preempted: tally.preempted[node] ?? 0,
		children(least) {
			const boxes = [];
			for (let child = node + 1, at = 0; child < end[node]; child = end[child]) {
				if (tally.total[child] >= least) boxes.push(mergedShape(tally, child, at));
				at += tally.total[child];
			}
			return boxes;
		},
	};
}

/**
 * The running function first, then its callers.
 * @param {Tally} tally
 * @returns {Box}
 */
export function reversedShape(tally) {
	const { frames, tree } = tally.profile;

	/**
	 * @param {Box} box
	 * @param {number[]} cursors pairs of a leaf and the next node on its way to the root
	 * @returns {Box}
	 */
	const withCallers = (box, cursors) => ({
		...box,
		children(least) {
			/** @type {Map<number, Box & {cursors: number[]}>} */
			const groups = new Map();
			for (let i = 0; i < cursors.length; i += 2) {
				const leaf = cursors[i];
				const node = cursors[i + 1];
				if (!node) continue;
				const frame = tree.frame[node];
				let group = groups.get(frame);
				if (!group) {
					group = { ...box, frame, amount: 0, blocked: 0, preempted: 0, cursors: [] };
					groups.set(frame, group);
				}
				group.amount += tally.self[leaf];
				group.blocked += ownPart(tally, tally.blocked, leaf);
				group.preempted += ownPart(tally, tally.preempted, leaf);
				group.cursors.push(leaf, tree.parent[node]);
			}
			const wide = [...groups.values()].filter(({ amount }) => amount >= least);
			let at = 0;
			return wide
				.sort((a, b) => b.amount - a.amount)
				.map((group) => {
					group.offset = at;
					at += group.amount;
					return withCallers(group, group.cursors);
				});
		},
	});

	const leaves = [];
	for (let node = 1; node < tree.frame.length; node++) {
		if (tally.self[node] && isFunction(frames[tree.frame[node]])) leaves.push(node, node);
	}
	return withCallers({ ...mergedShape(tally), callees: 0 }, leaves);
}

/**
 * What is left of a node's amount without its callees'.
 * @param {Tally} tally
 * @param {Float64Array} amounts
 * @param {number} node
 */
function ownPart(tally, amounts, node) {
	if (!amounts.length) return 0;
	const { end } = tally.profile.tree;
	let own = amounts[node];
	for (let child = node + 1; child < end[node]; child = end[child]) own -= amounts[child];
	return own;
}

/**
 * The selected samples, thread by thread and then by time.
 * @param {Tally} tally
 */
function inTimeOrder(tally) {
	const { timeNs, context } = tally.samples;
	/** @type {Map<number, number[]>} */
	const threads = new Map();
	const rowsOf = tally.profile.contexts.map(({ pid, tid }) => {
		const rows = threads.get(tid < 0 ? pid : tid) ?? [];
		threads.set(tid < 0 ? pid : tid, rows);
		return rows;
	});
	let count = 0;
	for (let row = 0; row < context.length; row++) {
		if (!tally.partOf(row)) continue;
		rowsOf[context[row]].push(row);
		count++;
	}

	const ordered = new Int32Array(count);
	let at = 0;
	for (const rows of threads.values()) {
		ordered.set(
			rows.sort((a, b) => (timeNs[a] < timeNs[b] ? -1 : Number(timeNs[a] > timeNs[b]))),
			at,
		);
		at += rows.length;
	}
	return ordered;
}

/**
 * Callers first, with only successive samples merged.
 * @param {Tally} tally
 * @returns {Box}
 */
export function timedShape(tally) {
	const { tree, contexts } = tally.profile;
	const rows = inTimeOrder(tally);
	const leaves = new Int32Array(rows.length);
	// Running sums, so that any run of samples is added up by a subtraction.
	const [all, blocked, preempted] = [0, 1, 2].map(() => new Float64Array(rows.length + 1));
	for (let i = 0; i < rows.length; i++) {
		const part = tally.partOf(rows[i]);
		const { state } = contexts[tally.samples.context[rows[i]]];
		leaves[i] = tally.samples.node[rows[i]];
		all[i + 1] = all[i] + part;
		blocked[i + 1] = blocked[i] + (state === "blocked" ? part : 0);
		preempted[i + 1] = preempted[i] + (state === "preempted" ? part : 0);
	}

	/** @type {(node: number, first: number, end: number, offset: number) => Box} */
	const run = (node, first, end, offset) => ({
		frame: tree.frame[node],
		offset,
		amount: all[end] - all[first],
		blocked: blocked[end] - blocked[first],
		preempted: preempted[end] - preempted[first],
		children(least) {
			const boxes = [];
			for (let from = first, to; from < end; from = to) {
				let child = leaves[from];
				to = from + 1;
				if (child === node) continue;
				while (tree.parent[child] !== node) child = tree.parent[child];
				while (to < end && leaves[to] >= child && leaves[to] < tree.end[child]) to++;
				if (all[to] - all[from] >= least)
					boxes.push(run(child, from, to, all[from] - all[first]));
			}
			return boxes;
		},
	});
	return run(0, 0, rows.length, 0);
}
