// What to run, how much it gains, and what the search saw on its way.
import { callout, card, chips, command, empty, grid, h, note, select, statusBadge, table, tile, tiles } from './dom.js';
import { count, duration, measured, percent, sentence, span, surtune, times, whole } from './format.js';
import { gainsCard } from './gains.js';
import { lossesOf, speedupTile } from './overview.js';
import { parallelCard } from './parallel.js';
import { change, href, param, remember } from './route.js';
import { importanceCard, paretoCard, progressCard, scatterCard } from './tuning_charts.js';

export function tuningPage({ handle, tunable, studies }, app) {
  const campaigns = studies.filter((study) => study.outcome);
  const advice = !campaigns.length && h('section.card', null, tunable
    ? empty('This version of the program has not been tuned yet.', surtune('tune', handle))
    : empty('This app has no knobs, the settings that surtune may choose. Add some to its spec, then search them.', surtune('tune', handle)));
  if (!studies.length) return advice;
  const study = studies.find(({ id }) => id === param('study')) ?? studies[0];
  const gone = param('study') && param('study') !== study.id;
  if (!param('study') && study.outcome) remember({ study: study.id }); // so that a bookmark stays with it
  const machines = new Set(campaigns.map(({ outcome }) => outcome.machine)).size;
  const name = ({ outcome, total }) => (outcome
    ? `Campaign ${outcome.where}${machines > 1 ? ` on ${outcome.machine}` : ''} (${count(total, 'trial')})`
    : `Every real run (${whole(total)})`);
  return [
    advice,
    gone && callout('warn', 'The campaign in this address is no longer shown.', 'A later one at the same inputs has taken in its trials, or the program has changed.'),
    study.outcome && study !== studies[0] && note('There is a newer campaign, at the top of this menu.'),
    h('div.bar', null,
      select('study', 'Show', studies.map((s) => [s.id, name(s)]), study.id, (id) => change({ study: id })),
      study.trials.length < study.total && note(`The charts draw a sample of ${whole(study.trials.length)}.`)),
    study.outcome && outcomeCard(study, handle),
    study.outcome?.gains && gainsCard(study),
    study.outcome?.front && frontCard(study),
    grid(progressCard(study, app), study.outcome && importanceCard(study.outcome)),
    grid(scatterCard(study, app), paretoCard(study, app)),
    parallelCard(study),
    campaigns.length > 0 && winnersCard(campaigns),
    failuresCard(study, app),
  ];
}

function outcomeCard({ outcome, axes, total }, handle) {
  const { best, default: usual } = outcome;
  if (outcome.under_way) return underWayCard(outcome, axes[0]);
  if (!best) return card({ title: 'What to run' }, empty('No setting was valid. The causes are listed below; put them right and search again.', surtune('tune', handle)));
  const goal = axes[0];
  const result = (label, setting) => tile(`${label} ${goal.name}`, setting && !setting.problem && measured(setting.objectives[0], goal.unit, [best.objectives[0], usual?.objectives[0]]),
    setting ? setting.problem || (outcome.across ? 'typical over the inputs' : `typical of ${count(setting.runs, 'run')}`) : 'it was not measured');
  const valueOf = (setting, name) => setting?.knobs.find((knob) => knob.name === name)?.value ?? '–';
  const names = axes.filter(({ role, name }) => role === 'knob' && [best, usual].some((s) => valueOf(s, name) !== '–')).map(({ name }) => name);
  const row = (name) => [name, h(valueOf(best, name) === valueOf(usual, name) ? 'span' : 'b', null, valueOf(best, name)), valueOf(usual, name)];
  return card({ title: 'What to run', about: sentence(`tuned ${outcome.where} on ${outcome.machine}`) },
    tiles(speedupTile(outcome.timed ? 'Speed-up' : `Gain in ${goal.name}`, outcome), result(outcome.across ? 'Tuned' : 'Best', best), result('Default', usual),
      tile('Cost of the search', duration(outcome.seconds), `${count(total, 'trial')}${outcome.payback ? `, repaid after ${count(outcome.payback, 'call')}` : ''}`)),
    outcome.conclusion && (!outcome.confirmed || outcome.conclusion.includes(';')) && callout(outcome.no_gain ? 'plain' : 'warn', 'Verdict.', sentence(outcome.conclusion)),
    outcome.margin > 0 && outcome.margin < 0.95 && callout('warn', 'Near a limit.', `The best setting may break it in ${percent(1 - outcome.margin, 2)} of runs.`),
    grid(
      outcome.across
        ? table('Best knobs by input', ['Inputs', 'Knobs'], outcome.across.map((s) => [chips(s.inputs), chips(s.knobs)]))
        : table('Best and default knobs', ['Knob', 'Best', 'Default'], names.map(row)),
      h('div.stack', null,
        outcome.call && [note('Through surtune, which fills in the knobs that it trusts:'), command(outcome.call)],
        outcome.export.command && [note(exportNote(outcome.export)), command(outcome.export.command)])));
}

