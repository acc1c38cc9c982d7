// What is being looked at in one session, all of it worked out from the address. Panels change it
// through set(), and hear of changes through on(); none knows another.

import { changed, writeAddress } from "./address.js";
import { loadLives } from "./lives.js";
import { Palette } from "./palette.js";
import { searchFor } from "./search.js";
import { samplesOnPath, unpackTimeline } from "./slices.js";
import { stallSpan } from "./stalls.js";
import { Tally } from "./tally.js";

/** @import { Changes } from "./address.js" */
/** @import { Context, Incident, Profile, Samples, Session } from "./profile.js" */
/** @import { Span } from "./tally.js" */
/** @typedef {[key: keyof typeof FILTERS, value: string]} Filter */
/** @typedef {keyof typeof TOPICS} Topic */

/**
 * A sample must match one value of each key that the address has. A thread that waits is on no CPU.
 * @satisfies {Record<string, (context: Context, value: string) => boolean>}
 */
export const FILTERS = {
	cpu: ({ cpu, state }, value) => state === "running" && String(cpu) === value,
	pid: ({ pid }, value) => String(pid) === value,
	thread: ({ tid }, value) => String(tid) === value,
	name: ({ comm, thread }, value) => comm === value || thread === value,
	state: ({ state }, value) => state === value,
	path: () => true, // It goes by each sample's time.
};

/** The keys of the address that each topic is about, in the order in which they are told. */
const TOPICS = {
	event: ["event"],
	threads: ["threads", "order", "only"],
	selection: ["event", "span", ...Object.keys(FILTERS)],
	window: ["zoom"],
	search: ["search"],
	sort: ["sort"],
	flame: ["mode", "frame"],
	function: ["function"],
	theme: /** @type {string[]} */ ([]),
};

export const NARROWEST_WINDOW_NS = 1000;
const STALL_MARGIN_PART = 8;

export class View {
	address = new URLSearchParams();
	/** The selected time. @type {Span | null} */
	range = null;
	/** For each frame, whether the search finds it. @type {boolean[] | null} */
	found = null;
	/** @type {{topics: Topic[], action: () => void}[]} */
	listeners = [];
	/** @type {Samples | undefined} */
	pathSamples;

	/**
	 * @param {Profile} profile
	 * @param {Session} session
	 * @param {Incident | undefined} stall the one that it is about
	 * @param {URLSearchParams} address
	 */
	constructor(profile, session, stall, address) {
		const rows = [session.first_row, session.first_row + session.row_count];
		const { timeNs, amount, context, node } = profile.samples;

		this.profile = profile;
		this.session = session;
		this.stall = stall;
		/** @type {Samples} */
		this.samples = {
			timeNs: timeNs.subarray(...rows),
			amount: amount.subarray(...rows),
			context: context.subarray(...rows),
			node: node.subarray(...rows),
		};
		/** For each context. */
		this.amounts = new Float64Array(profile.contexts.length);
		for (let row = rows[0]; row < rows[1]; row++) this.amounts[context[row]] += amount[row];
		/** Those that occur in this session. */
		this.contexts = profile.contexts.filter((_, id) => this.amounts[id]);
		this.events = [...new Set(this.contexts.map(({ event }) => event))];

		/** A run's threads. */
		this.lives = loadLives(profile, this.samples, session.panels.threads?.threads ?? []);
		this.samples = this.lives.samples;
		this.trace = unpackTimeline(profile, session);
		const stallIndex = stall?.index ?? -1;
		/** What held up the stall, or the end of the run. */
		this.path = this.trace.find((lane) => lane.kind === "path" && lane.stall === stallIndex);
		/** The whole session; null if it has no times. */
		this.span = spanOf(this);
		/** The part of it that timelines show. */
		this.window = this.span ?? { fromNs: 0, toNs: 1 };
		/** Times are shown as from this. */
		this.originNs = stall?.start_ns ?? this.window.fromNs;
		this.palette = new Palette(this);

		this.address = this.completed(address);
		this.derive();
		this.found = this.search();
		this.tally = this.count();
	}

	/** @param {string} key */
	get(key) {
		return this.address.get(key) ?? "";
	}

	get event() {
		const known = [this.get("event"), "wall-clock"].filter(Boolean);
		return known.find((event) => this.events.includes(event)) ?? this.events[0];
	}

