// What Back, Forward and a reload bring back though a link does not hold it: how far the page and
// its parts are scrolled, the focus, the keyboard's lane, and how many rows each table shows.

/**
 * @typedef {object} Place
 * @property {number[]} counts of the counted parts, in the page's order
 * @property {boolean[]} open of each <details>
 * @property {number[]} scrolls of the page, and of each part that scrolls
 * @property {number} focus an index of the parts that can have it, or -1
 *
 * @typedef {{get: () => number, set: (count: number) => void}} Counter
 */

const MOST_STORED_PLACES = 100;
const PLACES_KEY = `poor-perf places ${location.pathname}`;

/** A canvas gets its height two frames after it is added, and the page with it. */
const FRAMES_TO_LAY_OUT = 3;

/** By the id of a step in the history. @type {Map<number, Place>} */
const places = new Map();
/** @type {WeakMap<Element, Counter>} */
const counters = new WeakMap();
let stepId = 0;

/** @param {string} selector */
function allOf(selector) {
	return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

const countersInPage = () => allOf("[data-counted]").flatMap((part) => counters.get(part) ?? []);
const scrollingParts = () => allOf("html, .scroll, .lanes, .flame");
const focusableParts = () => allOf("main :is(a, button, summary, [tabindex]):not(.labels *)");

/**
 * Makes a number that belongs to one part of the page a part of the place.
 * @param {HTMLElement} part
 * @param {Counter} counter
 */
export function keepInPlace(part, counter) {
	part.dataset.counted = "";
	counters.set(part, counter);
}

/** The state for a new step in the history, which becomes the present step. */
export function newStep() {
	return { stepId: (stepId = Math.random()) };
}

export function notePlace() {
	places.delete(stepId);
	places.set(stepId, {
		counts: countersInPage().map(({ get }) => get()),
		open: allOf("details").map((details) => details.hasAttribute("open")),
		scrolls: scrollingParts().map(({ scrollTop }) => scrollTop),
		focus: focusableParts().findIndex((part) => part === document.activeElement),
	});
}

/** Call it when the screen has followed the address. Returns false if the step is a new one. */
export function returnToPlace() {
	if (!history.state) history.replaceState(newStep(), "");
	const id = (stepId = history.state.stepId);
	const place = places.get(id);
	if (!place) return false;

	/** @param {number} frames */
	const scroll = (frames) => {
		if (id !== stepId) return;
		scrollingParts().forEach((part, i) => (part.scrollTop = place.scrolls[i] ?? 0));
		if (frames) requestAnimationFrame(() => scroll(frames - 1));
	};
	countersInPage().forEach(({ set }, i) => set(place.counts[i] ?? 0));
	allOf("details").forEach((details, i) => details.toggleAttribute("open", !!place.open[i]));
	focusableParts()[place.focus]?.focus({ preventScroll: true });
	scroll(FRAMES_TO_LAY_OUT);
	return true;
}

export function startKeepingPlaces() {
	history.scrollRestoration = "manual";
	// Any of these may change the screen and add a step, so the old step's place is noted first.
	for (const type of ["pointerdown", "keydown", "wheel", "input"])
		addEventListener(type, notePlace, { capture: true, passive: true });
	try {
		for (const [id, place] of JSON.parse(sessionStorage.getItem(PLACES_KEY) ?? "[]"))
			places.set(id, place);
	} catch {
		return; // The browser forbids storage, so a reload starts at the top.
	}
	addEventListener("pagehide", () => {
		notePlace();
		sessionStorage.setItem(PLACES_KEY, JSON.stringify([...places].slice(-MOST_STORED_PLACES)));
	});
}
