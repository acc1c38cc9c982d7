// For t/bench/visual.sh: prints the milliseconds until a page is usable, and those of the slowest of
// some redraws, each up to the end of the frame that shows it.

import { drag, painted, runAlone } from "./browser.js";
import { press } from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * @param {Page} page
 * @param {string} ready a selector
 * @param {string} type of the events that cause the redraws
 * @param {() => Promise<void>} act
 */
async function measure(page, ready, type, act) {
	await page.waitForFunction((selector) => document.querySelector(selector), ready);
	await painted(page);
	const usableMs = await page.evaluate(() => performance.now());

	const redrawsMs = await page.evaluateHandle((name) => {
		/** @type {number[]} */
		const times = [];
		const start = (/** @type {Event} */ event) => {
			const begin = performance.now();
			const stop = () => times.push(performance.now() - begin);
			if (name !== "pointermove" || /** @type {PointerEvent} */ (event).buttons)
				requestAnimationFrame(() => setTimeout(stop));
		};
		addEventListener(name, start, { capture: true });
		return times;
	}, type);
	await act();
	await painted(page);
	console.log(Math.round(usableMs), Math.round(Math.max(...(await redrawsMs.jsonValue()))));
}

/** @type {Scenarios} */
const scenarios = {
	select: (page) =>
		measure(page, ".axis span", "pointermove", async () => {
			for (const from of [0.02, 0.3, 0.6])
				await drag(page.locator(".lanes canvas"), from, 0.98);
		}),

	zoom: (page) =>
		measure(page, ".axis span", "wheel", async () => {
			await page.locator(".lanes canvas").first().hover();
			await page.keyboard.down("Control");
			for (let step = 0; step < 40; step++) {
				await page.mouse.wheel(0, step < 20 ? -100 : 100);
				await painted(page);
			}
		}),

	cycles: (page) =>
		measure(page, ".cycles canvas[width]", "click", async () => {
			for (let times = 0; times < 3; times++) await press(page, "Light / dark");
		}),

	sort: (page) =>
		measure(page, ".plot[width]", "click", async () => {
			for (const heading of ["Date", "Culprit", "Length"]) await press(page, heading);
		}),
};

await runAlone({ scenarios }, process.argv.slice(2));
