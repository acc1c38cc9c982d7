// The timeline of a run: its critical path, and its threads as a tree, sorted or searched.

import { menu, searchInput } from "./controls.js";
import { button, element } from "./dom.js";
import { counted, formatCount, formatDuration } from "./format.js";
import { threadLabel } from "./lives.js";
import { searchFor } from "./search.js";
import { firstEndingAfter } from "./slices.js";
import { byText } from "./table.js";
import { threadFacts } from "./thread_facts.js";
import { timelineCard } from "./timeline.js";

/** @import { Lane } from "./lanes.js" */
/** @import { Life } from "./lives.js" */
/** @import { Slice } from "./slices.js" */
/** @import { Plan } from "./timeline.js" */
/** @import { View } from "./view.js" */
/** @typedef {Map<Life | undefined, Slice[]>} PathParts the slices that each has on the path */

const BRIEF_SHARE = 0.01;
const BRIEF_LANES_TO_OFFER = 10;

/** @param {Life} life */
const lifeNs = ({ thread }) => thread.end_ns - thread.start_ns;

/**
 * What a search is tried on, so that /^cc$/ and /^4711$/ find a thread.
 * @param {Life} life
 */
const namesOf = ({ thread }) => [
	threadLabel(thread),
	thread.name ?? "",
	`${thread.pid}`,
	`${thread.tid}`,
];

/**
 * By their names in the address. Each gives the time by which it ranks, the longest first.
 * @type {Record<string, {label: string, ns?: (life: Life, parts: PathParts) => number}>}
 */
const THREAD_ORDERS = {
	tree: { label: "As a tree" },
	name: { label: "By name" },
	running: { label: "By time running", ns: ({ thread }) => thread.running_ns },
	preempted: { label: "By time preempted", ns: ({ thread }) => thread.preempted_ns },
	blocked: { label: "By time blocked", ns: ({ thread }) => thread.blocked_ns },
	life: { label: "By lifetime", ns: lifeNs },
	path: {
		label: "By time on the critical path",
		ns: (life, parts) =>
			(parts.get(life) ?? []).reduce((ns, { fromNs, toNs }) => ns + toNs - fromNs, 0),
	},
};

/** @param {View} view */
function pathParts({ path, lives }) {
	/** @type {PathParts} */
	const parts = new Map();
	for (const slice of path?.slices ?? []) {
		const life = lives.at(slice.tid, slice.fromNs);
		if (!parts.get(life)?.push(slice)) parts.set(life, [slice]);
	}
	return parts;
}

/**
 * A build starts thousands of processes that matter little. These are they, less their creators.
 * @param {Life[]} inOrder
 * @param {number} leastNs
 */
function briefLives(inOrder, leastNs) {
	const brief = new Set(inOrder);
	for (const life of inOrder) {
		if (lifeNs(life) < leastNs) continue;
		for (let up = /** @type {Life | undefined} */ (life); up && brief.delete(up);)
			up = up.parent;
	}
	return brief;
}

/**
 * @param {View} view
 * @param {Life} life whose rows are exact
 */
function slicesOfLife({ profile, samples }, { rows, thread }) {
	/** @type {Slice[]} */
	const slices = [];
	for (const row of rows) {
		const { state } = profile.contexts[samples.context[row]];
		const [fromNs, toNs] = [samples.timeNs[row], samples.timeNs[row] + samples.amount[row]];
		const [kind, name] = state === "running" ? ["task", thread.name ?? ""] : [state, ""];
		const last = slices.at(-1);
		if (kind === "task" && last?.kind === kind) last.toNs = toNs;
		else slices.push({ fromNs, toNs, kind, name, cpu: -1, tid: thread.tid });
	}
	return slices;
}

/**
 * @param {View} view
 * @param {Life} life
 * @param {PathParts} parts
 * @returns {Lane}
 */
function lifeLane(view, life, parts) {
	const { thread, exact, rows } = life;
	const order = THREAD_ORDERS[view.get("order")];
	const ns = order?.ns?.(life, parts);
	const isTree = (order ?? THREAD_ORDERS.tree) === THREAD_ORDERS.tree && !view.get("threads");
	const label = `${threadLabel(thread)}${ns === undefined ? "" : `, ${formatDuration(ns)}`}`;
	return {
		label,
		filter: ["thread", String(thread.tid)],
		indent: isTree ? life.depth : 0,
		ofThread: true,
		life: { fromNs: thread.start_ns, toNs: thread.end_ns },
		underlined: parts.get(life),
		slices: () => (exact ? slicesOfLife(view, life) : []),
		rows: () => (exact ? [] : rows),
		pick: (bar) => view.barChanges(bar, { thread: String(thread.tid) }),
	};
}

/**
 * @param {View} view
 * @param {PathParts} parts
 * @param {Set<Life>} brief
 */
