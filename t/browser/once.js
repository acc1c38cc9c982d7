// Runs one scenario of SCRIPT.js: node once.js SCRIPT SCENARIO FILE [ARGUMENT...]

import { runAlone } from "./browser.js";

const [script, ...words] = process.argv.slice(2);
await runAlone(await import(`./${script}.js`), words);
