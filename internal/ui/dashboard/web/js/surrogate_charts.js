// The surrogate's record. No prediction here is by a model that had seen the run.
import { axis, chart, colour, hue, line, points, spansDecades, whiskers } from './chart.js';
import { card, empty, select } from './dom.js';
import { dozen } from './dozen.js';
import { count, moment, number, percent, surtune, times, whole, within } from './format.js';
import { change, go, param } from './route.js';

const noForecasts = (handle) => empty('There are too few runs to test a model on.', surtune('sweep', handle, '-n 60'));

// outputMenu gives the chosen one of some names, and the menu if there is a choice.
function outputMenu(id, names) {
  const chosen = names.includes(param('output')) ? param('output') : names[0];
  return [chosen, names.length > 1 && select(id, 'Output', names.map((name) => [name, name]), chosen, (output) => change({ output }))];
}

export function accuracyCard({ accuracy, abridged, handle }, app) {
  const title = 'Predicted against actual';
  const [name, menu] = outputMenu('accuracy-output', accuracy.map((a) => a.name));
  const { points: all, held_out: heldOut = [], field, total } = accuracy.find((a) => a.name === name);
  const values = [...all, ...heldOut].flatMap((p) => [p.actual, p.predicted]);
  if (!values.length) return card({ title }, noForecasts(handle));
  const log = spansDecades(values);
  const series = (label, some, shade, symbol) => points(label, some.map((p) => ({
    value: [p.actual, p.predicted], open: () => go('run', { app, id: p.id }),
    tip: [label, `predicted ${within(p.predicted, p.bound)}`, `actual ${number(p.actual, 6)}`, `off by ${number(p.error, 2)} tolerances`],
  })), colour(shade), symbol, 7);
  const about = [
    total && `${count(total, 'forecast')} made before the run${abridged ? ', of the oldest, the newest and the audits' : ''}`, heldOut.length && `${count(heldOut.length, 'run')} held out of a refit`, field && 'a point is the field’s worst value',
  ].filter((part) => part).join('; ');
  return card({ title, about: `${about}.`, controls: menu }, chart(title, {
    xAxis: axis(`actual ${name}`, { log }), yAxis: axis(`predicted ${name}`, { log }),
    series: [
      series('held out', heldOut, 'green', 'diamond'),
      series('not vouched for', all.filter((p) => !p.vouched), 'grey', 'rect'),
      series('vouched for', all.filter((p) => p.vouched && p.error <= 1), 'blue', 'circle'),
      series('vouched for, and missed', all.filter((p) => p.vouched && p.error > 1), 'red', 'triangle'),
      line('', [Math.min(...values), Math.max(...values)].map((x) => [x, x]), colour('muted'), { dashed: true }),
      whiskers('', all.filter((p) => p.vouched && (!log || p.predicted > p.bound)).map((p) => [p.actual, p.predicted - p.bound, p.predicted + p.bound]), colour('blue')),
    ],
  }));
}

export function auditsCard({ audits, status }, app) {
  const title = 'Audits against the allowed risk';
  if (!audits.length) return card({ title }, empty('No answer has been audited yet. While the gate is open, a random share of calls is run to check it.'));
  const at = (audit) => Date.parse(audit.at);
  const rate = (audit) => (100 * audit.misses) / audit.count;
  const marks = (name, missed, shade, symbol, size) => points(name, audits.filter((a) => a.missed === missed).map((a) => ({
    value: [at(a), rate(a)], open: () => go('run', { app, id: a.id }),
    tip: [`Audit ${whole(a.count)}: ${name}`, moment(a.at), `${a.misses} missed so far; at most ${percent(a.bound)}`],
  })), colour(shade), symbol, size);
  const last = audits.at(-1);
  const top = Math.min(100, 10 * Math.ceil(10 * Math.max(4 * status.risk, 2 * last.bound, ...audits.map((a) => a.misses / a.count))));
  const margin = Math.max(0.04 * (at(last) - at(audits[0])), audits.length > 1 ? 200 : 5000);
  const [min, max] = [at(audits[0]) - margin, at(last) + margin];
  const steps = (value) => [...audits.map((a) => [at(a), value(a)]), [max, value(last)]];
  const short = at(last) - at(audits[0]) < 86400e3;
  const clock = (time) => (short ? moment(time).slice(11) : moment(time).slice(5, 16));
  return card({ title, about: 'The share of random audits so far that were outside tolerance.' }, chart(title, {
    xAxis: axis(short ? `time on ${moment(last.at).slice(0, 10)}` : 'date and time', { type: 'time', min, max, minInterval: 1000, write: clock, splitNumber: 4 }),
    yAxis: axis('miss rate (%)', { min: 0, max: top }),
    series: [
      marks('passed', false, 'blue', 'circle', 6), marks('missed', true, 'red', 'triangle', 11),
      line('', steps(rate), colour('blue'), { step: 'end' }),
      line('95% upper bound', steps((a) => 100 * a.bound), colour('sky'), { step: 'end' }),
      line('allowed risk', [min, max].map((time) => [time, 100 * status.risk]), colour('red'), { dashed: true }),
    ],
  }));
}

