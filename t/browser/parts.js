// The parts of the page, and what scenarios do with them.

import assert from "node:assert/strict";

import { painted } from "./browser.js";

/** @import { Page } from "./browser.js" */

/**
 * @param {Page} page
 * @param {string} name
 */
export const region = (page, name) => page.getByRole("region", { name, exact: true });

/**
 * @param {Page} page
 * @param {string} name
 */
export const press = (page, name) =>
	page.getByRole("button", { name, exact: true }).first().click();

/** @param {Page} page */
export const selected = (page) => page.locator("#selected").innerText();

/** @param {Page} page */
export const flameStatus = (page) => region(page, "Flame graph").getByRole("status").innerText();

/** @param {import("playwright-core").Locator} table */
export function cellsOf(table) {
	return table
		.locator("tr:has(td)")
		.evaluateAll((rows) =>
			rows.map((row) => [...row.children].map((cell) => cell.textContent ?? "")),
		);
}

/**
 * The colour of a canvas, at a fraction of its width and so many pixels down.
 * @param {import("playwright-core").Locator} canvas
 * @param {number} across
 * @param {number} down
 */
export function colourAt(canvas, across, down) {
	return canvas.evaluate(
		(/** @type {HTMLCanvasElement} */ it, [x, y]) =>
			String(it.getContext("2d")?.getImageData(x * it.width, y, 1, 1).data),
		[across, down],
	);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
export async function type(page, ...keys) {
	for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} name of a table
 */
export const rowsOf = (page, name) => cellsOf(page.getByRole("table", { name, exact: true }));

/**
 * "COUNT NAME" for each function that has samples of its own.
 * @param {Page} page
 */
export async function selfCounts(page) {
	const rows = await rowsOf(page, "Functions");
	return rows.filter((cells) => cells[1] !== "0").map((cells) => `${cells[1]} ${cells[4]}`);
}

/** @param {Page} page */
export const chips = (page) => page.locator(".toolbar .chip").allInnerTexts();

/**
 * The labels of the first timeline's axis.
 * @param {Page} page
 */
export async function ticks(page) {
	await painted(page);
	const texts = await page.locator(".axis").first().locator("span").allInnerTexts();
	return texts.map((text) => text.replace("\u00a0", " ").replace("\u2212", "-"));
}

/**
 * The point in a lane at a fraction of the timeline's width.
 * @param {Page} page
 * @param {string | RegExp} label
 * @param {number} across
 */
export async function pointIn(page, label, across) {
	const button = page.locator(".labels").getByText(label, { exact: true }).first();
	const canvas = button.locator("../..").locator("canvas");
	await button.scrollIntoViewIfNeeded();
	const [row, box] = [await button.boundingBox(), await canvas.boundingBox()];
	assert(row && box);
	const [x, y] = [box.x + across * box.width, row.y + row.height / 2];
	return { x, y, canvas, down: y - box.y };
}

/**
 * The lines of the tooltip there, after its heading.
 * @param {Page} page
 * @param {string | RegExp} label
 * @param {number} across
 */
export async function hoverIn(page, label, across) {
	const { x, y } = await pointIn(page, label, across);
	await page.mouse.move(x, y);
	return (await page.locator("#tooltip > *").allInnerTexts()).slice(1);
}

/**
 * @param {Page} page
 * @param {string | RegExp} label
 * @param {number} across
 */
export async function clickIn(page, label, across) {
	const { x, y } = await pointIn(page, label, across);
	await page.mouse.click(x, y);
}

/**
 * Drags along a lane, between two fractions of its width.
 * @param {Page} page
 * @param {string | RegExp} label
 * @param {number} from
 * @param {number} to
 */
export async function dragIn(page, label, from, to) {
	const [start, end] = [await pointIn(page, label, from), await pointIn(page, label, to)];
	await page.mouse.move(start.x, start.y);
	await page.mouse.down();
	await page.mouse.move(end.x, end.y, { steps: 3 });
	await page.mouse.up();
}

/**
 * Turns the wheel with Ctrl held, once for each distance.
 * @param {Page} page
 * @param {number[]} distances
 */
export async function zoomByWheel(page, ...distances) {
	await page.keyboard.down("Control");
	for (const distance of distances) await page.mouse.wheel(0, distance);
	await page.keyboard.up("Control");
}

/**
 * Back is -1 and Forward 1. In Firefox, page.goBack() waits for a load that never comes.
 * @param {Page} page
 * @param {number} steps
 */
export function travel(page, steps) {
	return page.evaluate(
		(delta) =>
			new Promise((done) => {
				addEventListener("hashchange", () => done(null), { once: true });
				history.go(delta);
			}),
		steps,
	);
}

/**
 * Presses Tab until it reaches the selector, and returns how often.
 * @param {Page} page
 * @param {string} selector
 */
export async function tabTo(page, selector) {
	let count = 0;
	for (; !(await page.locator(`${selector}:focus`).count()); count++) {
		assert(count < 40, `Tab never reaches ${selector}`);
		await type(page, "Tab");
	}
	return count;
}
