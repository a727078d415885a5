// Fields: a heat map with its error if they have two dimensions, and otherwise a profile.
import { axis, chart, colour, frame, profile } from './chart.js';
import { h, note } from './dom.js';
import { ends, number } from './format.js';

// Each scale changes steadily in lightness, so that it reads in grey too.
const scales = {
  values: ['#1b1f5e', '#1f6f9c', '#3fb08a', '#f5e663'],
  bounds: ['#fdf3dc', '#e69f00', '#7a2e00'],
  errors: ['#0072b2', '#f4f4f4', '#d55e00'],
};

export function fieldCharts(field) {
  const { name, grid } = field;
  if (!grid) return profile(field);
  const thinned = grid.block_rows * grid.block_columns > 1;
  return [
    h('div.grid.small', null,
      heatMap(name, grid, 'values', 'value'),
      grid.bounds && heatMap(name, grid, 'bounds', 'error bound'),
      grid.errors && heatMap(name, grid, 'errors', 'forecast less the result')),
    thinned && note(`The field has ${grid.rows} × ${grid.columns} values. Each cell shows the most extreme of ${grid.block_rows} × ${grid.block_columns}.`),
  ];
}

function heatMap(name, grid, part, title) {
  const rows = grid[part];
  const known = rows.flat().filter((x) => x != null);
  const reach = Math.max(...known.map(Math.abs));
  const [min, max] = { values: [Math.min(...known), Math.max(...known)], bounds: [0, reach], errors: [-reach, reach] }[part];
  const places = (cells, block) => cells.map((_, i) => String(i * block));
  const [down, across] = [places(rows, grid.block_rows), places(rows[0], grid.block_columns)];
  const side = (label, levels, more) => axis(label, { levels, axisLabel: { color: colour('muted'), interval: Math.floor(levels.length / 9) }, ...more });
  const cells = rows.flatMap((row, y) => row.map((value, x) => ({ value: [x, y, value], tip: [number(value, 7), `row ${down[y]}, column ${across[x]}`] })));
  return h('div.stack', null, note(title), chart(`Heat map of ${name}, ${title}`, {
    grid: { ...frame, top: 10, right: 84 },
    xAxis: side('column', across), yAxis: side('row', down, { inverse: true }),
    visualMap: {
      min, max: max > min ? max : min + 1, text: ends(min, max).reverse(), inRange: { color: scales[part] },
      right: 0, top: 'middle', itemWidth: 12, itemHeight: 170, hoverLink: false, textStyle: { color: colour('muted') },
    },
    series: [{ type: 'heatmap', data: cells, progressive: 0, emphasis: { disabled: true } }],
  }, { height: 300 }));
}
