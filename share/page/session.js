// One session's part of the page: its facts, its verdict, and a panel for each way to look at it.

import { callCard } from "./calls.js";
import { cpuPanel } from "./cpus.js";
import { element } from "./dom.js";
import { flamePanel } from "./flame.js";
import { functionCard } from "./functions.js";
import { faultBadges, gapPanel } from "./gaps.js";
import { sessionName } from "./stalls.js";
import { threadPanel } from "./threads.js";
import { toolbar } from "./toolbar.js";
import { verdictPanel } from "./verdict.js";

/** @import { Session } from "./profile.js" */
/** @import { View } from "./view.js" */

/** @param {Session} session */
function sessionHeading(session) {
	const { command, date, host, kernel, trigger, event, frequency_hz, input } = session;
	const facts = [
		date,
		host,
		kernel && `Linux ${kernel}`,
		trigger,
		event && (frequency_hz ? `${event} at ${frequency_hz} Hz` : event),
		!date && input,
	];
	return element(
		"div",
		{ class: "heading" },
		element("h1", {}, command ?? sessionName(session)),
		element("p", { class: "muted" }, facts.filter(Boolean).join(" \u00b7 ")),
		...faultBadges(session),
	);
}

/** @param {View} view */
function functionPanel(view) {
	const calls = view.session.has_stacks && callCard(view);
	return element("div", { class: "beside" }, functionCard(view), calls);
}

/** @param {View} view */
function noSamples({ trace, profile, session }) {
	const isOff = trace.length > 0 && session.number > 0 && !session.failure && !profile.filters;
	const advice = isOff && " For a flame graph, record with --frequency.";
	return element("p", { class: "card muted" }, "This session has no samples to show.", advice);
}

/**
 * A panel with nothing to show for a session returns null.
 * @param {View} view
 */
export function sessionPage(view) {
	const { session } = view;
	const panels = session.row_count
		? [verdictPanel, toolbar, threadPanel, cpuPanel, flamePanel, functionPanel, gapPanel]
		: [verdictPanel, toolbar, cpuPanel, noSamples];
	return [sessionHeading(session), ...panels.map((panel) => panel(view))];
}
