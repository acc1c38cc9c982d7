// Starts the page, and shows the overview or the session that the address names.

import { button, element, fill } from "./dom.js";
import { linkTo, overview } from "./overview.js";
import { loadProfile } from "./profile.js";
import { sessionPage } from "./session.js";
import { View } from "./view.js";

/** @import { Profile, Session } from "./profile.js" */

/**
 * @param {Session[]} sessions
 * @param {number} index of the one in sight, or -1
 */
function navigation(sessions, index) {
	const { dataset } = document.documentElement;
	const switchTheme = () => (dataset.theme = dataset.theme === "dark" ? "light" : "dark");
	/** @type {(label: string, session?: Session) => HTMLElement} */
	const step = (label, session) => element("a", { href: session && linkTo(session) }, label);
	const links = [
		element("a", { href: "#sessions" }, "All sessions"),
		...(sessions.length > 1
			? [step("Previous", sessions[index - 1]), step("Next", sessions[index + 1])]
			: []),
	];
	return [
		element("strong", {}, "poor-perf"),
		...(index < 0 ? [] : links),
		button({}, switchTheme, "Light / dark"),
	];
}

/** @param {Profile} profile */
function start(profile) {
	const sessions = profile.sessions.filter(({ number }) => number);
	const [nav, main] = [element("nav"), element("main", { tabindex: "-1" })];
	const tip = element("div", { id: "tooltip", hidden: "" });
	/** @type {View | null} */
	let view = null;

	const route = () => {
		// A list of one is not worth a click.
		const only = profile.sessions.length === 1 && sessions.length === 1 && !location.hash;
		const index = only ? 0 : sessions.findIndex((session) => linkTo(session) === location.hash);
		view = index < 0 ? null : new View(profile, sessions[index]);
		fill(nav, navigation(sessions, index));
		fill(main, view ? sessionPage(view) : overview(profile.sessions));
		tip.hidden = true;
		scrollTo(0, 0);
	};
	addEventListener("hashchange", () => {
		route();
		main.focus({ preventScroll: true });
	});
	addEventListener("keydown", (event) => {
		const search = document.getElementById("search");
		if (event.key !== "/" || !search || event.target === search) return;
		event.preventDefault();
		search.focus();
	});
	new MutationObserver(() => view?.tell("theme")).observe(document.documentElement, {
		attributeFilter: ["data-theme"],
	});
	document.body.prepend(nav, main, tip);
	route();
}

loadProfile()
	.then(start)
	.catch((error) => {
		const advice = "The file may be incomplete, or the browser older than 2023.";
		document.body.prepend(
			element("p", { class: "card" }, `Cannot show this profile: ${error}. ${advice}`),
		);
		throw error;
	});
