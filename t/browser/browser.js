// Runs a scenario against one file in a browser context of its own: in Chromium, or with
// TEST_BROWSER=firefox in Firefox.
// Any console error, dialog or request for anything but the files under test fails it.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { NODE_MODULES } from "./modules.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Record<string, (page: Page, ...args: string[]) => Promise<unknown>>} Scenarios */
/** @typedef {{scenarios: Scenarios, alsoLoads?: RegExp}} Script with the addresses that files may load */

/** @type {typeof import("playwright-core")} */
const { chromium, firefox } = createRequire(import.meta.url)(
	path.join(NODE_MODULES, "playwright-core"),
);

export const LAPTOP = { width: 1366, height: 768 };

export function launch() {
	// This channel drives a stock Firefox, by WebDriver BiDi. package.json holds Playwright at 1.63,
	// since 1.65 needs a command that Firefox 157 lacks (emulation.setMediaFeaturesOverride).
	if (process.env.TEST_BROWSER === "firefox")
		return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX });
	return chromium.launch({
		executablePath: process.env.CHROMIUM,
		chromiumSandbox: process.getuid?.() !== 0,
		args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
	});
}

/**
 * Waits until what was asked of the page has been painted.
 * @param {Page} page
 */
export function painted(page) {
	return page.evaluate(
		() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
	);
}

/**
 * Drags across target, between two fractions of its width.
 * @param {import("playwright-core").Locator} target
 * @param {number} from
 * @param {number} to
 */
export async function drag(target, from, to) {
	const { mouse } = target.page();
	const box = await target.boundingBox();
	assert(box);
	await mouse.move(box.x + from * box.width, box.y + box.height / 2);
	await mouse.down();
	await mouse.move(box.x + to * box.width, box.y + box.height / 2, { steps: 3 });
	await mouse.up();
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {Script} script
 * @param {string[]} words SCENARIO FILE [ARGUMENT...]
 */
export async function runScenario(browser, { scenarios, alsoLoads }, [name, file, ...args]) {
	const address = pathToFileURL(file).href;
	/** @type {string[]} */
	const faults = [];

	try {
		const page = await browser.newPage({ viewport: LAPTOP, offline: true });
		page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
		page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
		page.on(
			"dialog",
			(dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss(),
		);
		page.on("request", (request) => {
			const url = request.url();
			if (url !== address && !alsoLoads?.test(url)) faults.push(`request: ${url}`);
		});
		await page.goto(address);
		await scenarios[name](page, ...args);
	} finally {
		for (const context of browser.contexts()) await context.close();
		if (faults.length) console.error(faults.join("\n"));
	}
	assert.deepEqual(faults, []);
}

/**
 * Starts a browser for just this scenario.
 * @param {Script} script
 * @param {string[]} words
 */
export async function runAlone(script, words) {
	const browser = await launch();
	try {
		await runScenario(browser, script, words);
	} finally {
		await browser.close();
	}
}
