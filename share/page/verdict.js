// The verdict on a session's stall, with its breakdown as one bar, and the session's other stalls.

import { button, element, swatch } from "./dom.js";
import { counted, formatDuration } from "./format.js";
import { stallTable } from "./stalls.js";
import { besideUsualCycle } from "./usual_cycle.js";

/** @import { Incident } from "./profile.js" */
/** @import { View } from "./view.js" */

/** Smaller shares are in the bar, and not in the list below it. */
const LISTED_PART = 200;
const LISTED_SHARES = 4;

/**
 * @param {View} view
 * @param {Incident} stall
 */
function breakdownBar({ palette }, { breakdown }) {
	const wholeNs = breakdown.reduce((sum, { ns }) => sum + ns, 0);
	if (!wholeNs) return [];
	const shares = breakdown.map(({ kind, name, words, ns }) => ({
		...palette.series[palette.indexOf(kind, name)],
		figures: `${formatDuration(ns)}, ${Math.round((100 * ns) / wholeNs)}%`,
		name,
		words,
		ns,
	}));
	const parts = shares.map(({ colour, ink, figures, name, words, ns }) => {
		const part = element("span", { title: `${figures}: ${words}` }, ns > wholeNs / 16 && name);
		Object.assign(part.style, {
			flexGrow: ns / wholeNs,
			background: `var(${colour})`,
			color: `var(${ink})`,
		});
		return part;
	});
	const listed = shares
		.slice(0, LISTED_SHARES)
		.filter(({ ns }) => ns >= wholeNs / LISTED_PART)
		.map(({ colour, figures, words }) =>
			element("li", {}, swatch(colour), element("strong", {}, figures), " ", words),
		);
	const label = shares.map(({ figures, name }) => `${name} ${figures}`).join("; ");
	return [
		element("div", { class: "breakdown", role: "img", "aria-label": label }, ...parts),
		element("ul", { class: "shares" }, ...listed),
	];
}

/**
 * Goes from the stall to the whole session, and back.
 * @param {View} view
 */
function widenButton(view) {
	const changes = view.stallChanges();
	if (!changes) return null;
	const isWide = () => view.window === view.span && !view.range;
	const made = button({ class: "primary" }, () => (isWide() ? view.set(changes) : view.widen()));
	const label = () => (made.textContent = isWide() ? "Back to the stall" : "Whole session");
	view.on(["selection", "window"], label);
	label();
	return made;
}

/** @param {View} view */
function otherStalls({ session, stall }) {
	const all = session.incidents.map((each) => ({ session, stall: each }));
	const others = all.filter((listed) => listed.stall !== stall);
	const table = stallTable(all, (sort) => table.show(others, sort));
	table.show(others);
	return element(
		"details",
		{},
		element("summary", {}, `${counted(others.length, "other stall")} in this session`),
		table.element,
	);
}

/**
 * Without a chain, the explanation is only the cause, which the verdict's sentence has.
 * @param {Incident} stall
 */
function explanationLine({ explanation, sentence }) {
	if (!explanation || sentence.includes(explanation)) return null;
	return element(
		"div",
		{ class: "explanation" },
		`${explanation[0].toUpperCase()}${explanation.slice(1)}.`,
	);
}

/** @param {View} view */
export function verdictPanel(view) {
	const { stall, session } = view;
	if (!stall) return null;
	const entries = stall.details.flatMap(([label, text]) => [
		element("dt", {}, label),
		element("dd", {}, text),
	]);
	const [bar, shares] = breakdownBar(view, stall);
	return element(
		"article",
		{ class: "card verdict" },
		element("header", {}, element("p", {}, stall.sentence), widenButton(view)),
		explanationLine(stall),
		besideUsualCycle(stall, bar) ?? bar,
		shares,
		entries.length > 0 && element("dl", {}, ...entries),
		session.incidents.length > 1 && otherStalls(view),
	);
}
