// What a user does with the timeline of a stall. See t/view/timeline.bats. Its session is 29 ms long,
// with a miss from 10 to 20 ms; it opens on that with 1.25 ms on either side.

import assert from "node:assert/strict";

import { drag, painted } from "./browser.js";
import {
	chips,
	clickIn,
	colourAt,
	dragIn,
	flameStatus,
	hoverIn,
	pointIn,
	press,
	region,
	selected,
	selfCounts,
	tabTo,
	ticks,
	type,
	zoomByWheel,
} from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

/**
 * Where a time since the start of the miss is, as the page opens.
 * @param {number} ms
 */
const at = (ms) => (ms + 1.25) / 12.5;

/**
 * The seconds that the address has for a key.
 * @param {Page} page
 * @param {string} key
 */
async function spanIn(page, key) {
	await page.evaluate(() => dispatchEvent(new Event("focusout")));
	const address = new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
	const [from, to] = (address.get(key) ?? "").split("-").map(Number);
	return { from, to, length: to - from };
}

/** @type {(actual: number, expected: number, within: number) => void} */
const assertNear = (actual, expected, within) =>
	assert(Math.abs(actual - expected) <= within, `${actual} is not near ${expected}`);

/** @type {Scenarios} */
export const scenarios = {
	async opens(page) {
		console.log(await page.locator(".verdict p").innerText());
		const widths = await page
			.locator(".breakdown > *")
			.evaluateAll((parts) =>
				parts.map((part) => part.clientWidth / (part.parentElement?.clientWidth ?? 0)),
			);
		console.log("bar", ...widths.map((width) => Math.round(100 * width)));
		for (const next of ["Whole session", "Back to the stall", ""]) {
			const axis = await ticks(page);
			console.log(
				`${axis[0]} to ${axis.at(-1)}: ${await selected(page)}, ${(await selfCounts(page))[0]}`,
			);
			if (next) await press(page, next);
		}
	},

	async lanes(page, ...times) {
		await ticks(page);
		for (const label of await page.locator(".labels > *").allInnerTexts()) {
			const slices = [];
			for (const ms of times) slices.push((await hoverIn(page, label, at(Number(ms))))[0]);
			console.log(`${label}: ${slices.join(" | ")}`);
		}
	},

	async arrows(page) {
		const inkAt = async (
			/** @type {string} */ label,
			/** @type {number} */ ms,
			/** @type {number} */ below,
		) => {
			const { canvas, down } = await pointIn(page, label, 0);
			const width = (await canvas.boundingBox())?.width ?? 0;
			return colourAt(canvas, (Math.round(at(ms) * width) + 0.5) / width, down + below);
		};
		const [ink, nothing] = ["27,31,36,255", "0,0,0,0"];
		// In the gap under a lane there is only what crosses it.
		assert.equal(await inkAt("servo 81", 9.5, 13), ink);
		assert.equal(await inkAt("servo 81", 9, 13), nothing);
		assert.equal(await inkAt("cpu 1", 9.5, 13), nothing);
		assert.equal(await inkAt("cpu 1", -1, 13), ink);
		console.log((await hoverIn(page, "servo 81", at(9.7))).join("; "));
	},

	async wheel(page) {
		const { x, y } = await pointIn(page, "cpu 1", at(4.001));
		await page.mouse.move(x, y);
		assert.match((await hoverIn(page, "cpu 1", at(4.001)))[0], /^(mapper|irq)/);
		await zoomByWheel(page, ...Array(40).fill(-100));
		await painted(page);
		const zoom = await spanIn(page, "zoom");
		assertNear(zoom.length, 1e-6, 2e-9);
		assertNear(zoom.from, 0.014, 2e-5);
		assert.match((await ticks(page))[0], /^(3\.9|4\.0)\d{3} ms$/);
		await zoomByWheel(page, ...Array(40).fill(100));
		await page.waitForFunction(() => location.hash.includes("zoom=all"));
	},

	async scrolls(page) {
		const { x, y } = await pointIn(page, "cpu 1", 0.5);
		const before = await ticks(page);
		await page.mouse.move(x, y);
		await page.mouse.wheel(0, 20);
		await page.waitForFunction(() => scrollY > 0);
		await page.mouse.wheel(0, -100);
		await page.waitForFunction(() => scrollY === 0);
		assert.deepEqual(await ticks(page), before);
	},

	async drags(page) {
		await ticks(page);
		await page.keyboard.down("Shift");
		await dragIn(page, "cpu 0", 0.5, 0.3);
		await page.keyboard.up("Shift");
		assertNear((await spanIn(page, "zoom")).from, 0.00875 + 0.0025, 3e-5);
		await drag(page.locator(".axis"), 0.2, 0.4);
		const zoom = await spanIn(page, "zoom");
		assertNear(zoom.from, 0.01375, 1e-4);
		assertNear(zoom.length, 0.0025, 1e-4);
		assert.equal(await selected(page), "10 samples");
	},

	async keys(page) {
		await ticks(page);
		await tabTo(page, ".lanes");
		await type(page, "w", "+");
		assertNear((await spanIn(page, "zoom")).length, 0.0125 / 1.5 ** 2, 1e-8);
		await type(page, "s", "-", "d");
		assertNear((await spanIn(page, "zoom")).from, 0.01125, 1e-8);
		await type(page, "a", "ArrowDown", "ArrowDown", "ArrowDown", "Shift+N", "Shift+N", "z");
		console.log(await region(page, "Timeline").getByRole("status").innerText());
		assertNear((await spanIn(page, "zoom")).length, 2e-6, 1e-12);
		assert.equal((await hoverIn(page, "cpu 1", 0.5))[0], "irq 34 (eth0)");
		await type(page, "End", "Enter");
		console.log(String(await chips(page)));
	},

	async selects(page) {
		const print = async () =>
			console.log(`${await selfCounts(page)}; ${await flameStatus(page)}`);
		await clickIn(page, "cpu 1", at(9));
		await print();
		await clickIn(page, "logger 82", at(3));
		await print();
		await clickIn(page, "stall", at(3));
		await dragIn(page, "stall", at(5.5), at(8.5));
		await print();
	},

	async crowded(page) {
		await ticks(page);
		console.log(await region(page, "Timeline").getByRole("status").innerText());
	},

	async picture(page, file) {
		await page.setViewportSize({ width: 1100, height: 768 });
		await page.addStyleTag({
			content: "nav, .heading, .toolbar { display: none } main { padding: 10px }",
		});
		await ticks(page);
		const box = await region(page, "Timeline").boundingBox();
		assert(box);
		await page.screenshot({
			path: file,
			clip: { x: 0, y: 0, width: 1100, height: box.y + box.height + 8 },
		});
	},
};
