// The inputs that `surtune calibrate` inferred from measurements.
import { axis, bars, chart, colour, points, spansDecades, whiskers } from './chart.js';
import { callout, card, chips, empty, grid, h, select, statusBadge, table, tile, tiles } from './dom.js';
import { dozen } from './dozen.js';
import { count, ends, moment, number, percent, surtune, whole, within } from './format.js';
import { change, href, param } from './route.js';

const bins = 30;
const counting = { minInterval: 1, min: ({ min }) => min - 1, max: ({ max }) => max + 1, write: (x) => (x < 0 ? '' : whole(x)) };
const written = (value) => (typeof value === 'number' ? number(value, 8) : String(value?.path ?? value));
const pairsOf = (values) => Object.entries(values ?? {}).map(([name, value]) => ({ name, value: written(value) }));
const figures = ({ median, lo, hi }) => (typeof median === 'number' ? ends(lo, hi, median) : [lo, hi, median].map(written));

function interval(estimate) {
  const [low, high, median] = figures(estimate);
  return typeof estimate.median === 'number' ? `${median} (${low} to ${high})` : median;
}

export function calibrationPage({ result: r, handle, outdated, problem }, app) {
  if (problem) return callout('bad', 'The calibration cannot be read.', problem);
  if (!r) return h('section.card', null, empty('No inputs have been inferred yet. Give a table of measured outputs y and their errors y_sd.', surtune('calibrate', handle, '--observed measured.csv')));
  const verdict = { fits: ['good', 'The simulator fits the measurements.'], 'no input fits': ['bad', 'No input fits the measurements.'] }[r.verdict] ?? ['warn', `The result is ${r.verdict}.`];
  return [
    card({ title: 'Inferred inputs', about: `From ${r.observed} on ${moment(r.made)}, with ${count(r.runs, 'run')} made for it and ${whole(r.reused)} reused.` },
      callout(...verdict, `The best chi-square is ${number(r.chi_square, 3)}, with a p-value of ${number(r.p_value, 2)}.`),
      outdated && callout('warn', 'Outdated.', `There has been a change to ${outdated} since.`),
      r.warnings?.map((warning) => callout('warn', 'Warning.', warning)),
      tiles(r.names.map((name) => inputTile(name, r.inputs[name])))),
    r.samples && card({ title: 'Marginals', about: 'The posterior of each input. Faint bars lie outside its 90% interval.', controls: rangeMenu() },
      h('div.grid.small', null, r.names.map((name, i) => marginal(name, r.inputs[name], r.samples.map((row) => row[i]))))),
    r.samples && r.names.length > 1 && grid(jointCard(r), correlationCard(r)),
    r.modes && card({ title: 'Separate explanations' }, table('Modes', ['Probability', ...r.names],
      r.modes.map((mode) => [percent(mode.probability, 2), ...r.names.map((name) => mode.inputs[name] && interval(mode.inputs[name]))]))),
    r.fit?.length > 0 && fitCard(r.fit),
    grid(r.checks?.length > 0 && checksCard(r.checks, app), r.next && nextCard(r.next)),
  ];
}

function inputTile(name, input) {
  const [low, high, median] = figures(input);
  const range = input.choices ? `probability ${percent(Math.max(...input.choices.map((c) => c.probability)), 2)}` : `90% interval ${low} to ${high}`;
  return tile(name, median, `${range}${input.identified ? '' : '; not identified'}; R-hat ${input.r_hat.toFixed(3)}`);
}

function rangeMenu() {
  return select('range', 'Axes', [['', 'around the posterior'], ['prior', 'over the whole prior']], param('range'), (range) => change({ range }));
}

function marginal(name, input, samples) {
  const options = { height: 220 };
  if (input.choices) {
    return chart(`Posterior of ${name}`, {
      xAxis: axis(name, { levels: input.choices.map((c) => written(c.value)) }), yAxis: axis('probability (%)', { min: 0 }),
      series: [{ type: 'bar', barMaxWidth: 50, itemStyle: { color: colour('blue') }, data: input.choices.map((c) => 100 * c.probability) }],
    }, options);
  }
  const narrow = param('range') !== 'prior' && Math.min(...samples) < Math.max(...samples);
  const [low, high] = narrow ? [Math.min(...samples), Math.max(...samples)] : [input.min, input.max];
  const log = input.log && spansDecades([low, high]);
  const edge = (i) => (log ? low * (high / low) ** (i / bins) : low + ((high - low) * i) / bins);
  const rows = Array.from({ length: bins }, (_, i) => [edge(i), edge(i + 1), 0]);
  for (const x of samples) (rows.find(([, right]) => x < right) ?? rows.at(-1))[2] += 100 / samples.length;
  return chart(`Posterior of ${name}`, {
    xAxis: axis(name, { log, splitNumber: 4 }), yAxis: axis('samples (%)', { min: 0 }),
    series: [bars(rows.map((value) => ({ value })), input.lo, input.hi)],
  }, options);
}

