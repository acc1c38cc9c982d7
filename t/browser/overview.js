// What a user does with the overview. See t/view/overview.bats.

import assert from "node:assert/strict";

import { painted } from "./browser.js";
import { press, region, rowsOf } from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * Prints the length, cause and culprit of each stall, after pressing some buttons.
 * @param {Page} page
 * @param {string[]} buttons
 */
async function ranking(page, ...buttons) {
	await region(page, "Stalls").waitFor();
	for (const name of buttons) await press(page, name);
	for (const cells of await rowsOf(page, "Stalls"))
		console.log(cells[0], cells[5], cells[6].split(" ")[0]);
}

/** @type {Scenarios} */
export const scenarios = {
	ranking,

	async causes(page) {
		const top = await region(page, "What to fix first").boundingBox();
		const next = await region(page, "Repeat offenders").boundingBox();
		assert(top && next && top.y < next.y);
		for (const cells of await rowsOf(page, "Causes")) console.log(cells.slice(0, 5).join(" "));
		await region(page, "What to fix first").getByRole("button").first().click();
		console.log(`${(await rowsOf(page, "Stalls")).length} listed`);
		await region(page, "What to fix first").getByRole("link").first().click();
		console.log(await page.locator(".verdict header p").textContent());
	},

	async offenders(page) {
		/** @type {({y: number} | null)[]} */
		const boxes = [];
		for (const name of ["Repeat offenders", "Length against time", "Stalls"])
			boxes.push(await region(page, name).boundingBox());
		assert(boxes.slice(0, 2).every((box) => box && box.y < (boxes[2]?.y ?? 0)));
		for (const cells of await rowsOf(page, "Offenders")) console.log(cells.join(" "));
	},

	// Finds each dot by its colour, from left to right, and prints its row of pixels and its tooltip.
	async plot(page) {
		const canvas = page.locator(".plot");
		await canvas.waitFor();
		await painted(page);
		const dots = await canvas.evaluate((/** @type {HTMLCanvasElement} */ it) => {
			const data = it.getContext("2d")?.getImageData(0, 0, it.width, it.height).data ?? [];
			/** @type {{x: number, y: number}[]} */
			const found = [];
			for (let x = 56; x < it.width; x++) {
				for (let y = 0; y < it.height - 22; y++) {
					const [red, , blue, alpha] = [0, 1, 2, 3].map(
						(i) => data[4 * (y * it.width + x) + i],
					);
					const isNew = found.every((dot) => Math.hypot(dot.x - x, dot.y - y) > 9);
					if (alpha > 200 && Math.abs(red - blue) > 50 && isNew)
						found.push({ x: x + 3, y });
				}
			}
			return found;
		});
		for (const position of dots) {
			await canvas.hover({ position });
			console.log(position.y, await page.locator("#tooltip > :nth-child(2)").innerText());
		}
		await canvas.click({ position: dots[1] });
		console.log("opened", await page.locator(".verdict p").innerText());
	},

	async flood(page) {
		console.log(await page.locator("h1").innerText());
		console.log((await rowsOf(page, "Offenders"))[0].join(" "));
		console.log((await rowsOf(page, "Stalls"))[1][6]);
		await region(page, "Stalls").getByText("more of this kind").click();
		console.log(await page.locator(".verdict dd").first().innerText());
	},

	async blind(page) {
		await page.locator("h1").waitFor();
		const link = page.getByRole("link", { name: "See when and why" });
		if (await link.count()) {
			console.log("notice:", await page.locator(".notice").innerText());
			await link.click();
		}
		console.log(await region(page, "Blind time").locator("header p").innerText());
		for (const name of ["Reasons", "Blind spans"])
			for (const cells of await rowsOf(page, name)) console.log(cells.join("|"));
	},

	// Finds each band by its colour, just under the top of the plot, and prints its width and tooltip.
	async bands(page) {
		const canvas = page.locator(".plot");
		await canvas.waitFor();
		await painted(page);
		const row = await canvas.evaluate((/** @type {HTMLCanvasElement} */ it) => {
			const data = it.getContext("2d")?.getImageData(0, 20, it.width, 1).data ?? [];
			return Array.from({ length: it.width }, (_, x) =>
				data[4 * x + 3] === 255 && data[4 * x] > data[4 * x + 2] ? "#" : " ",
			).join("");
		});
		// A line of the grid may cross a band.
		for (const { 0: band, index } of row.matchAll(/#+( #+)*/g)) {
			await canvas.hover({ position: { x: index + band.length / 2, y: 20 } });
			console.log(
				band.length,
				(await page.locator("#tooltip > *").allInnerTexts()).join("|"),
			);
		}
	},

	async worst(page) {
		await region(page, "Sessions").getByRole("link", { name: "Session 2" }).click();
		console.log(await page.locator(".verdict > header p").innerText());
		await page.getByText("1 other stall in this session").click();
		await page.getByRole("table", { name: "Stalls" }).getByText("realtime").click();
		await page.waitForURL(/stall=1/);
		await painted(page);
		console.log(await page.locator(".verdict > header p").innerText());
	},
};
