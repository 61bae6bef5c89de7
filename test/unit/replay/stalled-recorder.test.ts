// The real agent records on the FAKE driver, while the recorder is stopped.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { symscope } from '../../support/command-line.ts';
import { hasFakeCuda } from '../../support/fake-cuda.ts';
import { FAKE_GPU, FAKE_REPLAYED, recordOnFake } from '../../support/fake-replays.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** The stop begins once the agent records, and lasts for the shell command. The input does not fit into the ring. */
function replayAfterStop(meanwhile: string, ...flags: string[]) {
  const awaitAgent = 'until grep -qs symscope-record /proc/$!/task/*/comm || ! kill -0 $!; do :; done';
  const script = `"$@" & ${awaitAgent}; kill -STOP $PPID; ${meanwhile}; kill -CONT $PPID; wait`;
  const command = ['sh', '-c', script, 'sh', FAKE_REPLAYED, 'large', '128'];
  const capture = recordOnFake(join(scratchFolder(), 'run.symcap'), command, ['--bytes-at', '1', ...flags]);
  return symscope(['replay', capture, '-l', '1', '--json'], { env: { ...process.env, ...FAKE_GPU } });
}

describe.skipIf(!hasFakeCuda)('a recorder that stalls', { timeout: 120_000 }, () => {
  test('is waited for where bytes were asked for', () => {
    const { stdout, stderr } = replayAfterStop('sleep 3');
    expect(stdout, stderr).not.toBe('');
    expect(JSON.parse(stdout).verdict).toBe('same');
  });

  test('is named as the cause of a refusal', () => {
    const { status, stderr } = replayAfterStop('wait', '--ring-wait', '0');
    expect([status, stderr]).toEqual([2, expect.stringMatching(/was not captured\. .*recorder.* Record it again/)]);
  });
});