	get unit() {
		const { event } = this;
		return this.contexts.find((context) => context.event === event)?.unit ?? "samples";
	}

	/** The session's amount of the event, selected or not. */
	get whole() {
		const { event, amounts } = this;
		return this.profile.contexts.reduce(
			(sum, context, id) => sum + (context.event === event ? amounts[id] : 0),
			0,
		);
	}

	/** The frame whose callers and callees are shown, or 0. */
	get chosen() {
		return Number(this.get("function")) || 0;
	}

	get filters() {
		const keys = /** @type {Filter[0][]} */ (Object.keys(FILTERS));
		return keys.flatMap((key) =>
			this.address.getAll(key).map((value) => /** @type {Filter} */ ([key, value])),
		);
	}

	/** @param {Filter} filter */
	has([key, value]) {
		return this.address.getAll(key).includes(value);
	}

	/**
	 * As seconds from the session's start: "0.39-0.81".
	 * @param {Span} span
	 */
	spanText({ fromNs, toNs }) {
		const { fromNs: startNs, toNs: endNs } = this.span ?? this.window;
		/** @param {number} ns */
		const seconds = (ns) => (Math.max(0, Math.min(ns, endNs) - startNs) / 1e9).toFixed(9);
		return [fromNs, toNs].map((ns) => seconds(ns).replace(/\.?0+$/, "")).join("-");
	}

	/** @param {string} key */
	readSpan(key) {
		const seconds = /^([\d.]+)-([\d.]+)$/.exec(this.get(key))?.slice(1) ?? [];
		const { span } = this;
		if (!span) return null;
		const [fromNs, toNs] = seconds.map((each) =>
			Math.min(span.toNs, span.fromNs + Math.round(Number(each) * 1e9)),
		);
		return fromNs < toNs ? { fromNs, toNs } : null;
	}

	/** What selects the stall and zooms to it; null if there is none to go to. */
	stallChanges() {
		const span = this.stall && stallSpan(this.stall);
		if (!this.stall || !span || !this.span) return null;
		const marginNs = (span.toNs - span.fromNs) / STALL_MARGIN_PART;
		const { cpu, is_miss } = this.stall;
		const byCpu = !is_miss && cpu >= 0 && this.contexts.some((context) => context.cpu >= 0);
		return {
			...withoutFilters(),
			zoom: this.spanText({ fromNs: span.fromNs - marginNs, toNs: span.toNs + marginNs }),
			span: this.spanText(span),
			cpu: byCpu ? String(cpu) : null,
			path: is_miss && this.path ? "1" : null,
		};
	}

	/**
	 * An address without a zoom stands for the stall, in all that it does not say.
	 * @param {URLSearchParams} address
	 */
	completed(address) {
		const implied = Object.entries(address.has("zoom") ? {} : (this.stallChanges() ?? {}));
		return changed(address, Object.fromEntries(implied.filter(([key]) => !address.has(key))));
	}

	derive() {
		this.range = this.readSpan("span");
		this.window = this.readSpan("zoom") ?? this.span ?? this.window;
	}

	search() {
		const matches = searchFor(this.get("search"));
		return matches && this.profile.frames.map(({ name }, id) => id > 0 && matches(name));
	}

	count() {
		const { event, address, profile, path } = this;
		const tests = Object.entries(FILTERS)
			.map(([key, matches]) => ({ matches, values: address.getAll(key) }))
			.filter(({ values }) => values.length);
		const keeps = profile.contexts.map(
			(context) =>
				context.event === event &&
				tests.every(({ matches, values }) => values.some((each) => matches(context, each))),
		);
		const samples =
			path && address.has("path")
				? (this.pathSamples ??= samplesOnPath(profile, this.lives, path))
				: this.samples;
		return new Tally(profile, samples, keeps, this.range);
	}

	/**
	 * @param {Topic[]} topics
	 * @param {() => void} action
	 */
	on(topics, action) {
		this.listeners.push({ topics, action });
	}

	/** @param {Topic[]} news */
	tell(...news) {
		for (const { topics, action } of this.listeners) {
			if (topics.some((topic) => news.includes(topic))) action();
		}
	}

