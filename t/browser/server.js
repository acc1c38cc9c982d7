// Runs scenarios in one browser, which takes longer to start than most of them: node server.js SOCKET
// A request is a directory and then the arguments of once.js, each ended by a NUL. The reply is what
// the scenario printed, and then "passed" or "failed". SIGTERM ends the browser and the server.

import { Console } from "node:console";
import { createServer } from "node:net";

import { launch, runScenario } from "./browser.js";

const browser = await launch();

/**
 * @param {import("node:net").Socket} client
 * @param {string} request
 */
async function answer(client, request) {
	const [directory, script, ...words] = request.split("\0").slice(0, -1);
	globalThis.console = new Console(client);
	try {
		process.chdir(directory);
		await runScenario(browser, await import(`./${script}.js`), words);
		client.end("passed");
	} catch (error) {
		console.error(error);
		client.end("failed");
	}
}

// One at a time, since the console and the working directory belong to the whole process.
let previous = Promise.resolve();

const server = createServer({ allowHalfOpen: true }, (client) => {
	let request = "";
	client.setEncoding("utf8");
	client.on("data", (text) => (request += text));
	client.on("end", () => (previous = previous.then(() => answer(client, request))));
	client.on("error", () => client.destroy());
});
server.listen(process.argv[2]);
browser.on("disconnected", () => server.close());
