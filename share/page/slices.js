// A session's stored timeline, as src/view/picture/slices.c packed it, and what follows from it.

import { counted, formatDuration } from "./format.js";
import { SampleList, Unpacker } from "./profile.js";

/** @import { Bar } from "./bars.js" */
/** @import { loadLives } from "./lives.js" */
/** @import { Profile, Session } from "./profile.js" */

/**
 * @typedef {object} Slice -1 and "" are unknown.
 * @property {number} fromNs
 * @property {number} toNs
 * @property {string} kind
 * @property {number} cpu
 * @property {number} tid
 * @property {string} name of the task or the interrupt; in a thread's lane, of what it waits for
 * @property {{timeNs: number, tid: number, cpu: number}} [waker] whose tid is 0 for an interrupt
 *
 * @typedef {object} StoredLane
 * @property {"path" | "cpu" | "thread"} kind
 * @property {number} stall the index of the one whose path it is
 * @property {number} cpu
 * @property {number} pid
 * @property {number} tid
 * @property {string} name
 * @property {number} resolutionNs shorter slices were merged
 * @property {Slice[]} slices in order; never none
 */

const LANE_KINDS = /** @type {const} */ (["path", "cpu", "thread"]);
const SLICE_KINDS = "unaccounted task irq softirq waiting blocked timer throttled".split(" ");
const [RECORD_LANE, RECORD_SLICE] = [1, 2];

/**
 * @param {Profile} profile
 * @param {Session} session
 */
export function unpackTimeline({ timelines }, { timeline_at, trigger }) {
	if (timeline_at === undefined) return [];
	const packed = new Unpacker(timelines.subarray(timeline_at));
	const names = packed.strings();
	const next = () => packed.number() - 1;
	// A run's threads have the three states of its samples.
	const kinds = SLICE_KINDS.map((kind) =>
		trigger === "run" && kind === "waiting" ? "preempted" : kind,
	);
	/** @type {StoredLane[]} */
	const lanes = [];

	// After 104 days of uptime a time no longer fits a number exactly. Sums from baseNs on do.
	for (
		let type, slices = /** @type {Slice[]} */ ([]), baseNs = 0, ns = 0;
		(type = packed.number());
	) {
		if (type === RECORD_LANE) {
			const [kind, stall, cpu, pid, tid] = [
				LANE_KINDS[next()],
				next(),
				next(),
				next(),
				next(),
			];
			slices = [];
			lanes.push({
				kind,
				stall,
				cpu,
				pid,
				tid,
				name: names[next()],
				resolutionNs: next(),
				slices,
			});
		} else if (type === RECORD_SLICE) {
			if (slices.length) ns += next();
			else [baseNs, ns] = [next(), 0];
			const [fromNs, toNs] = [baseNs + ns, baseNs + (ns += next())];
			const [kind, cpu, tid, name] = [kinds[next()], next(), next(), names[next()]];
			slices.push({
				fromNs,
				toNs,
				kind: kind === "task" && !tid ? "idle" : kind,
				cpu,
				tid,
				name,
			});
		} else {
			slices[slices.length - 1].waker = { timeNs: next(), tid: next(), cpu: next() };
		}
	}
	return lanes.filter(({ slices }) => slices.length);
}

/**
 * The index of the first slice that ends after that time.
 * @param {{toNs: number}[]} slices
 * @param {number} timeNs
 */
export function firstEndingAfter(slices, timeNs) {
	let [low, high] = [0, slices.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (slices[middle].toNs <= timeNs) low = middle + 1;
		else high = middle;
	}
	return low;
}

/**
 * What a slice is called: "mapper", "irq local_timer", "logger blocked".
 * @param {Bar} bar
 * @param {boolean} ofThread it is in its thread's own lane
 */