	/**
	 * Follows an address of the same session and stall. Returns whether anything changed.
	 * @param {URLSearchParams} address
	 */
	show(address) {
		const before = this.address;
		const after = (this.address = this.completed(address));
		/** @param {string} key */
		const differs = (key) => String(before.getAll(key)) !== String(after.getAll(key));
		const topics = /** @type {Topic[]} */ (Object.keys(TOPICS));
		const news = topics.filter((topic) => TOPICS[topic].some(differs));

		this.derive();
		if (news.includes("search")) this.found = this.search();
		if (news.includes("selection")) this.tally = this.count();
		this.tell(...news);
		return news.length > 0;
	}

	/**
	 * @param {Changes} changes
	 * @param {string} [gesture] of which this is one of many changes
	 */
	set(changes, gesture) {
		if (this.show(changed(this.address, changes))) writeAddress(this.address, gesture);
	}

	/**
	 * Adds it to the filters of other keys, or takes it away.
	 * @param {Filter} filter
	 * @param {boolean} keepsOthers of the same key
	 * @param {string} [gesture]
	 */
	toggle([key, value], keepsOthers, gesture) {
		const values = this.address.getAll(key);
		const others = values.filter((each) => each !== value);
		if (keepsOthers)
			this.set(
				{ [key]: others.length < values.length ? others : [...values, value] },
				gesture,
			);
		else this.set({ [key]: String(values) === value ? null : [value] }, gesture);
	}

	/**
	 * @param {Span} range
	 * @param {string} [gesture]
	 */
	select(range, gesture) {
		const stall = this.stall && stallSpan(this.stall);
		const leavesPath = stall && (range.fromNs < stall.fromNs || range.toNs > stall.toNs);
		this.set({ span: this.spanText(range), ...(leavesPath && { path: null }) }, gesture);
	}

	/**
	 * What selects a bar of a timeline: its time, under these filters in place of any others. The
	 * choice of a state stays.
	 * @param {Span} bar
	 * @param {Changes} filters
	 * @returns {Changes}
	 */
	barChanges(bar, filters) {
		const state = this.address.getAll("state");
		return { ...withoutFilters(), state, span: this.spanText(bar), ...filters };
	}

	/**
	 * Keeps the window's length where it would reach past an end of the session.
	 * @param {Span} window
	 * @param {string} [gesture]
	 */
	zoom(window, gesture) {
		const all = this.span ?? this.window;
		const ns = Math.max(NARROWEST_WINDOW_NS, window.toNs - window.fromNs);
		const fromNs = Math.max(all.fromNs, Math.min(window.fromNs, all.toNs - ns));
		const isAll = ns >= all.toNs - all.fromNs;
		this.set({ zoom: isAll ? "all" : this.spanText({ fromNs, toNs: fromNs + ns }) }, gesture);
	}

	/** Zooms out, and selects everything. */
	widen() {
		this.set({ ...withoutFilters(), span: null, zoom: "all" });
	}
}

function withoutFilters() {
	return Object.fromEntries(Object.keys(FILTERS).map((key) => [key, null]));
}

/**
 * @param {View} view
 * @returns {Span | null}
 */
function spanOf({ profile, session, samples, trace }) {
	const lasts = profile.contexts.map(({ unit }) => unit === "ns");
	let [fromNs, toNs] = [Infinity, -Infinity];

	for (let i = 0; i < samples.timeNs.length; i++) {
		const timeNs = samples.timeNs[i];
		if (timeNs < 0) continue;
		fromNs = Math.min(fromNs, timeNs);
		toNs = Math.max(toNs, timeNs + (lasts[samples.context[i]] ? samples.amount[i] : 1));
	}
	for (const { slices } of trace) {
		fromNs = Math.min(fromNs, slices[0].fromNs);
		toNs = Math.max(toNs, slices[slices.length - 1].toNs);
	}
	if (!(toNs - fromNs > 1)) return null;

	// A stall often begins before the recording. Show that, without crowding out the samples.
	const roomNs = Math.max(toNs - fromNs, 2e9);
	const [leastNs, mostNs] = [fromNs - roomNs, toNs + roomNs];
	for (const { start_ns, end_ns } of session.incidents) {
		fromNs = Math.max(leastNs, Math.min(fromNs, start_ns ?? fromNs));
		toNs = Math.min(mostNs, Math.max(toNs, end_ns ?? toNs));
	}
	return { fromNs, toNs };
}
