// Many outputs are drawn a dozen at a time.
import { select } from './dom.js';
import { change, param } from './route.js';

const size = 12;

// dozen gives the outputs that the address chooses under id, and a menu if there are more.
export function dozen(id, outputs) {
  const starts = [...outputs.keys()].filter((i) => i % size === 0);
  const start = starts.find((i) => String(i) === param(id)) ?? 0;
  const options = starts.map((i) => [i, `${i + 1} to ${Math.min(i + size, outputs.length)} of ${outputs.length}`]);
  return [outputs.slice(start, start + size), starts.length > 1 && select(id, 'Outputs', options, start, (i) => change({ [id]: i }))];
}
