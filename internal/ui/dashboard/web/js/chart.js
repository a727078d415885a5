// Charts in the page's colours, over Apache ECharts. Labels and tips come from
// functions and DOM nodes, never from the library's HTML templates.
import { download, h } from './dom.js';
import { number } from './format.js';

const drawn = new Map(); // from a chart's element to what releases it
const handled = new Map(); // from a chart's label to its zoom, brushes and hidden series
for (const event of ['hashchange', 'controlchange']) addEventListener(event, () => handled.clear());
let pointed; // the chart under the pointer, and where
for (const event of ['hashchange', 'mousemove', 'wheel']) addEventListener(event, () => { pointed = null; }, { capture: true, passive: true });

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// hue gives the colour and the symbol of the i-th of several series.
export function hue(i) {
  const names = ['blue', 'orange', 'green', 'purple', 'sky', 'red', 'grey'];
  return { color: colour(names[i % names.length]), symbol: ['circle', 'triangle', 'rect', 'diamond'][i % 4] };
}

// chart draws an option once its element is on the page. A data item may have
// a tip, which is a list of lines, and an open function for a click. With tipsAlongX,
// the pointer need only be above or below an item of the first series.
export function chart(label, option, { height = 300, minWidth = 0, tipsAlongX = false } = {}) {
  const plot = h('div', { role: 'img', 'aria-label': label, style: { height: `${height}px`, minWidth: `${minWidth}px` } });
  let instance;
  const observer = new ResizeObserver(() => {
    if (!plot.clientWidth) return;
    if (instance) {
      instance.resize();
      return;
    }
    instance = echarts.init(plot, null, { renderer: 'svg' });
    instance.setOption({ ...common(option, tipsAlongX), ...option });
    instance.on('click', (item) => item.data?.open?.());
    keepHandling(instance, label);
  });
  observer.observe(plot);
  drawn.set(plot, () => {
    observer.disconnect();
    instance?.dispose();
  });
  const save = () => download(`${label}.svg`, 'image/svg+xml', instance.renderToSVGString());
  return h('div.chart', null, plot, h('button', { type: 'button', 'aria-label': `Save as SVG: ${label}`, onclick: save }, 'SVG'));
}

// keepHandling repeats what the user did to the chart that this one replaces, and notes what they do now.
function keepHandling(instance, label) {
  if (!handled.has(label)) handled.set(label, new Map());
  const actions = handled.get(label);
  for (const action of actions.values()) instance.dispatchAction(action, { silent: true });
  if (actions.size) instance.resize(); // only this draws a brush that no mouse made
  if (pointed?.label === label) instance.dispatchAction({ type: 'showTip', x: pointed.x, y: pointed.y });
  instance.getZr().on('mousemove', ({ offsetX, offsetY }) => { pointed = { label, x: offsetX, y: offsetY }; });
  instance.on('datazoom', ({ start, end }) => actions.set('zoom', { type: 'dataZoom', start, end }));
  instance.on('legendselectchanged', ({ name, selected }) => actions.set(`legend ${name}`, { type: selected[name] ? 'legendSelect' : 'legendUnSelect', name }));
  instance.on('axisareaselected', ({ parallelAxisId, intervals }) => actions.set(parallelAxisId, { type: 'axisAreaSelect', parallelAxisId, intervals }));
}

// releaseCharts frees those that have left the page.
export function releaseCharts() {
  for (const [plot, release] of drawn) {
    if (!plot.isConnected) {
      release();
      drawn.delete(plot);
    }
  }
}

function common({ series, parallel }, tipsAlongX) {
  const named = series.filter((s) => s.name && s.data.length)
    .map((s) => ({ name: s.name, ...(s.symbol === 'none' && { itemStyle: { opacity: 0 } }) }));
  const legend = named.length > 1;
  return {
    animation: false,
    backgroundColor: colour('card'),
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily, color: colour('muted') },
    ...(!parallel && { grid: { ...frame, top: legend ? 34 : 10 } }),
    legend: {
      show: legend, data: named, type: 'scroll', top: 0, left: 0, right: 44, padding: [4, 0], itemWidth: 18, itemHeight: 10, itemGap: 14,
      textStyle: { color: colour('muted') }, pageTextStyle: { color: colour('muted') }, pageIconColor: colour('muted'), pageIconInactiveColor: colour('line'), inactiveColor: colour('line'),
    },
    tooltip: {
      trigger: tipsAlongX ? 'axis' : 'item', confine: true, backgroundColor: colour('card'), borderColor: colour('line'), textStyle: { color: colour('text'), fontSize: 12 },
      formatter(items) {
        const tip = [items].flat()[0].data?.tip;
        return tip ? h('div', null, tip.map((line, i) => h('div', null, i ? line : h('b', null, line)))) : '';
      },
    },
  };
}

