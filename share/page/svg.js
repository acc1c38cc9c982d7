// Zoom and search in a flame graph that src/view/picture/svg.c drew. Without a script it is still a
// picture. Frames stand in depth-first order, and their places are percentages of the whole.

import { searchFor } from "./search.js";

const LETTER_PX = 7.25;

/** @param {string} id */
function part(id) {
	return /** @type {Element} */ (document.getElementById(id));
}

/** @param {Element} group */
function readFrame(group) {
	const title = /** @type {Element} */ (group.firstChild);
	const rect = /** @type {Element} */ (title.nextSibling);
	const [name, ...figures] = (title.textContent ?? "").split("\n");
	/** @param {string} attribute */
	const number = (attribute) => parseFloat(rect.getAttribute(attribute) ?? "0");
	const [x, y, width] = ["x", "y", "width"].map(number);
	return { group, rect, name, figures, x, y, width, shownX: x, shownWidth: width };
}

const boxes = [...part("frames").children].map(readFrame);
const boxOf = new Map(boxes.map((box) => [box.group, box]));
const searchInput = /** @type {HTMLInputElement} */ (part("search"));
let zoomedBox = boxes[0];

/** @typedef {ReturnType<typeof readFrame>} SvgBox */

/** @param {SvgBox} box */
function depthOf(box) {
	return Math.abs(box.y - boxes[0].y);
}

/**
 * The index after the last of a frame's callees.
 * @param {number} index
 */
function endOf(index) {
	let end = index + 1;
	while (end < boxes.length && depthOf(boxes[end]) > depthOf(boxes[index])) end++;
	return end;
}

/**
 * @param {SvgBox} box
 * @param {number} x
 * @param {number} width
 * @param {number} percentPx
 */
function placeBox(box, x, width, percentPx) {
	const { group, rect, name, y } = box;
	const letters = Math.floor((width * percentPx - 6) / LETTER_PX);
	if (x !== box.shownX || width !== box.shownWidth) {
		rect.setAttribute("x", `${(box.shownX = x)}%`);
		rect.setAttribute("width", `${(box.shownWidth = width)}%`);
	}
	rect.nextSibling?.remove();
	if (letters < 3) return;

	const label = document.createElementNS(group.namespaceURI, "text");
	label.setAttribute("x", `${x}%`);
	label.setAttribute("y", `${y + 12}`);
	label.setAttribute("dx", "3");
	label.textContent = name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name;
	group.append(label);
}

/** @param {SvgBox} target */
function zoomTo(target) {
	const first = boxes.indexOf(target);
	const end = endOf(first);
	const scale = 100 / target.width;
	const percentPx = document.documentElement.getBoundingClientRect().width * 0.0098;
	let nearest = depthOf(target);

	zoomedBox = target;
	for (let i = boxes.length - 1; i >= 0; i--) {
		const box = boxes[i];
		const callee = i >= first && i < end;
		const caller = i < first && depthOf(box) < nearest;
		if (callee) placeBox(box, (box.x - target.x) * scale, box.width * scale, percentPx);
		if (caller) placeBox(box, 0, 100, percentPx);
		if (caller) nearest = depthOf(box);
		box.group.classList.toggle("caller", caller);
		box.group.classList.toggle("hidden", !caller && !callee);
	}
	part("reset").classList.toggle("hidden", !first);
}

function search() {
	const matches = searchFor(searchInput.value);
	let [share, countedUntil] = [0, 0];

	boxes.forEach((box, i) => {
		const found = Boolean(i && matches?.(box.name));
		box.group.classList.toggle("found", found);
		if (!found || i < countedUntil) return;
		share += box.width;
		countedUntil = endOf(i);
	});
	part("frames").classList.toggle("searching", Boolean(matches));
	part("matched").textContent = matches && `${share.toFixed(2)}% matched`;
}

/** @param {Event} event */
function boxAt({ target }) {
	return boxOf.get(/** @type {Element} */ (/** @type {Element} */ (target).parentElement));
}

part("frames").addEventListener("click", (event) => zoomTo(boxAt(event) ?? zoomedBox));
part("frames").addEventListener("mouseover", (event) => {
	const box = boxAt(event);
	part("details").textContent = box ? [box.name, ...box.figures].join(" \u00b7 ") : "";
});
part("reset").addEventListener("click", () => zoomTo(boxes[0]));
searchInput.addEventListener("input", search);
addEventListener("scroll", () => part("head").setAttribute("transform", `translate(0 ${scrollY})`));
addEventListener("resize", () => zoomTo(zoomedBox));
addEventListener("keydown", (event) => {
	if (event.key === "Escape") {
		searchInput.value = "";
		search();
		zoomTo(boxes[0]);
	} else if (event.key === "/" && event.target !== searchInput) {
		event.preventDefault();
		searchInput.focus();
	}
});

part("controls").removeAttribute("display");
document.documentElement.setAttribute("width", "100%");
zoomTo(zoomedBox);
// The top of a tall graph is all but empty.
scrollTo(0, boxes[0].y);
