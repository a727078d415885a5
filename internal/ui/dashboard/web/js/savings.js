// The time that each route has saved, over time. Its figures are those of `surtune status`.
import { axis, chart, colour, line } from './chart.js';
import { card, tile, tiles } from './dom.js';
import { count, duration, moment, timeUnit } from './format.js';

// The order is that of a stage's figures.
const routes = [
  { key: 'replay', name: 'replay', shade: 'purple' },
  { key: 'answer', name: 'answers', shade: 'blue' },
  { key: 'warm_start', name: 'warm starts', shade: 'orange' },
  { key: 'tuning', name: 'tuning', shade: 'green' },
];

const sum = (values) => values.reduce((total, x) => total + x, 0);
const signed = (seconds) => (seconds < 0 ? `${duration(-seconds)} behind` : duration(seconds));

// taken lists the routes that some of the apps have taken, each with its sums.
function taken(apps) {
  return routes.flatMap((route, place) => {
    const parts = apps.map((app) => app.savings?.routes[route.key]).filter((part) => part);
    const totals = Object.keys(parts[0] ?? {}).map((figure) => [figure, sum(parts.map((part) => part[figure]))]);
    return parts.length ? [{ ...route, place, ...Object.fromEntries(totals) }] : [];
  });
}

// savedTile sets what a route has spared against its overhead.
export function savedTile(label, { calls, saved_seconds: saved, spared_seconds: spared, overhead_seconds: overhead }) {
  return tile(label, saved > 0 && duration(saved),
    [saved < 0 && `none yet, ${signed(saved)}: `, `${duration(spared)} spared in ${count(calls, 'call')}, less ${duration(overhead)} of overhead`]);
}

export function routeTiles(apps) {
  const list = taken(apps).map((route) => savedTile(`Time saved by ${route.name}`, route));
  return list.length > 0 && tiles(list);
}

export function savingsCard(apps) {
  const shown = taken(apps);
  if (!shown.length) return null;
  const total = Object.fromEntries(['calls', 'saved_seconds', 'spared_seconds', 'overhead_seconds'].map((figure) => [figure, sum(shown.map((route) => route[figure]))]));
  const stages = joined(apps.map((app) => app.course ?? []));
  return card({ title: 'Time saved', about: 'What each route has spared, less its own trials, sweeps, checks and look-ups. A line below zero has yet to pay off.' },
    tiles(shown.length > 1 && savedTile('In all', total), shown.map((route) => savedTile(`By ${route.name}`, route))),
    stages.length > 1 && courseChart(stages, shown));
}

// joined adds up the courses of several apps.
function joined(courses) {
  const latest = courses.map(() => routes.map(() => 0));
  const steps = courses.flatMap((course, app) => course.map((stage) => ({ ...stage, app }))).sort((a, b) => a.at - b.at);
  return steps.map(({ at, saved, app }) => {
    latest[app] = saved;
    return { at, saved: routes.map((_, place) => sum(latest.map((figures) => figures[place]))) };
  });
}

function courseChart(stages, shown) {
  const [size, unit] = timeUnit(stages.reduce((most, { saved }) => Math.max(most, ...saved.map(Math.abs)), 0));
  const tip = ({ at, saved }) => [moment(at), ...shown.map((route) => `${route.name}: ${signed(saved[route.place])}`)];
  const curve = (name, shade, of, more) => line(name, stages.map((stage) => ({ value: [stage.at, of(stage.saved) / size], tip: tip(stage) })), colour(shade), { step: 'end', ...more });
  const time = axis('');
  return chart('Time saved', {
    xAxis: { ...time, type: 'time', axisLabel: { ...time.axisLabel, formatter: undefined }, splitLine: { show: false } },
    yAxis: axis(`time saved (${unit})`, { scale: false }),
    series: [
      ...(shown.length > 1 ? [curve('in all', 'text', sum, { areaStyle: { opacity: 0.06 } })] : []),
      ...shown.map((route) => curve(route.name, route.shade, (saved) => saved[route.place])),
    ],
  }, { height: 280, tipsAlongX: true });
}