function exportNote({ shell, needs }) {
  if (shell) return 'Without surtune, as surtune export prints it:';
  return needs ? `A run needs ${needs.join(', ')} as well. This writes the files into a folder, and prints a command that runs there without surtune:`
    : 'This prints a command that runs without surtune:';
}

function underWayCard({ conclusion, where, machine, best, across }, goal) {
  return card({ title: 'Under way', about: sentence(`${where} on ${machine}`.trim()) },
    callout('plain', sentence(conclusion), 'The verdict comes at the end, once fresh runs have confirmed the leader.'),
    best && !across && h('p', null, h('span.muted', null, 'Best so far '), chips(best.knobs), ` with ${goal.name} ${measured(best.objectives[0], goal.unit)}`));
}

function frontCard({ outcome, axes }) {
  const goals = axes.filter(({ role }) => role === 'objective');
  const figure = (setting, i) => measured(setting.objectives[i], goals[i].unit, outcome.front.map((other) => other.objectives[i]));
  const row = (setting, last) => [...goals.map((_, i) => figure(setting, i)), chips(setting.knobs), last];
  const usual = outcome.default && !outcome.default.problem ? [row(outcome.default, 'the default, for comparison')] : [];
  return card({ title: 'Settings on the front', about: 'None of these is beaten in every objective by another setting.' },
    table('Front', [...goals.map(({ name }) => name), 'Knobs', 'Command'], [...outcome.front.map((s) => row(s, command(s.call))), ...usual]));
}

function winnersCard(campaigns) {
  const goal = campaigns[0].axes[0];
  const rows = campaigns.flatMap(({ outcome: o }) => {
    if (o.under_way) return [];
    if (o.across) return o.across.map((s) => [chips(s.inputs), o.machine, chips(s.knobs), `${measured(s.objectives[0], goal.unit)} (predicted)`, '']);
    const gain = o.speedup && `${times(o.speedup)}${o.interval && o.interval[0] < o.interval[1] ? ` (${span(...o.interval)})` : ''}`;
    return o.best ? [[o.where.replace(/^at /, '') || 'none', o.machine, chips(o.best.knobs), measured(o.best.objectives[0], goal.unit, [o.default?.objectives[0]]), o.no_gain ? 'none' : [gain, ...lossesOf(o)].join(', ')]] : [];
  });
  return rows.length > 0 && card({ title: 'Best knobs by input and machine' }, table('Best knobs', ['Inputs', 'Machine', 'Knobs', goal.name, 'Gain (95% interval)'], rows));
}

function failuresCard({ failures }, app) {
  if (!failures.length) return card({ title: 'Failures by cause', about: 'No run went wrong.' });
  return card({ title: 'Failures by cause' }, table('Failures', ['Runs', 'Status', 'Cause, as in the latest', 'Knobs that they share'], failures.map((cause) => [
    whole(cause.count), statusBadge(cause.status), h('a', { href: href('run', { app, id: cause.example }) }, cause.reason || 'no reason was recorded'), chips(cause.common),
  ])));
}
