// Sliders over the inputs. The server's own gate judges each position, so what
// is shown is what a call would get.
import { axis, band, chart, colour, line, points, releaseCharts } from './chart.js';
import { callout, card, command, fill, h, note } from './dom.js';
import { dozen } from './dozen.js';
import { number, sentence, within } from './format.js';
import { fieldCharts } from './heatmap.js';
import { param, remember, route } from './route.js';
import { load } from './source.js';

const steps = 200;
let panel; // outlives redraws of the page, so that a slider is never replaced under the hand

// A file that an input names may change while the rest of the page does not.
addEventListener('poll', () => panel?.element.isConnected && panel.ask());

export function whatIfCard(app) {
  if (panel?.app !== app || !panel.element.isConnected) panel = newPanel(app);
  panel.follow();
  return panel.element;
}

function newPanel(app) {
  const [controls, verdict, charts] = [h('div.stack'), h('div.stack', { id: 'verdict', role: 'status' }), h('div.stack')];
  let typed, along, dials, shape, shown, asking = false, again = false;

  // follow takes the inputs from the address.
  function follow() {
    typed = new Map([...route().params].filter(([name]) => name.startsWith('in.')));
    along = param('along');
    shown = '';
    ask();
  }

  // One request is in flight at a time, and the last position is always asked for.
  async function ask() {
    again = asking;
    if (asking) return;
    asking = true;
    try {
      const view = await load('whatif', [['app', app], ['build', param('build')], ...typed]);
      if (JSON.stringify(view) !== shown) show(view);
    } catch (error) {
      shown = '';
      fill(verdict, callout('bad', 'No prediction.', sentence(error.message.trim())));
      fill(charts);
    }
    asking = false;
    if (again) ask();
  }

  function move(name, value, settled) {
    typed.set(`in.${name}`, value);
    along = name;
    if (settled) remember({ [`in.${name}`]: value, along });
    ask();
  }

  function showDials(all) {
    const ranges = JSON.stringify(all.map(({ name, smooth, integer, log, min, max }) => [name, smooth, integer, log, min, max]));
    if (ranges !== shape) {
      shape = ranges;
      dials = all.map((dial) => (dial.smooth ? slider : menu)(dial, move));
      const key = (kind, text) => h('span', null, h(`i.${kind}`), text);
      fill(controls, dials.map((dial) => dial.element), all.some((d) => d.smooth) && h('div.legend', null, key('answers', 'would be answered'), key('refuses', 'would not')));
    }
    // While a later position waits its turn, the dials are ahead of this view.
    dials.forEach((dial, i) => dial.update(all[i], again));
  }

  function show(view) {
    shown = again ? '' : JSON.stringify(view);
    showDials(view.dials);
    const problems = view.dials.filter((dial) => dial.problem).map((dial) => callout('bad', `${dial.name}:`, `${dial.problem}, so ${dial.value} is shown.`));
    fill(verdict, problems, verdictOf(view), command(view.call));
    const smooth = view.dials.filter((dial) => dial.smooth);
    const dial = smooth.find(({ name }) => name === along) ?? smooth[0];
    const [outputs, more] = dozen('outputs', [...view.outputs.entries()]);
    fill(charts, more && h('div.bar', null, more), h('div.grid.small', null, outputs.map(([i, output]) => prediction(output, i, dial))));
    releaseCharts();
  }

  const element = card({ title: 'What if', about: 'Move an input to see the prediction, its error bound, and where the gate would refuse.' },
    h('div.whatif', null, h('div.stack', null, controls, verdict), charts));
  return { app, element, ask, follow };
}

function verdictOf({ answer, forbidden, reason }) {
  if (answer) return callout('good', 'Would be answered,', 'unless drawn for an audit.');
  return forbidden ? callout('bad', 'Would be refused.', sentence(reason)) : callout('warn', 'Would be run.', sentence(reason));
}

