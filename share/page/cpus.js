// The timeline of a session's CPUs. With a trace it has the stall as it happened: what held it up,
// who ran on each CPU, and the threads of the chain. Samples stand in where there is no trace.

import { goTo } from "./address.js";
import { card, element } from "./dom.js";
import { timelineCard } from "./timeline.js";
import { lengthText, linkTo, stallSpan, subjectOf } from "./stalls.js";

/** @import { Bar } from "./bars.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Slice, StoredLane } from "./slices.js" */
/** @import { Plan, WakeUp } from "./timeline.js" */
/** @import { View } from "./view.js" */

/**
 * The samples of a bar are those of its CPU. For a thread that waits, they show who had that CPU.
 * @param {View} view
 * @param {Bar} bar
 */
function onItsCpu(view, bar) {
	return view.barChanges(bar, { cpu: bar.cpu < 0 ? null : String(bar.cpu) });
}

/**
 * @param {View} view
 * @returns {Lane[]}
 */
function stallLanes(view) {
	const { session } = view;
	const bars = session.incidents.flatMap((stall) => {
		const span = stallSpan(stall);
		const name = `${subjectOf(stall)} ${stall.is_miss ? "late" : "starved"}, ${lengthText(stall)}`;
		return span ? { ...span, kind: "stall", name, cpu: -1, tid: -1, stall } : [];
	});
	// Where stalls overlap, the one that the page is about has the lane.
	const own = bars.find(({ stall }) => stall === view.stall);
	const apart = bars.filter(
		(bar) => bar === own || !own || bar.toNs <= own.fromNs || bar.fromNs >= own.toNs,
	);
	/** @param {Bar} bar */
	const pick = (bar) => {
		if (bar === own) return { ...view.stallChanges(), zoom: view.get("zoom") };
		goTo(linkTo(session, bars.find((each) => each === bar)?.stall));
		return null;
	};
	const title = "The triangle marks when poor-perf noticed the stall.";
	apart.sort((a, b) => a.toNs - b.toNs);
	const label = bars.length > 1 ? "stalls" : "stall";
	return bars.length ? [{ label, title, ofStalls: true, slices: () => apart, pick }] : [];
}

/**
 * @param {View} view
 * @returns {(Lane & {cpu: number})[]}
 */
function cpuLanes(view) {
	const { profile, samples, event, trace, session } = view;
	const traced = trace.filter(({ kind }) => kind === "cpu");
	/** @type {Map<number, number[]>} */
	const rowsOf = new Map(
		[...traced, ...session.incidents.filter(({ cpu }) => cpu >= 0)].map(({ cpu }) => [cpu, []]),
	);
	for (let row = 0; row < samples.context.length; row++) {
		const context = profile.contexts[samples.context[row]];
		if (context.event !== event || context.state !== "running") continue;
		if (!rowsOf.get(context.cpu)?.push(row)) rowsOf.set(context.cpu, [row]);
	}
	// As an unsigned number, the unknown CPU comes last.
	return [...rowsOf]
		.sort(([a], [b]) => (a >>> 0) - (b >>> 0))
		.map(([cpu, rows]) => ({
			cpu,
			label: cpu < 0 ? "unknown cpu" : `cpu ${cpu}`,
			filter: ["cpu", String(cpu)],
			rows: () => rows,
			// Where the trace has a hole, the samples show.
			slices: () =>
				traced
					.find((lane) => lane.cpu === cpu)
					?.slices.filter(({ name }) => name !== "not traced") ?? [],
			pick: (bar) => onItsCpu(view, { ...bar, cpu }),
		}));
}

/**
 * @param {View} view
 * @param {StoredLane} stored
 * @returns {Lane}
 */
function chainLane(view, { name, pid, tid, slices }) {
	const samplesHaveThreads = view.contexts.some((context) => context.tid >= 0);
	return {
		label: `${name || "[unknown]"} ${tid}`,
		title: `${name}, thread ${tid} of process ${pid}`,
		filter: samplesHaveThreads ? ["thread", String(tid)] : ["pid", String(pid)],
		ofThread: true,
		slices: () => slices,
		pick: (bar) => onItsCpu(view, bar),
	};
}

/**
 * The threads that had a part in the stall, with the late one first.
 * @param {View} view
 */
function chainOf({ trace, stall }) {
	const span = stall && stallSpan(stall);
	/** @param {Slice} slice */
	const isDuring = ({ fromNs, toNs }) => span && fromNs < span.toNs && toNs > span.fromNs;
	return trace
		.filter(({ kind, slices }) => kind === "thread" && slices.some(isDuring))
		.sort((a, b) => Number(b.tid === stall?.tid) - Number(a.tid === stall?.tid));
}

/**
 * @param {View} view
 * @returns {Plan}
 */
function cpuPlan(view) {
	const { palette, event } = view;
	const path = view.stall && view.path;
	const [cpus, chain] = [cpuLanes(view), chainOf(view)];
	const lanes = stallLanes(view);
	if (path) {
		lanes.push({
			label: "held up by",
			title: "Whose time it was, at each moment of the stall",
			filter: ["path", "1"],
			slices: () => path.slices,
			pick: (bar) =>
				bar.sliceCount ? view.barChanges(bar, { path: "1" }) : onItsCpu(view, bar),
		});
	}
	const pinned = lanes.length;
	const laneOfCpu = new Map(cpus.map(({ cpu }, i) => [cpu, pinned + i]));
	const laneOfThread = new Map(chain.map(({ tid }, i) => [tid, pinned + cpus.length + i]));
	const shown = view.trace.filter((lane) => lane.kind !== "path" || lane === path);
	const sampled = view.contexts.filter(
		(each) => each.event === event && each.state === "running",
	);
	const series = new Set(sampled.map((context) => palette.indexOfContext(context)));
	const names = new Map();
	/** @type {WakeUp[]} */
	const wakeUps = [];

	for (const { kind, name, tid, waker } of shown.flatMap(({ slices }) => slices)) {
		series.add(palette.indexOf(kind, name));
		if (kind === "task") names.set(tid, name);
		const from = waker && (laneOfThread.get(waker.tid) ?? laneOfCpu.get(waker.cpu));
		const to = waker && laneOfThread.get(tid);
		if (from !== undefined && to !== undefined)
			wakeUps.push({ timeNs: waker?.timeNs ?? 0, from, to });
	}
	for (const { tid, name } of chain) names.set(tid, name);
	return {
		lanes: [...lanes, ...cpus, ...chain.map((lane) => chainLane(view, lane))],
		pinned,
		wakeUps,
		series,
		threadName: (tid) => `${names.get(tid) || "thread"} ${tid}`,
		resolutionNs: shown.reduce((ns, { resolutionNs }) => Math.max(ns, resolutionNs), 0),
	};
}

/** @param {View} view */
export function cpuPanel(view) {
	const traced = view.stall && view.trace.length > 0;
	if (!view.span) return null;
	if (view.lives.inOrder.length && !view.contexts.some(({ cpu }) => cpu >= 0))
		return card(
			"CPUs",
			[],
			element(
				"p",
				{ class: "muted" },
				"The samples do not say on which CPU they were taken.",
			),
		);
	return timelineCard(view, traced ? "Timeline" : "CPUs", () => cpuPlan(view), ["event"]);
}
