// One function's callers and callees in the selection.

import { card, element, fill } from "./dom.js";
import { formatAmount } from "./format.js";
import { amountCells, nameCell } from "./functions.js";
import { Table } from "./table.js";

/** @import { View } from "./view.js" */

const CALL_ROWS = 50;

/**
 * @param {View} view
 * @param {string} label
 * @param {{frame: number, amount: number}[]} calls
 * @param {number} whole
 * @param {(frame: number) => void} follow
 */
function callTable(view, label, calls, whole, follow) {
	const table = new Table({
		label,
		columns: [{ heading: `${label} (${calls.length || "none"})`, cells: 3 }],
		widths: ["share", "amount", ""],
		pageRows: CALL_ROWS,
		row: (/** @type {typeof calls[0]} */ { frame, amount }) =>
			element(
				"tr",
				{},
				...amountCells(view, amount, whole),
				nameCell(view, frame, () => follow(frame)),
			),
	});
	table.show(calls);
	return table.element;
}

/** @param {View} view */
export function callCard(view) {
	const contents = element("div", { class: "calls", tabindex: "-1" });
	/** @param {number} frame */
	const follow = (frame) => {
		view.set({ function: String(frame) });
		contents.focus({ preventScroll: true }); // The pressed button is gone.
	};
	const show = () => {
		const { tally, chosen, unit, profile } = view;
		const hottest = () =>
			tally.frameSelf.reduce((best, self, id, all) => (self > all[best] ? id : best), 0);
		const frame = chosen && profile.frames[chosen] ? chosen : hottest();
		const total = tally.frameTotal[frame];
		const { callers, callees } = tally.neighbours(frame);
		const figures = `${formatAmount(total, unit)} in all, ${formatAmount(tally.frameSelf[frame], unit)} in itself`;

		if (!frame)
			return fill(contents, [element("p", { class: "muted" }, "Nothing is selected.")]);
		return fill(contents, [
			element("p", { class: "subject" }, profile.frames[frame].name),
			element("p", { class: "muted" }, total ? figures : "It is not in this selection."),
			total > 0 && callTable(view, "Callers", callers, total, follow),
			total > 0 && callTable(view, "Callees", callees, total, follow),
		]);
	};
	view.on(["selection", "function"], show);
	return card("Callers and callees", [], show());
}
