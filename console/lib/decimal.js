// Exact arithmetic on amounts, which have more digits than a float holds.

/** @typedef {{units: bigint, scale: number}} Scaled */

/**
 * @param {string} amount
 * @returns {Scaled}
 */
function parse(amount) {
  const [whole = "", fraction = ""] = amount.split(".");
  return { units: BigInt(whole + fraction), scale: fraction.length };
}

/** @param {Scaled} number */
function print({ units, scale }) {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return (
    (units < 0n ? "-" : "") + digits.slice(0, point) + (scale ? "." : "") + digits.slice(point)
  );
}

/**
 * @param {Scaled} number
 * @param {number} scale
 */
function unitsAt(number, scale) {
  return number.units * 10n ** BigInt(scale - number.scale);
}

/** @param {string[]} amounts */
export function sum(amounts) {
  const terms = amounts.map(parse);
  const scale = terms.reduce((most, term) => Math.max(most, term.scale), 0);
  return print({ units: terms.reduce((total, term) => total + unitsAt(term, scale), 0n), scale });
}

/** @param {string} amount */
export function negate(amount) {
  const { units, scale } = parse(amount);
  return print({ units: -units, scale });
}

/**
 * @param {string} amount
 * @param {string} less
 */
export function subtract(amount, less) {
  return sum([amount, negate(less)]);
}

/**
 * @param {string} amount
 * @param {string} factor
 */
export function multiply(amount, factor) {
  const [a, b] = [parse(amount), parse(factor)];
  return print({ units: a.units * b.units, scale: a.scale + b.scale });
}

/**
 * To two decimals or as many as the total has, with halves rounded away from zero.
 * @param {string} total
 * @param {number} count
 */
export function average(total, count) {
  const number = parse(total);
  const scale = Math.max(number.scale, 2);
  const half = BigInt(sign(total) * count);
  return print({ units: (2n * unitsAt(number, scale) + half) / BigInt(2 * count), scale });
}

/** @param {string} amount */
export function sign(amount) {
  const { units } = parse(amount);
  return Number(units > 0n) - Number(units < 0n);
}

/** @param {string} amount */
export function absolute(amount) {
  return amount.replace("-", "");
}
