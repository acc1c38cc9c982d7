// The length of each stall, on a logarithmic scale, against its date, over a band for each blind span.

import { card, element, freshPen, onWidth, swatch, themed, tooltip } from "./dom.js";
import { formatDuration } from "./format.js";
import { seriesColour } from "./palette.js";
import { lengthOf, linkTo } from "./stalls.js";

/** @import { BlindSpan } from "./profile.js" */
/** @import { Listed } from "./stalls.js" */

const PLOT_INSET_PX = { left: 54, right: 14, top: 8, bottom: 22 };
const DOT_PX = 3.5;
const THINNEST_BAND_PX = 2;
const BAND_COLOUR = "--kind-unaccounted";
const DATE_LABEL_PX = 100;

/** Seconds between two labelled dates. */
const DATE_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 12 * 3600].concat(
	[1, 2, 7, 28, 91, 364].map((days) => days * 86400),
);

/**
 * A date is in the time of its machine. Taking it for UTC keeps it as it was written.
 * @param {string | null} date
 */
const dateMs = (date) => Date.parse(`${date?.replace(" ", "T")}Z`);

export class Plot {
	canvas = element("canvas", {
		class: "plot",
		role: "img",
		"aria-label":
			"The length of each stall against its date. The table of stalls has the same.",
	});
	/** @type {Set<Listed>} */
	highlighted = new Set();

	/**
	 * @param {Listed[]} stalls
	 * @param {BlindSpan[]} blind
	 */
	constructor(stalls, blind) {
		this.bands = blind
			.map((span) => {
				const fromMs = dateMs(span.time) + (span.epoch_ms % 1000);
				return { span, fromMs, toMs: fromMs + span.length_ns / 1e6, x: 0, width: 0 };
			})
			.filter(({ fromMs }) => Number.isFinite(fromMs));
		this.dots = stalls
			.map((listed) => ({
				listed,
				ms: dateMs(listed.stall.date) + listed.stall.date_ms,
				power: Math.log10(lengthOf(listed.stall)),
				x: 0,
				y: 0,
			}))
			.filter(({ ms, power }) => Number.isFinite(ms + power));
		this.causes = [...new Set(this.dots.map(({ listed }) => listed.stall.cause))];

		const legend = this.causes.map((cause, i) =>
			element("span", {}, swatch(seriesColour(i)), cause),
		);
		if (this.bands.length) legend.push(element("span", {}, swatch(BAND_COLOUR), "blind"));
		const left = stalls.length - this.dots.length;
		this.element = card(
			"Length against time",
			[element("div", { class: "legend" }, ...legend)],
			this.dots.length > 0 && this.canvas,
			left > 0 && element("p", { class: "status" }, `${left} without a date or a length`),
		);
		onWidth(this.canvas, () => this.paint());
		this.listen();
	}

	listen() {
		/** @param {MouseEvent} event */
		const under = ({ offsetX, offsetY }) => {
			let [nearest, leastPx] = [/** @type {Listed | undefined} */ (undefined), 3 * DOT_PX];
			for (const { listed, x, y } of this.dots) {
				const px = Math.hypot(x - offsetX, y - offsetY);
				if (px < leastPx) [nearest, leastPx] = [listed, px];
			}
			return nearest;
		};
		/** @param {MouseEvent} event */
		const bandLines = ({ offsetX }) => {
			const span = this.bands.find(
				({ x, width }) => offsetX >= x - 1 && offsetX <= x + width + 1,
			)?.span;
			return span
				? [span.time, `blind for ${formatDuration(span.length_ns)}: ${span.reason}`]
				: [];
		};
		this.canvas.addEventListener("mousemove", (event) => {
			const stall = under(event)?.stall;
			this.canvas.style.cursor = stall ? "pointer" : "";
			tooltip(event, ...(stall ? [stall.date, stall.sentence] : bandLines(event)));
		});
		this.canvas.addEventListener("mouseleave", (event) => tooltip(event));
		this.canvas.addEventListener("click", (event) => {
			const listed = under(event);
			if (listed) location.hash = linkTo(listed.session, listed.stall);
		});
	}