function livesShown(view, parts, brief) {
	const matches = searchFor(view.get("threads"));
	const [only, order] = [view.get("only"), view.get("order")];
	/** @param {Slice[]} slices */
	const isInSight = (slices) =>
		slices[firstEndingAfter(slices, view.window.fromNs)]?.fromNs < view.window.toNs;
	const lives = view.lives.inOrder.filter(
		(life) =>
			(!matches || namesOf(life).some(matches)) &&
			(only !== "path" || isInSight(parts.get(life) ?? [])) &&
			(only !== "lasting" || !brief.has(life)),
	);
	const ns = THREAD_ORDERS[order]?.ns;
	if (order === "name") return lives.sort((a, b) => byText(a.thread.name, b.thread.name));
	if (!ns) return lives;
	const times = new Map(lives.map((life) => [life, ns(life, parts)]));
	return lives.sort((a, b) => (times.get(b) ?? 0) - (times.get(a) ?? 0));
}

/**
 * @param {View} view
 * @param {Life[]} shown
 * @param {PathParts} parts
 * @returns {Plan}
 */
function threadPlan(view, shown, parts) {
	const { path, lives, palette } = view;
	/** @type {Lane[]} */
	const pinned = [];
	if (path) {
		pinned.push({
			label: "critical path",
			title: "What the end of the run waited for. It is underlined in the lanes of its threads.",
			filter: ["path", "1"],
			slices: () => path.slices,
			pick: (bar) => {
				const isOfOne = bar.tid >= 0 && !bar.sliceCount;
				return view.barChanges(bar, {
					path: "1",
					thread: isOfOne ? String(bar.tid) : null,
				});
			},
		});
	}
	/** @type {Map<Life | undefined, number>} */
	const laneOf = new Map(shown.map((life, i) => [life, pinned.length + i]));
	return {
		lanes: [...pinned, ...shown.map((life) => lifeLane(view, life, parts))],
		pinned: pinned.length,
		wakeUps: (path?.slices ?? []).flatMap(({ tid, fromNs, waker }) => {
			const from = waker && laneOf.get(lives.at(waker.tid, fromNs - 1));
			const to = laneOf.get(lives.at(tid, fromNs));
			return from === undefined || to === undefined ? [] : { timeNs: fromNs, from, to };
		}),
		series: view.contexts.map((context) => palette.indexOfContext(context)),
		threadName: (tid) => `${lives.byTid.get(tid)?.at(-1)?.thread.name ?? "thread"} ${tid}`,
		resolutionNs: path?.resolutionNs ?? 0,
	};
}

/**
 * @param {View} view
 * @param {string} key
 * @param {string} value
 * @param {string} label
 */
function threadSwitch(view, key, value, label) {
	const made = button(
		{},
		() => view.set({ [key]: view.get(key) === value ? null : value }),
		label,
	);
	const mark = () => (made.ariaPressed = String(view.get(key) === value));
	view.on(["threads", "selection"], mark);
	mark();
	return made;
}

/** @param {View} view */
export function threadPanel(view) {
	const { lives, span, path } = view;
	if (!lives.inOrder.length || !span) return null;

	const leastNs = (span.toNs - span.fromNs) * BRIEF_SHARE;
	const [parts, brief] = [pathParts(view), briefLives(lives.inOrder, leastNs)];
	const count = element("span", { class: "muted", role: "status" });
	/** @type {{plan: Plan, shown: Life[], order: string} | undefined} */
	let last;
	const makePlan = () => {
		const [shown, order] = [
			livesShown(view, parts, brief),
			view.get("order") + view.get("threads"),
		];
		const isSame =
			last?.shown.length === shown.length && last.shown.every((life, i) => life === shown[i]);
		if (isSame && last?.order === order) return last.plan;
		const some = shown.length < lives.inOrder.length ? `${formatCount(shown.length)} of ` : "";
		count.textContent = some + counted(lives.inOrder.length, "thread");
		last = { plan: threadPlan(view, shown, parts), shown, order };
		return last.plan;
	};
	const orders = Object.entries(THREAD_ORDERS).filter(([order]) => path || order !== "path");
	const hideBrief = `Hide the ${formatCount(brief.size)} under ${formatDuration(leastNs)}`;
	const controls = element(
		"div",
		{ class: "controls" },
		searchInput(view, "threads", {
			"aria-label": "Search threads",
			placeholder: "Threads: name, id or /regex/",
		}),
		menu(
			view,
			"order",
			"threads",
			"Order of threads",
			orders.map(([order, { label }]) => [order, label]),
		),
		path && threadSwitch(view, "only", "path", "Only the critical path"),
		brief.size >= BRIEF_LANES_TO_OFFER && threadSwitch(view, "only", "lasting", hideBrief),
		threadSwitch(view, "state", "running", "Only running time"),
		count,
	);
	const panel = timelineCard(view, "Threads", makePlan, ["threads", "window"]);
	panel.querySelector("header")?.after(controls);
	panel.append(threadFacts(view));
	return panel;
}
