import { f32, Sketch, u32, u64 } from '../../support/sketch.ts';

/** A synthetic run: an upload to `scale`, then three launches that count up and fill `grid` element by element. */
export function smallRun() {
  const sketch = new Sketch();
  const module = sketch.module({
    scale: { sizeBytes: 4, space: 'constant' },
    counter: 4,
    grid: 24,
    ignored: { sizeBytes: 4, skipped: 'filtered' },
    $str: { sizeBytes: 2, hidden: true, skipped: 'filtered' },
  });
  const { scale, counter, grid } = module.symbols;
  const parameters: [number, number][] = [
    [0, 8],
    [8, 4],
  ];
  const fill = sketch.kernel('_Z4fillPfi', module, { parameters });
  const look = sketch.kernel('_Z4lookv', module);
  sketch.upload(scale, f32(2.5));
  for (const step of [1, 2, 3]) {
    sketch.launch(fill, {
      payload: Buffer.concat([u64(grid.address + 8), u32(step)]),
      durationNs: step * 1000,
      writes: [
        [counter, u32(step)],
        [grid, f32(step + 0.5), step * 4],
      ],
    });
  }
  sketch.launch(look, { durationNs: 500 });
  return sketch;
}
