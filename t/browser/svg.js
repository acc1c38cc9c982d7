// What a user does with a flame graph in an SVG file. t/view/flame.bats makes the files.

import assert from "node:assert/strict";

import { LAPTOP, painted } from "./browser.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * The rectangle of the first frame of that name.
 * @param {Page} page
 * @param {string} name
 */
function frame(page, name) {
	return page.locator(`//*[@id="frames"]/*[starts-with(*[1], "${name}\n")]/*[2]`).first();
}

/**
 * Its part of the graph's width, in whole percent; 0 if it is hidden.
 * @param {Page} page
 * @param {string} name
 */
async function percent(page, name) {
	const group = frame(page, name).locator("..");
	if (await group.evaluate((it) => getComputedStyle(it).display === "none")) return 0;
	const box = await frame(page, name).boundingBox();
	return Math.round((box?.width ?? 0) / (0.0098 * LAPTOP.width));
}

/** @type {Scenarios} */
export const scenarios = {
	async zoom(page) {
		const widths = () =>
			Promise.all(["main", "parse", "lex", "render"].map((name) => percent(page, name)));
		assert.deepEqual(await widths(), [100, 40, 30, 60]);
		await frame(page, "parse").click({ position: { x: 200, y: 8 } });
		assert.deepEqual(await widths(), [100, 100, 75, 0]);
		await page.locator("#reset").click();
		assert.deepEqual(await widths(), [100, 40, 30, 60]);
		await frame(page, "lex").click({ position: { x: 200, y: 8 } });
		await page.keyboard.press("Escape");
		assert.deepEqual(await widths(), [100, 40, 30, 60]);
	},

	async hover(page) {
		await frame(page, "lex").hover({ position: { x: 200, y: 8 } });
		assert.equal(await page.locator("#details").textContent(), "lex \u00b7 30 samples, 30.00%");
	},

	async search(page) {
		await page.keyboard.press("/");
		await page.keyboard.type("WALK");
		assert.equal(await page.locator("#matched").textContent(), "60.00% matched");
		assert.equal(await page.locator(".found").count(), 2);
		await page.locator("#search").fill("/^(lex|parse)$/");
		assert.equal(await page.locator("#matched").textContent(), "40.00% matched");
		await page.keyboard.press("Escape");
		assert.equal(await page.locator(".found").count(), 0);
	},

	async tall(page) {
		await painted(page);
		for (const part of [frame(page, "all"), page.locator("#heading")]) {
			const box = await part.boundingBox();
			assert(box && box.y >= 0 && box.y < LAPTOP.height);
		}
	},

	async names(page) {
		await frame(page, "all").click({ position: { x: 200, y: 8 } });
		assert.equal(await page.locator("img").count(), 0);
		assert.equal(await page.locator("script").count(), 1);
		console.log((await page.locator("#frames title").allTextContents()).join("\n"));
	},
};
