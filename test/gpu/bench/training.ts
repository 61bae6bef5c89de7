// A PyTorch step is bound by the host, and a shared host's speed can halve from one second to the next. So a bare and
// a recorded process stay alive, and take many short turns.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { programsFolder } from '../kit.ts';
import { Job } from '../live/job.ts';
import { capturePath, type Figure, figureOf, ROUNDS, recorded } from './measure.ts';

/** The capture is measured after so many, since it grows with every turn. */
const TURNS_IN_ROUND = 8;
const LEAST_TURNS = TURNS_IN_ROUND * ROUNDS;
export const WIDEST_SPREAD = 0.1;
/** How long further turns may go on, for that spread. */
const TIME_LIMIT_MS = 70_000 * ROUNDS;
/** Importing PyTorch, and compiling the adapter for it. */
const START_LIMIT_MS = 120_000;

export const RIVALS = ['anomaly mode', 'DebugMode with hashes'] as const;
type Contender = 'bare' | 'Symscope' | (typeof RIVALS)[number];

interface Measured {
  figures: Record<Contender, Figure>;
  captureBytes: number;
}

export async function measureTraining(name: string, script: string): Promise<Measured> {
  const command = ['python3', join(programsFolder, script)];
  const [bare, watched] = [new Job(command), new Job(recorded(name, command))];
  const turns: [Contender, Job, way: string, samples: number[]][] = [
    ['bare', bare, 'plain', []],
    ['Symscope', watched, 'plain', []],
    ['anomaly mode', bare, 'anomaly', []],
    ['DebugMode with hashes', bare, 'hashes', []],
  ];
  let captureBytes = 0;
  try {
    for (const [, job, way] of turns) {
      job.send(way);
      await job.answer(START_LIMIT_MS);
    }
    const endMs = performance.now() + TIME_LIMIT_MS;
    const isUnsettled = (): boolean => turns.some(([, , , samples]) => figureOf(samples).spread > WIDEST_SPREAD);
    for (let turn = 0; turn < LEAST_TURNS || (isUnsettled() && performance.now() < endMs); turn++) {
      for (const [, job, way, samples] of turns) samples.push(Number(await job.ask(way)));
      if (turn === TURNS_IN_ROUND - 1) captureBytes = statSync(capturePath(name)).size;
    }
    await Promise.all([bare.finish(), watched.finish()]);
  } finally {
    bare.kill();
    watched.kill();
  }
  const figures = turns.map(([contender, , , samples]) => [contender, figureOf(samples)]);
  return { figures: Object.fromEntries(figures) as Record<Contender, Figure>, captureBytes };
}
