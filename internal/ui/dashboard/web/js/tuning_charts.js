// The charts of a study: a set of runs, each with a value for every axis.
import { axis, chart, colour, line, points, spansDecades } from './chart.js';
import { card, empty, select } from './dom.js';
import { count, measured, number, percent, withUnit } from './format.js';
import { change, go, param } from './route.js';

export const valuesOf = (study, i) => study.trials.map((trial) => trial.values[i]).filter((x) => x != null);
export const varies = (study, i) => new Set(valuesOf(study, i)).size > 1;

function axisOf(study, i, more) {
  const a = study.axes[i];
  const values = valuesOf(study, i);
  const log = !a.levels && (a.log || a.role === 'objective' || a.role === 'output') && spansDecades(values);
  return axis(withUnit(a), { log, levels: a.levels, ...(!log && values.every(Number.isInteger) && { minInterval: 1 }), ...more });
}

export function tip(study, trial) {
  const lines = study.axes.map((a, i) => trial.values[i] != null && `${a.name} = ${a.levels?.[trial.values[i]] ?? (a.unit ? measured(trial.values[i], a.unit) : number(trial.values[i], 8))}`);
  return [`Run ${trial.number}: ${trial.status} (${trial.purpose})`, ...lines.filter((text) => text).slice(0, 16)];
}

// byStatus gives a series for each way in which a run can end. place gives a run's [x, y].
function byStatus(study, app, place) {
  const series = (name, belongs, shade, symbol) => points(name, study.trials
    .filter((trial) => belongs(trial) && place(trial).every((x) => x != null))
    .map((trial) => ({ value: place(trial), tip: tip(study, trial), open: () => go('run', { app, id: trial.id }) })), colour(shade), symbol, study.trials.length > 300 ? 5 : 9);
  return [
    series('valid', (t) => t.status === 'ok', 'blue', 'circle'),
    series('broke a limit', (t) => t.status === 'invalid', 'orange', 'triangle'),
    series('failed or stopped', (t) => t.status !== 'ok' && t.status !== 'invalid', 'red', 'diamond'),
  ];
}

export function progressCard(study, app) {
  const title = study.outcome && !study.outcome.across ? 'Best so far' : 'Objective by run';
  if (!valuesOf(study, 0).length) return card({ title }, empty('No run has a value of the objective.'));
  const usual = study.outcome?.default;
  // Runs at different inputs are not rivals.
  const rivals = !study.axes.some((a, i) => a.role === 'input' && varies(study, i));
  const unplotted = study.trials.length - valuesOf(study, 0).length;
  const about = [
    `${study.axes[0].maximize ? 'Higher' : 'Lower'} is better.`, !rivals && 'The inputs differ between these runs.',
    unplotted && `${count(unplotted, 'run')} gave no value.`, 'Click a point to open its run.',
  ].filter((part) => part).join(' ');
  return card({ title, about }, chart(title, {
    xAxis: axis(study.outcome ? 'trial' : 'run', { min: 0, minInterval: 1 }),
    yAxis: axisOf(study, 0),
    series: [
      ...byStatus(study, app, (trial) => [trial.number, trial.values[0]]),
      line('best so far', rivals ? study.trials.map((trial) => [trial.number, trial.best]) : [], colour('green'), { step: 'end' }),
      line('default', rivals && usual && !usual.problem ? [0, study.total].map((x) => [x, usual.objectives[0]]) : [], colour('muted'), { dashed: true }),
    ],
  }));
}

export function importanceCard({ importance }) {
  const title = 'Knob importance';
  if (!importance) return card({ title }, empty('The trials are too few, or no knob shows an effect. Raise --trials to learn more.'));
  const order = [...importance].sort((a, b) => a.share - b.share);
  return card({ title, about: 'How much a model expects the objective to move when that knob alone changes, with a 95% interval.' }, chart(title, {
    xAxis: axis('share of the variation (%)', { min: 0, max: 100 }),
    yAxis: axis('', { levels: order.map(({ name }) => name) }),
    series: [{
      type: 'bar', barMaxWidth: 26, itemStyle: { color: colour('blue') },
      data: order.map(({ name, share }) => ({ value: 100 * share, label: share > 0.7 ? { position: 'insideRight', color: colour('card') } : {}, tip: [name, percent(share)] })),
      label: { show: true, position: 'right', color: colour('text'), formatter: ({ value, dataIndex }) => `${value.toFixed(0)}% (${order[dataIndex].interval.map((end) => (100 * end).toFixed(0)).join(' to ')})` },
    }],
  }, { height: Math.max(300, 60 + 20 * order.length) }));
}

