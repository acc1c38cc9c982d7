// A card for each watched thread: its figures, its cycles against time, and their histogram.

import { CycleHistogram, CyclePlot } from "./cycle_plots.js";
import { button, card, element, swatch } from "./dom.js";
import { counted, formatCount, formatDuration } from "./format.js";

/** @import { BlindSpan, CycleFigures } from "./profile.js" */
/** @import { Listed } from "./stalls.js" */

/**
 * @typedef {object} WatchedThread
 * @property {string} label
 * @property {string | null} host
 * @property {CycleFigures} [figures] unless the profile has only its late cycles
 * @property {{fromNs: number, toNs: number, cycles: number, meanNs: number, longestNs: number}[]} slots
 * @property {{fromNs: number, toNs: number, cycles: number}[]} bars
 * @property {Listed[]} late
 * @property {number} startNs
 * @property {number | null} epochMs of that start
 * @property {number | null} deadlineNs
 */

const CYCLE_CARDS = 4;

/** Two times are of one boot if the wall clock and the samples' clock agree so well between them. */
const SAME_BOOT_MS = 60e3;

/** @param {string | null} list such as "1:2:3,4:5:6" */
function readTriples(list) {
	const items = list?.split(",").map((item) => item.split(":").map(Number)) ?? [];
	const isSound = (/** @type {number[]} */ item) =>
		item.length >= 3 && item.every((number) => Number.isFinite(number) && number >= 0);
	return items.every(isSound) ? items : [];
}

/**
 * @param {CycleFigures} figures
 * @returns {WatchedThread}
 */
function threadWithFigures(figures) {
	const [startNs, slotNs] = [figures.start_ns ?? 0, figures.slot_ns ?? 0];
	const slots = readTriples(figures.slots).map(([cycles, meanNs, longestNs], i) => {
		const fromNs = startNs + i * slotNs;
		return { fromNs, toNs: fromNs + slotNs, cycles, meanNs, longestNs };
	});
	return {
		label: `${figures.name} ${figures.tid}`,
		host: figures.host,
		figures,
		slots: slots.filter(({ cycles }) => cycles && slotNs),
		bars: readTriples(figures.histogram)
			.map(([cycles, fromNs, toNs]) => ({ cycles, fromNs, toNs }))
			.filter(({ cycles }) => cycles),
		late: [],
		startNs,
		epochMs: figures.epoch_ms,
		deadlineNs: figures.deadline_ns,
	};
}

/**
 * @param {WatchedThread} thread one with the stall's tid
 * @param {Listed} listed
 */
function mayOwnCycle({ host, startNs, epochMs }, { session, stall }) {
	const ageMs = ((stall.start_ns ?? 0) - startNs) / 1e6;
	const stallMs = stall.cycle?.epoch_ms;
	return (
		ageMs >= 0 &&
		(!host || !session.host || host === session.host) &&
		(!epochMs || !stallMs || Math.abs(stallMs - epochMs - ageMs) < SAME_BOOT_MS)
	);
}

/**
 * Gives each late cycle to its thread. Those with most misses come first.
 * @param {CycleFigures[]} figures
 * @param {Listed[]} stalls
 */
function watchedThreads(figures, stalls) {
	/** The latest first. @type {Map<number, WatchedThread[]>} */
	const byTid = new Map();
	/** @type {(tid: number, thread: WatchedThread) => WatchedThread} */
	const add = (tid, thread) => {
		if (!byTid.get(tid)?.unshift(thread)) byTid.set(tid, [thread]);
		return thread;
	};
	for (const each of [...figures].sort((a, b) => (a.start_ns ?? 0) - (b.start_ns ?? 0)))
		add(each.tid, threadWithFigures(each));

	const late = stalls.filter(({ stall }) => stall.cycle && stall.start_ns !== null);
	for (const listed of late.sort((a, b) => (a.stall.start_ns ?? 0) - (b.stall.start_ns ?? 0))) {
		const { tid, subject, start_ns, cycle } = listed.stall;
		const thread =
			byTid.get(tid)?.find((each) => mayOwnCycle(each, listed)) ??
			add(tid, {
				label: `${subject ?? "thread"} ${tid}`,
				host: listed.session.host,
				slots: [],
				bars: [],
				late: [],
				startNs: start_ns ?? 0,
				epochMs: cycle?.epoch_ms ?? null,
				deadlineNs: cycle?.deadline_ns ?? null,
			});
		thread.late.push(listed);
	}
	/** @param {WatchedThread} thread */
	const misses = (thread) => Math.max(thread.figures?.misses ?? 0, thread.late.length);
	return [...byTid.values()]
		.flat()
		.sort((a, b) => misses(b) - misses(a) || b.slots.length - a.slots.length);
}

/**
 * What the plot has, and what it lacks.
 * @param {WatchedThread} thread
 */
function cycleNote({ figures, slots, late }) {
	const slotNs = figures?.slot_ns ?? 0;
	const undrawn = (figures?.misses ?? 0) - late.length;
	return [
		slots.length
			? `Each column is ${formatDuration(slotNs)} of cycles.`
			: "The profile does not have the times of its other cycles.",
		!figures && "A watchdog writes them at its exit, each hour, and on SIGUSR2.",
		late.length > 0 && "A click on a dot opens that cycle.",
		undrawn > 0 &&
			`${formatCount(undrawn)} of its misses ${undrawn === 1 ? "has" : "have"} no dot: only counted, or not in this page.`,
	]
		.filter(Boolean)
		.join(" ");
}

export class CycleCards {
	/** @type {(CyclePlot | CycleHistogram)[]} */
	plots = [];
	shown = 0;
	more = button({ class: "more-threads" }, () => this.showMore());

	/**
	 * @param {CycleFigures[]} figures
	 * @param {Listed[]} stalls
	 * @param {BlindSpan[]} blind
	 */
	constructor(figures, stalls, blind) {
		this.threads = watchedThreads(figures, stalls);
		this.blind = blind;
		this.element = element("div", {}, this.more);
		this.showMore();
	}

	showMore() {
		const next = this.threads.slice(
			this.shown,
			(this.shown += Math.max(CYCLE_CARDS, this.shown)),
		);
		const left = this.threads.length - this.shown;
		this.more.before(...next.map((thread) => this.threadCard(thread)));
		this.more.textContent = `Show more of ${counted(left, "other watched thread")}`;
		if (left <= 0) this.more.remove();
	}

	/** @param {WatchedThread} thread */
	threadCard(thread) {
		const { label, host, figures, slots, bars, late } = thread;
		const title = `Cycles of ${label}`;
		const summary = element(
			"p",
			{ class: "muted" },
			figures?.summary ?? counted(late.length, "late cycle"),
			host && ` \u00b7 ${host}`,
		);
		if (!slots.length && !late.length) return card(title, [summary]);

		const plot = new CyclePlot(thread, this.blind);
		const histogram = bars.length > 0 && new CycleHistogram(thread);
		const legend = plot
			.legend()
			.map(([colour, name]) => element("span", {}, swatch(colour), name));
		this.plots.push(plot, ...(histogram ? [histogram] : []));
		return card(
			title,
			[summary],
			element("div", { class: "beside cycles" }, plot.canvas, histogram && histogram.canvas),
			element("div", { class: "legend" }, ...legend),
			element("p", { class: "status" }, cycleNote(thread)),
		);
	}

	paint() {
		for (const plot of this.plots) plot.paint();
	}
}
