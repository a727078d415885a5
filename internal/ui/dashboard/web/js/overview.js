// Every app: what it gained, who answered its calls, and what needs attention.
import { buildsTable, problemList } from './builds.js';
import { badge, callout, chips, empty, h, note, tile, tiles } from './dom.js';
import { coreTime, count, energy, moment, number, percent, sentence, span, surtune, times, whole } from './format.js';
import { href } from './route.js';
import { routeTiles, savingsCard } from './savings.js';
import { usersCard } from './users.js';

export const firstSteps = [
  'There are no runs here yet. Draft a spec from the command that you use today, then check it.',
  'surtune init -- ./your-simulation ARGUMENTS',
  'surtune check SPEC',
];

const sources = [
  ['replayed', 'replayed from the cache', 'purple'],
  ['answered', 'answered by the surrogate', 'blue'],
  ['audited', 'audited', 'sky'],
  ['run', 'run on a call', 'orange'],
  ['checks', 'run as a reference', 'red'],
  ['trials', 'in tuning', 'green'],
  ['swept', 'in sweeps', 'grey'],
  ['imported', 'imported', 'text'],
];

export function overviewPage(apps) {
  if (!apps.length) return h('section.card', null, empty(...firstSteps));
  const troubled = (app) => Number(Boolean(app.alerts || app.problems));
  const order = [...apps].sort((a, b) => troubled(b) - troubled(a) || a.name.localeCompare(b.name));
  return [savingsCard(apps), apps.length > 1 && totals(apps), order.map((app) => appCard(app, apps.length > 1)), usersCard(apps)];
}

function totals(apps) {
  const sum = (of) => apps.reduce((total, app) => total + (of(app) ?? 0), 0);
  const both = (part) => ({ core_seconds: sum((app) => app.savings?.[part]?.core_seconds), joules: sum((app) => app.savings?.[part]?.joules) });
  const [answered, alerts] = [sum((app) => app.sources.answered + app.sources.replayed), sum((app) => (app.alerts?.length ?? 0) + (app.problems?.length ?? 0))];
  const calls = answered + sum((app) => app.sources.run + app.sources.audited);
  return h('section.card', { 'aria-label': 'All apps' }, tiles(
    tile('Alerts', whole(alerts), `in ${count(apps.length, 'app')}`),
    tile('Calls answered', calls && percent(answered / calls), `${whole(answered)} of ${count(calls, 'call')}, with no run`),
    savedTiles({ saved: both('saved'), invested: both('invested') })));
}

function savedTiles({ saved = {}, invested = {} } = {}) {
  const spent = (x, write) => (x ? `for ${write(x)} of trials, sweeps and learning` : 'by tuned knobs, answers, replays and warm starts');
  const metered = saved.joules || invested.joules;
  const hours = saved.core_seconds / 3600;
  const exactly = hours ? hours < 1 && `${coreTime(Math.abs(saved.core_seconds))} ${hours < 0 ? 'lost' : 'saved'}, ` : 'none yet, ';
  return [
    tile('Core-hours saved', hours > 0 && (hours < 0.01 ? '< 0.01' : number(hours, 3)), [exactly, spent(invested.core_seconds, coreTime)]),
    tile('Energy saved', saved.joules && energy(saved.joules), metered ? spent(invested.joules, energy) : 'energy is not measured here'),
  ];
}

function appCard(app, amongOthers) {
  const link = (page, text) => h('a', { href: href(page, { app: app.name }) }, text);
  const runs = Object.entries(app.statuses ?? {}).map(([status, n]) => `${whole(n)} ${status}`).sort((a, b) => b.endsWith(' ok') - a.endsWith(' ok'));
  return h('section.card', null,
    h('div.bar', null, h('h2', null, app.name), h('span.grow', null, gateBadge(app.surrogate)),
      app.tunable && link('tuning', 'Tuning'), app.surrogate && link('surrogate', 'Surrogate'), app.savings?.routes.warm_start && link('starts', 'Warm starts'), link('runs', 'Runs')),
    problemList(app.problems),
    app.alerts?.map((alert) => callout('warn', sentence(alert.kind).replace(/.$/, ':'), `${alert.detail}.`)),
    !app.unlisted && tiles(tunedTile(app), surrogateTile(app), savedTiles(app.savings)),
    amongOthers && routeTiles([app]),
    app.tuned?.across && h('p.muted', null, 'The best knobs depend on the inputs.'),
    app.tuned?.best && !app.tuned.across && h('p', null, h('span.muted', null, app.tuned.under_way ? 'Best so far ' : 'Best knobs '), chips(app.tuned.best.knobs), h('span.muted', null, ` ${app.tuned.where}`)),
    buildsTable(app.builds, app.name, app.surrogate ? 'surrogate' : 'tuning'),
    sourceBar(app.sources),
    note(runs.length > 0 && `Real runs: ${runs.join(', ')}.`, app.latest && ` Latest call: ${moment(app.latest)}.`));
}

function gateBadge(surrogate) {
  return surrogate && (surrogate.open ? badge('gate open', 'good') : badge(`not answering: ${surrogate.gate}`, 'warn'));
}

// lossesOf words what the best setting gives up in the other objectives.
export function lossesOf({ losses = [] }) {
  return losses.map((loss) => `but ${loss.name} is ${loss.factor ? `${times(loss.factor)} worse` : `${number(loss.best)} in place of ${number(loss.default)}`}`);
}

// speedupTile states a campaign's gain, and how sure it is.
export function speedupTile(label, outcome) {
  if (outcome.under_way) return tile(label, '', outcome.conclusion);
  if (outcome.no_gain) return tile(label, 'none', 'nothing beat the default');
  const [low, high] = outcome.interval ?? [];
  const interval = low && (low === high ? 'the same in every run' : `95% interval ${span(low, high)}×`);
  const detail = [...lossesOf(outcome), interval, !outcome.confirmed && 'not confirmed'].filter((part) => part).join('; ');
  return tile(label, outcome.speedup && times(outcome.speedup), outcome.speedup ? detail : outcome.conclusion);
}

const next = (command) => (command ? ['next: ', h('code', null, command)] : 'none yet');

function tunedTile(app) {
  if (app.tuned) return speedupTile(app.tuned.timed ? 'Speed-up from tuning' : 'Gain from tuning', app.tuned);
  return tile('Speed-up from tuning', '', app.tunable ? next(surtune('tune', app.handle)) : 'it has no knobs');
}

function surrogateTile({ surrogate, savings, handle }) {
  const label = 'Speed-up from answers';
  if (!surrogate) return tile(label, '', 'no output has a tolerance');
  if (savings.avoided_seconds) return tile(label, times(savings.effective_speedup), `over ${count(savings.calls, 'call')}, with training and audits counted`);
  return tile(label, '', surrogate.open || surrogate.outputs?.some((o) => o.below_noise) ? 'no call has been answered yet' : next(surtune('sweep', handle, '-n 60')));
}

function sourceBar(counts) {
  const present = sources.filter(([key]) => counts[key] > 0);
  const swatch = (shade, flexGrow) => h('i', { style: { background: `var(--${shade})`, flexGrow } });
  return present.length > 0 && h('div.stack', null,
    h('div.shares', { 'aria-hidden': 'true' }, present.map(([key, , shade]) => swatch(shade, counts[key]))),
    h('div.legend', null, present.map(([key, label, shade]) => h('span', null, swatch(shade), h('b', null, whole(counts[key])), ` ${label}`))));
}
