// What a user does with the page. t/view/page.bats makes the pages, and compares what is printed here
// with the text reports.

import assert from "node:assert/strict";

import { drag, painted, runScenario } from "./browser.js";

/** @import { Page } from "./browser.js" */

/**
 * @param {Page} page
 * @param {string} name
 */
const region = (page, name) => page.getByRole("region", { name, exact: true });

/**
 * @param {Page} page
 * @param {string} name
 */
const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();

/** @param {Page} page */
const selected = (page) => page.locator("#selected").innerText();

/** @param {Page} page */
const flameStatus = (page) => region(page, "Flame graph").getByRole("status").innerText();

/** @param {import("playwright-core").Locator} table */
function cellsOf(table) {
	return table
		.locator("tr:has(td)")
		.evaluateAll((rows) =>
			rows.map((row) => [...row.children].map((cell) => cell.textContent ?? "")),
		);
}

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

/**
 * The colour of a canvas, at a fraction of its width and so many pixels down.
 * @param {import("playwright-core").Locator} canvas
 * @param {number} across
 * @param {number} down
 */
function colourAt(canvas, across, down) {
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
async function type(page, ...keys) {
	for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page */
async function openFirstSession(page) {
	await region(page, "Sessions").getByRole("link", { name: "Session 1" }).click();
	await page.locator(".overlay .stall").waitFor();
}

await runScenario({
	async text(page, ...clicks) {
		await page.locator("h1").waitFor();
		for (const name of clicks) await page.getByText(name, { exact: true }).first().click();
		await painted(page);
		assert.equal(await page.locator("img").count(), 0);
		console.log(await page.locator("main").innerText());
	},

	async functions(page, ...buttons) {
		for (const name of buttons) await press(page, name);
		await printFunctions(page);
	},

	async marks(page) {
		await openFirstSession(page);
		const lane = page.locator(".lane", { hasText: "cpu 1" });
		const [track, stall, trigger] = await Promise.all(
			[".track", ".stall", ".trigger"].map((part) => lane.locator(part).boundingBox()),
		);
		assert(track && stall && trigger);
		const places = [stall.x, trigger.x, stall.x + stall.width];
		assert.deepEqual(
			places.map((x) => Math.round((100 * (x - track.x)) / track.width)),
			[40, 50, 80],
		);
		const [before, during, after] = await Promise.all(
			[0.2, 0.6, 0.9].map((across) => colourAt(lane.locator("canvas"), across, 12)),
		);
		assert.notEqual(during, before);
		assert.equal(after, before);
	},

	async drag(page) {
		await openFirstSession(page);
		await drag(page.locator(".track").last(), 0.75, 0.5);
		assert.match(await selected(page), /^(499|50[01]) samples$/);
		const names = (await cellsOf(region(page, "Functions"))).map((cells) => cells[4]);
		assert(names.includes("spin") && !names.includes("lex"));

		await press(page, "cpu 1");
		await region(page, "Flame graph")
			.locator("canvas")
			.hover({ position: { x: 9, y: 30 } });
		assert.match(await page.locator("#tooltip").innerText(), /^hog\n2\d\d samples, 100.00%/);
		await press(page, "Zoom to range");
		assert.match(await page.locator(".axis").innerText(), /^0\.5\d+\ss/);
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
			const rows = await cellsOf(page.getByRole("table", { name: list }));
			for (const cells of rows) console.log(list, ...cells);
		}
	},

	async keyboard(page) {
		/** @param {string} selector */
		const tabTo = async (selector) => {
			for (let i = 0; !(await page.locator(`${selector}:focus`).count()); i++) {
				assert(i < 30, `Tab never reaches ${selector}`);
				await type(page, "Tab");
			}
		};
		await page.locator("h1").waitFor();
		await tabTo('a[href="#session=1"]');
		await type(page, "Enter");
		await page.locator(".lanes").waitFor();
		await tabTo(".lanes");
		await type(page, "ArrowRight", "ArrowRight", "Shift+ArrowRight");
		assert.equal(await page.locator(".chip").innerText(), "0.020 to 0.140 s");
		await type(page, "Escape");
		await tabTo(".flame canvas");
		await type(page, "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter");
		assert.match(await flameStatus(page), /^main . 400 samples/);
		await type(page, "Escape");
		await tabTo("tbody button");
		await type(page, "Tab", "Enter");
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

	async waits(page) {
		await page.locator(".track").first().waitFor();
		console.log(await flameStatus(page));
		await drag(page.locator(".track").first(), 0.25, 0.75);
		console.log(await flameStatus(page));
		await page.getByRole("combobox", { name: "Event" }).selectOption("page-faults");
		console.log(await flameStatus(page));
	},
});
