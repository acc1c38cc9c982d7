// What a user does with the page of a run, and with the index of runs. See t/run/page.bats.

import assert from "node:assert/strict";

import { painted, runScenario } from "./browser.js";

/** @import { Page } from "./browser.js" */

/** @param {Page} page */
const panel = (page) => page.getByRole("region", { name: "Threads", exact: true });

/**
 * Prints each lane's label, after a dot for each level of its depth.
 * @param {Page} page
 * @param {string} [name] a button to press first
 */
async function printTree(page, name) {
	await panel(page).waitFor();
	if (name) await panel(page).getByRole("button", { name }).click();
	const lanes = await panel(page)
		.locator(".lane > button:visible")
		.evaluateAll((labels) =>
			labels.map((label) => ({
				text: label.textContent,
				inset: parseFloat(label.style.paddingLeft),
			})),
		);
	const insets = [...new Set(lanes.map(({ inset }) => inset))].sort((a, b) => a - b);
	for (const { text, inset } of lanes) console.log(".".repeat(insets.indexOf(inset)) + text);
}

/**
 * Prints the state that a lane shows at each of some fractions of its width.
 * @param {Page} page
 * @param {string} lane counted from 0
 * @param {string[]} fractions
 */
async function printStates(page, lane, ...fractions) {
	const track = panel(page).locator(".track").nth(Number(lane));
	const box = await track.boundingBox();
	assert(box);
	await painted(page);
	for (const fraction of fractions) {
		await track.hover({ position: { x: Number(fraction) * box.width, y: box.height / 2 } });
		console.log(await page.locator("#tooltip > :nth-child(2)").innerText());
	}
}

/**
 * Clicks a thread, if one is named, and prints the facts and the table of functions.
 * @param {Page} page
 * @param {string} [name]
 */
async function printFacts(page, name) {
	if (name) await panel(page).getByRole("button", { name }).click();
	console.log((await panel(page).locator(".facts").innerText()).replace(/\s+/g, " "));
	console.log(await page.getByRole("region", { name: "Functions", exact: true }).innerText());
}

/**
 * Clicks a thread, and prints the frames across the second row of its flame graph.
 * @param {Page} page
 * @param {string} name
 * @param {string} shape
 */
async function printFlame(page, name, shape) {
	const flame = page.getByRole("region", { name: "Flame graph", exact: true });
	await panel(page).getByRole("button", { name }).click();
	await flame.getByRole("button", { name: shape, exact: true }).click();
	await flame.locator("canvas").focus();
	for (const key of ["Down", "Down", "Left", "Left"]) await page.keyboard.press(`Arrow${key}`);
	for (let last = "", now; (now = await flame.getByRole("status").innerText()) !== last;) {
		console.log((last = now));
		await page.keyboard.press("ArrowRight");
	}
}

/**
 * Prints the index, and then the heading of the page that its first link leads to.
 * @param {Page} page
 */
async function followFirstRun(page) {
	console.log(await page.locator("main").innerText());
	await page.getByRole("link").first().click();
	await panel(page).waitFor();
	console.log(`opened ${await page.locator("h1").innerText()}`);
}

await runScenario(
	{
		tree: printTree,
		states: printStates,
		facts: printFacts,
		flame: printFlame,
		index: followFirstRun,
	},
	/^file:.*\/index\.html$/,
);