export const frame = { left: 4, right: 14, bottom: 6, outerBoundsMode: 'same', outerBoundsContain: 'all' };

// spansDecades tells whether values are better shown on a logarithmic axis.
export function spansDecades(values) {
  const known = values.filter((x) => x != null);
  return known.length > 1 && known.every((x) => x > 0) && Math.max(...known) / Math.min(...known) > 30;
}

// axis makes an axis of numbers or, with levels, of names.
export function axis(name, { log, levels, write = (x) => number(x, 8), ...rest } = {}) {
  return {
    type: levels ? 'category' : log ? 'log' : 'value', data: levels, scale: true,
    ...(log && { min: ({ min }) => 10 ** Math.floor(Math.log10(min)), max: ({ max }) => 10 ** Math.ceil(Math.log10(max)) }),
    name, nameLocation: 'middle', nameGap: 28, nameTextStyle: { color: colour('text') },
    axisLine: { show: true, onZero: false, lineStyle: { color: colour('line') } },
    axisTick: { show: false },
    axisLabel: { color: colour('muted'), hideOverlap: true, ...(levels ? { interval: 0, width: 130, overflow: 'truncate' } : { formatter: (x) => write(x) }) },
    splitLine: { show: !levels, lineStyle: { color: colour('grid') } },
    ...rest,
  };
}

export function points(name, data, color, symbol = 'circle', symbolSize = 8) {
  return { type: 'scatter', name, data, symbol, symbolSize, itemStyle: { color, opacity: 0.85 }, z: 4 };
}

export function line(name, data, color, { dashed, ...rest } = {}) {
  return {
    type: 'line', name, data, showSymbol: false, symbol: 'none', itemStyle: { color }, z: 3,
    lineStyle: { color, width: dashed ? 1.5 : 2, type: dashed ? 'dashed' : 'solid' }, ...rest,
  };
}

// band shades between the low and high values of [x, low, high] rows.
export function band(name, rows, color) {
  const outline = [...rows.map(([x, low]) => [x, low]), ...rows.map(([x, , high]) => [x, high]).reverse()];
  return {
    type: 'custom', name, data: rows, encode: { x: 0, y: [1, 2] }, silent: true, clip: true, itemStyle: { color, opacity: 0.3 },
    renderItem: ({ dataIndexInside }, api) => (dataIndexInside ? null : { type: 'polygon', shape: { points: outline.map((p) => api.coord(p)) }, style: { fill: color, opacity: 0.22 } }),
  };
}

// bars draws a histogram of items whose value is [left, right, height]. Those outside low to high are faint.
export function bars(data, low, high) {
  return {
    type: 'custom', data, encode: { x: [0, 1], y: 2 },
    renderItem({ dataIndex }, api) {
      const [left, right, height] = data[dataIndex].value;
      const [[x, y], [x2, base]] = [api.coord([left, height]), api.coord([right, 0])];
      return { type: 'rect', shape: { x, y, width: Math.max(x2 - x - 1, 1), height: base - y }, style: { fill: colour('blue'), opacity: right >= low && left <= high ? 1 : 0.35 } };
    },
  };
}

// whiskers draws a vertical bar for each [x, low, high] row.
export function whiskers(name, rows, color, { width = 1.2, opacity = 0.7 } = {}) {
  return {
    type: 'custom', name, data: rows, encode: { x: 0, y: [1, 2] }, silent: true, clip: true, itemStyle: { color, opacity },
    renderItem({ dataIndex }, api) {
      const [x, low, high] = rows[dataIndex];
      const [[x1, y1], [x2, y2]] = [api.coord([x, low]), api.coord([x, high])];
      return { type: 'line', shape: { x1, y1: y1 + 1, x2, y2: y2 - 1 }, style: { stroke: color, lineWidth: width, opacity } };
    },
  };
}

// profile draws a field, within its error bounds if it has them.
export function profile({ name, places, values, bounds }) {
  const blue = colour('blue');
  return chart(`Profile of ${name}`, {
    xAxis: axis('index in the field', { min: 0, max: places.at(-1), minInterval: 1 }),
    yAxis: axis(name),
    series: [
      line(bounds.length ? 'predicted' : name, places.map((x, i) => [x, values[i]]), blue),
      band('error bound', bounds.map((bound, i) => [places[i], values[i] - bound, values[i] + bound]), blue),
    ],
  }, { height: 260 });
}
