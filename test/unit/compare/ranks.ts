import { Sketch, u32 } from '../../support/sketch.ts';

/** A synthetic capture of one rank. Its ids, the size of `share` and its number of launches all depend on the rank. */
export function rankCapture(rank: number) {
  const sketch = new Sketch();
  for (let skipped = 0; skipped < rank; skipped++) sketch.newId();
  sketch.newProcess({ rank, host: `node${rank}` });
  const module = sketch.module({ share: 4 * (rank + 1), own: { sizeBytes: 4, name: `only${rank}` } });
  const kernel = sketch.kernel('step', module);
  for (let launch = 0; launch <= rank; launch++) {
    sketch.launch(kernel, { durationNs: 1000 * (rank + 1), writes: [[module.symbols.share, u32(rank + 1)]] });
  }
  return sketch.record();
}
