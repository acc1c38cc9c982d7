// What is being looked at in one session: the selection, the search and the chosen function.
// Panels change it through its methods, and hear of changes through on(); none knows another.

import { searchFor } from "./search.js";
import { Tally } from "./tally.js";

/** @import { Context, Profile, Samples, Session } from "./profile.js" */
/** @import { Span } from "./tally.js" */
/** @typedef {Partial<Pick<Context, "cpu" | "pid" | "tid" | "comm" | "state">>} Filter */
/** @typedef {"event" | "selection" | "window" | "search" | "function" | "theme"} Topic */

export class View {
	/** @type {Filter} */
	filter = {};
	/** @type {Span | null} */
	range = null;
	/** For each frame, whether the search finds it. @type {boolean[] | null} */
	found = null;
	/** The frame whose callers and callees are shown, or -1. */
	chosen = -1;
	/** @type {{topics: Topic[], action: () => void}[]} */
	listeners = [];

	/**
	 * @param {Profile} profile
	 * @param {Session} session
	 */
	constructor(profile, session) {
		const rows = [session.first_row, session.first_row + session.row_count];
		const { timeNs, amount, context, node } = profile.samples;

		this.profile = profile;
		this.session = session;
		/** @type {Samples} */
		this.samples = {
			timeNs: timeNs.subarray(...rows),
			amount: amount.subarray(...rows),
			context: context.subarray(...rows),
			node: node.subarray(...rows),
		};
		const counts = new Int32Array(profile.contexts.length);
		for (let i = 0; i < session.row_count; i++) counts[this.samples.context[i]]++;
		/** Those that occur in this session. */
		this.contexts = profile.contexts.filter((_, id) => counts[id]);
		this.events = [...new Set(this.contexts.map(({ event }) => event))];
		this.event = this.events.includes("wall-clock") ? "wall-clock" : this.events[0];
		/** The whole session; null if it has no times. */
		this.span = spanOf(this);
		/** The part of it that timelines show. */
		this.window = this.span ?? { fromNs: 0, toNs: 1 };
		this.tally = this.count();
		/** The session's amount of the event, selected or not. */
		this.whole = this.tally.amount;
	}

	get unit() {
		return this.contexts.find(({ event }) => event === this.event)?.unit ?? "samples";
	}

	count() {
		const wanted = Object.entries({ ...this.filter, event: this.event });
		const keeps = this.profile.contexts.map((context) =>
			wanted.every(([key, value]) => context[/** @type {keyof Context} */ (key)] === value),
		);
		return new Tally(this.profile, this.samples, keeps, this.range);
	}

	/**
	 * @param {Topic[]} topics
	 * @param {() => void} action
	 */
	on(topics, action) {
		this.listeners.push({ topics, action });
	}

	/** @param {Topic} topic */
	tell(topic) {
		for (const { topics, action } of this.listeners) if (topics.includes(topic)) action();
	}

	/**
	 * @param {Filter} filter
	 * @param {Span | null} range
	 */
	select(filter, range = this.range) {
		this.filter = filter;
		this.range = range;
		this.tally = this.count();
		this.tell("selection");
	}

	/** @param {Filter} filter */
	isSelected(filter) {
		return JSON.stringify(filter) === JSON.stringify(this.filter);
	}

	/** @param {Filter} filter */
	toggle(filter) {
		this.select(this.isSelected(filter) ? {} : filter);
	}

	clear() {
		if (this.span) this.zoom(this.span);
		this.select({}, null);
	}

	/** @param {string} event */
	showEvent(event) {
		this.event = event;
		this.clear();
		this.whole = this.tally.amount;
		this.tell("event");
	}

	/** @param {Span} span */
	zoom(span) {
		this.window = span;
		this.tell("window");
	}

	/** @param {string} query */
	search(query) {
		const matches = searchFor(query);
		this.found = matches && this.profile.frames.map(({ name }, id) => id > 0 && matches(name));
		this.tell("search");
	}

	/** @param {number} frame */
	choose(frame) {
		this.chosen = frame;
		this.tell("function");
	}
}

/**
 * @param {View} view
 * @returns {Span | null}
 */
function spanOf({ profile, session, samples }) {
	const lasts = profile.contexts.map(({ unit }) => unit === "ns");
	let [fromNs, toNs] = [Infinity, -Infinity];

	for (let i = 0; i < session.row_count; i++) {
		const timeNs = samples.timeNs[i];
		if (timeNs < 0) continue;
		fromNs = Math.min(fromNs, timeNs);
		toNs = Math.max(toNs, timeNs + (lasts[samples.context[i]] ? samples.amount[i] : 0));
	}
	if (!(fromNs < toNs)) return null;

	// A stall often begins before the recording. Show that, without crowding out the samples.
	const roomNs = Math.max(toNs - fromNs, 2e9);
	const [leastNs, mostNs] = [fromNs - roomNs, toNs + roomNs];
	for (const { start_ns, end_ns } of session.incidents) {
		fromNs = Math.max(leastNs, Math.min(fromNs, start_ns ?? fromNs));
		toNs = Math.min(mostNs, Math.max(toNs, end_ns ?? toNs));
	}
	return { fromNs, toNs };
}
