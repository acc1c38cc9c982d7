// What a user does with the page. t/view/page.bats makes the pages, and compares what is printed here
// with the text reports.

import assert from "node:assert/strict";

import { painted } from "./browser.js";
import {
	cellsOf,
	chips,
	colourAt,
	dragIn,
	flameStatus,
	hoverIn,
	pointIn,
	press,
	region,
	rowsOf,
	selected,
	tabTo,
	ticks,
	type,
} from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * Prints "COUNT SHARE NAME" for each function that has samples of its own.
 * @param {Page} page
 */
async function printFunctions(page) {
	const more = page.getByRole("button", { name: "Show more" });
	await region(page, "Functions").waitFor();
	while (await more.isVisible()) await more.click();
	for (const [share, self, , , name] of await cellsOf(region(page, "Functions"))) {
		if (self !== "0") console.log(self.replaceAll(",", ""), share, name);
	}
}

/** @param {Page} page */
async function openFirstSession(page) {
	await region(page, "Sessions").getByRole("link", { name: "Session 1" }).click();
	await press(page, "Whole session");
}

/** @type {Scenarios} */
export const scenarios = {
	async text(page, ...clicks) {
		await page.locator("h1").waitFor();
		for (const name of clicks) await page.getByText(name, { exact: true }).first().click();
		await painted(page);
		assert.equal(await page.locator("img").count(), 0);
		console.log(await page.locator("main").innerText());
	},

	async body(page) {
		await painted(page);
		console.log(await page.locator("body").innerText());
	},

	async functions(page, ...buttons) {
		for (const name of buttons) await press(page, name);
		await printFunctions(page);
	},

	async marks(page) {
		await openFirstSession(page);
		for (const [i, across] of [0.39, 0.41, 0.79, 0.81].entries()) {
			const [words] = await hoverIn(page, "stall", across);
			assert.equal(words, i % 3 ? "cpu 1 starved, 400 ms" : "nothing recorded");
		}
		const { canvas, down } = await pointIn(page, "cpu 1", 0);
		assert.notEqual(await colourAt(canvas, 0.5, 0), await colourAt(canvas, 0.6, 0));
		const [before, during, after] = await Promise.all(
			[0.2, 0.6, 0.9].map((across) => colourAt(canvas, across, down)),
		);
		assert.notEqual(during, before);
		assert.equal(after, before);
	},

	async drag(page) {
		await openFirstSession(page);
		await dragIn(page, "stall", 0.75, 0.5);
		assert.match(await selected(page), /^(498|499|50[012]) samples$/);
		const names = (await cellsOf(region(page, "Functions"))).map((cells) => cells[4]);
		assert(names.includes("spin") && !names.includes("lex"));

		await press(page, "cpu 1");
		await region(page, "Flame graph")
			.locator("canvas")
			.hover({ position: { x: 9, y: 30 } });
		assert.match(await page.locator("#tooltip").innerText(), /^hog\n2\d\d samples, 100.00%/);
		await press(page, "Zoom to range");
		assert.match((await ticks(page))[0], /^1\d\d ms$/);
		await page.locator(".chip").first().click();
		await page.locator(".chip").first().click();
		assert.equal(await selected(page), "2,000 samples");
	},

	async zoom(page) {
		await openFirstSession(page);
		await press(page, "cpu 1");
		const canvas = region(page, "Flame graph").locator("canvas");
		await canvas.click({ position: { x: 9, y: 70 } });
		assert.match(await flameStatus(page), /^parse . 300 samples, 30.00%/);
		assert.equal(await page.locator(".subject").innerText(), "parse");
		await canvas.hover({ position: { x: 1200, y: 90 } });
		assert.match(await page.locator("#tooltip").innerText(), /^lex\n/);
		await press(page, "Reset zoom");
		assert.match(await flameStatus(page), /^all . 1,000 samples/);
	},

	async orders(page) {
		await openFirstSession(page);
		await press(page, "cpu 1");
		for (const [order, depth] of Object.entries({ Merged: 3, Reversed: 1, "Time order": 3 })) {
			await press(page, order);
			await region(page, "Flame graph").locator("canvas").focus();
			await type(page, ...Array(depth).fill("ArrowDown"), "ArrowLeft");
			const row = [];
			for (let i = 0; i < 3; i++) {
				row.push((await flameStatus(page)).replace(/ . (\d+) samples.*/, " $1"));
				await type(page, "ArrowRight");
			}
			console.log(`${order}: ${row.join(", ")}`);
		}
	},

	async search(page) {
		await openFirstSession(page);
		const canvas = region(page, "Flame graph").locator("canvas");
		const plain = await colourAt(canvas, 0.9, 3);
		await type(page, "/");
		await page.keyboard.type("WALK");
		assert.equal(await page.locator("#matched").innerText(), "15.00% matched");
		assert.deepEqual(await cellsOf(region(page, "Functions")), [
			["15.00%", "300", "15.00%", "300", "walk", "app"],
		]);
		assert.notEqual(await colourAt(canvas, 0.9, 3), plain);
		await page.locator("#search").fill("/^(main|spin)$/");
		assert.equal(await page.locator("#matched").innerText(), "50.00% matched");
	},

	async sort(page) {
		await openFirstSession(page);
		for (const column of ["Total", "Function", "Function"]) {
			await region(page, "Functions").getByRole("button", { name: column }).click();
			console.log(
				(await cellsOf(region(page, "Functions"))).map((cells) => cells[4]).join(" "),
			);
		}
	},

	async calls(page, name) {
		await openFirstSession(page);
		await press(page, name);
		for (const list of ["Callers", "Callees"]) {
			for (const cells of await rowsOf(page, list)) console.log(list, ...cells);
		}
	},

	async callers(page) {
		const card = region(page, "Callers and callees");
		await card.getByRole("button", { name: "Show more" }).click();
		const names = card.getByRole("table", { name: "Callers" }).locator(".name");
		assert(
			await names.evaluateAll((all) =>
				all.every((each) => each.scrollWidth <= each.clientWidth),
			),
		);
		console.log(await names.count());
	},

	async filters(page) {
		await openFirstSession(page);
		/** @param {string} what */
		const print = async (what) =>
			console.log(`${what}: ${await selected(page)} (${await chips(page)})`);
		await press(page, "cpu 1");
		await press(page, "app");
		await print("two kinds");
		await page
			.getByRole("button", { name: "hog", exact: true })
			.click({ modifiers: ["Shift"] });
		await print("two of a kind");
		await press(page, "cpu 0");
		await print("another cpu");
		await page.locator(".chip").first().click();
		await page.locator(".chip").first().click();
		await print("fewer");
	},

	async keyboard(page) {
		await page.locator("h1").waitFor();
		await tabTo(page, 'a[href="#session=1"]');
		await type(page, "Enter");
		await page.locator(".lanes").waitFor();
		await tabTo(page, ".lanes");
		await type(page, "Escape");
		await type(page, "ArrowRight", "ArrowRight", "Shift+ArrowRight");
		assert.equal(await page.locator(".chip").innerText(), "120 ms from \u2212380\u00a0ms");
		await type(page, "Escape");
		await tabTo(page, ".flame canvas");
		await type(page, "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter");
		assert.match(await flameStatus(page), /^main . 400 samples/);
		await type(page, "Escape");
		await tabTo(page, "tbody button");
		await type(page, "ArrowDown", "Enter");
		assert.equal(await page.locator(".subject").innerText(), "spin");
	},

	async themes(page) {
		const looks = async () => {
			await painted(page);
			const paper = await page.evaluate(
				() => getComputedStyle(document.body).backgroundColor,
			);
			return [paper, await colourAt(page.locator(".flame canvas"), 0.9, 3)];
		};
		await openFirstSession(page);
		const light = await looks();
		await page.emulateMedia({ colorScheme: "dark" });
		(await looks()).forEach((colour, i) => assert.notEqual(colour, light[i]));
		await press(page, "Light / dark");
		assert.deepEqual(await looks(), light);
		for (const width of [1366, 800]) {
			await page.setViewportSize({ width, height: 768 });
			await painted(page);
			assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
		}
	},

	async focusedRow(page) {
		await page.setViewportSize({ width: 1366, height: 400 });
		await region(page, "Functions").locator("tbody button").last().focus();
		await page.evaluate(() => scrollTo(0, 1e6));
		for (let i = 0; i < 30; i++) {
			await type(page, "ArrowUp");
			const isOnTop = await page.locator(":focus").evaluate((row) => {
				const { x, y } = row.getBoundingClientRect();
				return document.elementFromPoint(x + 9, y + 2) === row;
			});
			assert(isOnTop, `hidden after ${i + 1} steps`);
		}
	},

	async narrow(page, width) {
		await page.setViewportSize({ width: Number(width), height: 768 });
		await page.locator("h1").waitFor();
		await painted(page);
		const faults = await page.evaluate(() => {
			const { scrollWidth, clientWidth } = document.documentElement;
			const cramped = [
				...document.querySelectorAll(".toolbar > *, .wide-table, .scroll td:has(.name)"),
			].filter(
				(part) =>
					part.scrollWidth > part.clientWidth + 1 ||
					(part.matches("td") && part.clientWidth < 100),
			);
			return [
				...(scrollWidth > clientWidth ? ["the page"] : []),
				...cramped.map((part) => part.textContent),
			];
		});
		assert.deepEqual(faults, []);
	},

	async waits(page) {
		await page.locator(".lanes").waitFor();
		console.log(await flameStatus(page));
		await dragIn(page, "cpu 1", 0.25, 0.75);
		console.log(await flameStatus(page));
		await page.getByRole("combobox", { name: "Event" }).selectOption("page-faults");
		console.log(await flameStatus(page));
		await page.locator(".chip").click();
		console.log(await flameStatus(page));
	},
};
