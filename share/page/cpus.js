// The timeline with a lane for each CPU, coloured by process, with stalls and triggers marked.

import { formatDuration } from "./format.js";
import { timeline } from "./timeline.js";

/** @import { Incident } from "./profile.js" */
/** @import { Mark } from "./timeline.js" */
/** @import { View } from "./view.js" */

/** How many --series-N colours there are. */
const NAMED_PROCESSES = 7;

/**
 * @param {Incident} incident
 * @returns {Mark[]}
 */
function marksOf({ start_ns, trigger_ns, end_ns, ongoing }) {
	/** @type {Mark[]} */
	const marks = [];
	if (start_ns !== null && end_ns !== null) {
		const label = `stall, ${ongoing ? "at least " : ""}${formatDuration(end_ns - start_ns)}`;
		marks.push({ kind: "stall", label, fromNs: start_ns, toNs: end_ns });
	}
	if (trigger_ns !== null) {
		marks.push({ kind: "trigger", label: "trigger", fromNs: trigger_ns, toNs: trigger_ns });
	}
	return marks;
}

/**
 * The names of the processes that ran, the busiest first.
 * @param {View} view
 */
function busiest({ profile, samples }) {
	const counts = new Int32Array(profile.contexts.length);
	for (let row = 0; row < samples.context.length; row++) counts[samples.context[row]]++;

	/** @type {Map<string, number>} */
	const sums = new Map();
	profile.contexts.forEach(({ comm, pid, state }, id) => {
		if (counts[id] && pid && state === "running")
			sums.set(comm, (sums.get(comm) ?? 0) + counts[id]);
	});
	return [...sums].sort((a, b) => b[1] - a[1]).map(([comm]) => comm);
}

/** @param {View} view */
export function cpuPanel(view) {
	const { incidents } = view.session;
	const running = view.contexts.filter(({ state }) => state === "running");
	const cpus = [...new Set([...running, ...incidents].map(({ cpu }) => cpu))].sort(
		(a, b) => a - b,
	);
	// Where CPUs were not recorded, a timeline of threads says all that this one could.
	if (!view.span || !cpus.length || (cpus[0] < 0 && view.session.panels.threads)) return null;

	const names = busiest(view);
	const named = names.slice(0, NAMED_PROCESSES);
	const series = [
		...named.map((comm, i) => ({
			label: comm || "[unknown]",
			colour: `--series-${i + 1}`,
			filter: { comm },
		})),
		...(names.length > named.length ? [{ label: "others", colour: "--series-other" }] : []),
		...(running.some(({ pid }) => !pid)
			? [{ label: "idle", colour: "--series-idle", filter: { pid: 0 } }]
			: []),
	];
	return timeline(view, {
		title: "CPUs",
		lanes: cpus.map((cpu) => ({
			label: cpu < 0 ? "any cpu" : `cpu ${cpu}`,
			filter: cpu < 0 ? {} : { cpu },
			marks: incidents.filter((incident) => incident.cpu === cpu).flatMap(marksOf),
		})),
		laneOf: ({ cpu, state }) => (state === "running" ? cpus.indexOf(cpu) : -1),
		series,
		seriesOf({ comm, pid }) {
			if (!pid) return series.length - 1;
			return named.includes(comm) ? named.indexOf(comm) : named.length;
		},
	});
}
