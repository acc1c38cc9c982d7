// Run from the top of the tree, by "npm run lint".

import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		languageOptions: { globals: globals.browser },
		rules: {
			eqeqeq: "error",
			"max-lines-per-function": ["error", 70],
			"no-eval": "error",
			"no-var": "error",
			"prefer-const": ["error", { destructuring: "all" }],
			// Names in a profile are untrusted, so nothing may be parsed as markup.
			"no-restricted-properties": [
				"error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
					property,
				})),
			],
		},
	},
	{ files: ["t/browser/*.js"], languageOptions: { globals: globals.node } },
];
