// Workers, devices and queues, if there is a server, and when each run was made.
import { badge, card, empty, grid, h, select, table, tile, tiles } from './dom.js';
import { bytes, count, moment, number, percent, whole } from './format.js';
import { gantt, stretches } from './gantt.js';
import { change, param } from './route.js';

export function clusterPage({ standing, now, latest, flows }) {
  if (!standing) {
    return [timeline(latest, flows, []), card({ title: 'Workers and queues' },
      empty('These appear on the pages of a server, which shares runs among many machines.', 'surtune serve --access access.json'))];
  }
  const [workers, queues, jobs] = [(standing.workers ?? []).toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })), standing.queues ?? [], standing.jobs ?? []];
  const running = jobs.filter((job) => job.state === 'running');
  const sum = (list, of) => list.reduce((total, item) => total + of(item), 0);
  const devices = workers.flatMap((worker) => (worker.offer.devices ?? []).map((device) => ({ ...device, worker: worker.name })));
  return [
    h('section.card', null, tiles(
      tile('Workers', whole(workers.length), `with ${count(sum(workers, (w) => w.offer.cores?.length ?? 0), 'core')}`),
      tile('Devices', whole(devices.length), `${whole(devices.filter((d) => d.fault).length)} with a fault`),
      tile('Running', whole(sum(queues, (q) => q.running)), 'jobs'),
      tile('Waiting', whole(sum(queues, (q) => q.waiting)), `in ${count(queues.length, 'queue')}`))),
    timeline(latest, flows, running, now),
    workersCard(workers),
    grid(queues.length > 0 && queuesCard(queues), devices.length > 0 && devicesCard(devices, running)),
    jobs.length > 0 && jobsCard(jobs),
    standing.lost_workers && lostWorkersCard(standing.lost_workers),
    standing.repeats && repeatsCard(standing.repeats),
  ];
}

function timeline(latest, flows, running, now) {
  const title = 'Runs over time';
  const begun = running.filter((job) => job.started).map((job) => {
    const start = Date.parse(job.started) / 1000;
    return { id: job.id, app: job.app, worker: job.worker, status: 'running', kind: 'job', start, seconds: Math.max(now - start, 0) };
  });
  const all = [...latest, ...begun];
  const periods = stretches(all);
  const options = [
    ...periods.slice(0, 8).map((bars, i) => ({ key: i ? `from ${bars[0].start}` : '', text: `Runs from ${moment(1000 * bars[0].start)}`, bars })),
    ...(periods.length > 1 ? [{ key: 'all', text: 'All the latest runs', bars: all }] : []),
    ...flows.map(({ name, bars }) => ({ key: `flow ${name}`, text: `Flow ${name}`, bars: stretches(bars)[0], flow: true })),
  ];
  if (!options.length) return card({ title }, empty('No run has been made yet.', 'surtune run SPEC'));
  const { key, bars, flow } = options.find((option) => option.key === param('show')) ?? options[0];
  // The tasks of a wide node share a row.
  const wide = new Set(bars.map((bar) => bar.node)).size > 16;
  const taskRow = (bar) => (bar.node ?? bar.app).split(wide ? /[[#]/ : '#')[0];
  return card({
    title, about: `The latest ${count(bars.length, flow ? 'call' : 'real run')}. Drag the handles below to zoom; click a bar to open its run.`,
    controls: options.length > 1 && select('show', 'Show', options.map((option) => [option.key, option.text]), key, (show) => change({ show })),
  }, gantt(bars, flow ? taskRow : (bar) => bar.worker || bar.app));
}

function workersCard(workers) {
  if (!workers.length) return card({ title: 'Workers' }, empty('No worker has joined. Start one on each machine.', 'SURTUNE_SERVER=access.json surtune worker'));
  return card({ title: 'Workers' }, table('Workers', ['Name', 'Machine', 'Cores', 'Memory', 'Other resources', 'Running', 'Joined', 'Batch job'], workers.map(({ name, offer, running, joined, pilot }) => [
    name, offer.kind, whole(offer.cores?.length ?? 0), offer.memory && bytes(offer.memory),
    [offer.devices?.length && count(offer.devices.length, 'GPU'), ...(offer.named ?? []).map((a) => `${a.name}: ${a.count}`)].filter((part) => part).join(', '),
    whole(running), moment(joined), [pilot, offer.expires && ` until ${moment(offer.expires)}`],
  ])));
}

function queuesCard(queues) {
  return card({ title: 'Queues and shares', about: 'A share is of the resource that the queue uses most.' },
    table('Queues', ['Queue', 'Weight', 'Share', 'Running', 'Waiting'], queues.map((q) => [
      q.name, number(q.weight), [h('meter', { value: q.share, 'aria-hidden': 'true' }), percent(q.share, 2)], whole(q.running), whole(q.waiting),
    ])));
}

function devicesCard(devices, running) {
  return card({ title: 'Devices' }, table('Devices', ['Worker', 'Device', 'Model', 'Memory', 'State'], devices.map((d) => {
    const users = running.filter((job) => job.worker === d.worker && job.grant?.devices?.includes(d.id)).length;
    return [d.worker, d.id, d.model, d.memory && bytes(d.memory), d.fault ? [badge('fault', 'bad'), ` ${d.fault}`] : users ? badge(count(users, 'job'), 'good') : badge('idle')];
  })));
}

function jobsCard(jobs) {
  return card({ title: 'Jobs', about: 'Those that run, then the oldest that wait.' }, table('Jobs', ['ID', 'App', 'Queue', 'State', 'Submitted', 'Worker', 'Why'], jobs.map((job) => [
    h('code', null, job.id.slice(0, 8)), job.app, job.queue, badge(job.state, job.state === 'running' ? 'good' : 'plain'), moment(job.submitted), job.worker, job.reason,
  ])));
}

function lostWorkersCard(lost) {
  return card({ title: 'Lost workers', about: 'The latest that fell silent without saying that they leave.' },
    table('Lost workers', ['Name', 'Last heard', 'Runs cut off', 'Batch job'], lost.map((w) => [w.name, moment(w.heard), whole(w.running), w.pilot])));
}

function repeatsCard(repeats) {
  return card({ title: 'Repeated jobs', about: 'The latest attempts that came to nothing. Each job was placed again.' },
    table('Repeated jobs', ['ID', 'App', 'Attempt', 'Worker', 'Ended', 'Why'], repeats.map((r) => [
      h('code', null, r.id.slice(0, 8)), r.app, whole(r.attempt), r.worker, moment(r.ended), r.reason,
    ])));
}
