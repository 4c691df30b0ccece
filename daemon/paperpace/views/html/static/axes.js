// Where an axis has its ticks, and how its values read. Times are UTC.
// The values of a logarithmic axis are natural logarithms, so that none is too small for a float.
"use strict";

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
const MONTH = 30.44 * DAY;
const TIME_STEPS = [
  [SECOND, [1, 2, 5, 10, 15, 30]],
  [MINUTE, [1, 2, 5, 10, 15, 30]],
  [HOUR, [1, 2, 3, 6, 12]],
  [DAY, [1, 2, 4, 7, 14]],
  [MONTH, [1, 2, 3, 4, 6, 12, 24, 36, 60, 120, 240, 600, 1200]],
].flatMap(([unit, counts]) => counts.map((count) => unit * count));
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

function formatValue(axis, value) {
  if (axis.period) return `${formatTime(value)} UTC`;
  if (axis.ticks) return axis.ticks.find(([at]) => Math.abs(at - value) < 1e-3)[2];
  if (axis.log) return formatLogarithm(value, axis.digits);
  return formatNumber(axis, value, axis.digits);
}

function formatTime(time) {
  return new Date(time).toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "");
}

function formatNumber(axis, value, decimals) {
  const digits = Math.max(decimals - (axis.percent ? 2 : 0), 0);
  return (value + 0).toLocaleString("en", {
    style: axis.percent ? "percent" : "decimal",
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

function formatLogarithm(value, digits) {
  const power = Math.floor(value / Math.LN10 + 1e-9);
  const write = (number) => number.toLocaleString("en", { maximumSignificantDigits: digits });
  if (power >= -4 && power < 7) return write(Math.exp(value));
  return `${write(Math.exp(value - power * Math.LN10))}e${power}`;
}

// Gives at most about `most` pairs of a value and its label.
function ticks(axis, low, high, most) {
  if (axis.ticks) return axis.ticks;
  if (axis.period) return timeTicks(low, high, most);
  if (axis.log) return logTicks(low, high, most);
  const step = Math.max(roundStep((high - low) / most), 10 ** -axis.digits);
  const decimals = -Math.floor(Math.log10(step) + 1e-9);
  return multiples(step, low, high).map((value) => [value, formatNumber(axis, value, decimals)]);
}

function logTicks(low, high, most) {
  const decades = (high - low) / Math.LN10;
  let values;
  if (decades < 1) {
    const power = Math.floor(low / Math.LN10) * Math.LN10;
    const [least, greatest] = [Math.exp(low - power), Math.exp(high - power)];
    const step = roundStep((greatest - least) / most);
    values = multiples(step, least, greatest).map((value) => Math.log(value) + power);
  } else {
    const step = Math.max(roundStep(decades / most), 1) * Math.LN10;
    const factors = 3 * decades <= most ? [1, 2, 5] : 2 * decades <= most ? [1, 3] : [1];
    values = multiples(step, low - step, high)
      .flatMap((power) => factors.map((factor) => power + Math.log(factor)))
      .filter((value) => low <= value && value <= high);
  }
  return values.map((value) => [value, formatLogarithm(value, 8)]);
}

function timeTicks(low, high, most) {
  const step = TIME_STEPS.find((size) => size >= (high - low) / most) ?? TIME_STEPS.at(-1);
  const label = (time) => {
    const date = new Date(time);
    const [year, month] = [date.getUTCFullYear(), MONTHS[date.getUTCMonth()]];
    if (step >= MONTH) return step >= 12 * MONTH ? `${year}` : `${month} ${year}`;
    return time % DAY ? formatTime(time).slice(11) : `${date.getUTCDate()} ${month}`;
  };
  const times =
    step < MONTH
      ? multiples(step, low, high)
      : multiples(Math.round(step / MONTH), low / MONTH - 1, high / MONTH + 1)
          .map((months) => Date.UTC(1970, months))
          .filter((time) => low <= time && time <= high);
  return times.map((time) => [time, label(time)]);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}
