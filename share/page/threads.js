// The panel of a run: the tree of threads on a timeline of running, preempted and blocked, and the
// facts of the selected one. Its data is what src/view/picture/threads.c describes.

import { button, element, fill, swatch } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { timeline } from "./timeline.js";

/** @import { Child } from "./dom.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {{running_ns: number, preempted_ns: number, blocked_ns: number}} StateTimes
 *
 * @typedef {StateTimes & {
 *   pid: number, tid: number, parent_tid: number | null, name: string | null,
 *   start_ns: number, end_ns: number, exited: number, created_by: number | null,
 * }} Thread created_by is an index of the run's stacks
 *
 * @typedef {StateTimes & {
 *   wall_ns: number, threads: number, processes: number,
 *   exit_status: number | null, signal: number | null,
 * }} Totals
 *
 * @typedef {object} Run
 * @property {Thread[]} threads
 * @property {{tid: number, time_ns: number, name: string | null}[]} execs
 * @property {string[]} stacks each root first, joined by ";"
 * @property {string[]} warnings
 * @property {Totals | null} totals
 *
 * @typedef {{thread: Thread, parent?: Life, children: Life[], depth: number, lane: number}} Life
 */

const BRIEF_SHARE = 0.01;
const BRIEF_LANES_TO_OFFER = 10;

const THREAD_STATES = /** @type {const} */ ([
	{ label: "running", colour: "--flame-user", key: "running_ns" },
	{ label: "preempted", colour: "--flame-preempted", key: "preempted_ns" },
	{ label: "blocked", colour: "--flame-blocked", key: "blocked_ns" },
]);

/**
 * Each thread under the one that created it. An id can have several lives, one after another.
 * @param {Thread[]} threads
 */
function threadTree(threads) {
	/** @type {Map<number | null, Life[]>} */
	const livesOf = new Map();
	/** @type {Life[]} */
	const roots = [];
	for (const thread of [...threads].sort((a, b) => a.start_ns - b.start_ns || a.tid - b.tid)) {
		// Who created the threads that were there before --pid is unknown: they go under their process.
		const above = thread.parent_tid ?? (thread.tid === thread.pid ? -1 : thread.pid);
		const parent = livesOf.get(above)?.at(-1);
		const life = {
			thread,
			parent,
			children: [],
			depth: parent ? parent.depth + 1 : 0,
			lane: 0,
		};
		(parent?.children ?? roots).push(life);
		if (!livesOf.get(thread.tid)?.push(life)) livesOf.set(thread.tid, [life]);
	}

	// A chain of forks can be deeper than the call stack, so no recursion.
	/** @type {Life[]} */
	const inOrder = [];
	for (let life, ahead = roots.reverse(); (life = ahead.pop());) {
		life.lane = inOrder.push(life) - 1;
		for (let i = life.children.length; i--;) ahead.push(life.children[i]);
	}
	return { inOrder, livesOf };
}

/** @param {Thread} thread */
function threadLabel({ name, pid, tid }) {
	return `${name ?? "[unknown]"} ${pid === tid ? pid : `${pid}/${tid}`}`;
}

/** @param {number | null} ns */
function knownDuration(ns) {
	return ns === null ? "-" : formatDuration(ns);
}

/**
 * @param {string} whole
 * @param {StateTimes} times
 */
function stateTimes(whole, times) {
	const parts = THREAD_STATES.map(({ label, colour, key }) =>
		element("span", {}, swatch(colour), `${knownDuration(times[key])} ${label}`),
	);
	return element("span", { class: "times" }, element("span", {}, whole), ...parts);
}

/**
 * @param {string} label
 * @param {Child[]} contents
 */
function factEntry(label, ...contents) {
	if (!contents.some(Boolean)) return [];
	return [element("dt", {}, label), element("dd", {}, ...contents)];
}

/** @param {Totals} totals */
function runFacts(totals) {
	const { wall_ns, threads, processes, exit_status, signal } = totals;
	const ending = signal
		? `Killed by signal ${signal}.`
		: exit_status && `Exit status ${exit_status}.`;
	const counts =
		`${formatCount(threads)} ${threads === 1 ? "thread" : "threads"} in ` +
		`${formatCount(processes)} ${processes === 1 ? "process" : "processes"}.`;
	return [
		...factEntry("Time", stateTimes(`${knownDuration(wall_ns)} wall`, totals)),
		...factEntry(
			"Run",
			[counts, ending, "Click a thread for its flame graph."].filter(Boolean).join(" "),
		),
	];
}

