// What a user does with the cycles of watched threads. See t/view/cycle_plots.bats.

import { painted } from "./browser.js";
import { press, region } from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * Moves the pointer across a plot, and gives each tooltip once.
 * @param {Page} page
 * @param {string} thread
 * @param {number} plot 0, or 1 for the histogram
 */
async function sweep(page, thread, plot) {
	const canvas = region(page, `Cycles of ${thread}`).locator("canvas[width]").nth(plot);
	await canvas.waitFor();
	await painted(page);
	return canvas.evaluate((it) => {
		const { left, top, width } = it.getBoundingClientRect();
		const found = new Set();
		for (let x = 0; x < width; x += 2) {
			it.dispatchEvent(new MouseEvent("mousemove", { clientX: left + x, clientY: top }));
			const text = document.querySelector("#tooltip > :last-child")?.textContent;
			if (text) found.add(text);
		}
		return [...found];
	});
}

/** @type {Scenarios} */
export const scenarios = {
	async cards(page, ...buttons) {
		await page.locator("h1").waitFor();
		for (const name of buttons) await press(page, name);
		for (const card of await page.getByRole("region", { name: "Cycles of" }).all()) {
			const words = await card.locator("h2, p").allInnerTexts();
			console.log([await card.locator("canvas").count(), ...words].join("|"));
		}
	},

	async tips(page, thread, plot) {
		for (const text of await sweep(page, thread, Number(plot))) console.log(text);
	},

	// Clicks the dot that is furthest right, found by its colour, and prints each bar's width in percent.
	async open(page, thread) {
		const canvas = region(page, `Cycles of ${thread}`).locator("canvas[width]").first();
		const position = await canvas.evaluate((/** @type {HTMLCanvasElement} */ it) => {
			const data = it.getContext("2d")?.getImageData(0, 0, it.width, it.height).data ?? [];
			const isRed = (/** @type {number} */ x, /** @type {number} */ y) =>
				data[4 * (y * it.width + x)] > data[4 * (y * it.width + x) + 2] + 100;
			for (let x = it.width - 1; x > 0; x--)
				for (let y = 20; y < it.height; y++)
					if (isRed(x, y) && isRed(x, y + 3)) return { x, y };
		});
		await canvas.click({ position });
		console.log(await page.locator(".explanation").innerText());
		for (const track of await page.locator(".compared .track").all()) {
			const line = await track.evaluate((it) => {
				const width = it.firstElementChild?.getBoundingClientRect().width ?? 0;
				return `${it.previousElementSibling?.textContent}|${Math.round((100 * width) / it.clientWidth)}`;
			});
			console.log(line);
		}
	},
};
