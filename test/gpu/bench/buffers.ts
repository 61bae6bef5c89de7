// The cost of the default recording, on programs that keep their data in buffers.
import { statSync } from 'node:fs';
import { withCapture } from '../claims.ts';
import { capturePath, type Figure, interleaved, judge, ROUNDS, recorded, report, requireNoGaps } from './measure.ts';
import { measureTraining, RIVALS, WIDEST_SPREAD } from './training.ts';

const SIMULATIONS = {
  jacobi: 'A step of 2-D Jacobi on 16 MiB grids',
  stencil: 'A step of a 3-D stencil with 1.5 GiB of arguments',
  lu: 'Blocked LU in one 64 MiB buffer',
  borders: 'Two short kernels on 8 MiB grids, one of them on the borders',
};
const TRAININGS = {
  resnet: 'A ResNet-18 training step, batch 32',
  transformer: 'A 12-layer transformer step, bf16, 8 x 1024 tokens',
};
const MAX_CAPTURE_BYTES = 100 * 2 ** 20;

const ratios: number[] = [];

function kernelTimeNs(name: string): Promise<number> {
  return withCapture(capturePath(name), async (document) => {
    const { kernels } = await document.profile({ count: 10_000 });
    return kernels.reduce((sum, { totalNs }) => sum + totalNs, 0);
  });
}

/** Gives the ratio. */
async function judgeCost(
  name: string,
  title: string,
  figures: Record<'bare' | 'Symscope', Figure>,
  captureBytes = statSync(capturePath(name)).size,
): Promise<number> {
  await requireNoGaps(name);
  report(title, figures);
  const ratio = figures.Symscope.median / figures.bare.median;
  ratios.push(ratio);
  judge('against bare', ratio, { target: 3.5 });
  judge('capture against 100 MiB', captureBytes / MAX_CAPTURE_BYTES, { target: 1 });
  return ratio;
}

async function simulation(name: string, title: string): Promise<void> {
  const command = ['./simulations', name];
  await judgeCost(name, title, await interleaved({ bare: command, Symscope: recorded(name, command) }, ROUNDS));
  await interleaved({ timings: recorded('timings', command, ['--timings-only']) }, 1);
  const durations = (await kernelTimeNs(name)) / (await kernelTimeNs('timings'));
  console.log(`  reported durations against timings only: ${durations.toFixed(3)}×`);
}

async function training(name: string, title: string): Promise<void> {
  const { figures, captureBytes } = await measureTraining(name, `${name}.py`);
  judge('against bare, as a PyTorch step', await judgeCost(name, title, figures, captureBytes), { target: 1.8 });
  for (const rival of RIVALS) {
    judge(`against ${rival}`, figures.Symscope.median / figures[rival].median, { target: 0.5 });
  }
  judge('widest spread', Math.max(...Object.values(figures).map(({ spread }) => spread)), { target: WIDEST_SPREAD });
}

async function oneDigest(): Promise<void> {
  const commands = {
    'device-to-device copy': ['./simulations', 'deviceCopy'],
    'launch and digest': recorded('digest', ['./simulations', 'touch']),
  };
  const figures = await interleaved(commands, ROUNDS);
  await requireNoGaps('digest');
  report('A digest of 256 MiB', figures);
  const ratio = figures['launch and digest'].median / figures['device-to-device copy'].median;
  judge('against the copy', ratio, { target: 0.6 });
}

export const BUFFER_WORKLOADS: Record<string, () => Promise<void>> = {
  digest: oneDigest,
  ...Object.fromEntries(Object.entries(SIMULATIONS).map(([name, title]) => [name, () => simulation(name, title)])),
  ...Object.fromEntries(Object.entries(TRAININGS).map(([name, title]) => [name, () => training(name, title)])),
};

/** Only once all the programs have run. */
export function judgeTogether(): void {
  if (ratios.length < Object.keys({ ...SIMULATIONS, ...TRAININGS }).length) return;
  console.log('\nThe programs with buffers');
  const mean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
  judge('geometric mean', mean, { target: 1.6, limit: 2.2 });
}
