// One run: what was asked, what was decided and why, and what came of it.
import { card, command, grid, h, note, statusBadge } from './dom.js';
import { fieldCharts } from './heatmap.js';

const decisions = ['gate', 'tuner', 'placement'];
const origins = ['started', 'machine', 'worker', 'devices', 'not enforced', 'queue', 'attempt', 'flow', 'task', 'fingerprint', 'kept', 'log'];

export function runPage({ facts, fields, log, repeat }) {
  const text = (label) => facts.find((fact) => fact.label === label)?.text;
  const list = (belongs) => {
    const chosen = facts.filter(({ label }) => belongs(label));
    return chosen.length > 0 && h('dl.facts', null, chosen.map((fact) => [h('dt', null, fact.label), h('dd', null, fact.text)]));
  };
  const reasons = list((label) => decisions.includes(label));
  const elsewhere = ['id', 'status', 'script', ...decisions, ...origins, reasons && text('status') === 'ok' && 'reason'];
  return [
    card({ title: text('id'), controls: statusBadge(text('status')) }, list((label) => !elsewhere.includes(label)),
      text('script') && h('pre', null, text('script')), repeat && [note('To run it with today’s program:'), command(repeat)]),
    grid(reasons && card({ title: 'Why it was served this way' }, reasons), card({ title: 'Where and when' }, list((label) => origins.includes(label)))),
    fields && grid(fields.map((field) => card({ title: field.name }, fieldCharts(field)))),
    card({ title: 'End of the log', about: !log && 'None is here. The latest runs that went wrong keep one and, on a server, the latest good runs too.' }, log && h('pre', null, log)),
  ];
}
