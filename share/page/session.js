// One session's part of the page: its facts, its verdicts, and a panel for each way to look at it.

import { cpuPanel } from "./cpus.js";
import { button, element } from "./dom.js";
import { flamePanel } from "./flame.js";
import { functionPanel } from "./functions.js";
import { gapPanel } from "./gaps.js";
import { faultBadges, verdictCard } from "./overview.js";
import { threadPanel } from "./threads.js";
import { toolbar } from "./toolbar.js";

/** @import { Incident, Session } from "./profile.js" */
/** @import { View } from "./view.js" */

/**
 * From top to bottom. A panel with nothing to show for a session returns null.
 * @type {((view: View) => HTMLElement | null)[]}
 */
const PANELS = [toolbar, threadPanel, cpuPanel, flamePanel, functionPanel, gapPanel];

/** @param {Session} session */
function sessionHeading(session) {
	const { number, command, date, host, kernel, trigger, event, frequency_hz, input } = session;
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
		element("h1", {}, command ?? `Session ${number}`),
		element("p", { class: "muted" }, facts.filter(Boolean).join(" \u00b7 ")),
		...faultBadges(session),
	);
}

/**
 * @param {View} view
 * @param {Incident} incident
 */
function stallButton(view, { cpu, start_ns, end_ns }) {
	if (!view.span || start_ns === null || end_ns === null) return null;
	const select = () => view.select({ cpu }, { fromNs: start_ns, toNs: end_ns });
	return button({ class: "primary" }, select, "Select the stall");
}

/** @param {View} view */
export function sessionPage(view) {
	const { session } = view;
	const empty = element("p", { class: "card muted" }, "This session has no samples to show.");
	return [
		sessionHeading(session),
		...session.incidents.map((incident) => verdictCard(incident, stallButton(view, incident))),
		...(session.row_count ? PANELS.map((panel) => panel(view)) : [empty]),
	];
}
