// The part of the address after "#", which holds all that decides what is on the screen.

import { newStep } from "./place.js";

/** @typedef {Record<string, string | string[] | null>} Changes null or "" removes a key */

/** Browsers limit how often an address may change, so a gesture's is written when it pauses. */
const WRITE_AFTER_MS = 120;

/** What follows a pause of this length is a step of its own for Back. */
const GESTURE_PAUSE_MS = 1000;

const lastWrite = { gesture: "", timeMs: 0, timer: 0, hash: "" };

export function readAddress() {
	clearTimeout(lastWrite.timer);
	Object.assign(lastWrite, { gesture: "", hash: "" });
	return new URLSearchParams(location.hash.slice(1));
}

/**
 * @param {URLSearchParams} address
 * @param {Changes} changes
 */
export function changed(address, changes) {
	const next = new URLSearchParams(address);
	for (const [key, value] of Object.entries(changes)) {
		if (typeof value === "string" && value) next.set(key, value);
		else next.delete(key);
		if (Array.isArray(value)) for (const each of value) next.append(key, each);
	}
	return next;
}

/**
 * The reader's choice of light or dark goes into every address.
 * @param {URLSearchParams} address
 */
function hashOf(address) {
	const theme = document.documentElement.dataset.chosenTheme ?? null;
	return `#${changed(address, { theme })}`.replace(/^#sessions=/, "#sessions");
}

function flushAddress() {
	clearTimeout(lastWrite.timer);
	if (lastWrite.hash) history.replaceState(history.state, "", lastWrite.hash);
	lastWrite.hash = "";
}

/**
 * Adds a step for Back; or, while a gesture such as typing or dragging goes on, amends its step.
 * @param {URLSearchParams} address
 * @param {string} [gesture]
 */
export function writeAddress(address, gesture = "") {
	const timeMs = performance.now();
	if (gesture && gesture === lastWrite.gesture && timeMs - lastWrite.timeMs < GESTURE_PAUSE_MS) {
		clearTimeout(lastWrite.timer);
		lastWrite.hash = hashOf(address);
		lastWrite.timer = window.setTimeout(flushAddress, WRITE_AFTER_MS);
	} else {
		flushAddress();
		history.pushState(newStep(), "", hashOf(address));
	}
	Object.assign(lastWrite, { gesture, timeMs });
}

/**
 * Follows a link at once, so that the next key press finds the new screen.
 * @param {string} link
 */
export function goTo(link) {
	flushAddress();
	history.pushState(null, "", link);
	dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {string | null} theme null keeps the present choice */
export function chooseTheme(theme) {
	const { dataset } = document.documentElement;
	if (theme === "light" || theme === "dark") dataset.theme = dataset.chosenTheme = theme;
	if (!dataset.chosenTheme) return;
	flushAddress();
	history.replaceState(history.state, "", hashOf(readAddress()));
}

// The address is up to date by the time that a link is followed or the pointer is let go.
for (const type of ["pointerup", "focusout"]) addEventListener(type, flushAddress, true);
