// For t/bench/visual.sh: prints the milliseconds until a page is usable, and the slowest of its
// redraws, each up to the end of the frame that shows it.

import { drag, painted, runScenario } from "./browser.js";

await runScenario({
	async measure(page) {
		await page.waitForFunction(() => document.querySelector(".axis span"));
		await painted(page);
		const usableMs = await page.evaluate(() => performance.now());

		const redrawsMs = await page.evaluateHandle(() => {
			/** @type {number[]} */
			const times = [];
			const start = (/** @type {PointerEvent} */ { buttons }) => {
				const begin = performance.now();
				const stop = () => times.push(performance.now() - begin);
				if (buttons) requestAnimationFrame(() => setTimeout(stop));
			};
			addEventListener("pointermove", start, { capture: true });
			return times;
		});
		for (const from of [0.02, 0.3, 0.6]) await drag(page.locator(".track").first(), from, 0.98);
		await painted(page);
		console.log(Math.round(usableMs), Math.round(Math.max(...(await redrawsMs.jsonValue()))));
	},
});
