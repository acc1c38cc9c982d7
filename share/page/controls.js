// Inputs that each stand for one key of the address.

import { element, onKeys } from "./dom.js";

/** @import { Topic, View } from "./view.js" */

/**
 * @param {View} view
 * @param {"search" | "threads"} key
 * @param {Record<string, string>} attributes
 */
export function searchInput(view, key, attributes) {
	const input = element("input", { type: "search", ...attributes });
	const follow = () => {
		if (input.value !== view.get(key)) input.value = view.get(key);
	};
	input.addEventListener("input", () => view.set({ [key]: input.value }, key));
	onKeys(input, { Escape: () => view.set({ [key]: null }) });
	view.on([key], follow);
	follow();
	return input;
}

/**
 * @param {View} view
 * @param {string} key
 * @param {Topic} topic of that key
 * @param {string} label
 * @param {string[][]} choices each a value and its label; the first is the usual one
 */
export function menu(view, key, topic, label, choices) {
	const options = choices.map(([value, text]) => element("option", { value }, text));
	const made = element("select", { "aria-label": label }, ...options);
	const follow = () => {
		made.selectedIndex = Math.max(
			0,
			choices.findIndex(([value]) => value === view.get(key)),
		);
	};
	made.addEventListener("change", () =>
		view.set({ [key]: made.selectedIndex ? made.value : null }),
	);
	view.on([topic], follow);
	follow();
	return made;
}
