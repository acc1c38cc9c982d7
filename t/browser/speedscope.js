// Opens a profile in speedscope itself, and prints its title and its table of functions.

/** @type {import("./browser.js").Scenarios} */
export const scenarios = {
	async open(page, profile) {
		await page.locator("#file").setInputFiles(profile);
		await page.getByText("Sandwich").click();
		await page.getByText("Symbol Name").waitFor();
		await page.locator("td").first().waitFor();
		console.log(await page.locator("body").innerText());
	},
};

export const alsoLoads = /^file:.*\/speedscope\/dist\//;
