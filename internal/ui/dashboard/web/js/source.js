// Where views come from: the server, or the contents of a report.
import { download } from './dom.js';

const embedded = document.getElementById('contents');
export const report = embedded && JSON.parse(embedded.textContent);

// Refusal is a reason that the server gave, as opposed to its silence.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.denied = status === 401 || status === 403;
  }
}

export async function load(view, params = {}) {
  if (report) return fromReport(view, new URLSearchParams(params));
  const response = await fetch(`ui/${view}?${new URLSearchParams(params)}`);
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response.json();
}

export function downloadRuns(params) {
  if (report) download(`${report.app}-runs.csv`, 'text/csv', report.archive.header + selectRuns(params).map((run) => run.csv).join(''));
  else location.assign(`ui/runs.csv?${params}`);
}

function fromReport(view, params) {
  const { table, runs } = report.archive;
  switch (view) {
    case 'apps':
      return [report.app];
    case 'standing':
      return { problems: report.overview[0].problems };
    case 'runs': {
      const selected = selectRuns(params);
      const size = table.page_size;
      const page = Math.max(0, Math.min(parseInt(params.get('page'), 10) || 0, Math.floor((selected.length - 1) / size)));
      return { ...table, page, held: runs.length, matching: selected.length, rows: selected.slice(page * size, (page + 1) * size) };
    }
    case 'run': {
      const run = runs.find(({ cells }) => cells[0] === params.get('id'));
      if (!run) throw new Refusal('this report holds only the newest runs; surtune runs --id shows the others');
      return run.detail;
    }
    default:
      return report[view];
  }
}

// selectRuns follows the rules of view.Query.
function selectRuns(params) {
  const { table, runs } = report.archive;
  const column = (key) => table.columns.findIndex((c) => c.key === key);
  const words = (params.get('q') ?? '').toLowerCase().split(/\s+/).map((word) => (/[^=]=+[^=]/.test(word) ? ` ${word} ` : word));
  const has = (run, key) => !params.get(key) || run.cells[column(key)] === params.get(key);
  const selected = runs.filter((run) => has(run, 'status') && has(run, 'kind') && words.every((word) => run.search.includes(word)));
  const by = column(params.get('sort'));
  const sign = params.get('order') === 'up' ? 1 : -1;
  if (by < 0 || by === column('started')) return sign > 0 ? selected.reverse() : selected;
  const key = (run) => run.numbers[by] ?? run.cells[by];
  const rank = (run) => (run.numbers[by] != null ? 0 : run.cells[by] ? 1 : 2);
  return selected.sort((a, b) => rank(a) - rank(b) || sign * ((key(a) > key(b)) - (key(a) < key(b))));
}
