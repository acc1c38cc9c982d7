// The time in which a stall could not have been recorded: how much, why, and when.

import { card, element } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { Table } from "./table.js";

/** @import { Blindness } from "./profile.js" */

/** Enough for every reason. */
const BLIND_ROWS = 7;

/** @param {Blindness} blindness */
function blindSentence({ blind_ns }) {
	return `poor-perf was blind for ${formatDuration(blind_ns)}, so stalls may be missing.`;
}

/**
 * For a page that does not have the card.
 * @param {Blindness} blindness
 */
export function blindNotice(blindness) {
	const link = element("a", { href: "#sessions" }, "See when and why");
	return element("p", { class: "card notice" }, blindSentence(blindness), " ", link);
}

/**
 * @param {string} label
 * @param {string[]} headings
 * @param {[number, ...string[]][]} rows each a length, and words
 */
function lengthTable(label, headings, rows) {
	const table = new Table({
		label,
		columns: headings.map((heading, i) => ({ heading, number: i === 0 })),
		pageRows: BLIND_ROWS,
		row: (/** @type {[number, ...string[]]} */ [ns, ...words]) =>
			element(
				"tr",
				{},
				element("td", { class: "number" }, formatDuration(ns)),
				...words.map((word, i) =>
					element("td", { class: i === words.length - 1 ? "wide" : undefined }, word),
				),
			),
	});
	table.show(rows);
	return table.element;
}

/** @param {Blindness} blindness */
export function blindCard(blindness) {
	const { blind, blind_count, blind_reasons } = blindness;
	const reasons = lengthTable(
		"Reasons",
		["In all", "Reason", "Meaning"],
		blind_reasons.map(({ ns, reason, meaning }) => [ns, reason, meaning]),
	);
	const spans = lengthTable(
		"Blind spans",
		["Length", "Reason", "From", "Host"],
		blind.map(({ length_ns, reason, time, host }) => [
			length_ns,
			reason,
			time ?? "-",
			host ?? "-",
		]),
	);
	const cut = `These are the longest ${formatCount(blind.length)} of ${formatCount(blind_count)} spans.`;
	return card(
		"Blind time",
		[element("p", {}, blindSentence(blindness))],
		element("div", { class: "beside" }, reasons, spans),
		blind_count > blind.length && element("p", { class: "status" }, cut),
	);
}
