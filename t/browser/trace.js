// Reads Trace Event JSON with the engine of Chrome's DevTools, and prints what that makes of it:
// node trace.js FILE. Times are microseconds, and fields have "|" between them.

import { readFileSync } from "node:fs";
import path from "node:path";

import { NODE_MODULES } from "./modules.js";

const engine = path.join(NODE_MODULES, "@paulirish/trace_engine");
await import(`${engine}/analyze-trace.mjs`); // It supplies what the engine expects of a browser.
const { TraceModel } = await import(`${engine}/models/trace/trace.js`);

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents);
const { Meta, Renderer, Flows } = model.parsedTrace().data;

/** @param {(string | number)[]} fields */
const print = (...fields) => console.log(fields.join("|"));

/** @param {{pid: number, tid: number}} event */
const trackOf = ({ pid, tid }) => Renderer.processes.get(pid).threads.get(tid).name;

for (const [pid, { threads }] of Renderer.processes) {
	print("group", Meta.processNames.get(pid)?.args.name);
	for (const { name: track, entries } of threads.values()) {
		// The engine leaves out of its tree what does not nest.
		for (const event of entries.filter((/** @type {object} */ each) =>
			Renderer.entryToNode.has(each),
		)) {
			if (event.ph === "X") print("slice", track, event.name, event.dur.toFixed(3));
			else if (event.cat === "stall") print("mark", event.name, event.args.cause);
		}
	}
}
for (const events of Flows.flows) print("flow", ...events.map(trackOf));
