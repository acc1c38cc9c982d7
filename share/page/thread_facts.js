// The facts under a run's timeline: of the selected threads, or else of the run. Its data is what
// src/view/picture/threads.c describes.

import { element, fill } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { threadLabel } from "./lives.js";

/** @import { Child } from "./dom.js" */
/** @import { Life, StateTimes, Thread } from "./lives.js" */
/** @import { View } from "./view.js" */

/**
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
 */

/** @param {number | null} ns */
function knownDuration(ns) {
	return ns === null ? "-" : formatDuration(ns);
}

/**
 * @param {string} whole
 * @param {StateTimes} times
 */
function stateTimes(whole, times) {
	const parts = /** @type {const} */ (["running", "preempted", "blocked"]).map((state) =>
		element("span", {}, `${knownDuration(times[`${state}_ns`])} ${state}`),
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
function lifeFacts(run, { thread, parent }, originNs) {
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
		...factEntry("Arguments", thread.arguments && element("code", {}, thread.arguments)),
		...factEntry("Time", stateTimes(`${formatDuration(end_ns - start_ns)} in all`, thread)),
		...factEntry("Life", [`from ${at(start_ns)}`, ...execs, end].join(", ")),
		...factEntry("Created by", creator, stack && element("div", { class: "creator" }, stack)),
	];
}

/** @param {View} view */
export function threadFacts(view) {
	const run = /** @type {Run} */ (view.session.panels.threads);
	const facts = element("dl", { class: "facts", "aria-live": "polite" });
	const show = () => {
		const lives = view.address
			.getAll("thread")
			.flatMap((tid) => view.lives.byTid.get(Number(tid)) ?? []);
		const entries = lives.flatMap((life) => lifeFacts(run, life, view.originNs));
		return fill(facts, [
			...(entries.length || !run.totals ? entries : runFacts(run.totals)),
			...run.warnings.flatMap((warning) =>
				factEntry("Warning", element("span", { class: "warning" }, warning)),
			),
		]);
	};
	view.on(["selection"], show);
	return show();
}
