// The colours of one session, the same in its breakdown and its timelines: one for each of the tasks
// that matter most, and one for each kind of time that is no task's.

/** @import { Context } from "./profile.js" */
/** @import { Filter, View } from "./view.js" */

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} colour a custom property
 * @property {string} ink likewise, for text on it
 * @property {Filter} [filter] what a click on it in a legend selects
 */

/** How many --series-N colours there are. */
const NAMED_TASKS = 7;

/** By the kind of a share or a slice. Its colour is --kind-KIND. */
const KIND_LABELS = {
	other: "others",
	irq: "irq",
	softirq: "softirq",
	idle: "idle",
	waiting: "waiting for a CPU",
	preempted: "preempted",
	blocked: "blocked",
	timer: "timer",
	throttled: "throttled",
	steal: "steal",
	own: "own",
	self: "poor-perf",
	unaccounted: "unaccounted",
	stall: "stall",
};

/** These have strong colours, and the other kinds pale ones. */
const KIND_INKS = {
	other: "--flame-ink",
	self: "--flame-ink",
	irq: "--card",
	softirq: "--card",
	stall: "--card",
};

/** @param {number} rank */
export function seriesColour(rank) {
	return rank < NAMED_TASKS ? `--series-${rank + 1}` : "--kind-other";
}

/**
 * The names that have most of some amounts.
 * @param {Iterable<[string, number]>} amounts
 */
function busiest(amounts) {
	/** @type {Map<string, number>} */
	const sums = new Map();
	for (const [name, amount] of amounts) sums.set(name, (sums.get(name) ?? 0) + amount);
	return [...sums].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/** @param {View} view */
function* tracedTimes({ trace }) {
	for (const { slices } of trace) {
		for (const { kind, name, fromNs, toNs } of slices) {
			if (kind === "task") yield /** @type {[string, number]} */ ([name, toNs - fromNs]);
		}
	}
}

/** @param {View} view */
function* sampledAmounts({ profile, amounts, lives }) {
	for (const [id, { comm, thread, pid, state }] of profile.contexts.entries()) {
		const name = (lives.inOrder.length && thread) || comm;
		if (amounts[id] && pid && state === "running")
			yield /** @type {[string, number]} */ ([name, amounts[id]]);
	}
}

export class Palette {
	/** @param {View} view */
	constructor(view) {
		const shares = view.stall?.breakdown ?? [];
		const culprits = shares.filter(({ kind, ns }) => kind === "task" && ns > shares[0].ns / 50);
		const threads = view.trace.filter(({ kind }) => kind === "thread");
		const ranked = [
			...[...culprits, ...threads].map(({ name }) => name),
			...busiest(view.stall ? tracedTimes(view) : []),
			...busiest(sampledAmounts(view)),
		];
		const names = [...new Set(ranked)].filter(Boolean).slice(0, NAMED_TASKS);
		const sampled = new Set(view.contexts.flatMap(({ comm, thread }) => [comm, thread]));
		/** @type {Record<string, Filter | undefined>} */
		const filters = {
			idle: view.contexts.some(({ pid }) => !pid) ? ["pid", "0"] : undefined,
			...Object.fromEntries(view.contexts.map(({ state }) => [state, ["state", state]])),
		};

		this.ofName = new Map(names.map((name, i) => [name, i]));
		this.ofKind = new Map(Object.keys(KIND_LABELS).map((kind, i) => [kind, names.length + i]));
		/** @type {Series[]} */
		this.series = [
			...names.map((name, i) => ({
				label: name,
				colour: seriesColour(i),
				ink: "--flame-ink",
				filter: sampled.has(name) ? /** @type {Filter} */ (["name", name]) : undefined,
			})),
			...Object.entries(KIND_LABELS).map(([kind, label]) => ({
				label,
				colour: `--kind-${kind}`,
				ink: KIND_INKS[/** @type {keyof KIND_INKS} */ (kind)] ?? "--text",
				filter: filters[kind],
			})),
		];
	}

	/**
	 * An index of series.
	 * @param {string} kind
	 * @param {string} name
	 */
	indexOf(kind, name) {
		const known = kind === "task" ? this.ofName.get(name) : this.ofKind.get(kind);
		return known ?? this.ofName.size;
	}

	/** @param {Context} context */
	indexOfContext({ pid, comm, thread, state }) {
		if (state !== "running" || !pid) return this.indexOf(pid ? state : "idle", "");
		return this.indexOf("task", this.ofName.has(thread) ? thread : comm);
	}
}