// axisMenu lets the user choose among some axes, by their places, and gives the choice too.
function axisMenu(study, id, label, offered, usual) {
  const chosen = offered.find((i) => study.axes[i].name === param(id)) ?? usual;
  const options = offered.map((i) => [study.axes[i].name, study.axes[i].name]);
  return [chosen, select(id, label, options, study.axes[chosen].name, (name) => change({ [id]: name }))];
}

export function scatterCard(study, app) {
  const offered = [...study.axes.keys()].filter((i) => valuesOf(study, i).length);
  if (offered.length < 2) return null;
  const weight = (i) => study.outcome?.importance?.find(({ name }) => name === study.axes[i].name)?.share ?? Number(varies(study, i)) - 1;
  const settings = offered.filter((i) => ['knob', 'input'].includes(study.axes[i].role)).sort((a, b) => weight(b) - weight(a));
  const [x, xMenu] = axisMenu(study, 'x', 'x', offered, settings[0] ?? offered[1]);
  const [y, yMenu] = axisMenu(study, 'y', 'y', offered, offered[0]);
  return card({ title: 'Scatter', controls: [xMenu, yMenu] }, chart('Scatter', {
    xAxis: axisOf(study, x), yAxis: axisOf(study, y), series: byStatus(study, app, (trial) => [trial.values[x], trial.values[y]]),
  }));
}

// paretoCard shows the tuner's front for several objectives. For one, it shows
// the valid runs that no other beats in both the objective and a chosen output.
export function paretoCard(study, app) {
  const objectives = [...study.axes.keys()].filter((i) => study.axes[i].role === 'objective');
  const several = objectives.length > 1;
  const outputs = [...study.axes.keys()].filter((i) => study.axes[i].role === 'output' && varies(study, i));
  const offered = several ? objectives.slice(1) : outputs;
  if (!study.outcome || study.outcome.across || !offered.length) return null;
  const [y, menu] = axisMenu(study, 'against', 'against', offered, offered.find((i) => spansDecades(valuesOf(study, i))) ?? offered[0]);
  const candidates = several
    ? (study.outcome.front ?? []).map((s) => ({ value: [s.objectives[0], s.objectives[y]], tip: ['On the front', ...s.knobs.map((k) => `${k.name} = ${k.value}`)] }))
    : study.trials.filter((t) => t.status === 'ok' && t.values[0] != null && t.values[y] != null).map((t) => ({ value: [t.values[0], t.values[y]], tip: tip(study, t) }));
  const [xSign, ySign] = [0, y].map((i) => (study.axes[i].maximize ? -1 : 1));
  candidates.sort((a, b) => xSign * (a.value[0] - b.value[0]) || ySign * (a.value[1] - b.value[1]));
  const front = [];
  for (const point of candidates) {
    if (!front.length || ySign * point.value[1] < ySign * front.at(-1).value[1]) front.push(point);
  }
  const about = several ? 'No other setting is better in both.' : `If a lower ${study.axes[y].name} is wanted too.`;
  return card({ title: 'Pareto front', about, controls: offered.length > 1 && menu }, chart('Pareto front', {
    xAxis: axisOf(study, 0), yAxis: axisOf(study, y),
    series: [
      ...byStatus(study, app, (trial) => [trial.values[0], trial.values[y]]),
      line('front', front, colour('green'), { step: 'end', showSymbol: true, symbol: 'rect', symbolSize: 13, itemStyle: { color: colour('card'), borderColor: colour('green'), borderWidth: 1.5 } }),
    ],
  }));
}
