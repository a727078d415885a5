// Numbers and times as people read them.

export function number(x, digits = 4) {
  if (x == null || !Number.isFinite(x)) return '–';
  const size = Math.abs(x);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) return Number(x.toPrecision(digits)).toExponential().replace('e+', 'e');
  return size >= 10 ** digits ? x.toFixed(0) : String(Number(x.toPrecision(digits)));
}

const magnitude = (x) => Math.floor(Math.log10(Math.abs(x)) + 1e-12);

// toPlace writes x down to the digit that counts 10 ** place.
function toPlace(x, place) {
  const rounded = Math.round(x / 10 ** place) * 10 ** place;
  if (rounded === 0) return '0';
  const far = place > 3 || (place < -9 && magnitude(rounded) < -4);
  return far ? rounded.toExponential(Math.max(magnitude(rounded) - place, 0)) : rounded.toFixed(Math.max(-place, 0));
}

// within writes x and its error bound to the bound's second digit, as the commands do.
export function within(x, bound) {
  if (!Number.isFinite(x) || !Number.isFinite(bound) || bound <= 0) return `${number(x, 15)} ± ${number(bound)}`;
  const place = Math.max(magnitude(bound) - 1, magnitude(x) - 14);
  const unit = 10 ** place;
  return `${toPlace(x, place)} ± ${toPlace(Math.max(Math.ceil(bound / unit - 1e-9), 1) * unit, place)}`;
}

// ends writes an interval's ends, and any values within it, with enough digits to tell them apart.
export function ends(low, high, ...inner) {
  const all = [low, high, ...inner];
  if (!(high > low) || !all.every(Number.isFinite)) return all.map((x) => number(x, 8));
  const size = magnitude(Math.max(Math.abs(low), Math.abs(high)));
  return all.map((x) => number(x, Math.min(Math.max(size - magnitude(high - low) + 2, 3), 15)));
}

export const span = (low, high) => ends(low, high).join(' to ');

export const whole = (n) => n.toLocaleString('en-US');
export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? '' : 's'}`;
export const percent = (share, digits = 3) => `${number(100 * share, digits)}%`;
export const times = (factor) => `${number(factor, 3)}×`;
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.');
// surtune writes a command for an app, or nothing if no command can run it.
export const surtune = (verb, handle, rest = '') => handle && `surtune ${verb} ${handle} ${rest}`.trim();
export const withUnit = (axis) => (axis.unit ? `${axis.name} (${axis.unit})` : axis.name);

// unitFor picks the largest of some [size, name] units that x fills.
function unitFor(x, units) {
  return units.findLast(([size]) => Math.abs(x) >= size) ?? units[0];
}

function scaled(x, units) {
  const [size, name] = unitFor(x, units);
  return `${number(x / size, 3)} ${name}`;
}

const timeUnits = [[1e-6, 'µs'], [1e-3, 'ms'], [1, 's'], [60, 'min'], [3600, 'h']];
export const timeUnit = (seconds) => unitFor(seconds / 3, timeUnits);
export const duration = (seconds) => (seconds ? scaled(seconds, timeUnits) : '0 s');
export const coreTime = (seconds) => scaled(seconds, [[1, 'core-s'], [60, 'core-min'], [3600, 'core-h']]);
export const energy = (joules) => scaled(joules, [[1, 'J'], [1e3, 'kJ'], [3.6e6, 'kWh']]);
export const bytes = (n) => scaled(n, [[1, 'B'], [2 ** 10, 'KiB'], [2 ** 20, 'MiB'], [2 ** 30, 'GiB']]);

// measured writes x in its unit. With none, it has enough digits to tell it from the nearest of some rivals.
export function measured(x, unit, rivals = []) {
  const write = { s: duration, J: energy, bytes }[unit];
  if (write && x != null) return write(x);
  const gap = Math.min(...rivals.filter((y) => y != null && y !== x).map((y) => Math.abs(y - x)));
  return number(x, x && Number.isFinite(gap) ? Math.min(Math.max(magnitude(x) - magnitude(gap) + 2, 4), 13) : 4);
}

// moment writes a time in the reader's zone, year first.
export function moment(time) {
  const date = new Date(time);
  if (!(date.getFullYear() > 1)) return '';
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 19).replace('T', ' ');
}
