// Whether the surrogate can be trusted, and what it has saved.
import { badge, callout, card, command, empty, grid, h, note, table, tile, tiles } from './dom.js';
import { count, number, percent, surtune, times, whole } from './format.js';
import { report } from './source.js';
import { accuracyCard, auditsCard, learningCard, payoffCard, sensitivityCard } from './surrogate_charts.js';
import { suspectsCard } from './suspects.js';
import { whatIfCard } from './whatif.js';

export function surrogatePage(view, app) {
  const { status, handle } = view;
  if (!status) {
    return h('section.card', null, empty('No output has a tolerance, so every call is run. State one in the spec, such as tolerance: 2%, and then let surtune learn the outputs.', surtune('sweep', handle, '-n 60')));
  }
  return [
    trustCard(view),
    status.answers > 0 && suspectsCard(view, app),
    status.model && !view.behind && !report && whatIfCard(app),
    grid(accuracyCard(view, app), auditsCard(view, app)),
    grid(learningCard(view), payoffCard(view)),
    grid(sensitivityCard(status), refusalsCard(status)),
  ];
}

function trustCard({ status: s, savings, obstacle, handle, behind, barred, teaching }) {
  const calls = savings.calls;
  const noisy = s.outputs?.some((o) => o.below_noise);
  return card({ title: 'Can it be trusted?', about: s.model && `Model: ${s.model}.` },
    s.open
      ? callout('good', 'The gate is open.', `${percent(s.audit_rate)} of the calls that it could answer are run anyway, as random audits.`)
      : callout('warn', `Not answering (${s.gate}):`, `${s.detail}.`),
    noisy && note('More runs will not help. Widen the tolerance, or make each run longer.'),
    !s.open && !noisy && !barred && command(behind && teaching > 1 ? surtune('learn', handle) : surtune('sweep', handle, '--until-accurate')),
    s.stale_runs > 0 && callout('warn', 'Drift.', `The simulator changed, so ${count(s.stale_runs, 'earlier run')} no longer count. Answers from before it was noticed may be wrong.`),
    tiles(
      tile('Audited miss rate', s.audits && percent(s.miss_rate), s.audits
        ? `${s.misses} of ${count(s.audits, 'audit')}; at most ${percent(s.miss_rate_bound, 2)} with 95% confidence; ${percent(s.risk)} is allowed`
        : `not known before the first audit; ${percent(s.risk)} is allowed`),
      tile('Calls answered', calls && percent(Math.min((s.answers ?? 0) / calls, 1)), `${whole(s.answers ?? 0)} of ${count(calls, 'call')}`),
      tile('Range within tolerance', s.coverage != null && percent(s.coverage, 2), s.coverage == null ? 'not known' : obstacle ? `elsewhere mostly: ${obstacle}` : 'of the inputs’ range'),
      tile('Effective speed-up', savings.avoided_seconds && times(savings.effective_speedup), 'with sweeps, audits, learning and look-ups counted')),
    s.model && s.outputs && outputsTable(s.outputs));
}

function outputsTable(outputs) {
  return table('Outputs', ['Output', 'Tolerance', 'Typical error on held-out runs', 'Noise between runs', ''], outputs.map((o) => {
    const size = (x) => (o.relative ? percent(x, 2) : number(x, 2));
    const verdict = o.below_noise && o.noise_measured ? badge('tolerance below noise', 'bad') : o.error > o.tolerance && badge('error above tolerance', 'warn');
    const noise = o.noise ? size(o.noise) : 'none seen';
    return [o.name, o.relative ? percent(o.tolerance, 4) : number(o.tolerance), size(o.error), o.noise_measured ? noise : 'no repeats yet', verdict];
  }));
}

function refusalsCard({ refusals = {} }) {
  const rows = Object.entries(refusals).sort((a, b) => b[1] - a[1]);
  const total = rows.reduce((sum, [, n]) => sum + n, 0);
  return card({ title: 'Why calls were run' }, rows.length
    ? table('Refusals', ['The gate’s reason', 'Calls', 'Share'], rows.map(([reason, n]) => [reason, whole(n), percent(n / total, 2)]))
    : empty('The gate has refused no call yet.'));
}