function slider({ name, min, max, log, integer, value }, move) {
  const [warp, unwarp] = log ? [Math.log, Math.exp] : [(x) => x, (x) => x];
  const last = integer && !log ? Math.min(max - min, steps) : steps;
  const place = (x) => (last * (warp(Math.max(x, min)) - warp(min))) / (warp(max) - warp(min));
  function valueAt(step) {
    const x = unwarp(warp(min) + (step / last) * (warp(max) - warp(min)));
    const digits = log ? 4 : Math.ceil(Math.log10(Math.max(Math.abs(min), Math.abs(max)) / (max - min))) + 4;
    return Math.min(Math.max(integer ? Math.round(x) : Number(x.toPrecision(Math.min(digits, 15))), min), max);
  }
  function set(x, settled) {
    exact.value = held = String(x);
    range.setAttribute('aria-valuetext', x);
    move(name, String(x), settled);
  }
  const slid = (event) => set(valueAt(Number(range.value)), event.type === 'change');
  function entered() {
    if (exact.value === '') return;
    range.value = place(Number(exact.value));
    set(exact.value, true);
  }
  let held = value; // by the box, unless the user is typing in it
  const range = h('input', { type: 'range', id: `dial-${name}`, min: 0, max: last, value: place(Number(value)), 'aria-valuetext': value, oninput: slid, onchange: slid });
  const exact = h('input', { type: 'number', id: `exact-${name}`, value, step: integer ? 1 : 'any', 'aria-label': `${name}, exactly`, onchange: entered });
  const strip = h('div.strip', { role: 'img' });
  return {
    element: h('div.dial', null, h('div.bar', null, h('label.grow', { for: range.id }, h('b', null, name)), exact), range, strip,
      h('div.ends', null, h('span', null, number(min, 13)), log && h('span', null, 'logarithmic'), h('span', null, number(max, 13)))),
    update({ stops, value: judged, problem }, behind) {
      if (!behind && !problem && judged !== held) {
        exact.value = held = judged;
        range.value = place(Number(judged));
        range.setAttribute('aria-valuetext', judged);
      }
      strip.setAttribute('aria-label', `The gate would refuse at ${stops.filter((s) => s.refusal).length} of ${stops.length} values of ${name}`);
      fill(strip, stops.map((stop) => h(stop.refusal ? 'i.refuses' : 'i.answers', { title: `${name}=${stop.value}: ${stop.refusal || 'answered'}` })));
    },
  };
}

function menu({ name }, move) {
  const list = h('select', { id: `dial-${name}`, onchange: () => move(name, list.value, true) });
  return {
    element: h('div.dial', null, h('label', { for: list.id }, h('b', null, name)), list),
    update({ stops, value }) {
      fill(list, stops.map((stop) => h('option', { value: stop.value, selected: stop.value === value }, stop.label, stop.refusal && ` (${stop.refusal})`)));
    },
  };
}

function prediction(output, i, dial) {
  const { name, values, bounds, tolerance } = output;
  const field = values.length > 1;
  const figure = field ? `within ± ${number(Math.max(...bounds), 2)}` : values.length ? `= ${within(values[0], bounds[0])}` : 'has no prediction here';
  return h('div.stack', null,
    h('div', null, h('b.prediction', null, `${name} ${figure}`), note(`tolerance ${tolerance}`)),
    field ? fieldCharts(output) : dial && slice(output, i, dial));
}

// slice draws one output along one dial, with the other inputs held.
function slice({ name, values }, i, { name: input, stops, log, min, max, value }) {
  const known = stops.filter((stop) => stop.means[i] != null).map((stop) => ({ x: Number(stop.value), mean: stop.means[i], bound: stop.bounds[i] }));
  const edge = (a, b) => (Number((stops[a] ?? stops[b]).value) + Number((stops[b] ?? stops[a]).value)) / 2;
  const refused = [];
  stops.forEach((stop, k) => {
    if (stop.refusal && stops[k - 1]?.refusal) refused.at(-1)[1].xAxis = edge(k, k + 1);
    else if (stop.refusal) refused.push([{ xAxis: edge(k - 1, k) }, { xAxis: edge(k, k + 1) }]);
  });
  const blue = colour('blue');
  return known.length > 0 && chart(`${name} along ${input}`, {
    xAxis: axis(input, { log, min, max }), yAxis: axis(name),
    series: [
      line('predicted', known.map((p) => [p.x, p.mean]), blue, { markArea: { silent: true, itemStyle: { color: colour('orange'), opacity: 0.18 }, data: refused } }),
      band('error bound', known.filter((p) => p.bound != null).map((p) => [p.x, p.mean - p.bound, p.mean + p.bound]), blue),
      { type: 'bar', name: 'not answered', data: refused.length ? [null] : [], itemStyle: { color: colour('orange'), opacity: 0.3 } },
      points('', values.map((y) => [Number(value), y]), colour('text'), 'circle', 10),
    ],
  }, { height: 260 });
}
