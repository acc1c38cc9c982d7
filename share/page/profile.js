// Unpacks the profile that src/view/picture/columns.c packed into the page: the call tree, in depth-first
// order, and the samples, each as columns of numbers.

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} file
 * @property {"process" | "file" | "user" | "kernel"} kind
 * @property {boolean} resolved
 *
 * @typedef {object} Context What many samples have in common. -1 and "" are unknown.
 * @property {number} pid
 * @property {number} tid
 * @property {number} cpu
 * @property {string} comm
 * @property {string} thread
 * @property {"running" | "preempted" | "blocked"} state
 * @property {string} event
 * @property {string} unit of the samples' amounts: "samples", "ns", or the event's name
 *
 * @typedef {object} Tree Node 0 is the root. The subtree of n is the nodes from n up to end[n].
 * @property {Int32Array} frame
 * @property {Int32Array} parent
 * @property {Int32Array} end
 * @property {Uint8Array} recursive whether the node's frame is among its callers too
 *
 * @typedef {object} Samples
 * @property {Float64Array} timeNs negative where the input has no times
 * @property {Float64Array} amount
 * @property {Int32Array} context
 * @property {Int32Array} node
 *
 * @typedef {object} Incident
 * @property {number} cpu
 * @property {number | null} start_ns
 * @property {number | null} trigger_ns
 * @property {number | null} end_ns
 * @property {boolean} ongoing
 * @property {number} alike how many more of its kind were only counted
 * @property {string | null} date
 * @property {number} date_ms the fraction of its second
 * @property {boolean} is_miss of a thread, rather than of a heartbeat
 * @property {number} tid
 * @property {string | null} subject that thread's name
 * @property {string} cause
 * @property {string | null} function
 * @property {number} [offender] an index of the offenders, if it passed the report's filters
 * @property {number} [cause_row] likewise, of the causes
 * @property {{kind: string, name: string, words: string, ns: number}[]} breakdown longest first
 * @property {string} culprit or the cause, where no task is to blame
 * @property {string} sentence
 * @property {string} explanation its cause, in the plain words of report why
 * @property {number} index among all the stalls of its session, also those that filters left out
 * @property {Record<"epoch_ms" | "deadline_ns" | "usual_ns" | "usual_asleep_ns", number | null>} [cycle]
 * @property {[string, string][]} details each a label and its text
 *
 * @typedef {{
 *   late: string, summary: string, advice: string, incidents: number, total_ns: number,
 *   longest_ns: number | null, period_ns: number | null, hosts: number,
 *   began: boolean, ended: boolean, first: {time: string | null}, last: {time: string | null},
 * }} Cause
 *
 * @typedef {{
 *   host: string | null, cause: string, comm: string | null, thread: string | null,
 *   function: string | null,
 *   incidents: number, starved_ns: number | null, longest_ns: number | null,
 * }} Offender
 *
 * @typedef {{
 *   host: string | null, time: string | null, epoch_ms: number, length_ns: number, reason: string,
 * }} BlindSpan
 *
 * @typedef {{
 *   tid: number, name: string, host: string | null, summary: string, epoch_ms: number | null,
 *   start_ns: number | null, end_ns: number | null, deadline_ns: number | null,
 *   misses: number | null, slot_ns: number | null, slots: string | null, histogram: string | null,
 * }} CycleFigures slots and histogram are the lists of a "cycle times:" message
 *
 * @typedef {object} Blindness
 * @property {number} blind_ns
 * @property {{reason: string, ns: number, meaning: string}[]} blind_reasons
 * @property {number} blind_count of all spans
 * @property {BlindSpan[]} blind the longest, in order of time
 *
 * @typedef {object} Session
 * @property {number} place in the page, from 1
 * @property {number} number 0 for a stall that was not profiled
 * @property {string | null} input
 * @property {string | null} date
 * @property {string | null} trigger
 * @property {string | null} cpus
 * @property {string | null} host
 * @property {string | null} kernel
 * @property {string | null} command
 * @property {string | null} event
 * @property {string | null} failure
 * @property {string | null} note on an imported trace
 * @property {string | null} busiest its busiest task, if it has no stall
 * @property {number | null} frequency_hz
 * @property {number | null} lost_samples
 * @property {number} unexplained stalls that were only counted, and are like none of its own
 * @property {boolean} cut_short
 * @property {boolean} has_stacks
 * @property {number} samples how many its rows stand for: a folded stack is one row for many
 * @property {number} first_row
 * @property {number} row_count
 * @property {Incident[]} incidents
 * @property {number} [timeline_at] an offset in the packed timelines
 * @property {{threads?: import("./thread_facts.js").Run}} panels
 *
 * @typedef {object} Facts
 * @property {Session[]} sessions
 * @property {Cause[]} [causes]
 * @property {Offender[]} [offenders]
 * @property {CycleFigures[]} [cycles]
 * @property {Blindness} [blindness] if there was any
 * @property {string | null} [filters] the options that left something out
 * @property {{file: string, checksum: number}} [index] of runs; the checksum is of this run's path
 * @property {boolean} deflated
 *
 * @typedef {Awaited<ReturnType<typeof loadProfile>>} Profile
 */

const FRAME_KINDS = /** @type {const} */ (["process", "file", "user", "kernel"]);
const STATES = /** @type {const} */ (["running", "preempted", "blocked"]);

