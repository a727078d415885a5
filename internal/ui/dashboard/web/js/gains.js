// What the winner owes to each knob, as runs with that knob put back have measured it.
import { axis, chart, colour } from './chart.js';
import { card, grid, table } from './dom.js';
import { number, span, times } from './format.js';

export function gainsCard({ outcome, axes }) {
  const gains = [...outcome.gains].sort((a, b) => (b.factor ?? 0) - (a.factor ?? 0));
  const valueOf = (setting, name) => setting?.knobs.find((knob) => knob.name === name)?.value ?? '–';
  const spread = ({ interval }) => (interval && interval[0] < interval[1] ? ` (${span(...interval)})` : '');
  const row = (gain) => [gain.name, `${valueOf(outcome.default, gain.name)} → ${valueOf(outcome.best, gain.name)}`, gain.factor ? times(gain.factor) + spread(gain) : '–', gain.note];
  const measured = gains.filter((gain) => gain.factor);
  return card({ title: 'Measured gains', about: `How many times worse the winner’s ${axes[0].name} is with one knob put back to its default.` },
    grid(table('Measured gains', ['Knob', 'Change', 'Gain (95% interval)', ''], gains.map(row)), measured.length > 0 && gainsChart(measured)));
}

// gainsChart draws each bar from 1, which is no gain, on a logarithmic scale.
function gainsChart(gains) {
  const rows = gains.map(({ name, factor, interval = [factor, factor] }, i) => ({ value: [i, 1, factor, ...interval], tip: [name, times(factor)] }));
  const ends = rows.flatMap(({ value }) => value.slice(1));
  return chart('Measured gains', {
    xAxis: axis('gain', { log: true, logBase: 2, min: 2 ** Math.floor(Math.log2(Math.min(...ends))), max: 2 ** Math.floor(Math.log2(Math.max(...ends)) + 1), write: (x) => `${number(x)}×` }),
    yAxis: axis('', { levels: gains.map(({ name }) => name), inverse: true }),
    series: [{
      type: 'custom', data: rows, encode: { y: 0, x: [1, 2, 3, 4] },
      renderItem({ dataIndex }, api) {
        const [[one, y], [x], [low], [high]] = rows[dataIndex].value.slice(1).map((factor) => api.coord([factor, dataIndex]));
        return {
          type: 'group',
          children: [
            { type: 'rect', shape: { x: Math.min(one, x), y: y - 9, width: Math.max(Math.abs(x - one), 1), height: 18 }, style: { fill: colour('green') } },
            { type: 'line', shape: { x1: low, y1: y, x2: high, y2: y }, style: { stroke: colour('text'), lineWidth: 1.5 } },
          ],
        };
      },
    }],
  }, { height: 70 + 30 * gains.length });
}
