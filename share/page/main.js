// Starts the page, and shows the overview or the session that the address names.

import { changed, chooseTheme, readAddress } from "./address.js";
import { blindNotice } from "./blind.js";
import { button, element, fill } from "./dom.js";
import { Overview } from "./overview.js";
import { notePlace, returnToPlace, startKeepingPlaces } from "./place.js";
import { loadProfile } from "./profile.js";
import { sessionPage } from "./session.js";
import { linkTo, worstOf } from "./stalls.js";
import { View } from "./view.js";

/** @import { Profile, Session } from "./profile.js" */

/**
 * A run's page links to the index only while it lies where the run left it.
 * @param {Profile} profile
 */
function indexLink({ index }) {
	const bytes = location.pathname.replace(/\/[^/]*$/, "").match(/%[\da-f]{2}|./gi) ?? [];
	const checksum = [...bytes]
		.map((byte) => (byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0)))
		.reduce((sum, byte) => (sum * 31 + byte) >>> 0, 0);
	const isInPlace = index && index.checksum === checksum;
	return isInPlace && element("a", { href: `../${index.file}` }, "All runs");
}

/**
 * @param {Profile} profile
 * @param {Session} [session] the one in sight
 */
function navigation(profile, session) {
	const { sessions, blindness } = profile;
	const { dataset } = document.documentElement;
	/** @type {(label: string, other?: Session) => HTMLElement} */
	const step = (label, other) => element("a", { href: other && linkTo(other) }, label);
	const place = session?.place ?? 0;
	const hasOverview =
		sessions.length > 1 ||
		sessions[0]?.incidents.length > 0 ||
		blindness ||
		profile.cycles.length > 0;
	return [
		element("strong", {}, "poor-perf"),
		indexLink(profile),
		session && hasOverview && element("a", { href: "#sessions" }, "Overview"),
		...(session && sessions.length > 1
			? [step("Previous", sessions[place - 2]), step("Next", sessions[place])]
			: []),
		button({}, () => chooseTheme(dataset.theme === "dark" ? "light" : "dark"), "Light / dark"),
	];
}

/**
 * @param {Profile} profile
 * @param {URLSearchParams} address
 */
function sessionOf({ sessions, cycles }, address) {
	if (address.has("sessions")) return undefined;
	if (address.has("unprofiled")) return sessions[Number(address.get("unprofiled")) - 1];
	if (address.has("session"))
		return sessions.find(({ number }) => number && String(number) === address.get("session"));
	// A list of one is not worth a click.
	return sessions.length === 1 && !sessions[0].note && !cycles.length ? sessions[0] : undefined;
}

/**
 * @param {Profile} profile
 * @param {boolean} isLost the address names a session that the page does not have
 */
function notices({ filters }, isLost) {
	const notice = (/** @type {(string | Node)[]} */ ...words) =>
		element("p", { class: "card notice" }, ...words);
	return [
		filters &&
			notice(
				"This page was made with ",
				element("code", {}, filters),
				". It holds only the samples and the stalls that pass.",
			),
		isLost && notice("The address names a session that is not in this page."),
	];
}

/** @param {Profile} profile */
function start(profile) {
	const [nav, main] = [element("nav"), element("main", { tabindex: "-1" })];
	const tip = element("div", { id: "tooltip", hidden: "" });
	/** @type {View | Overview | undefined} */
	let screen;
	let shown = "";

	const route = () => {
		const given = readAddress();
		const session = sessionOf(profile, given);
		const stall =
			session && (session.incidents[Number(given.get("stall")) - 1] ?? worstOf(session));
		const isLost = !session && (given.has("session") || given.has("unprofiled"));
		const link = session ? linkTo(session, stall) : "#sessions";
		// What follows from the page alone is spelled out, for the addresses that are made from this one.
		const address = new URLSearchParams([
			...new URLSearchParams(link.slice(1)),
			...changed(given, { sessions: null, session: null, unprofiled: null, stall: null }),
		]);

		// Back and Forward come to a step that has a state. They leave the theme as it is.
		chooseTheme(screen && history.state ? null : given.get("theme"));
		tip.hidden = true;
		if (screen) notePlace();
		if (screen && shown === link && !isLost) {
			screen.show(address);
			returnToPlace();
			return;
		}
		const wasInLanes = document.activeElement?.matches(".lanes");
		screen = session
			? new View(profile, session, stall, address)
			: new Overview(profile, address);
		fill(nav, navigation(profile, session));
		fill(main, [
			...notices(profile, isLost),
			session && profile.blindness && blindNotice(profile.blindness),
			...(screen instanceof View ? sessionPage(screen) : screen.elements),
		]);
		if (shown) main.focus({ preventScroll: true });
		if (!returnToPlace()) {
			scrollTo(0, 0);
			if (wasInLanes)
				/** @type {HTMLElement | null} */ (main.querySelector(".lanes"))?.focus();
		}
		shown = isLost ? "lost" : link;
	};
	addEventListener("hashchange", route);
	addEventListener("keydown", (event) => {
		const search = document.getElementById("search");
		if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
		event.preventDefault();
		search.focus();
	});
	new MutationObserver(() => screen?.tell("theme")).observe(document.documentElement, {
		attributeFilter: ["data-theme"],
	});
	document.body.prepend(nav, main, tip);
	startKeepingPlaces();
	route();
}

loadProfile()
	.then(start)
	.catch((error) => {
		const advice = "The file may be damaged, or the browser older than 2023.";
		document.body.prepend(
			element("p", { class: "card" }, `Cannot show this profile: ${error}. ${advice}`),
		);
		throw error;
	});
