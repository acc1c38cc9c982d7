// Where npm has put the packages that the tests use.

import { fileURLToPath } from "node:url";

export const NODE_MODULES =
	process.env.POOR_PERF_NODE_MODULES ?? fileURLToPath(new URL("node_modules", import.meta.url));
