import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { checkRecorded, type Tally } from './claims.ts';
import { once, type Recorded, record, run } from './kit.ts';

interface Options {
  flags?: string[];
  env?: NodeJS.ProcessEnv;
  /** Skips the run without Symscope, for a program that is slow to start and checks its own result. */
  withoutBareRun?: boolean;
}

/** Records the program, and checks its output and status against a bare run, and the capture against its claims. */
export async function prove(
  test: TestContext,
  name: string,
  command: string[],
  { flags, env, withoutBareRun }: Options = {},
): Promise<Recorded & { tally: Tally }> {
  const [recorded, bare] = await Promise.all([
    record(name, command, flags, env),
    withoutBareRun ? undefined : once(`${name}.bare`, () => run(command, env)),
  ]);
  assert.equal(recorded.status, bare?.status ?? 0, recorded.stderr);
  assert.notEqual(recorded.stdout, '', recorded.stderr);
  if (bare) assert.equal(recorded.stdout, bare.stdout);
  const tally = await checkRecorded(recorded);
  test.diagnostic(`${name}: ${JSON.stringify(tally)}`);
  return { ...recorded, tally };
}
