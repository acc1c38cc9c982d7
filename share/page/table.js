// A table that sorts by its headings and shows its rows a page at a time. Its rows are one stop for
// Tab, and the arrows move among them.

import { button, element, fill, onKeys } from "./dom.js";
import { formatCount } from "./format.js";
import { keepInPlace } from "./place.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} heading in lower case, the name of its order; after "-", the reverse of that
 * @property {(a: Item, b: Item) => number} [order] numbers have the largest first
 * @property {boolean} [number]
 * @property {number} [cells] if more than one
 */

/**
 * @template Item
 * @typedef {object} TablePlan
 * @property {string} label
 * @property {Column<Item>[]} columns the first has the usual order
 * @property {number} pageRows
 * @property {(item: Item) => HTMLTableRowElement} row a click on it goes to its first link or button
 * @property {(sort: string) => void} [onSort] without it, the order is fixed
 * @property {string[]} [widths] the class of each cell's <col>
 */

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** @type {(a: string | null, b: string | null) => number} */
export const byText = (a, b) => COLLATOR.compare(a ?? "", b ?? "");

/** @template Item */
export class Table {
	/** In the order shown. @type {Item[]} */
	items = [];
	sort = "";
	body = element("tbody");
	more = button({ class: "more" }, () => this.showMore());

	/** @param {TablePlan<Item>} plan */
	constructor(plan) {
		const { label, columns, onSort, widths } = plan;
		this.plan = plan;
		this.headings = columns.map(({ heading, order, number, cells }) => {
			const key = heading.toLowerCase();
			const pick = () => onSort?.(this.sort === key ? `-${key}` : key);
			return element(
				"th",
				{
					class: number ? "number" : undefined,
					colspan: cells ? String(cells) : undefined,
				},
				order && onSort ? button({}, pick, heading) : heading,
			);
		});
		const table = element(
			"table",
			{ "aria-label": label, class: widths ? undefined : "listing" },
			widths &&
				element("colgroup", {}, ...widths.map((name) => element("col", { class: name }))),
			element("thead", {}, element("tr", {}, ...this.headings)),
			this.body,
		);
		this.element = element(
			"div",
			{ class: widths ? "scroll" : "wide-table" },
			table,
			this.more,
		);
		keepInPlace(this.element, {
			get: () => this.body.rows.length,
			set: (count) => this.addRows(Math.max(0, count - this.body.rows.length)),
		});
		this.listen();
	}

	controls() {
		return /** @type {HTMLElement[]} */ ([...this.body.querySelectorAll("a, button")]);
	}

	listen() {
		/** @param {number} step */
		const move = (step) => () => {
			const controls = this.controls();
			const at = controls.findIndex((control) => control === document.activeElement);
			controls[Math.max(0, Math.min(controls.length - 1, at + step))].focus();
		};
		onKeys(this.body, {
			ArrowUp: move(-1),
			ArrowDown: move(1),
			Home: move(-Infinity),
			End: move(Infinity),
		});
		this.body.addEventListener("focusin", ({ target }) => {
			for (const control of this.controls()) control.tabIndex = control === target ? 0 : -1;
			// Firefox takes a row under a sticky heading for one that is in sight.
			this.body.querySelector(":focus-visible")?.scrollIntoView({ block: "nearest" });
		});
		// A click anywhere in a row is one on its first control.
		this.body.addEventListener("click", (event) => {
			const target = /** @type {HTMLElement} */ (event.target);
			const control = target.closest("tr")?.querySelector("a, button");
			if (!target.closest("a, button") && getSelection()?.isCollapsed)
				/** @type {HTMLElement | null} */ (control)?.click();
		});
	}

	/**
	 * @param {Item[]} items
	 * @param {string} [sort]
	 */
	show(items, sort = "") {
		const { columns, pageRows, onSort } = this.plan;
		const named = columns.find(
			({ heading, order }) => order && heading.toLowerCase() === sort.replace(/^-/, ""),
		);
		const { heading, order, number } = named ?? columns[0];
		const reversed = Boolean(named) && sort.startsWith("-");
		const usual = columns[0].order;

		this.sort = named ? sort : heading.toLowerCase();
		this.items = [...items];
		if (order && usual)
			this.items.sort((a, b) => (reversed ? order(b, a) : order(a, b)) || usual(a, b));
		for (const each of onSort ? this.headings : []) {
			const direction = Boolean(number) === reversed ? "ascending" : "descending";
			each.ariaSort = each.textContent === heading ? direction : null;
		}
		fill(this.body, []);
		this.addRows(pageRows);
	}

	showMore() {
		const next = this.body.rows.length;
		this.addRows(10 * this.plan.pageRows);
		/** @type {HTMLElement | null} */ (
			this.body.rows[next].querySelector("a, button")
		)?.focus();
	}

	/** @param {number} count */
	addRows(count) {
		const shown = this.body.rows.length;
		const rows = this.items.slice(shown, shown + count).map(this.plan.row);
		// In a narrow window, each cell of a listing has its heading beside it.
		for (const { cells } of this.plan.widths ? [] : rows) {
			for (const cell of cells)
				cell.dataset.heading = this.plan.columns[cell.cellIndex]?.heading;
		}
		this.body.append(...rows);
		this.controls().forEach((control, i) => (control.tabIndex = i ? -1 : 0));

		const left = this.items.length - this.body.rows.length;
		this.more.hidden = !left;
		this.more.textContent = `Show more (${formatCount(left)} left)`;
	}
}
