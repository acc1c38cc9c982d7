// What the page opens on: the verdicts, and the list of sessions.

import { card, element } from "./dom.js";
import { formatCount } from "./format.js";
import { faultsOf } from "./gaps.js";

/** @import { Child } from "./dom.js" */
/** @import { Incident, Session } from "./profile.js" */

/** More would push the list of sessions, which names every culprit, out of reach. */
const VERDICTS_SHOWN = 3;

/** @param {Session} session */
export function linkTo(session) {
	return `#session=${session.number}`;
}

/**
 * @param {Incident} incident
 * @param {Child} action
 */
export function verdictCard({ sentence, details }, action) {
	const entries = details.flatMap(([label, text]) => [
		element("dt", {}, label),
		element("dd", {}, text),
	]);
	return element(
		"article",
		{ class: "card verdict" },
		element("header", {}, element("p", {}, sentence), action),
		entries.length > 0 && element("dl", {}, ...entries),
	);
}

/** @param {Session} session */
function sessionRow(session) {
	const culprits = session.incidents.map(({ cpu, culprit }) => `cpu ${cpu}: ${culprit}`);
	const calm =
		session.busiest && element("span", { class: "muted" }, `none; busiest: ${session.busiest}`);
	const link = element("a", { href: linkTo(session) }, `Session ${session.number}`);
	const title = session.incidents.map(({ sentence }) => sentence).join("\n");
	const row = element(
		"tr",
		{},
		element("td", {}, link),
		element("td", {}, session.date ?? session.input),
		element("td", {}, session.host ?? "-"),
		element("td", {}, session.trigger ?? "-"),
		element("td", {}, session.cpus ?? "-"),
		element("td", { class: "number" }, formatCount(session.samples)),
		element(
			"td",
			{ class: "wide", title },
			calm || culprits.join("; "),
			" ",
			...faultBadges(session),
		),
	);
	row.addEventListener("click", () => (location.hash = linkTo(session)));
	return row;
}

/** @param {Session} session */
export function faultBadges(session) {
	return faultsOf(session).map((fault) => element("span", { class: "fault" }, fault));
}

/** @param {Session[]} sessions */
function sessionTable(sessions) {
	const headings = ["Session", "Date", "Host", "Trigger", "CPUs", "Samples", "Stalls"].map(
		(heading) => element("th", heading === "Samples" ? { class: "number" } : {}, heading),
	);
	const body = element("tbody");
	for (const session of sessions) body.append(sessionRow(session));
	const table = element(
		"table",
		{ class: "listing" },
		element("thead", {}, element("tr", {}, ...headings)),
		body,
	);
	return card("Sessions", [], table);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
	return `${count ? formatCount(count) : "no"} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Session[]} all */
export function overview(all) {
	const sessions = all.filter(({ number }) => number);
	const verdicts = all
		.flatMap((session) => session.incidents.map((incident) => ({ session, incident })))
		.reverse();
	/** @param {typeof verdicts} some */
	const cards = (some) =>
		some.map(({ session, incident }) => {
			const name = session.number ? `Session ${session.number}` : "Not profiled";
			const link = session.number ? { href: linkTo(session) } : { class: "muted" };
			return verdictCard(
				incident,
				element("a", link, [name, session.date].filter(Boolean).join(", ")),
			);
		});
	const earlier = verdicts.slice(VERDICTS_SHOWN);
	const fold = element(
		"details",
		{},
		element("summary", {}, counted(earlier.length, "earlier verdict")),
	);
	fold.addEventListener("toggle", () => cards(earlier).forEach((each) => fold.append(each)), {
		once: true,
	});

	return [
		element(
			"h1",
			{},
			`${counted(sessions.length, "session")}, ${counted(verdicts.length, "stall")}`,
		),
		...cards(verdicts.slice(0, VERDICTS_SHOWN)),
		earlier.length > 0 && fold,
		sessions.length > 0 && sessionTable(sessions),
	];
}
