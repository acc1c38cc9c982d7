// The bar that stays in sight: what is selected, the way to undo that, the event and the search.

import { formatTime } from "./axis.js";
import { menu, searchInput } from "./controls.js";
import { button, element, fill } from "./dom.js";
import { formatAmount, formatDuration, formatShare } from "./format.js";

/** @import { Filter, View } from "./view.js" */

/**
 * @param {string} label
 * @param {() => void} remove
 */
function chip(label, remove) {
	return button({ class: "chip", title: "Remove this from the selection" }, remove, label);
}

/**
 * @param {View} view
 * @param {Filter} filter
 */
function filterLabel({ stall }, [key, value]) {
	if (key === "path") return stall ? "what held it up" : "critical path";
	if (key === "cpu" && value === "-1") return "unknown cpu";
	return key === "name" || key === "state" ? `only ${value}` : `${key} ${value}`;
}

/** @param {View} view */
function chipsOf(view) {
	const { range, span, window } = view;
	const chips = view.filters.map((filter) =>
		chip(filterLabel(view, filter), () => view.toggle(filter, true)),
	);
	if (range) {
		const ns = range.toNs - range.fromNs;
		const isStall = view.get("span") === view.stallChanges()?.span;
		const label = `${formatDuration(ns)}${isStall ? ", the stall" : ` from ${formatTime(view, range.fromNs, ns / 100)}`}`;
		chips.push(chip(label, () => view.set({ span: null })));
		if (view.get("zoom") !== view.get("span"))
			chips.push(button({}, () => view.zoom(range), "Zoom to range"));
	}
	if (span && window !== span) chips.push(button({}, () => view.zoom(span), "Zoom out"));
	return chips;
}

/** @param {View} view */
function selectionSummary(view) {
	const amount = element("strong", { id: "selected", role: "status" });
	const meaning = element("span", { class: "muted" }, "summed over threads");
	const rest = element("span", { class: "chips", tabindex: "-1" });
	const show = () => {
		const chips = chipsOf(view);
		const hadFocus = rest.contains(document.activeElement);
		const share = `${formatShare(view.tally.amount, view.whole)} of the session`;

		amount.textContent = formatAmount(view.tally.amount, view.unit);
		meaning.hidden = view.unit !== "ns";
		fill(rest, [
			view.whole > 0 && chips.length > 0 && element("span", { class: "muted" }, share),
			...chips,
		]);
		if (hadFocus) rest.focus({ preventScroll: true });
	};
	view.on(["selection", "window"], show);
	show();
	return { figure: [element("span", {}, "Selected:"), amount, meaning], chips: rest };
}

/** @param {View} view */
function eventMenu(view) {
	const usualFirst = new Set([
		...view.events.filter((event) => event === "wall-clock"),
		...view.events,
	]);
	const choices = [...usualFirst].map((event) => [event, event]);
	return choices.length > 1 && menu(view, "event", "event", "Event", choices);
}

/** @param {View} view */
function searchBox(view) {
	const matched = element("span", { id: "matched", class: "muted", role: "status" });
	const show = () => {
		const { found, tally } = view;
		matched.textContent = found && `${formatShare(tally.under(found), tally.amount)} matched`;
	};
	view.on(["search", "selection"], show);
	show();
	return [
		matched,
		searchInput(view, "search", {
			id: "search",
			placeholder: "Search: name or /regex/",
			"aria-label": "Search functions",
			"aria-keyshortcuts": "/",
		}),
	];
}

/** @param {View} view */
export function toolbar(view) {
	const { figure, chips } = selectionSummary(view);
	const parts = view.session.row_count
		? [...figure, chips, eventMenu(view), ...searchBox(view)]
		: [chips];
	const made = element("div", { class: "toolbar" }, ...parts);
	new ResizeObserver(() =>
		document.documentElement.style.setProperty("--toolbar-height", `${made.offsetHeight}px`),
	).observe(made);
	return made;
}
