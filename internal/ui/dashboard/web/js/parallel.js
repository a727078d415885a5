// Parallel coordinates of a study's inputs, knobs and objectives.
import { chart, colour, spansDecades } from './chart.js';
import { card, scroller } from './dom.js';
import { ends, number, withUnit } from './format.js';
import { tip, valuesOf, varies } from './tuning_charts.js';

const ticks = 4;

// scaleOf places an axis's values on whole steps from 0. Below them lies a step
// for runs with no value: a line that merely crossed the axis would suggest one.
function scaleOf(study, i) {
  const { levels, range, log: stated, role } = study.axes[i];
  const values = valuesOf(study, i);
  const absent = role === 'knob' ? 'unused' : 'none';
  const min = values.length < study.trials.length ? -1 : 0;
  if (levels) return { min, max: Math.max(levels.length - 1, 1), place: (x) => x ?? -1, label: (step) => (step < 0 ? absent : levels[step] ?? '') };
  const limits = [Math.min(...values, ...(range ?? [])), Math.max(...values, ...(range ?? []))];
  const log = (stated || role === 'objective') && spansDecades(limits);
  const whole = [...values, ...limits].every(Number.isInteger);
  const [low, high] = log ? limits.map(Math.log) : limits;
  const max = whole && !log && high - low <= 3 * ticks ? high - low : ticks;
  function label(step) {
    const x = low + ((high - low) * step) / max;
    return step < 0 ? absent : log ? number(Math.exp(x), 2) : whole ? number(x, 6) : ends(low, high, x)[2];
  }
  return { min, max, label, place: (x) => (x == null ? -1 : (max * ((log ? Math.log(x) : x) - low)) / (high - low)) };
}

export function parallelCard(study) {
  const role = (name) => [...study.axes.keys()].filter((i) => study.axes[i].role === name && varies(study, i));
  const order = [...role('input'), ...role('knob'), ...role('objective')];
  if (order.length < 2) return null;
  const scales = order.map((i) => scaleOf(study, i));
  const sign = study.axes[0].maximize ? -1 : 1;
  const valid = study.trials.filter((t) => t.status === 'ok').sort((a, b) => sign * (a.values[0] - b.values[0]));
  const top = Math.ceil(valid.length / 5);
  const series = (name, trials, shade, lineStyle) => ({
    type: 'parallel', name, color: colour(shade), lineStyle: { color: colour(shade), ...lineStyle }, inactiveOpacity: 0.04, activeOpacity: 0.9, progressive: 0,
    data: trials.map((trial) => ({ value: order.map((i, dim) => scales[dim].place(trial.values[i])), tip: tip(study, trial) })),
  });
  const faint = study.trials.length > 200 ? 0.25 : 0.6;
  const plot = chart('Parallel coordinates', {
    parallel: { left: 40, right: 80, top: 62, bottom: 14 },
    parallelAxis: scales.map(({ min, max, label }, dim) => ({
      dim, min, max, interval: 1, name: withUnit(study.axes[order[dim]]), nameGap: 14, nameTextStyle: { color: colour('text'), fontWeight: 600 },
      axisLine: { lineStyle: { color: colour('muted') } }, axisTick: { lineStyle: { color: colour('muted') } },
      axisLabel: { color: colour('text'), backgroundColor: colour('card'), padding: [1, 2], hideOverlap: true, formatter: label },
    })),
    series: [
      series('went wrong', study.trials.filter((t) => t.status !== 'ok'), 'orange', { type: 'dashed', width: 1.2, opacity: faint + 0.2 }),
      series('valid', valid.slice(top), 'grey', { width: 1, opacity: faint }),
      series('best fifth', valid.slice(0, top), 'blue', { width: 2, opacity: faint + 0.2 }),
    ],
  }, { height: 340, minWidth: 110 * order.length });
  return card({ title: 'Parallel coordinates', about: 'A line is a run. Drag along an axis to pick some out.' }, scroller('Parallel coordinates', plot));
}