	/** @param {Listed[]} stalls */
	highlight(stalls) {
		this.highlighted = new Set(stalls);
		this.paint();
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {(ms: number) => number} xOf
	 * @param {number} top
	 * @param {number} bottom
	 */
	paintBands(pen, xOf, top, bottom) {
		pen.fillStyle = themed(BAND_COLOUR);
		for (const band of this.bands) {
			band.x = xOf(band.fromMs);
			band.width = Math.max(THINNEST_BAND_PX, xOf(band.toMs) - band.x);
			pen.fillRect(band.x, top, band.width, bottom - top);
		}
	}

	paint() {
		const { clientWidth, clientHeight } = this.canvas;
		if (!clientWidth) return;
		const pen = freshPen(this.canvas);
		const { left, top } = PLOT_INSET_PX;
		const [right, bottom] = [
			clientWidth - PLOT_INSET_PX.right,
			clientHeight - PLOT_INSET_PX.bottom,
		];
		const [times, powers] = [
			[
				...this.dots.map(({ ms }) => ms),
				...this.bands.flatMap(({ fromMs, toMs }) => [fromMs, toMs]),
			],
			this.dots.map(({ power }) => power),
		];
		const marginMs = Math.max(1000, (Math.max(...times) - Math.min(...times)) / 40);
		const [firstMs, lastMs] = [Math.min(...times) - marginMs, Math.max(...times) + marginMs];
		const [lowest, highest] = [
			Math.floor(Math.min(...powers)),
			Math.floor(Math.max(...powers)) + 1,
		];
		const xOf = (/** @type {number} */ ms) =>
			left + ((right - left) * (ms - firstMs)) / (lastMs - firstMs);
		const yOf = (/** @type {number} */ power) =>
			bottom - ((bottom - top) * (power - lowest)) / (highest - lowest);

		this.paintBands(pen, xOf, top, bottom);
		pen.font = "11px system-ui, sans-serif";
		pen.textBaseline = "middle";
		/** @type {(text: string, x: number, y: number, line: [number, number, number, number]) => void} */
		const gridLine = (text, x, y, line) => {
			pen.fillStyle = themed("--line");
			pen.fillRect(...line);
			pen.fillStyle = themed("--muted");
			pen.fillText(text, x, y);
		};
		pen.textAlign = "right";
		for (let power = lowest; power <= highest; power++) {
			const [text, y] = [
				formatDuration(10 ** power).replace(/\.0+/, ""),
				Math.round(yOf(power)),
			];
			gridLine(text, left - 6, y, [left, y, right - left, 1]);
		}
		pen.textAlign = "center";
		for (const { ms, text } of dateTicks(firstMs, lastMs, (right - left) / DATE_LABEL_PX)) {
			const x = Math.round(xOf(ms));
			gridLine(text, Math.min(x, clientWidth - 34), bottom + 13, [
				x,
				top,
				1,
				bottom - top + 4,
			]);
		}

		const colours = this.causes.map((_, i) => themed(seriesColour(i)));
		for (const dot of this.dots) {
			[dot.x, dot.y] = [xOf(dot.ms), yOf(dot.power)];
			pen.globalAlpha = this.highlighted.has(dot.listed) ? 0.85 : 0.12;
			pen.fillStyle = colours[this.causes.indexOf(dot.listed.stall.cause)];
			pen.beginPath();
			pen.arc(dot.x, dot.y, DOT_PX, 0, 2 * Math.PI);
			pen.fill();
		}
	}
}

/**
 * @param {number} firstMs
 * @param {number} lastMs
 * @param {number} most
 */
function dateTicks(firstMs, lastMs, most) {
	const rough = (lastMs - firstMs) / 1000 / Math.max(1, most);
	const stepMs = 1000 * (DATE_STEPS.find((seconds) => seconds >= rough) ?? rough);
	// The part of "2026-03-02 08:15:40" that tells the ticks apart.
	const part = stepMs >= 86400e3 ? [0, 10] : stepMs >= 60e3 ? [5, 16] : [11, 19];
	const ticks = [];
	for (let ms = Math.ceil(firstMs / stepMs) * stepMs; ms <= lastMs; ms += stepMs) {
		ticks.push({
			ms,
			text: new Date(ms)
				.toISOString()
				.replace("T", " ")
				.slice(...part),
		});
	}
	return ticks;
}
