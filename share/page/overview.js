// What the page opens on: the causes, the blind time, the watched threads' cycles, the repeat
// offenders, the stalls against time and by rank, and the sessions.

import { changed, writeAddress } from "./address.js";
import { blindCard } from "./blind.js";
import { CauseCard } from "./causes.js";
import { CycleCards } from "./cycles.js";
import { button, card, element } from "./dom.js";
import { counted, formatCount, formatDuration } from "./format.js";
import { faultBadges } from "./gaps.js";
import { Plot } from "./plot.js";
import { linkTo, sessionName, stallTable } from "./stalls.js";
import { Table } from "./table.js";

/** @import { Changes } from "./address.js" */
/** @import { Offender, Profile, Session } from "./profile.js" */

const OFFENDER_ROWS = 5;
const SESSION_ROWS = 25;

/**
 * @param {Session} session
 * @param {boolean} isFiltered
 */
function sessionRow(session, isFiltered) {
	const { incidents, busiest } = session;
	const calm = busiest ? `none; busiest: ${busiest}` : isFiltered ? "none that pass" : "none";
	return element(
		"tr",
		{},
		element("td", {}, element("a", { href: linkTo(session) }, sessionName(session))),
		element("td", {}, session.date ?? session.input),
		element("td", {}, session.host ?? "-"),
		element("td", {}, session.trigger ?? "-"),
		element("td", {}, session.cpus ?? "-"),
		element("td", { class: "number" }, formatCount(session.samples)),
		element(
			"td",
			{ class: "wide" },
			incidents.length
				? formatCount(incidents.length)
				: element("span", { class: "muted" }, calm),
			" ",
			...faultBadges(session),
		),
	);
}

/**
 * @param {Session[]} sessions
 * @param {boolean} isFiltered
 */
function sessionCard(sessions, isFiltered) {
	const headings = ["Session", "Date", "Host", "Trigger", "CPUs", "Samples", "Stalls"];
	const columns = headings.map((heading) => ({ heading, number: heading === "Samples" }));
	const table = new Table({
		label: "Sessions",
		columns,
		pageRows: SESSION_ROWS,
		row: (/** @type {Session} */ session) => sessionRow(session, isFiltered),
	});
	table.show(sessions);
	return card("Sessions", [], table.element);
}

export class Overview {
	address = new URLSearchParams();
	/** By the id of their offender. @type {Map<string, HTMLElement>} */
	offenderButtons = new Map();
	everyStall = button({ class: "chip" }, () => this.set({ offender: null, cause: null }));

	/**
	 * @param {Profile} profile
	 * @param {URLSearchParams} address
	 */
	constructor({ sessions, causes, offenders, cycles, blindness, filters }, address) {
		const profiled = sessions.filter(({ number }) => number);
		this.offenders = offenders;
		this.causes = causes;
		this.stalls = sessions.flatMap((session) =>
			session.incidents.flatMap((stall) =>
				stall.offender === undefined ? [] : { session, stall },
			),
		);
		this.ranking = stallTable(this.stalls, (sort) => this.set({ sort }));
		this.causeCard = new CauseCard(causes, this.stalls, (cause) =>
			this.set({ cause, offender: null }),
		);
		this.plot = new Plot(this.stalls, blindness?.blind ?? []);
		this.cycleCards = new CycleCards(cycles, this.stalls, blindness?.blind ?? []);

		const alike = this.stalls.reduce((sum, { stall }) => sum + stall.alike, 0);
		const more = sessions.reduce((sum, { unexplained }) => sum + unexplained, alike);
		const title = `${counted(profiled.length, "session")}, ${counted(this.stalls.length, "stall")}`;
		this.elements = [
			element(
				"h1",
				{},
				title,
				more > 0 && `, and ${formatCount(more)} more that were only counted`,
			),
			...[...new Set(sessions.map(({ note }) => note))].map(
				(note) => note && element("p", { class: "card notice" }, `poor-perf ${note}.`),
			),
			causes.length > 0 && this.causeCard.element,
			blindness && blindCard(blindness),
			this.cycleCards.element,
			this.stalls.length + alike > 1 &&
				element("div", { class: "beside" }, this.offenderCard(), this.plot.element),
			this.stalls.length > 0 && card("Stalls", [this.everyStall], this.ranking.element),
			profiled.length > 0 && sessionCard(profiled, Boolean(filters)),
		];
		this.show(address);
	}

	offenderCard() {
		/** @param {number | null} ns */
		const time = (ns) =>
			element("td", { class: "number" }, ns === null ? "-" : formatDuration(ns));
		/** @param {Offender} offender */
		const row = (offender) => {
			const id = String(this.offenders.indexOf(offender));
			const isChosen = () => this.address.get("offender") === id;
			const pick = button(
				{
					class: "plain",
					title: "List only its stalls",
					"aria-pressed": String(isChosen()),
				},
				() => this.set({ offender: isChosen() ? null : id, cause: null }),
				offender.thread ? `${offender.thread} (${offender.comm})` : (offender.comm ?? "-"),
			);
			this.offenderButtons.set(id, pick);
			return element(
				"tr",
				{},
				element("td", { class: "number" }, formatCount(offender.incidents)),
				time(offender.starved_ns),
				time(offender.longest_ns),
				element("td", {}, offender.host ?? "-"),
				element("td", {}, offender.cause),
				element("td", { class: "wraps" }, pick),
				element("td", { class: "wraps code" }, offender.function ?? "-"),
			);
		};
		const headings = ["Stalls", "In all", "Longest", "Host", "Cause", "Process", "Function"];
		const columns = headings.map((heading, i) => ({ heading, number: i < 3 }));
		const table = new Table({ label: "Offenders", columns, pageRows: OFFENDER_ROWS, row });
		table.show(
			[...this.offenders].sort(
				(a, b) => b.incidents - a.incidents || (b.starved_ns ?? 0) - (a.starved_ns ?? 0),
			),
		);
		return card("Repeat offenders", [], table.element);
	}

	/** @param {URLSearchParams} address */
	show(address) {
		const id = address.get("offender");
		const row = address.get("cause");
		const its = this.stalls.filter(({ stall }) =>
			row ? String(stall.cause_row) === row : String(stall.offender) === id,
		);
		const offender = this.offenders[its[0]?.stall.offender ?? -1];
		const name = row
			? this.causes[Number(row)]?.summary
			: (offender?.thread ?? offender?.comm ?? offender?.cause);

		this.address = address;
		this.ranking.show(offender ? its : this.stalls, address.get("sort") ?? "");
		this.plot.highlight(offender ? its : this.stalls);
		this.causeCard.show(row);
		this.everyStall.hidden = !offender;
		this.everyStall.textContent = `only ${name}`;
		for (const [each, pick] of this.offenderButtons) pick.ariaPressed = String(each === id);
	}

	/** @param {Changes} changes */
	set(changes) {
		this.show(changed(this.address, changes));
		writeAddress(this.address);
	}

	/** @param {"theme"} topic */
	tell(topic) {
		if (topic !== "theme") return;
		this.plot.paint();
		this.cycleCards.paint();
	}
}
