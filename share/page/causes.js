// The table of causes, in which each row is one thing to fix.

import { button, card, element } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { lengthOf, linkTo } from "./stalls.js";
import { Table } from "./table.js";

/** @import { Cause } from "./profile.js" */
/** @import { Listed } from "./stalls.js" */

const CAUSE_ROWS = 5;

/** @param {Cause} cause */
function extentOf({ hosts, began, ended, first, last }) {
	return [
		hosts > 1 && `on ${hosts} hosts`,
		began && `began at ${first.time}`,
		ended && `ended at ${last.time}`,
	]
		.filter(Boolean)
		.join(", ");
}

export class CauseCard {
	/** By the id of their cause. @type {Map<string, HTMLElement>} */
	buttons = new Map();
	/** @type {string | null} */
	chosen = null;
	/** @type {Map<number | undefined, Listed>} */
	worst = new Map();

	/**
	 * @param {Cause[]} causes
	 * @param {Listed[]} stalls
	 * @param {(id: string | null) => void} choose
	 */
	constructor(causes, stalls, choose) {
		for (const listed of stalls) {
			const worst = this.worst.get(listed.stall.cause_row);
			if (!worst || lengthOf(listed.stall) > lengthOf(worst.stall))
				this.worst.set(listed.stall.cause_row, listed);
		}
		const headings = ["In all", "Stalls", "Longest", "Every", "Late", "Cause"];
		const table = new Table({
			label: "Causes",
			columns: headings.map((heading, i) => ({ heading, number: i < 4 })),
			pageRows: CAUSE_ROWS,
			/** @param {[number, Cause]} entry */
			row: ([id, cause]) => this.row(id, cause, choose),
		});
		table.show([...causes.entries()].sort(([, a], [, b]) => b.total_ns - a.total_ns));
		this.element = card("What to fix first", [], table.element);
	}

	/**
	 * @param {number} id
	 * @param {Cause} cause
	 * @param {(id: string | null) => void} choose
	 */
	row(id, cause, choose) {
		/** @param {Node | string} figure */
		const number = (figure) => element("td", { class: "number" }, figure);
		/** @param {number | null} ns */
		const time = (ns) => (ns === null ? "-" : formatDuration(ns));
		const worst = this.worst.get(id);
		const href = worst && linkTo(worst.session, worst.stall);
		const pick = button(
			{ class: "plain", title: "List only its stalls" },
			() => choose(this.chosen === String(id) ? null : String(id)),
			cause.summary,
		);
		const extent = extentOf(cause);

		pick.ariaPressed = String(this.chosen === String(id));
		this.buttons.set(String(id), pick);
		return element(
			"tr",
			{},
			number(time(cause.total_ns)),
			number(formatCount(cause.incidents)),
			number(element("a", { href, title: "Open the worst" }, time(cause.longest_ns))),
			number(time(cause.period_ns)),
			element("td", {}, cause.late),
			element(
				"td",
				{ class: "wraps" },
				pick,
				extent && element("span", { class: "muted" }, ` (${extent})`),
				element("div", { class: "muted" }, `Try: ${cause.advice}`),
			),
		);
	}

	/** @param {string | null} id */
	show(id) {
		this.chosen = id;
		for (const [each, pick] of this.buttons) pick.ariaPressed = String(each === id);
	}
}