export function sliceLabel({ kind, name, tid, cpu, sliceCount = 1 }, ofThread) {
	const place = cpu < 0 ? "" : ` cpu ${cpu}`;
	if (kind === "mixed") return counted(sliceCount, "short slice");
	if (kind === "task" && ofThread) return `running${place && ` on${place}`}`;
	if (kind === "irq" || kind === "softirq") return `${kind} ${name}`;
	if (kind === "timer") return name === "slack" ? "timer slack" : "timer late";
	if (kind === "waiting") return `waiting for${place || " a CPU"}`;
	if (kind === "task") return name || `thread ${tid}`;
	if (kind === "idle" || kind === "unaccounted" || kind === "stall") return name || kind;
	return ofThread ? `${kind}${name && `: ${name}`}` : `${name} ${kind}`;
}

/**
 * The lines that tell the rest of it.
 * @param {Bar} bar
 * @param {(tid: number) => string} threadName
 */
export function sliceDetails({ fromNs, toNs, kind, tid, cpu, waker, interruptedNs }, threadName) {
	const thread = tid > 0 && `${kind.endsWith("irq") ? "interrupting " : ""}${threadName(tid)}`;
	const place = (/** @type {number} */ number) => (number < 0 ? "" : ` on cpu ${number}`);
	return [
		[formatDuration(toNs - fromNs), thread].filter(Boolean).join(", ") + place(cpu),
		interruptedNs !== undefined &&
			`with ${formatDuration(interruptedNs)} of interruptions too short to draw`,
		waker &&
			`woken by ${waker.tid ? threadName(waker.tid) : "an interrupt"}${place(waker.cpu)}`,
	];
}

/**
 * The samples that were taken on a path, with those that last cut to fit it. A run's path goes from
 * thread to thread. A stall's goes from CPU to CPU, and its samples may not name their threads.
 * @param {Profile} profile
 * @param {ReturnType<typeof loadLives>} lives
 * @param {StoredLane} path
 */
export function samplesOnPath(profile, lives, path) {
	const { contexts } = profile;
	const { timeNs, amount, context, node } = lives.samples;
	const key = path.stall < 0 ? "tid" : "cpu";
	const ran = ["task", "irq", "softirq"];
	/** @type {Map<number, Slice[]>} */
	const slicesOf = new Map();
	for (const slice of path.slices) {
		if (key === "cpu" && !ran.includes(slice.kind)) continue;
		if (!slicesOf.get(slice[key])?.push(slice)) slicesOf.set(slice[key], [slice]);
	}

	const kept = new SampleList();
	for (let row = 0; row < timeNs.length; row++) {
		const slices = slicesOf.get(contexts[context[row]][key]) ?? [];
		const lasts = contexts[context[row]].unit === "ns";
		const endNs = timeNs[row] + (lasts ? amount[row] : 1);
		for (let i = firstEndingAfter(slices, timeNs[row]); slices[i]?.fromNs < endNs; i++) {
			const fromNs = Math.max(timeNs[row], slices[i].fromNs);
			const part = lasts ? Math.min(endNs, slices[i].toNs) - fromNs : amount[row];
			kept.add(fromNs, part, context[row], node[row]);
		}
	}
	addExits(profile, lives, path, kept);
	return kept.samples();
}

/**
 * A thread's rows end when it begins to exit, but a run's path stays with it until the next wakes.
 * @param {Profile} profile
 * @param {ReturnType<typeof loadLives>} lives
 * @param {StoredLane} path
 * @param {SampleList} kept
 */
function addExits({ contexts, tree }, lives, path, kept) {
	const { context } = lives.samples;
	for (const { kind, tid, fromNs, toNs } of path.slices) {
		const life = lives.at(tid, fromNs);
		if (kind !== "task" || !life || toNs <= life.thread.end_ns) continue;
		const exitNs = Math.max(fromNs, life.thread.end_ns);
		const row = life.rows.findLast((each) => contexts[context[each]].state === "running");
		if (row !== undefined) kept.add(exitNs, toNs - exitNs, context[row], tree.frame.length - 1);
	}
}
