// What a search means, in the page and in the SVG alike.

/**
 * Plain words match anywhere in a name, in any case. Between slashes is a regular expression.
 * Blanks around either are ignored.
 * @param {string} typed
 * @returns {((name: string) => boolean) | null} null for an empty query
 */
export function searchFor(typed) {
	const query = typed.trim();
	if (!query) return null;
	if (/^\/.+\/$/.test(query)) {
		try {
			const pattern = new RegExp(query.slice(1, -1));
			return (name) => pattern.test(name);
		} catch {
			// Half typed, or a path: look for it as it stands.
		}
	}
	const words = query.toLowerCase();
	return (name) => name.toLowerCase().includes(words);
}