export function learningCard({ accuracy, refitted, handle }) {
  const title = 'Learning curve';
  const [curves, menu] = dozen('curves', accuracy.filter((a) => a.curve?.length));
  if (!curves.length) return card({ title }, noForecasts(handle));
  const runs = curves.flatMap((a) => a.curve.map(([n]) => n));
  const log = spansDecades(runs);
  const floor = 1e-9; // an exact forecast has no place on a logarithmic axis
  const about = refitted ? 'The median error on held-out runs, of models refitted to part of the rest.' : 'The median error of the forecasts made at each stage.';
  return card({ title, about, controls: menu }, chart(title, {
    xAxis: axis('runs learned from', { log, ...(!log && { min: 0, minInterval: 1 }) }),
    yAxis: axis('error ÷ tolerance', { log: true }),
    series: [
      ...curves.map(({ name, curve }, i) => line(name, curve.map(([n, error]) => ({
        value: [n, Math.max(error, floor)], tip: [name, `${number(error, 2)} tolerances after ${count(n, 'run')}`],
      })), hue(i).color, { showSymbol: true, symbol: hue(i).symbol, symbolSize: 7 })),
      line('tolerance', [log ? Math.min(...runs) : 0, Math.max(...runs)].map((n) => [n, 1]), colour('muted'), { dashed: true }),
    ],
  }));
}

export function payoffCard({ payoff, repaid, savings }) {
  const title = 'Effective speed-up';
  if (!savings.avoided_seconds) return card({ title }, empty('No call has been answered yet, so nothing has been saved.'));
  const more = savings.answers_to_break_even;
  const even = repaid || (more ? savings.calls + more : 0);
  const ahead = more ? `It breaks even after about ${count(more, 'more answer')}.` : 'It will not break even, since a look-up takes as long as a run.';
  const about = repaid ? `It broke even after ${count(repaid, 'call')}.` : ahead;
  return card({ title, about: `Time to run every call, over all the time spent. ${about}` }, chart(title, {
    xAxis: axis('calls', { min: 0, minInterval: 1, write: whole }), yAxis: axis('speed-up (×)', { min: 0 }),
    series: [
      line('speed-up', payoff.map((value) => ({ value, tip: [times(value[1]), `after ${count(value[0], 'call')}`] })), colour('blue')),
      line('projected', more ? [payoff.at(-1), [even, 1]] : [], colour('blue'), { dashed: true }),
      line('running every call', [0, Math.max(even, savings.calls)].map((n) => [n, 1]), colour('muted'), { dashed: true }),
      points('break-even', even ? [{ value: [even, 1], tip: ['Break-even', count(even, 'call')] }] : [], colour('green'), 'diamond', 13),
    ],
  }));
}

export function sensitivityCard({ sensitivity, sensitivity_caveat: caveat }) {
  const title = 'Sensitivity';
  if (!sensitivity) return card({ title }, empty('Sobol indices need inputs that have a range, and a model that is good across it.'));
  const [name, menu] = outputMenu('sensitivity-output', [...new Set(sensitivity.map((s) => s.output))]);
  const rows = sensitivity.filter((s) => s.output === name).sort((a, b) => a.total - b.total);
  const bars = (label, key, shade) => ({
    type: 'bar', name: label, barMaxWidth: 16, itemStyle: { color: colour(shade) },
    data: rows.map((s) => ({ value: 100 * s[key], tip: [s.input, `${label}: ${percent(s[key], 2)}`] })),
  });
  const about = `Sobol indices of the model, over the inputs’ ranges. ${caveat ?? ''}`.trim();
  return card({ title, about, controls: menu }, chart(title, {
    xAxis: axis(`share of the variance of ${name} (%)`, { min: 0, max: 100 }),
    yAxis: axis('', { levels: rows.map((s) => s.input) }),
    series: [bars('alone', 'first', 'blue'), bars('with interactions', 'total', 'orange')],
  }, { height: Math.max(220, 90 + 34 * rows.length) }));
}
