// What a user does with the page of a run, and with the index of runs. See t/run/page.bats.

import { painted } from "./browser.js";
import { clickIn, flameStatus, hoverIn, press, selfCounts, tabTo, type } from "./parts.js";

/** @import { Page, Scenarios } from "./browser.js" */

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
	await painted(page);
	const lanes = await panel(page)
		.locator(".labels > :not(.pinned)")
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
 * @param {string} label
 * @param {string[]} fractions
 */
async function printStates(page, label, ...fractions) {
	for (const fraction of fractions)
		console.log((await hoverIn(page, label, Number(fraction)))[0]);
}

/**
 * Clicks a thread, if one is named, and prints the facts and the table of functions.
 * @param {Page} page
 * @param {string} [name]
 */
async function printFacts(page, name) {
	if (name) await panel(page).locator(".labels").getByRole("button", { name }).click();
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
	await panel(page).locator(".labels").getByRole("button", { name }).click();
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

/**
 * Follows the link to the index, if there is one.
 * @param {Page} page
 */
async function followIndexLink(page) {
	await panel(page).waitFor();
	const link = page.getByRole("link", { name: "All runs" });
	if (!(await link.count())) return console.log("no link");
	await link.click();
	await page.waitForURL(/\.index\.html$/);
	console.log(await page.locator("h1").innerText());
}

/**
 * Sorts and searches the threads, and prints the first lanes each time.
 * @param {Page} page
 */
async function findThreads(page) {
	const print = async () => {
		await painted(page);
		const labels = await panel(page).locator(".labels > *").allInnerTexts();
		console.log(
			`${await panel(page).locator(".controls [role=status]").innerText()}: ${labels.slice(0, 2).join("; ")}`,
		);
	};
	await page.getByLabel("Order of threads").selectOption("running");
	await print();
	await page.getByLabel("Search threads").fill("CC7");
	await print();
	await page.getByLabel("Search threads").fill("/ 2000$/");
	await print();
}

/**
 * Prints how many stops Tab makes before the flame graph, and picks the last thread on the way.
 * @param {Page} page
 */
async function passThreads(page) {
	await panel(page).waitFor();
	let stops = await tabTo(page, ".lanes");
	await type(page, "End", "Enter");
	stops += await tabTo(page, ".flame canvas");
	console.log(stops, await panel(page).locator(".facts strong").innerText());
}

/**
 * Prints what the critical path has at some fractions of the run, and what selecting it gives.
 * @param {Page} page
 * @param {string[]} fractions
 */
async function printPath(page, ...fractions) {
	for (const fraction of fractions)
		console.log((await hoverIn(page, "critical path", Number(fraction))).join("; "));
	await press(page, "critical path");
	console.log(await flameStatus(page));
	console.log(String(await selfCounts(page)));
}

/**
 * Clicks a slice, and prints its functions.
 * @param {Page} page
 * @param {string} label
 * @param {string} fraction
 */
async function printSlice(page, label, fraction) {
	await clickIn(page, label, Number(fraction));
	console.log(String(await selfCounts(page)));
}

/** @type {Scenarios} */
export const scenarios = {
	tree: printTree,
	states: printStates,
	facts: printFacts,
	flame: printFlame,
	index: followFirstRun,
	back: followIndexLink,
	find: findThreads,
	pass: passThreads,
	path: printPath,
	slice: printSlice,
};

export const alsoLoads = /^file:.*\/\.?index\.html$/;
