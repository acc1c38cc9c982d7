// What a session does not show: samples that were lost, names that are missing, an early end.

import { card, element, fill } from "./dom.js";
import { formatAmount, formatCount, formatShare } from "./format.js";
import { isFunction } from "./profile.js";

/** @import { Session } from "./profile.js" */
/** @import { View } from "./view.js" */

/**
 * The faults of a recording, each in a few words.
 * @param {Session} session
 */
export function faultBadges({ failure, cut_short, lost_samples }) {
	return [
		failure && `failed: ${failure}`,
		cut_short && "cut short",
		lost_samples && `${formatAmount(lost_samples, "samples")} lost`,
	].flatMap((fault) => (fault ? element("span", { class: "fault" }, fault) : []));
}

/** @param {View} view */
function unresolved({ profile, tally, unit }) {
	/** @type {Map<string, number>} */
	const files = new Map();
	let sum = 0;
	profile.frames.forEach((frame, id) => {
		const amount = tally.frameSelf[id];
		if (!amount || frame.resolved || !isFunction(frame)) return;
		files.set(frame.file, (files.get(frame.file) ?? 0) + amount);
		sum += amount;
	});
	if (!tally.amount) return "Nothing is selected.";
	if (!sum) return "Every selected sample has a function name.";
	const worst = [...files]
		.sort((a, b) => b[1] - a[1])
		.slice(0, 5)
		.map(
			([file, amount]) => `${file || "unknown files"} (${formatShare(amount, tally.amount)})`,
		);
	return (
		`No function name for ${formatAmount(sum, unit)}, ${formatShare(sum, tally.amount)} of the ` +
		`selection, in ${worst.join(", ")}. Install debug symbols, or give the report a --sysroot.`
	);
}

/** @param {Session} session */
function lost({ lost_samples }) {
	if (!lost_samples) return "The input tells of no lost samples.";
	return `perf lost ${formatCount(lost_samples)} more than are shown. A lower --frequency helps.`;
}

/** @param {View} view */
export function gapPanel(view) {
	const { session } = view;
	const names = element("dd");
	const show = () => fill(names, [unresolved(view)]);
	/** @type {(label: string, text: string | false | null) => HTMLElement[]} */
	const entry = (label, text) =>
		text ? [element("dt", {}, label), element("dd", {}, text)] : [];

	view.on(["selection"], show);
	const list = element(
		"dl",
		{},
		...entry("Failure", session.failure),
		...entry(
			"End",
			session.cut_short && "The session was cut short: its last samples may be missing.",
		),
		...entry("Lost", lost(session)),
		element("dt", {}, "Unresolved"),
		show(),
		...entry(
			"Stacks",
			!session.has_stacks && "None were recorded, so callers are unknown. Record with -g.",
		),
	);
	return card("Lost and unresolved", [], list);
}