export class Unpacker {
	offset = 0;

	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
	}

	/** A varint. It may pass 32 bits, so no shifts. */
	number() {
		let value = this.bytes[this.offset++];
		if (!(value & 128)) return value;
		value &= 127;
		for (let scale = 128; ; scale *= 128) {
			const byte = this.bytes[this.offset++];
			value += (byte & 127) * scale;
			if (!(byte & 128)) return value;
		}
	}

	/**
	 * @template {Int32Array | Float64Array} Column
	 * @param {Column} values to fill
	 */
	column(values) {
		for (let i = 0; i < values.length; i++) values[i] = this.number();
		return values;
	}

	strings() {
		const length = this.number();
		const bytes = this.bytes.subarray(this.offset, (this.offset += length));
		return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).split("\0");
	}
}

/**
 * @param {string} base64
 * @param {boolean} deflated
 */
async function decodeBytes(base64, deflated) {
	const binary = atob(base64);
	const bytes = new Uint8Array(binary.length);
	for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
	if (!deflated) return bytes;
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Adds one node to those stored: the last, which is under the root and has the last frame.
 * @param {Unpacker} packed
 * @param {number} frameCount
 * @returns {Tree}
 */
function unpackTree(packed, frameCount) {
	const stored = packed.number();
	const count = stored + 1;
	const [returns, frame] = [new Int32Array(count), new Int32Array(count)];
	for (const column of [returns, frame]) packed.column(column.subarray(0, stored));
	const parent = new Int32Array(count);
	const end = new Int32Array(count).fill(count);
	const recursive = new Uint8Array(count);
	const onPath = new Int32Array(frameCount);

	frame[stored] = frameCount - 1;
	returns[stored] = stored;
	for (let node = 1; node < count; node++) {
		let caller = node - 1;
		for (let left = returns[node]; left && caller; left--) {
			end[caller] = node;
			onPath[frame[caller]]--;
			caller = parent[caller];
		}
		parent[node] = caller;
		recursive[node] = onPath[frame[node]]++ ? 1 : 0;
	}
	return { frame, parent, end, recursive };
}

/**
 * @param {Unpacker} packed
 * @returns {Samples}
 */
function unpackSamples(packed) {
	const count = packed.number();
	const tickNs = packed.number();
	const timeNs = packed.column(new Float64Array(count));
	const backwards = packed.column(new Int32Array(count));
	// A time is stored as ticks + 1, so that 0 can stand for none, and as a step from the last.
	for (let i = 0, ticks = 0; i < count; i++) {
		ticks += backwards[i] ? -timeNs[i] : timeNs[i];
		timeNs[i] = (ticks - 1) * tickNs;
	}
	return {
		timeNs,
		amount: packed.column(new Float64Array(count)),
		context: packed.column(new Int32Array(count)),
		node: packed.column(new Int32Array(count)),
	};
}

/** Samples that are made one at a time. */
export class SampleList {
	/** @type {number[][]} */
	columns = [[], [], [], []];

	/**
	 * Returns its row.
	 * @param {number} timeNs
	 * @param {number} amount
	 * @param {number} context
	 * @param {number} node
	 */
	add(timeNs, amount, context, node) {
		this.columns[0].push(timeNs);
		this.columns[1].push(amount);
		this.columns[2].push(context);
		return this.columns[3].push(node) - 1;
	}

	/** @returns {Samples} */
	samples() {
		const [timeNs, amount] = this.columns.slice(0, 2).map((column) => new Float64Array(column));
		const [context, node] = this.columns.slice(2).map((column) => new Int32Array(column));
		return { timeNs, amount, context, node };
	}
}

/** @param {string} id */
function embedded(id) {
	return document.getElementById(id)?.textContent ?? "";
}

export async function loadProfile() {
	/** @type {Facts} */
	const {
		sessions,
		causes = [],
		offenders = [],
		cycles = [],
		blindness,
		filters,
		index,
		deflated,
	} = JSON.parse(embedded("facts"));
	const packed = new Unpacker(await decodeBytes(embedded("columns"), deflated));
	const strings = packed.strings();

	/** @type {Frame[]} */
	const frames = Array.from({ length: packed.number() }, () => ({
		name: strings[packed.number()],
		file: strings[packed.number()],
		kind: FRAME_KINDS[packed.number()],
		resolved: packed.number() === 1,
	}));
	// A run's critical path goes on while a thread exits, and no sample has that time.
	frames.push({ name: "[exit]", file: "", kind: "kernel", resolved: true });
	const tree = unpackTree(packed, frames.length);

	/** @type {Context[]} */
	const contexts = Array.from({ length: packed.number() }, () => ({
		pid: packed.number() - 1,
		tid: packed.number() - 1,
		cpu: packed.number() - 1,
		state: STATES[packed.number()],
		comm: strings[packed.number()],
		thread: strings[packed.number()],
		event: strings[packed.number()],
		unit: strings[packed.number()],
	}));
	const samples = unpackSamples(packed);
	const timelines = packed.bytes.subarray(packed.offset);

	sessions.forEach((session, i) => (session.place = i + 1));
	return {
		sessions,
		causes,
		offenders,
		cycles,
		blindness,
		filters,
		index,
		frames,
		tree,
		contexts,
		samples,
		timelines,
	};
}

/** @param {Frame} frame */
export function isFunction(frame) {
	return frame.kind === "user" || frame.kind === "kernel";
}
