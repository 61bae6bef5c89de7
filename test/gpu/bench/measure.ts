// Times commands that print their own time for one step, taking turns so that drift hits all alike.
import { join } from 'node:path';
import { withCapture } from '../claims.ts';
import { recordingsFolder, run, symscope } from '../kit.ts';

export const ROUNDS = Number(process.env.ROUNDS ?? 5);

export interface Figure {
  median: number;
  least: number;
  most: number;
  /** The width of the median's 95% confidence interval, as a share of it. With few samples that is their range. */
  spread: number;
  count: number;
}

export function figureOf(samples: number[]): Figure {
  const sorted = [...samples].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
  // How many samples lie below the true median is binomial, whatever their distribution.
  const outside = Math.max(0, Math.floor(middle - 0.98 * Math.sqrt(sorted.length)));
  const spread = ((sorted.at(-1 - outside) as number) - (sorted[outside] as number)) / median;
  return { median, least: sorted[0] as number, most: sorted.at(-1) as number, spread, count: sorted.length };
}

export function textOf({ median, least, most, spread, count }: Figure): string {
  const digits = median < 1000 ? 2 : 0;
  return `${median.toFixed(digits)} (${least.toFixed(digits)}–${most.toFixed(digits)}), spread ${(spread * 100).toFixed(1)}% in ${count} rounds`;
}

export function report(title: string, figures: Record<string, Figure>): void {
  console.log(`\n${title}, µs: median (least–most)`);
  for (const [name, figure] of Object.entries(figures)) console.log(`  ${name.padEnd(26)}${textOf(figure)}`);
}

/** A missed limit fails the benchmark; a missed target is reported. */
export function judge(what: string, ratio: number, bounds: { target?: number; limit?: number }): void {
  const verdicts = Object.entries(bounds).map(
    ([kind, bound]) => `${kind} ${bound}: ${ratio <= bound ? 'met' : 'MISSED'}`,
  );
  console.log(`  ${what}: ${ratio.toFixed(3)}× (${verdicts.join('; ')})`);
  if (ratio > (bounds.limit ?? Number.POSITIVE_INFINITY)) process.exitCode = 1;
}

export function capturePath(name: string): string {
  return join(recordingsFolder, `bench-${name}.symcap`);
}

export function recorded(name: string, command: string[], flags: string[] = []): string[] {
  return [symscope, 'record', '--force', '--quiet', '-o', capturePath(name), ...flags, '--', ...command];
}

async function microseconds(command: string[]): Promise<number> {
  const { status, stdout, stderr } = await run(command);
  const time = Number(/^\d+\.\d+$/m.exec(stdout)?.[0]);
  if (status !== 0 || !(time > 0)) throw new Error(`${command.join(' ')} failed:\n${stdout.slice(-500)}${stderr}`);
  return time;
}

export async function interleaved<Name extends string>(
  commands: Record<Name, string[]>,
  rounds: number,
): Promise<Record<Name, Figure>> {
  const entries = Object.entries<string[]>(commands).map(([name, command]) => ({
    name,
    command,
    samples: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { command, samples } of entries) samples.push(await microseconds(command));
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, figureOf(samples)])) as Record<Name, Figure>;
}

/** A fast run proves nothing if it dropped its work. */
export function requireNoGaps(name: string, symbol?: string): Promise<void> {
  return withCapture(capturePath(name), async (document) => {
    const { gapCount, counts } = await document.summary();
    if (gapCount > 0 || counts.launches === 0)
      throw new Error(`${name}: ${gapCount} gaps, ${counts.launches} launches`);
    if (symbol === undefined) return;
    const subject = await document.resolve({ expression: symbol });
    for (let launch = 1; launch <= counts.launches; launch++) {
      const { certainty, value } = await document.wholeValue({ subject, at: { launch }, side: 'after' });
      if (certainty.level !== 'exact' || (symbol === 'counter' && Number(value) !== launch)) {
        throw new Error(`${name}: after launch ${launch}, ${symbol} is ${value}, ${certainty.level}`);
      }
    }
  });
}
