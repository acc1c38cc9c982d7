// The sortable table of the selection's functions.

import { button, card, element } from "./dom.js";
import { formatCount, formatDuration, formatShare } from "./format.js";
import { isFunction } from "./profile.js";
import { byText, Table } from "./table.js";

/** @import { Column } from "./table.js" */
/** @import { View } from "./view.js" */

const FUNCTION_ROWS = 50;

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
export function amountCells(view, amount, whole) {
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
export function nameCell(view, frame, choose) {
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
 * @param {View} view
 * @returns {Column<number>[]} over frames
 */
function functionColumns(view) {
	const { frames } = view.profile;
	/** @type {(key: "frameSelf" | "frameTotal", a: number, b: number) => number} */
	const most = (key, a, b) => view.tally[key][b] - view.tally[key][a];
	const amount = { number: true, cells: 2 };
	return [
		{
			...amount,
			heading: "Self",
			order: (a, b) => most("frameSelf", a, b) || most("frameTotal", a, b),
		},
		{ ...amount, heading: "Total", order: (a, b) => most("frameTotal", a, b) },
		{ heading: "Function", order: (a, b) => byText(frames[a].name, frames[b].name) },
		{
			heading: "File",
			order: (a, b) => byText(baseName(frames[a].file), baseName(frames[b].file)),
		},
	];
}

/**
 * @param {View} view
 * @param {number} frame
 */
function functionRow(view, frame) {
	const { tally, profile, chosen } = view;
	const { file } = profile.frames[frame];
	return element(
		"tr",
		{ class: frame === chosen ? "chosen" : undefined },
		...amountCells(view, tally.frameSelf[frame], tally.amount),
		...amountCells(view, tally.frameTotal[frame], tally.amount),
		nameCell(view, frame, () => view.set({ function: String(frame) })),
		element("td", { class: "muted", title: file }, baseName(file) || "-"),
	);
}

/** @param {View} view */
export function functionCard(view) {
	const note = element("span", { class: "muted" });
	const table = new Table({
		label: "Functions",
		columns: functionColumns(view),
		widths: ["share", "amount", "share", "amount", "", "file"],
		pageRows: FUNCTION_ROWS,
		row: (frame) => functionRow(view, frame),
		onSort: (sort) => view.set({ sort }),
	});
	const show = () => {
		const { profile, tally, found } = view;
		/** @type {number[]} */
		const frames = [];
		profile.frames.forEach((frame, id) => {
			if (tally.frameTotal[id] && isFunction(frame) && (!found || found[id])) frames.push(id);
		});
		note.textContent = `${formatCount(frames.length)} ${found ? "found" : "in the selection"}`;
		table.show(frames, view.get("sort"));
	};
	view.on(["selection", "search", "sort"], show);
	view.on(["function"], () =>
		[...table.body.rows].forEach((row, i) =>
			row.classList.toggle("chosen", table.items[i] === view.chosen),
		),
	);
	show();
	return card("Functions", [note], table.element);
}