function jointCard({ names, inputs, samples }) {
  const menu = (id, usual) => {
    const name = names.includes(param(id)) ? param(id) : usual;
    return [names.indexOf(name), select(id, id, names.map((n) => [n, n]), name, (chosen) => change({ [id]: chosen }))];
  };
  const [[x, xMenu], [y, yMenu]] = [menu('x', names[0]), menu('y', names[1])];
  const along = (i) => axis(names[i], { levels: inputs[names[i]].choices?.map((c) => written(c.value)), log: inputs[names[i]].log && spansDecades(samples.map((row) => row[i])) });
  const cloud = points('', samples.map((row) => [row[x], row[y]]), colour('blue'), 'circle', 4);
  return card({ title: 'Joint posterior', controls: [xMenu, yMenu] }, chart('Joint posterior', {
    xAxis: along(x), yAxis: along(y), series: [{ ...cloud, silent: true, itemStyle: { color: colour('blue'), opacity: 0.4 } }],
  }));
}

function correlationCard({ names, correlations }) {
  const cells = correlations.flatMap((row, y) => row.map((r, x) => ({
    value: [x, y, r], tip: [`${names[x]} and ${names[y]}`, number(r, 2)],
    itemStyle: { color: echarts.color.modifyAlpha(colour(r < 0 ? 'orange' : 'blue'), 0.05 + 0.55 * Math.abs(r)), borderColor: colour('card'), borderWidth: 2 },
  })));
  return card({ title: 'Correlations', about: 'Near 1 or −1, the measurements fix only a combination of the two inputs.' }, chart('Correlations', {
    xAxis: axis('', { levels: names }), yAxis: axis('', { levels: names, inverse: true }), visualMap: { show: false, min: -1, max: 1 },
    series: [{ type: 'heatmap', data: cells, label: { show: names.length <= 10, color: colour('text'), formatter: ({ value }) => value[2].toFixed(2) } }],
  }));
}

function fitCard(fit) {
  const [charts, menu] = dozen('fits', [...Map.groupBy(fit, chartName(fit))]);
  return card({ title: 'Fit to the observations', about: 'Measurements with two standard deviations, and the simulator’s 90% interval under the posterior.', controls: menu },
    grid(charts.map(([name, rows]) => fitChart(name, rows))));
}

// element splits the name of one value of a field, such as u[3].
const element = (f) => f.output.match(/^(.*)\[(\d+)\]$/);

// chartName puts the measured values of one field under one condition into one chart.
function chartName(fit) {
  const places = Map.groupBy(new Set(fit.map((f) => f.output)), (output) => element({ output })?.[1]);
  return (f) => {
    const field = element(f)?.[1];
    if (!field || places.get(field).length === 1) return f.output;
    const condition = pairsOf(f.condition).map((p) => `${p.name}=${p.value}`).join(' ');
    return condition ? `${field} at ${condition}` : field;
  };
}

// fitChart plots a field against its places, and another output against the condition if just one number
// varies, or else against the table's lines.
function fitChart(output, rows) {
  const varying = Object.keys(rows[0].condition ?? {}).filter((name) => new Set(rows.map((f) => f.condition[name])).size > 1);
  const condition = varying.length === 1 && rows.every((f) => typeof f.condition[varying[0]] === 'number') && varying[0];
  const field = rows[0].output !== output;
  const x = (f) => (field ? Number(element(f)[2]) : condition ? f.condition[condition] : f.line);
  const tip = (f) => [`${f.output} on line ${f.line}`, ...pairsOf(f.condition).map((p) => `${p.name} = ${p.value}`), `measured ${within(f.observed, f.sd)}`, `fitted ${interval(f)}`];
  return chart(`Fit of ${output}`, {
    xAxis: axis(field ? 'index in the field' : condition || 'line of the table', condition ? { boundaryGap: ['4%', '4%'] } : counting), yAxis: axis(output),
    series: [
      points('measured', rows.map((f) => ({ value: [x(f), f.observed], tip: tip(f) })), colour('text'), 'circle', 6),
      whiskers('fitted', rows.map((f) => [x(f), f.lo, f.hi]), colour('blue'), { width: Math.max(Math.min(16, 300 / rows.length), 2), opacity: 0.6 }),
      whiskers('', rows.map((f) => [x(f), f.observed - 2 * f.sd, f.observed + 2 * f.sd]), colour('text')),
    ],
  }, { height: 260 });
}

function checksCard(checks, app) {
  return card({ title: 'Checks by real runs', about: 'Distances are in standard deviations.' },
    table('Checks', ['Run', 'Status', 'From the forecast', 'From the measurements'], checks.map((c) => [
      h('a', { href: href('run', { app, id: c.run }) }, h('code', null, c.run.slice(0, 8))), statusBadge(c.status), number(c.surprise, 2), number(c.miss, 2),
    ])));
}

function nextCard(options) {
  return card({ title: 'What to measure next' }, table('Next measurements', ['Condition', 'Expected information (bits)'],
    options.slice(0, 8).map((o) => [chips(pairsOf(o.condition)), `${number(o.gain_bits, 2)} ± ${number(o.gain_se, 1)}`])));
}