/**
 * @param {Run} run
 * @param {Life} life
 * @param {number} originNs
 */
function threadFacts(run, { thread, parent }, originNs) {
	const { tid, start_ns, end_ns, exited, parent_tid, created_by } = thread;
	/** @param {number} ns */
	const at = (ns) => `${(Math.max(0, ns - originNs) / 1e9).toFixed(4)} s`;
	const execs = run.execs
		.filter((exec) => exec.tid === tid && exec.time_ns >= start_ns && exec.time_ns <= end_ns)
		.map(({ name, time_ns }) => `exec ${name ?? "[unknown]"} at ${at(time_ns)}`);
	const end = exited ? `exit at ${at(end_ns)}` : `still alive at ${at(end_ns)}`;
	const creator =
		parent_tid !== null && (parent ? threadLabel(parent.thread) : `thread ${parent_tid}`);
	const stack = created_by !== null && run.stacks[created_by].split(";").join(" \u203a ");

	return [
		...factEntry("Thread", element("strong", {}, threadLabel(thread))),
		...factEntry("Time", stateTimes(`${formatDuration(end_ns - start_ns)} in all`, thread)),
		...factEntry("Life", [`from ${at(start_ns)}`, ...execs, end].join(", ")),
		...factEntry("Created by", creator, stack && element("div", { class: "creator" }, stack)),
	];
}

/**
 * A build starts thousands of processes that matter little. This folds away their lanes.
 * @param {HTMLElement} panel
 * @param {Life[]} inOrder
 * @param {number} wallNs
 */
function briefLanesSwitch(panel, inOrder, wallNs) {
	const lanes = /** @type {NodeListOf<HTMLElement>} */ (panel.querySelectorAll(".lane"));
	const leastNs = wallNs * BRIEF_SHARE;
	const brief = new Set(inOrder);
	for (const life of inOrder) {
		if (life.thread.end_ns - life.thread.start_ns < leastNs) continue;
		for (let up = /** @type {Life | undefined} */ (life); up && brief.delete(up);)
			up = up.parent;
	}
	if (brief.size < BRIEF_LANES_TO_OFFER) return "";

	const label = `Hide the ${formatCount(brief.size)} under ${formatDuration(leastNs)}`;
	const made = button(
		{ "aria-pressed": "false" },
		() => {
			const hidden = made.ariaPressed === "false";
			made.ariaPressed = String(hidden);
			for (const { lane } of brief) lanes[lane].hidden = hidden;
		},
		label,
	);
	return made;
}

/** @param {View} view */
export function threadPanel(view) {
	/** @type {Run | undefined} */
	const run = view.session.panels.threads;
	if (!run?.threads.length || !view.span) return null;

	const originNs = view.span.fromNs;
	const { inOrder, livesOf } = threadTree(run.threads);
	const panel = timeline(view, {
		title: "Threads",
		lanes: inOrder.map(({ thread, depth }) => ({
			label: threadLabel(thread),
			title: `${threadLabel(thread)}, ${formatDuration(thread.end_ns - thread.start_ns)}`,
			filter: { tid: thread.tid },
			indent: depth,
			fromNs: thread.start_ns,
			toNs: thread.end_ns,
		})),
		laneOf({ tid }, timeNs) {
			const lives = livesOf.get(tid) ?? [];
			return (lives.find(({ thread }) => timeNs < thread.end_ns) ?? lives.at(-1))?.lane ?? -1;
		},
		series: THREAD_STATES.map((state) => ({ ...state, filter: { state: state.label } })),
		seriesOf: ({ state }) => THREAD_STATES.findIndex(({ label }) => label === state),
	});

	const facts = element("dl", { class: "facts", "aria-live": "polite" });
	const show = () => {
		const lives = livesOf.get(view.filter.tid ?? -1);
		const entries = lives?.flatMap((life) => threadFacts(run, life, originNs));
		fill(facts, [
			...(entries ?? (run.totals ? runFacts(run.totals) : [])),
			...run.warnings.flatMap((warning) =>
				factEntry("Warning", element("span", { class: "warning" }, warning)),
			),
		]);
	};
	view.on(["selection"], show);
	show();
	panel
		.querySelector("header")
		?.append(briefLanesSwitch(panel, inOrder, view.span.toNs - originNs));
	panel.append(facts);
	return panel;
}
