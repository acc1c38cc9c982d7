// The address holds the view. After each step of a tour, the screen is noted; a reload, a new tab,
// Back and Forward must each give that screen again. See t/view/address.bats.

import assert from "node:assert/strict";

import { LAPTOP, painted } from "./browser.js";
import {
	clickIn,
	dragIn,
	pointIn,
	press,
	region,
	selected,
	travel,
	type,
	zoomByWheel,
} from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * All the words, the state of each control, and every pixel of the canvases.
 * @param {Page} page
 */
async function screenOf(page) {
	await page.locator("h1").waitFor();
	await page.evaluate(() => /** @type {HTMLElement} */ (document.activeElement).blur());
	await painted(page);
	await painted(page);
	return page.evaluate(() => ({
		theme: document.documentElement.dataset.theme,
		text: document.querySelector("main")?.innerText,
		controls: [...document.querySelectorAll("input, select, [aria-pressed], [aria-sort]")].map(
			(each) =>
				`${/** @type {HTMLInputElement} */ (each).value} ${each.textContent} ${each.ariaPressed} ${each.ariaSort}`,
		),
		pictures: [...document.querySelectorAll("canvas")].map((canvas) =>
			[...canvas.toDataURL()].reduce((sum, each) => (sum * 31 + each.charCodeAt(0)) | 0, 0),
		),
	}));
}

/**
 * @param {Page} page
 * @param {(() => Promise<unknown>)[]} steps each of which changes the view
 */
async function tour(page, steps) {
	const other = await page.context().browser()?.newPage({ viewport: LAPTOP, offline: true });
	assert(other);
	const screens = [await screenOf(page)];
	for (const step of steps) {
		await step();
		const screen = await screenOf(page);
		assert.notDeepEqual(screen, screens.at(-1), `${step} changed nothing`);
		screens.push(screen);

		await other.goto("about:blank");
		await other.goto(await page.evaluate(() => location.href));
		assert.deepEqual(await screenOf(other), screen, `the link after ${step}`);
	}
	await page.reload();
	assert.deepEqual(await screenOf(page), screens.at(-1), "a reload");
	for (const screen of screens.slice(0, -1).reverse()) {
		await travel(page, -1);
		assert.deepEqual(await screenOf(page), screen, "Back");
	}
	for (const screen of screens.slice(1)) {
		await travel(page, 1);
		assert.deepEqual(await screenOf(page), screen, "Forward");
	}
	console.log(new URL(page.url()).hash);
}

/**
 * @param {Page} page
 * @param {string} lane
 */
async function turnWheel(page, lane) {
	const { x, y } = await pointIn(page, lane, 0.4);
	await page.mouse.move(x, y);
	await zoomByWheel(page, -100, -100);
	await painted(page);
	await page.evaluate(() => dispatchEvent(new Event("focusout")));
}

/**
 * @param {Page} page
 * @param {string} hash
 */
async function open(page, hash) {
	await page.evaluate((given) => history.replaceState(null, "", given), hash);
	await page.reload();
	await screenOf(page);
}

/**
 * What the address does not hold.
 * @param {Page} page
 */
async function placeOf(page) {
	await page.locator("h1").waitFor();
	await painted(page);
	await painted(page);
	return page.evaluate(() => ({
		scrolls: [...document.querySelectorAll("html, .lanes, .scroll")].map((it) => it.scrollTop),
		rows: document.querySelectorAll("tbody tr").length,
		focus: document.activeElement?.closest("tr")?.textContent,
	}));
}

/** @type {Scenarios} */
export const scenarios = {
	stall: (page) =>
		tour(page, [
			() => press(page, "Date"),
			() => region(page, "Stalls").getByRole("link", { name: "10.0 ms" }).click(),
			() => turnWheel(page, "cpu 1"),
			() => press(page, "Whole session"),
			() => dragIn(page, "cpu 1", 0.2, 0.8),
			() => press(page, "mapper 83"),
			() => page.locator("#search").pressSequentially("grid &=#"),
			() => press(page, "Reversed"),
			() => page.locator(".flame canvas").click({ position: { x: 9, y: 30 } }),
			() => press(page, "Total"),
		]),

	run: (page) =>
		tour(page, [
			() => page.getByLabel("Order of threads").selectOption("blocked"),
			() => press(page, "Only the critical path"),
			() => page.getByLabel("Search threads").pressSequentially("oo"),
			() => clickIn(page, /^root 10/, 0.1),
			() => press(page, "Time order"),
		]),

	async theme(page) {
		await press(page, "Light / dark");
		await region(page, "Sessions").getByRole("link", { name: "Session 1" }).click();
		await page.locator(".verdict").waitFor();
		await page.reload();
		console.log((await screenOf(page)).theme);
	},

	async themeAfterBack(page) {
		await region(page, "Sessions").getByRole("link", { name: "Session 1" }).click();
		await page.locator(".verdict").waitFor();
		await press(page, "Light / dark");
		await press(page, "Whole session");
		await press(page, "Light / dark");
		for (const step of [() => travel(page, -1), () => page.reload(), () => travel(page, -1)]) {
			await step();
			console.log((await screenOf(page)).theme);
		}
	},

	async placeInList(page) {
		await region(page, "Stalls").getByRole("button", { name: "Show more" }).click();
		const link = region(page, "Stalls").getByRole("link").last();
		await link.focus();
		const place = await placeOf(page);
		assert(place.scrolls[0] > 0);
		await type(page, "Enter");
		await page.locator(".verdict").waitFor();
		assert.equal((await placeOf(page)).scrolls[0], 0);
		await travel(page, -1);
		await link.waitFor();
		assert.deepEqual(await placeOf(page), place, "Back");
		await page.reload();
		assert.deepEqual(await placeOf(page), place, "a reload");
	},

	async placeInRun(page) {
		await region(page, "Threads").locator(".lanes").focus();
		await type(page, "End", "ArrowUp", "Enter");
		await page.evaluate(() => scrollTo(0, 1e6));
		const place = await placeOf(page);
		assert(place.scrolls[0] > 0 && place.scrolls[1] > 0);
		await page.reload();
		assert.deepEqual(await placeOf(page), place, "a reload");
		await type(page, "ArrowUp", "Enter");
		console.log(await page.locator(".facts strong").innerText());
	},

	async lanes(page, hash) {
		await open(page, hash);
		console.log(String(await region(page, "Threads").locator(".labels > *").allInnerTexts()));
	},

	async opens(page, hash) {
		await open(page, hash);
		const notice = page.locator(".notice");
		console.log((await notice.count()) ? await notice.innerText() : await selected(page));
	},
};
