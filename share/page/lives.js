// The threads of a run, as a tree, each with its rows. A running row holds time from before and
// after its thread's waits. Here it is cut up and put between them, so that any range of time
// selects what the thread did just then.

import { SampleList } from "./profile.js";

/** @import { Profile, Samples } from "./profile.js" */

/**
 * @typedef {{running_ns: number, preempted_ns: number, blocked_ns: number}} StateTimes
 *
 * @typedef {StateTimes & {
 *   pid: number, tid: number, parent_tid: number | null, name: string | null,
 *   start_ns: number, end_ns: number, exited: number, created_by: number | null,
 *   arguments?: string,
 * }} Thread created_by is an index of the run's stacks
 *
 * @typedef {object} Life One thread. An id can have several, one after another.
 * @property {Thread} thread
 * @property {Life} [parent]
 * @property {Life[]} children
 * @property {number} depth
 * @property {number[]} rows of wall-clock time
 * @property {boolean} exact they are in order, and each is where its time was
 */

/**
 * Each thread under the one that created it.
 * @param {Thread[]} threads
 */
function threadTree(threads) {
	/** @type {Map<number | null, Life[]>} */
	const byTid = new Map();
	/** @type {Life[]} */
	const roots = [];
	for (const thread of [...threads].sort((a, b) => a.start_ns - b.start_ns || a.tid - b.tid)) {
		// Who created the threads that were there before --pid is unknown: they go under their process.
		const above = thread.parent_tid ?? (thread.tid === thread.pid ? -1 : thread.pid);
		const parent = byTid.get(above)?.at(-1);
		const depth = parent ? parent.depth + 1 : 0;
		const life = { thread, parent, children: [], depth, rows: [], exact: false };
		(parent?.children ?? roots).push(life);
		if (!byTid.get(thread.tid)?.push(life)) byTid.set(thread.tid, [life]);
	}

	// A chain of forks can be deeper than the call stack, so no recursion.
	/** @type {Life[]} */
	const inOrder = [];
	for (let life, ahead = roots.reverse(); (life = ahead.pop());) {
		inOrder.push(life);
		for (let i = life.children.length; i--;) ahead.push(life.children[i]);
	}
	return { inOrder, byTid };
}

/**
 * A filter may have left rows out, and --min-wait adds waits together.
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {Life} life
 */
function hasEveryWait({ frames, tree }, { amount, node }, { rows, thread }) {
	const sumNs = rows.reduce((sum, row) => sum + amount[row], 0);
	return (
		Math.abs(thread.end_ns - thread.start_ns - sumNs) < 1000 &&
		!rows.some((row) => frames[tree.frame[node[row]]].name === "[short waits]")
	);
}

/**
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {Life} life
 * @param {(row: number, fromNs: number, ns: number) => void} place
 */
function placeBetweenWaits({ contexts }, { timeNs, amount, context }, { rows, thread }, place) {
	/** @param {number} row */
	const ran = (row) => contexts[context[row]].state === "running";
	const running = rows.filter(ran);
	let [nowNs, next, usedNs] = [thread.start_ns, 0, 0];
	/** @param {number} untilNs */
	const runUntil = (untilNs) => {
		for (let gapNs = untilNs - nowNs; gapNs > 0 && next < running.length;) {
			const leftNs = amount[running[next]] - usedNs;
			const ns = Math.min(leftNs, gapNs);
			place(running[next], nowNs, ns);
			[nowNs, gapNs, usedNs] = [nowNs + ns, gapNs - ns, ns < leftNs ? usedNs + ns : 0];
			if (!usedNs) next++;
		}
	};

	for (const wait of rows.filter((row) => !ran(row)).sort((a, b) => timeNs[a] - timeNs[b])) {
		runUntil(timeNs[wait]);
		place(wait, timeNs[wait], amount[wait]);
		nowNs = timeNs[wait] + amount[wait];
	}
	runUntil(Infinity);
}

/**
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {Thread[]} threads
 */
export function loadLives(profile, samples, threads) {
	const { inOrder, byTid } = threadTree(threads);
	/** @type {(tid: number, timeNs: number) => Life | undefined} */
	const at = (tid, timeNs) => {
		const lives = byTid.get(tid);
		return lives?.find(({ thread }) => timeNs < thread.end_ns) ?? lives?.at(-1);
	};
	if (!threads.length) return { inOrder, byTid, at, samples };

	const { timeNs, amount, context, node } = samples;
	const placed = new SampleList();
	for (let row = 0; row < timeNs.length; row++) {
		const { tid, event } = profile.contexts[context[row]];
		const life = event === "wall-clock" && at(tid, timeNs[row]);
		if (life) life.rows.push(row);
		else placed.add(timeNs[row], amount[row], context[row], node[row]);
	}
	for (const life of inOrder) {
		/** @type {number[]} */
		const rows = [];
		/** @type {(row: number, fromNs: number, ns: number) => number} */
		const place = (row, fromNs, ns) =>
			rows.push(placed.add(fromNs, ns, context[row], node[row]));

		life.exact = hasEveryWait(profile, samples, life);
		if (life.exact) placeBetweenWaits(profile, samples, life, place);
		else for (const row of life.rows) place(row, timeNs[row], amount[row]);
		life.rows = rows;
	}
	return { inOrder, byTid, at, samples: placed.samples() };
}

/** @param {Thread} thread */
export function threadLabel({ name, pid, tid }) {
	return `${name ?? "[unknown]"} ${pid === tid ? pid : `${pid}/${tid}`}`;
}
