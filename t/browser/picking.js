// What is drawn on a timeline is what a click or a key picks. See t/view/picking.bats.

import assert from "node:assert/strict";

import { painted } from "./browser.js";
import {
	chips,
	clickIn,
	colourAt,
	dragIn,
	hoverIn,
	pointIn,
	press,
	region,
	selected,
	selfCounts,
	tabTo,
	ticks,
	travel,
	type,
} from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/** @param {Page} page */
async function printSelection(page) {
	console.log(`${await chips(page)}: ${await selfCounts(page)}`.replaceAll("\u00a0", " "));
}

/** @param {Page} page */
async function printAxis(page) {
	const axis = await ticks(page);
	console.log(`${axis[0]} to ${axis.at(-1)}`);
}

/**
 * Opens the page again, and returns the names on its first timeline, each with where it is drawn.
 * @param {Page} page
 * @returns {Promise<{name: string, left: number, right: number, y: number}[]>}
 */
async function drawnNames(page) {
	await page.addInitScript(() => {
		const { fillText } = CanvasRenderingContext2D.prototype;
		const names = new Map();
		Object.assign(window, { names });
		/** @type {(this: CanvasRenderingContext2D, ...given: Parameters<typeof fillText>) => void} */
		CanvasRenderingContext2D.prototype.fillText = function (name, left, down, most) {
			const [right, y] = [left + this.measureText(name).width, this.getTransform().f + down];
			if (this.canvas === document.querySelector(".lanes canvas"))
				names.set(`${left} ${y}`, { name, left, right, y });
			fillText.call(this, name, left, down, most);
		};
	});
	await page.reload();
	await ticks(page);
	return page.evaluate("[...names.values()]");
}

/** @type {Scenarios} */
export const scenarios = {
	async click(page, label, across, ...buttons) {
		await ticks(page);
		for (const name of buttons) await press(page, name);
		console.log((await hoverIn(page, label, Number(across))).join("; "));
		await clickIn(page, label, Number(across));
		await printSelection(page);
	},

	async keys(page, label, ...keys) {
		await ticks(page);
		await tabTo(page, ".lanes");
		const labels = await page.locator(".labels > *").allInnerTexts();
		await type(page, ...Array(labels.indexOf(label)).fill("ArrowDown"));
		for (const key of keys) {
			await type(page, key);
			await printSelection(page);
		}
	},

	async names(page, label) {
		const names = await drawnNames(page);
		const { down } = await pointIn(page, label, 0);
		console.log(
			String(names.filter(({ y }) => Math.abs(y - down) < 9).map(({ name }) => name)),
		);
	},

	async arrows(page, label, across) {
		const names = await drawnNames(page);
		const { canvas, down } = await pointIn(page, label, 0);
		const width = (await canvas.boundingBox())?.width ?? 0;
		const x = Math.round(Number(across) * width) + 0.5;
		assert.equal(await colourAt(canvas, x / width, down), "27,31,36,255", "no arrow is there");
		for (const { name, left, right } of names.filter(({ y }) => Math.abs(y - down) < 9))
			console.log(name, left - 2 < x && x < right + 2 ? "is covered" : "is clear");
	},

	async twice(page) {
		/** @param {number} across */
		const doubleClick = async (across) => {
			const { x, y } = await pointIn(page, "cpu 1", across);
			await page.mouse.dblclick(x, y);
			await printAxis(page);
			await printSelection(page);
		};
		await ticks(page);
		await dragIn(page, "cpu 1", 0.45, 0.85);
		const dragged = await chips(page);
		await doubleClick(0.8);
		assert.deepEqual(await chips(page), dragged);
		await travel(page, -1);
		await printAxis(page);
		assert.deepEqual(await chips(page), dragged);
		await doubleClick(0.2);
	},

	async stalls(page, ...keys) {
		await ticks(page);
		await tabTo(page, ".lanes");
		for (const key of keys) {
			await type(page, key);
			await painted(page);
			const verdict = /\S+ .?s\b/.exec(await page.locator(".verdict p").first().innerText());
			console.log(`${verdict}: ${(await chips(page)).at(-1)}`);
			assert.equal(await page.locator(".lanes:focus").count(), 1);
		}
	},

	async speck(page, across) {
		await press(page, "Whole session");
		const { x, y, canvas, down } = await pointIn(page, "stalls", Number(across));
		const width = (await canvas.boundingBox())?.width ?? 0;
		assert.equal(await colourAt(canvas, Number(across) + 2 / width, down), "194,46,46,255");
		await page.mouse.click(x + 3, y);
		await painted(page);
		console.log((await chips(page)).at(-1));
	},

	async callers(page, name, label, across) {
		await press(page, name);
		await clickIn(page, label, Number(across));
		console.log(await region(page, "Callers and callees").locator(".calls").innerText());
	},

	async figure(page, ...buttons) {
		await selected(page);
		for (const name of buttons) await press(page, name);
		console.log((await page.locator(".toolbar").innerText()).replace(/\s+/g, " "));
		console.log(String(await selfCounts(page)));
	},

	async search(page, ...queries) {
		for (const query of queries) {
			await page.getByLabel("Search threads").fill(query);
			await painted(page);
			const labels = region(page, "Threads").locator(".labels > :not(.pinned)");
			console.log(String(await labels.allInnerTexts()));
		}
	},
};
