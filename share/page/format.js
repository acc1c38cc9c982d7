// Numbers as people read them, the same in every locale.

const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count */
export function formatCount(count) {
	return COUNT.format(count);
}

/**
 * Three significant digits and a unit, as the text reports have it.
 * @param {number} ns
 */
export function formatDuration(ns) {
	/** @type {[number, string][]} */
	const units = [
		[1e9, "s"],
		[1e6, "ms"],
		[1e3, "\u00b5s"],
	];
	const [size, name] = units.find(([least]) => ns >= least * 0.9995) ?? [1, "ns"];
	const value = ns / size;
	return `${value >= 99.95 || size === 1 ? formatCount(value) : value.toPrecision(3)} ${name}`;
}

/**
 * @param {number} amount
 * @param {string} unit "ns", "samples", or the name of an event
 */
export function formatAmount(amount, unit) {
	if (unit === "ns") return formatDuration(amount);
	return `${formatCount(amount)} ${amount === 1 && unit === "samples" ? "sample" : unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
	return `${count ? formatCount(count) : "no"} ${noun}${count === 1 ? "" : "s"}`;
}
