// What `surtune propagate` found: the outputs' distributions, the probabilities of events, and where the spread comes from.
import { axis, band, bars, chart, colour, line } from './chart.js';
import { callout, card, chips, empty, grid, h, note, select, table, tile, tiles } from './dom.js';
import { dozen } from './dozen.js';
import { count, ends, moment, number, percent, span, surtune, whole, within } from './format.js';
import { change, param } from './route.js';

const element = (name) => name.match(/^(.*)\[(\d+)\]$/);

export function uncertaintyPage({ result: r, handle, outdated, omitted, problem }) {
  if (problem) return callout('bad', 'The result cannot be read.', problem);
  if (!r) return h('section.card', null, empty('If the inputs are uncertain, this finds the outputs’ distributions. Add --event for the probability of a condition.', surtune('propagate', handle)));
  const scalars = r.names.filter((name) => !element(name));
  const held = Object.entries(r.pinned ?? {}).map(([name, value]) => ({ name, value: value?.path ?? value }));
  const [outputs, menu] = dozen('outputs', [...Map.groupBy(r.names, (name) => element(name)?.[1] ?? name)]);
  return [
    card({ title: 'Propagated uncertainty', about: `From ${moment(r.made)}, with ${count(r.runs, 'run')} made for it and ${whole(r.reused)} reused. Intervals hold 95%, and cover the model’s error as well as the sampling’s.` },
      outdated && callout('warn', 'Outdated.', `There has been a change to ${outdated} since.`),
      r.warnings?.map((warning) => callout('warn', 'Warning.', warning)),
      held.length > 0 && h('p', null, h('span.muted', null, 'Held still '), chips(held)),
      (r.events?.length > 0 || r.failing > 0) && tiles(r.events?.map(eventTile), r.failing > 0 && tile('Runs go wrong', percent(r.failing, 2), 'of the inputs, which the distributions leave out')),
      scalars.length > 0 && figuresTable(scalars, r.outputs)),
    card({ title: 'Distributions', about: 'Faint bars lie outside the middle 90%.', controls: menu },
      grid(outputs.map(([name, members]) => (element(members[0]) ? fieldChart(name, members, r.outputs) : histogram(name, r.outputs[name])))),
      omitted > 0 && note(`The charts keep the extremes of long fields, and leave out ${count(omitted, 'value')}.`)),
    r.sensitivity?.length > 0 && sobolCard(r.sensitivity),
  ];
}

function eventTile({ event, probability, lo, hi }) {
  const [low, high, figure] = ends(lo, hi, probability);
  return tile(`Probability of ${event}`, figure, `95% interval ${low} to ${high}`);
}

function figuresTable(names, outputs) {
  function row(name) {
    const { mean, sd, quantiles, intervals } = outputs[name];
    const cell = ([key, x]) => within(x, Math.max(x - intervals[key].lo, intervals[key].hi - x));
    return [name, ...[['mean', mean], ['sd', sd], ...['0.01', '0.5', '0.99'].map((p) => [p, quantiles[p]])].map(cell)];
  }
  return table('Distributions', ['Output', 'Mean', 'Standard deviation', '1%', 'Median', '99%'], names.map(row));
}

function histogram(name, { histogram: bins, quantiles, mean }) {
  if (!bins || !(bins.max > bins.min)) return note(`${name} is ${number(mean, 8)} at all inputs.`);
  const edge = (i) => bins.min + ((bins.max - bins.min) * i) / bins.shares.length;
  const rows = bins.shares.map((share, i) => ({ value: [edge(i), edge(i + 1), 100 * share], tip: [`${name} from ${span(edge(i), edge(i + 1))}`, percent(share, 2)] }));
  return chart(`Distribution of ${name}`, {
    xAxis: axis(name, { splitNumber: 5 }), yAxis: axis('probability (%)', { min: 0 }),
    series: [bars(rows, quantiles['0.05'], quantiles['0.95'])],
  }, { height: 260 });
}

function fieldChart(name, members, outputs) {
  const rows = (...ps) => members.map((member) => [Number(element(member)[2]), ...ps.map((p) => outputs[member].quantiles[p])]);
  const blue = colour('blue');
  return chart(`Distribution of ${name}`, {
    xAxis: axis('index in the field', { min: 'dataMin', max: 'dataMax', minInterval: 1 }), yAxis: axis(name),
    series: [line('median', rows('0.5'), blue), band('5% to 95%', rows('0.05', '0.95'), blue), band('1% to 99%', rows('0.01', '0.99'), colour('sky'))],
  }, { height: 260 });
}

function sobolCard(indices) {
  const byOutput = Map.groupBy(indices, ({ output }) => output);
  const output = byOutput.has(param('of')) ? param('of') : indices[0].output;
  const order = [...byOutput.get(output)].sort((a, b) => a.total - b.total);
  const series = (name, figure, shade) => ({
    type: 'bar', name, barMaxWidth: 16, itemStyle: { color: colour(shade) },
    data: order.map((index) => ({ value: 100 * index[figure], tip: [index.input, `${percent(index[figure], 2)} ${name}`] })),
  });
  const controls = byOutput.size > 1 && select('of', 'Output', [...byOutput.keys()].map((name) => [name, name]), output, (of) => change({ of }));
  return card({ title: 'Where the spread comes from', about: 'Sobol indices: each input’s share of the variance, alone and together with the others.', controls }, chart('Sobol indices', {
    xAxis: axis(`share of the variance of ${output} (%)`, { min: 0, max: 100 }), yAxis: axis('', { levels: order.map(({ input }) => input) }),
    series: [series('in all', 'total', 'sky'), series('alone', 'first', 'blue')],
  }, { height: 100 + 44 * order.length }));
}
