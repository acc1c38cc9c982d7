// A late cycle, a usual one and the deadline, as bars on one scale.

import { element } from "./dom.js";
import { formatDuration } from "./format.js";
import { lengthOf, lengthText } from "./stalls.js";

/** @import { Incident } from "./profile.js" */

/**
 * @param {string} colour
 * @param {number} ns
 * @param {string} words
 */
function cyclePart(colour, ns, words) {
	const part = element("span", { title: `${formatDuration(ns)} ${words}` });
	Object.assign(part.style, { flexGrow: ns, background: `var(${colour})` });
	return part;
}

/**
 * The medians of the cycles before a late one.
 * @param {number} usualNs
 * @param {number} asleepNs
 */
function usualBar(usualNs, asleepNs) {
	const awake = cyclePart("--muted", usualNs - asleepNs, "awake");
	const asleep = asleepNs > 0 && cyclePart("--kind-blocked", asleepNs, "asleep");
	return element("div", { class: "usual" }, awake, asleep);
}

/**
 * Null unless the stall is a cycle, and the profile says what was usual.
 * @param {Incident} stall
 * @param {HTMLElement} [breakdown] its bar, if it was traced
 */
export function besideUsualCycle(stall, breakdown) {
	const { usual_ns, usual_asleep_ns, deadline_ns } = stall.cycle ?? {};
	const lateNs = lengthOf(stall);
	if (!usual_ns || lateNs <= 0) return null;

	const asleepNs = Math.min(usual_asleep_ns ?? 0, usual_ns);
	const percent = (/** @type {number} */ ns) =>
		`${(100 * ns) / Math.max(lateNs, usual_ns, deadline_ns ?? 0)}%`;
	/** @type {(label: string, figure: string, ns: number, bar: HTMLElement) => HTMLElement[]} */
	const row = (label, figure, ns, bar) => {
		bar.style.width = percent(ns);
		return [
			element("div", {}, `${label} `, element("strong", {}, figure)),
			element("div", { class: "track" }, bar),
		];
	};
	const usualText =
		formatDuration(usual_ns) + (asleepNs ? `, ${formatDuration(asleepNs)} asleep` : "");
	const made = element(
		"div",
		{ class: "compared" },
		...row(
			"This cycle",
			lengthText(stall),
			lateNs,
			breakdown ??
				element("div", { class: "usual" }, cyclePart("--alarm", lateNs, "not traced")),
		),
		...row("A usual cycle", usualText, usual_ns, usualBar(usual_ns, asleepNs)),
		...(deadline_ns
			? row(
					"Deadline",
					formatDuration(deadline_ns),
					deadline_ns,
					element("div", { class: "allowed" }),
				)
			: []),
	);
	made.children[2].setAttribute("title", "The median of the last 32 cycles that were on time");
	return made;
}
