// The sortable table of the selection's functions, and beside it one function's callers and callees.

import { button, card, element, fill } from "./dom.js";
import { formatAmount, formatCount, formatDuration, formatShare } from "./format.js";
import { isFunction } from "./profile.js";

/** @import { View } from "./view.js" */

const PAGE_ROWS = 50;
const CALL_ROWS = 12;

/** @param {string} path */
function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * An amount and its share, over a bar of that length.
 * @param {View} view
 * @param {number} amount
 * @param {number} whole
 */
function amountCells(view, amount, whole) {
	const share = element("td", { class: "number bar" }, formatShare(amount, whole));
	share.style.setProperty("--share", formatShare(amount, whole));
	const figure = view.unit === "ns" && amount ? formatDuration(amount) : formatCount(amount);
	return [share, element("td", { class: "number muted" }, figure)];
}

/**
 * @param {View} view
 * @param {number} frame
 * @param {() => void} choose
 */
function nameCell(view, frame, choose) {
	const { name, kind } = view.profile.frames[frame];
	const attributes = { class: `name ${kind}`, title: name };
	const callable = isFunction(view.profile.frames[frame]);
	return element(
		"td",
		{},
		callable ? button(attributes, choose, name) : element("span", attributes, name),
	);
}

/**
 * How each column orders two frames, the first click's way round.
 * @param {View} view
 * @returns {Record<string, (a: number, b: number) => number>}
 */
function ordersOf({ tally: { frameSelf, frameTotal }, profile: { frames } }) {
	/** @type {(a: string, b: string) => number} */
	const byText = (a, b) => (a < b ? -1 : Number(a > b));
	return {
		Self: (a, b) => frameSelf[b] - frameSelf[a] || frameTotal[b] - frameTotal[a],
		Total: (a, b) => frameTotal[b] - frameTotal[a] || frameSelf[b] - frameSelf[a],
		Function: (a, b) => byText(frames[a].name, frames[b].name),
		File: (a, b) => byText(baseName(frames[a].file), baseName(frames[b].file)),
	};
}

class FunctionTable {
	column = "Self";
	reversed = false;
	limit = PAGE_ROWS;
	/** In the order shown. @type {number[]} */
	frames = [];
	body = element("tbody");
	note = element("span", { class: "muted" });
	more = button({ class: "more" }, () => this.show(this.limit + 10 * PAGE_ROWS), "Show more");

	/** @param {View} view */
	constructor(view) {
		this.view = view;
		this.headings = Object.keys(ordersOf(view)).map((column, i) =>
			element(
				"th",
				i < 2 ? { colspan: "2", class: "number" } : {},
				button({}, () => this.sortBy(column), column),
			),
		);
		view.on(["selection", "search"], () => this.sort());
		view.on(["function"], () => this.markChosen());
		this.sort();
	}

	/** @param {string} column */
	sortBy(column) {
		this.reversed = column === this.column && !this.reversed;
		this.column = column;
		this.sort();
	}

	sort() {
		const { profile, tally, found } = this.view;
		this.frames = [];
		profile.frames.forEach((frame, id) => {
			if (tally.frameTotal[id] && isFunction(frame) && (!found || found[id]))
				this.frames.push(id);
		});
		this.frames.sort(ordersOf(this.view)[this.column]);
		if (this.reversed) this.frames.reverse();
		this.headings.forEach((heading, i) => {
			const direction = i < 2 === this.reversed ? "ascending" : "descending";
			heading.ariaSort = heading.textContent === this.column ? direction : null;
		});
		this.note.textContent = `${formatCount(this.frames.length)} ${found ? "found" : "in the selection"}`;
		this.show(PAGE_ROWS);
	}

	/** @param {number} limit */
	show(limit) {
		const { view } = this;
		const rows = this.frames.slice(0, limit).map((frame) => {
			const { file } = view.profile.frames[frame];
			return element(
				"tr",
				{},
				...amountCells(view, view.tally.frameSelf[frame], view.tally.amount),
				...amountCells(view, view.tally.frameTotal[frame], view.tally.amount),
				nameCell(view, frame, () => view.choose(frame)),
				element("td", { class: "muted", title: file }, baseName(file) || "-"),
			);
		});
		this.limit = limit;
		this.more.hidden = this.frames.length <= limit;
		fill(this.body, rows);
		this.markChosen();
	}

	markChosen() {
		[...this.body.rows].forEach((row, i) =>
			row.classList.toggle("chosen", this.frames[i] === this.view.chosen),
		);
	}
}

/** @param {string[]} classes */
function columnWidths(classes) {
	return element("colgroup", {}, ...classes.map((name) => element("col", { class: name })));
}

/** @param {View} view */
function functionCard(view) {
	const { headings, body, note, more } = new FunctionTable(view);
	const widths = columnWidths(["share", "amount", "share", "amount", "", "file"]);
	const table = element(
		"table",
		{},
		widths,
		element("thead", {}, element("tr", {}, ...headings)),
		body,
	);
	return card("Functions", [note], element("div", { class: "scroll" }, table, more));
}

/** @param {View} view */
function callCard(view) {
	const contents = element("div", { class: "scroll calls", tabindex: "-1" });

	/** @type {(title: string, calls: {frame: number, amount: number}[], whole: number) => Node} */
	const list = (title, calls, whole) => {
		/** @param {number} frame */
		const follow = (frame) => {
			view.choose(frame);
			contents.focus({ preventScroll: true }); // The pressed button is gone.
		};
		const rows = calls.slice(0, CALL_ROWS).map(({ frame, amount }) =>
			element(
				"tr",
				{},
				...amountCells(view, amount, whole),
				nameCell(view, frame, () => follow(frame)),
			),
		);
		const rest = calls.length - rows.length;
		return element(
			"div",
			{},
			element("h3", {}, title),
			element(
				"table",
				{ "aria-label": title },
				columnWidths(["share", "amount", ""]),
				...rows,
			),
			(!rows.length || rest > 0) &&
				element("p", { class: "muted" }, rest ? `and ${rest} more` : "none"),
		);
	};

	const show = () => {
		const { tally, chosen, unit, profile } = view;
		const hottest = () =>
			tally.frameSelf.reduce((best, self, id, all) => (self > all[best] ? id : best), 0);
		const frame = tally.frameTotal[chosen] ? chosen : hottest();
		const total = tally.frameTotal[frame];
		const { callers, callees } = tally.neighbours(frame);
		const figures = `${formatAmount(total, unit)} in all, ${formatAmount(tally.frameSelf[frame], unit)} in itself`;

		if (!total)
			return fill(contents, [element("p", { class: "muted" }, "Nothing is selected.")]);
		return fill(contents, [
			element("p", { class: "subject" }, profile.frames[frame].name),
			element("p", { class: "muted" }, figures),
			list("Callers", callers, total),
			list("Callees", callees, total),
		]);
	};
	view.on(["selection", "function"], show);
	return card("Callers and callees", [], show());
}

/** @param {View} view */
export function functionPanel(view) {
	return element(
		"div",
		{ class: "beside" },
		functionCard(view),
		view.session.has_stacks && callCard(view),
	);
}
