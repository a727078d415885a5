// Who has used a server, over all apps. The sums are those of `surtune user list`.
import { card, h, table } from './dom.js';
import { duration, energy, percent, whole } from './format.js';

export function usersCard(apps) {
  const uses = apps.flatMap((app) => (app.users ?? []).map((use) => ({ ...use, app: app.name })));
  if (!uses.some((use) => use.name)) return null;
  const sum = (list, figure) => list.reduce((total, use) => total + use[figure], 0);
  const people = [...Map.groupBy(uses, (use) => use.name || 'admin')].sort(([, a], [, b]) => sum(b, 'seconds') - sum(a, 'seconds'));
  const measures = [['seconds', 'Run time', duration], ['cpu_seconds', 'CPU time', duration], ['gpu_seconds', 'GPU time', duration], ['joules', 'Energy', energy]]
    .filter(([figure]) => sum(uses, figure) > 0);
  function row([name, own]) {
    const share = sum(own, 'seconds') / (sum(uses, 'seconds') || 1);
    return [
      name, whole(sum(own, 'calls')), whole(sum(own, 'runs')), measures.map(([figure, , write]) => write(sum(own, figure))),
      h('span', null, h('meter', { value: share, 'aria-hidden': 'true' }), percent(share, 2)), own.map((use) => use.app).join(', '),
    ].flat();
  }
  return card({ title: 'Use by person', about: 'Answers and replays count as calls only.' },
    table('Use by person', ['User', 'Calls', 'Real runs', ...measures.map(([, label]) => label), 'Share of the run time', 'Apps'], people.map(row)));
}
