// The answers that later evidence contradicts. With many answers the list is
// slow to work out, so the rest of the page does not wait for it, and for a
// long history it is worked out only when the user asks.
import { callout, card, chips, command, fill, h, note, table } from './dom.js';
import { count, moment, sentence, surtune, whole } from './format.js';
import { href, param } from './route.js';
import { load, report } from './source.js';

let panel; // outlives redraws of the page

addEventListener('poll', () => panel?.element.isConnected && panel.live && panel.ask());

export function suspectsCard({ abridged }, app) {
  const [build, live] = [param('build'), !abridged || Boolean(report)];
  if (panel?.app !== app || panel.build !== build || panel.live !== live) panel = newPanel(app, build, live);
  if (live) panel.ask();
  return panel.element;
}

function newPanel(app, build, live) {
  const checking = () => note('Checking the answers against later runs…');
  const body = h('div.stack', { id: 'suspects' }, live ? checking() : note('Not checked yet. With so many runs that takes some seconds.'));
  let shown, asking = false;

  function check() {
    shown = '';
    fill(body, checking());
    ask();
  }

  async function ask() {
    if (asking) return;
    asking = true;
    try {
      const view = await load('suspects', { app, build });
      if (JSON.stringify(view) !== shown) fill(body, list(view, app));
      shown = JSON.stringify(view);
    } catch (error) {
      shown = '';
      fill(body, callout('bad', 'The answers could not be checked.', sentence(error.message.trim())));
    }
    asking = false;
  }

  const controls = !live && h('button', { type: 'button', id: 'check', onclick: check }, 'Check now');
  return { app, build, live, ask, element: card({ title: 'Suspect answers', controls }, body) };
}

function list({ handle, total, newest }, app) {
  if (!total) return note('No later run speaks against any answer.');
  const row = ({ id, at, inputs, answer, why }) => [h('a', { href: href('run', { app, id }) }, h('code', null, id.slice(0, 8))), moment(at), chips(inputs), answer, why];
  return [
    callout('warn', `${count(total, 'answer')} may be wrong.`, handle && 'This runs those calls, and shows what changed:'),
    command(surtune('sweep', handle, '--suspect')),
    h('div.long', null, table('Suspect answers', ['Answer', 'Given', 'Call', 'Outputs', 'Doubt'], newest.map(row))),
    newest.length < total && [note(`These are the newest ${whole(newest.length)}. This lists them all:`), command(surtune('runs', handle, '--suspect'))],
  ];
}
