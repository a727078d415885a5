// What each run started from, and what it cost beside a cold run.
import { axis, chart, colour, line, points, spansDecades, whiskers } from './chart.js';
import { card, empty, h, tile, tiles } from './dom.js';
import { count, duration, surtune, timeUnit, times, whole } from './format.js';
import { go } from './route.js';
import { savedTile } from './savings.js';

const kinds = [
  ['from a predicted state', 'blue', 'circle', (run) => run.from === 'predicted'],
  ['from the nearest run', 'green', 'diamond', (run) => run.from === 'nearest'],
  ['from cold', 'orange', 'rect', (run) => run.from === 'cold' && !run.setback && !run.check],
  ['cold check', 'purple', 'rect', (run) => run.check],
  ['start given up', 'red', 'triangle', (run) => run.from === 'cold' && run.setback],
];

const cost = (run) => run.seconds + run.overhead;

export function startsPage({ handle, enabled, route, counts, setbacks, total, runs }, app) {
  if (!total) {
    return h('section.card', null, enabled
      ? empty('No run of this version of the program has stored its state yet.', surtune('run', handle))
      : empty('Every run starts from cold. If the program can save its final state and start from such a file, name both in the spec, as in warm: {from: final.dat, to: start.dat}.'));
  }
  const [predicted, nearest] = [counts.predicted ?? 0, counts.nearest ?? 0];
  const factors = runs.filter((run) => run.from !== 'cold' && run.cold).map((run) => run.cold / cost(run)).sort((a, b) => a - b);
  const given = Object.entries(setbacks);
  const sample = runs.length < total ? ` The chart draws a sample of ${whole(runs.length)}.` : '';
  return card({ title: 'Warm against cold', about: `A run’s cost includes writing its start, any attempt that was given up, and storing its state.${sample}` },
    tiles(
      savedTile('Time saved', route),
      tile('Typical speed-up', factors.length && times(factors[factors.length >> 1]), 'of a warm run, over the cold run that was expected'),
      tile('Started warm', `${whole(predicted + nearest)} of ${whole(total)}`, `${whole(predicted)} from a predicted state, ${whole(nearest)} from the nearest run`),
      tile('Setbacks', whole(given.reduce((sum, [, n]) => sum + n, 0)), given.map(([why, n]) => `${why}: ${count(n, 'start')}`).join(', ') || 'no start was given up')),
    costChart(runs, app));
}

function costChart(runs, app) {
  const tried = runs.filter((run) => run.cold);
  const [size, unit] = timeUnit(Math.max(...runs.map(cost)));
  const item = (name) => (run) => ({
    value: [run.number, cost(run) / size], open: () => go('run', { app, id: run.id }),
    tip: [`Run ${run.number}: ${name}`, `${duration(run.seconds)}, and ${duration(run.overhead)} of overhead`, run.cold && `from cold, about ${duration(run.cold)}`, run.setback].filter((text) => text),
  });
  const log = spansDecades(runs.map(cost));
  return chart('Warm against cold', {
    xAxis: axis('run', { min: 0, max: runs.at(-1).number + 1, minInterval: 1 }), yAxis: axis(`cost (${unit})`, log ? { log } : { min: 0 }),
    series: [
      line('expected from cold', tried.map((run) => [run.number, run.cold / size]), colour('muted'), { dashed: true }),
      whiskers('', tried.map((run) => [run.number, cost(run) / size, run.cold / size]), colour('grey'), { opacity: 0.4 }),
      ...kinds.map(([name, shade, symbol, belongs]) => points(name, runs.filter(belongs).map(item(name)), colour(shade), symbol)),
    ],
  }, { height: 380 });
}
