// Draws the page that the address names, and draws it again when its view changes.
import { buildsTable, problemList } from './builds.js';
import { calibrationPage } from './calibration.js';
import { releaseCharts } from './chart.js';
import { clusterPage } from './cluster.js';
import { callout, empty, fill, h, select } from './dom.js';
import { moment, sentence } from './format.js';
import { firstSteps, overviewPage } from './overview.js';
import { go, href, param, remember, route } from './route.js';
import { runPage } from './run.js';
import { runsPage } from './runs.js';
import { Refusal, load, report } from './source.js';
import { startsPage } from './starts.js';
import { surrogatePage } from './surrogate.js';
import { followTheme } from './theme.js';
import { tuningPage } from './tuning.js';
import { uncertaintyPage } from './uncertainty.js';

const pollInterval = 1500;

const pages = new Map([
  ['overview', { title: 'Overview', draw: overviewPage }],
  ['tuning', { title: 'Tuning', draw: tuningPage, ofApp: true, ofBuild: true }],
  ['surrogate', { title: 'Surrogate', draw: surrogatePage, ofApp: true, ofBuild: true }],
  ['starts', { title: 'Warm starts', draw: startsPage, ofApp: true, ofBuild: true }],
  ['uncertainty', { title: 'Uncertainty', draw: uncertaintyPage, ofApp: true, ofBuild: true }],
  ['calibration', { title: 'Calibration', draw: calibrationPage, ofApp: true, ofBuild: true }],
  ['runs', { title: 'Runs', draw: runsPage, ofApp: true }],
  ['run', { title: 'Run', draw: runPage, ofApp: true, under: 'runs' }],
  ['cluster', { title: 'Cluster', draw: clusterPage }],
]);

const main = document.getElementById('page');
let app = ''; // the one last looked at
let shown = ''; // what the page was drawn from
let asked = 0;
let pressed = false;

// refresh loads the page's view. A poll redraws only for news, and not under the user's hand.
async function refresh({ poll = false } = {}) {
  const turn = poll ? asked : ++asked;
  const { page: named, params } = route(); // the address may change while the views load
  const name = pages.has(named) ? named : 'overview';
  const page = pages.get(name);
  let apps = [], view, standing, refusal;
  try {
    apps = await load('apps');
    if (turn !== asked) return;
    const wanted = params.get('app');
    app = [wanted, app, apps[0]].find((candidate) => apps.includes(candidate)) ?? '';
    if (page.ofApp && wanted && wanted !== app) throw new Refusal(`there is no app "${wanted}" here; the overview lists those that are`);
    if (page.ofApp && app && !wanted) {
      params.set('app', app);
      remember({ app });
    }
    if (page.ofBuild && app) standing = await load('standing', { app });
    if (app || !page.ofApp) view = await load(name, params);
    showLink('Live');
  } catch (error) {
    refusal = error instanceof Refusal ? error.message : 'the server does not answer; start it again, and open the link that it prints';
    showLink(error instanceof Refusal ? error.denied ? 'No access' : 'Live' : 'No connection');
    if (poll && !(error instanceof Refusal)) return;
  }
  const state = JSON.stringify([apps, view, standing, refusal]);
  if (poll && !busy()) dispatchEvent(new Event('poll'));
  if (turn !== asked || (poll && (state === shown || busy()))) return;
  shown = state;
  keepingFocus(() => draw(name, apps, view, standing, refusal));
}

function draw(name, apps, view, standing, refusal) {
  const page = pages.get(name);
  const tab = page.under ?? name;
  const address = (p) => ({ ...(p.ofApp && app && { app }), ...(p.ofBuild && param('build') && { build: param('build') }) });
  fill(document.getElementById('nav'), [...pages].filter(([, p]) => !p.under).map(([key, p]) =>
    h('a', { id: `nav-${key}`, href: href(key, address(p)), 'aria-current': key === tab && 'page' }, p.title)));
  const subject = page.ofApp && param('app') === app && app;
  document.title = [page.title, subject, 'surtune'].filter((part) => part).join(' · ');
  const heading = h('div.bar', null,
    h('h1.grow', null, page.title, subject && h('small', null, ` · ${app}`)),
    subject && apps.length > 1 && select('app', 'App', apps.map((a) => [a, a]), app, (chosen) => go(tab, { app: chosen })));
  const head = [heading, problemList(standing?.problems), standing?.builds && h('section.card', null, buildsTable(standing.builds, app, name, param('build')))];
  if (refusal) fill(main, head, callout('bad', 'This page cannot be shown.', sentence(refusal.trim())));
  else fill(main, head, view ? page.draw(view, app) : h('section.card', null, empty(...firstSteps)));
  main.dataset.page = name;
  releaseCharts();
}

function busy() {
  return pressed || (CSS.supports('selector(:open)') && main.querySelector('select:open'));
}

// keepingFocus carries the focus, the caret and sideways scrolling over to the elements that replace theirs.
function keepingFocus(redraw) {
  const focusable = () => [...main.querySelectorAll('a, button, [tabindex]')];
  const before = document.activeElement;
  const { id, selectionStart, selectionEnd } = before;
  const [page, place] = [main.dataset.page, focusable().indexOf(before)];
  const offsets = [...main.querySelectorAll('.scroll')].map((element) => element.scrollLeft);
  redraw();
  const same = page === main.dataset.page;
  const after = (id && document.getElementById(id)) || (same && focusable()[place]) || (place >= 0 && main);
  if (after) after.focus({ preventScroll: true });
  if (after && selectionStart != null) after.setSelectionRange?.(selectionStart, selectionEnd);
  if (same) main.querySelectorAll('.scroll').forEach((element, i) => { element.scrollLeft = offsets[i] ?? 0; });
}

function showLink(state) {
  const link = document.getElementById('link');
  const text = report ? `Report of ${moment(report.made).slice(0, 16)}` : state;
  if (link.textContent !== text) link.textContent = text;
  link.className = report ? '' : state === 'Live' ? 'live' : 'down';
}

// scrollBack returns to where the page was before a reload, and makes room for the parts that are yet to load.
function scrollBack() {
  const y = history.state?.scrolled;
  if (!y) return;
  document.body.style.minHeight = `${y + innerHeight}px`;
  scrollTo(0, y);
}

function arrive() {
  document.body.style.minHeight = '';
  scrollTo(0, 0);
}

async function keepPolling() {
  try {
    if (!document.hidden) await refresh({ poll: true });
  } finally {
    setTimeout(keepPolling, pollInterval);
  }
}

// The cookie has taken over from the token, which should not linger in the address.
if (!report && location.search) history.replaceState(null, '', location.pathname + location.hash);
history.scrollRestoration = 'manual';
addEventListener('scrollend', () => history.replaceState({ scrolled: scrollY }, ''));
addEventListener('hashchange', () => refresh().then(arrive));
addEventListener('controlchange', () => refresh());
addEventListener('pointerdown', () => { pressed = true; });
for (const event of ['pointerup', 'pointercancel', 'pointermove', 'change']) addEventListener(event, ({ buttons }) => { pressed = buttons > 0; });
followTheme(refresh);
refresh().then(scrollBack);
if (!report) setTimeout(keepPolling, pollInterval);
