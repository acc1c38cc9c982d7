// Stalls as the page lists them: their lengths and addresses, and the table that ranks them.

import { element } from "./dom.js";
import { formatCount, formatDuration, formatShare } from "./format.js";
import { byText, Table } from "./table.js";

/** @import { Incident, Session } from "./profile.js" */
/** @import { Column } from "./table.js" */
/** @typedef {{session: Session, stall: Incident}} Listed */

const STALL_ROWS = 25;

/** @param {Incident} stall */
export function stallSpan({ start_ns, end_ns }) {
	return start_ns === null || end_ns === null ? null : { fromNs: start_ns, toNs: end_ns };
}

/**
 * -1 if it is not known.
 * @param {Incident} stall
 */
export function lengthOf({ start_ns, end_ns }) {
	return start_ns === null || end_ns === null ? -1 : end_ns - start_ns;
}

/** @param {Incident} stall */
export function lengthText(stall) {
	const ns = lengthOf(stall);
	return ns < 0 ? "unknown" : `${stall.ongoing ? "at least " : ""}${formatDuration(ns)}`;
}

/**
 * Who was kept waiting.
 * @param {Incident} stall
 */
export function subjectOf({ is_miss, subject, tid, cpu }) {
	if (is_miss) return `${subject ?? "thread"} ${tid}`;
	return cpu < 0 ? "a cpu" : `cpu ${cpu}`;
}

/**
 * The longest; one that passed the report's filters, if there is any.
 * @param {Session} session
 */
export function worstOf({ incidents }) {
	/** @param {Incident} stall */
	const passed = (stall) => Number(stall.offender !== undefined);
	return [...incidents].sort((a, b) => passed(b) - passed(a) || lengthOf(b) - lengthOf(a)).at(0);
}

/**
 * @param {Session} session
 * @param {Incident} [stall] by default its worst
 */
export function linkTo(session, stall) {
	const base = session.number ? `#session=${session.number}` : `#unprofiled=${session.place}`;
	if (!stall || session.incidents.length === 1) return base;
	return `${base}&stall=${session.incidents.indexOf(stall) + 1}`;
}

/** @param {Session} session */
export function sessionName({ number }) {
	return number ? `Session ${number}` : "Not profiled";
}

/** @type {Column<Listed>[]} */
const STALL_COLUMNS = [
	{ heading: "Length", number: true, order: (a, b) => lengthOf(b.stall) - lengthOf(a.stall) },
	{
		heading: "Date",
		order: (a, b) => byText(a.stall.date, b.stall.date) || a.stall.date_ms - b.stall.date_ms,
	},
	{ heading: "Session", order: (a, b) => a.session.place - b.session.place },
	{ heading: "Host", order: (a, b) => byText(a.session.host, b.session.host) },
	{ heading: "Late", order: (a, b) => byText(subjectOf(a.stall), subjectOf(b.stall)) },
	{ heading: "Cause", order: (a, b) => byText(a.stall.cause, b.stall.cause) },
	{ heading: "Culprit", order: (a, b) => byText(a.stall.culprit, b.stall.culprit) },
	{ heading: "Function", order: (a, b) => byText(a.stall.function, b.stall.function) },
];

/**
 * @param {Listed[]} all
 * @param {(sort: string) => void} onSort
 */
export function stallTable(all, onSort) {
	const longestNs = all.reduce((ns, { stall }) => Math.max(ns, lengthOf(stall)), 0);
	/** @param {Listed} listed */
	const row = ({ session, stall }) => {
		const link = element("a", { href: linkTo(session, stall) }, lengthText(stall));
		const length = element("td", { class: "number bar length" }, link);
		length.style.setProperty("--share", formatShare(Math.max(0, lengthOf(stall)), longestNs));
		return element(
			"tr",
			{ title: stall.sentence },
			length,
			element("td", {}, stall.date ?? "-"),
			element("td", {}, session.number ? String(session.number) : "not profiled"),
			element("td", {}, session.host ?? "-"),
			element("td", {}, subjectOf(stall)),
			element("td", {}, stall.cause),
			element(
				"td",
				{ class: "wraps" },
				stall.culprit,
				stall.alike > 0 &&
					element(
						"span",
						{ class: "muted" },
						` and ${formatCount(stall.alike)} more of this kind`,
					),
			),
			element("td", { class: "wraps code" }, stall.function ?? "-"),
		);
	};
	return new Table({
		label: "Stalls",
		columns: STALL_COLUMNS,
		pageRows: STALL_ROWS,
		row,
		onSort,
	});
}
