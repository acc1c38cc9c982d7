// Building elements. Names only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} [attributes]
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
	const made = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) {
		if (value !== undefined) made.setAttribute(name, value);
	}
	return fill(made, children);
}

/**
 * Replaces what is in parent. Children that are false, null or empty are left out.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
	parent.replaceChildren();
	for (const child of children) if (child) parent.append(child);
	return parent;
}

/**
 * @param {Record<string, string | undefined>} attributes
 * @param {(event: MouseEvent) => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
	const made = element("button", { type: "button", ...attributes }, ...children);
	made.addEventListener("click", action);
	return made;
}

/**
 * A titled box, with controls beside its title.
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} contents
 */
export function card(title, controls, ...contents) {
	const header = element("header", {}, element("h2", {}, title), ...controls);
	return element("section", { class: "card", "aria-label": title }, header, ...contents);
}

/** @param {string} colour a CSS colour, or the name of a custom property */
export function swatch(colour) {
	const made = element("i", { class: "swatch" });
	made.style.background = colour.startsWith("--") ? `var(${colour})` : colour;
	return made;
}

/**
 * The value, in today's theme, of a custom property.
 * @param {string} name
 */
export function themed(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * Clears a canvas, matches it to the screen's pixels, and gives a pen that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas) {
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	pen.scale(devicePixelRatio, devicePixelRatio);
	return pen;
}

/**
 * Calls action whenever target gets a new width, its first included.
 * @param {Element} target
 * @param {() => void} action
 */
export function onWidth(target, action) {
	let width = 0;
	new ResizeObserver(() => {
		if (target.clientWidth === width) return;
		width = target.clientWidth;
		// Drawing may change heights, which an observer must not do.
		if (width) requestAnimationFrame(action);
	}).observe(target);
}

/**
 * Runs the action that a key press names, such as "w", "Enter" or "Shift+ArrowLeft".
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
	target.addEventListener("keydown", (event) => {
		const { key, shiftKey } = event;
		const action =
			actions[key.length > 1 ? (shiftKey ? "Shift+" : "") + key : key.toLowerCase()];
		if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
		event.preventDefault();
		action(event);
	});
}

/**
 * Shows the page's one tooltip beside the pointer, or hides it.
 * @param {MouseEvent} event
 * @param {Child[]} lines none, to hide it
 */
export function tooltip(event, ...lines) {
	const tip = /** @type {HTMLElement} */ (document.getElementById("tooltip"));
	const rows = lines.map((line) => line && element("div", {}, line));
	fill(tip, rows).hidden = !lines.length;
	const right = document.documentElement.clientWidth - tip.offsetWidth - 8;
	const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
	tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, right))}px`;
	tip.style.top = `${below ? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}
