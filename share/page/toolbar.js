// The bar that stays in sight: what is selected, the way to undo that, the event and the search.

import { button, element, fill, onKeys } from "./dom.js";
import { formatAmount, formatShare } from "./format.js";

/** @import { View } from "./view.js" */

/**
 * @param {string} label
 * @param {() => void} remove
 */
function chip(label, remove) {
	return button({ class: "chip", title: "Remove this from the selection" }, remove, label);
}

/** @param {View} view */
function chipsOf(view) {
	const { filter, range, span, window } = view;
	const nouns = { cpu: "cpu", pid: "pid", tid: "thread", comm: "process", state: "only" };
	const chips = Object.entries(filter).map(([key, value]) =>
		chip(`${nouns[/** @type {keyof typeof nouns} */ (key)]} ${value}`, () => view.select({})),
	);
	if (range && span) {
		const decimals = range.toNs - range.fromNs < 1e7 ? 6 : 3;
		const [from, to] = [range.fromNs, range.toNs].map((ns) =>
			((ns - span.fromNs) / 1e9).toFixed(decimals),
		);
		chips.push(chip(`${from} to ${to} s`, () => view.select(filter, null)));
		if (range !== window && range.toNs - range.fromNs >= 1e3) {
			chips.push(button({}, () => view.zoom(range), "Zoom to range"));
		}
	}
	if (span && window !== span) chips.push(button({}, () => view.zoom(span), "Whole session"));
	return chips;
}

/** @param {View} view */
function selectionSummary(view) {
	const amount = element("strong", { id: "selected", role: "status" });
	const rest = element("span", { class: "chips", tabindex: "-1" });
	const show = () => {
		const chips = chipsOf(view);
		const hadFocus = rest.contains(document.activeElement);
		const share = `${formatShare(view.tally.amount, view.whole)} of the session`;
		const hint = view.span && "Drag across the timeline to select a range.";

		amount.textContent = formatAmount(view.tally.amount, view.unit);
		fill(rest, [element("span", { class: "muted" }, chips.length ? share : hint), ...chips]);
		if (hadFocus) rest.focus();
	};
	view.on(["selection", "window", "event"], show);
	show();
	return [amount, rest];
}

/** @param {View} view */
function eventMenu(view) {
	const options = view.events.map((event) => element("option", {}, event));
	const menu = element("select", { "aria-label": "Event" }, ...options);
	menu.addEventListener("change", () => view.showEvent(view.events[menu.selectedIndex]));
	return view.events.length > 1 && menu;
}

/** @param {View} view */
function searchBox(view) {
	const matched = element("span", { id: "matched", class: "muted", role: "status" });
	const input = element("input", {
		type: "search",
		id: "search",
		placeholder: "Search: name or /regex/",
		"aria-label": "Search functions",
		"aria-keyshortcuts": "/",
	});
	input.addEventListener("input", () => view.search(input.value));
	onKeys(input, { Escape: () => view.search((input.value = "")) });
	view.on(["search", "selection"], () => {
		const { found, tally } = view;
		matched.textContent = found && `${formatShare(tally.under(found), tally.amount)} matched`;
	});
	return [matched, input];
}

/** @param {View} view */
export function toolbar(view) {
	return element(
		"div",
		{ class: "toolbar" },
		...selectionSummary(view),
		eventMenu(view),
		...searchBox(view),
	);
}
