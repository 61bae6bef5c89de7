import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../electron/core/capture/open-capture.ts';
import { OpKind } from '../../../electron/core/capture/ops.ts';
import { type CaptureReader, MissingDataError } from '../../../electron/core/capture/reader.ts';
import { adaptersFolder, agentProblem } from '../../../electron/core/platform/injection.ts';
import { type RecordingOptions, startRecording } from '../../../electron/core/record/recording.ts';
import { opOfLaunch, snapshotOf } from '../../support/capture-lookups.ts';
import { replayProgram, syntheticProgram } from '../../support/replay.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { Sketch, u32 } from '../../support/sketch.ts';

const PATIENTLY = { timeout: 30_000, interval: 10 };

async function start(program: string, args: string[], options: Partial<RecordingOptions> = {}) {
  const printed: string[] = [];
  const output = join(scratchFolder(), `"a" run's.symcap`);
  const stdio = { onOutput: (text: string) => printed.push(text) };
  const recording = await startRecording({ program, args, output, stdio, ...options });
  onTestFinished(async () => {
    recording.kill('SIGKILL');
    await recording.finished;
  });
  return { recording, printed: () => printed.join('') };
}

function open(path: string) {
  const capture = openCapture(path);
  onTestFinished(() => capture.close());
  return capture;
}

/** The synthetic program's counter holds the number of its latest launch. */
function counterAfter(capture: CaptureReader, launch: number) {
  const op = capture.op(opOfLaunch(capture, launch));
  const counter = capture.entities('region').find(({ context }) => context === op.context);
  const snapshot = snapshotOf(capture, op.index, 'after');
  return counter && snapshot && Buffer.from(capture.readRegion(counter.id, snapshot.index)).readUInt32LE();
}

function untilLaunches(capture: CaptureReader, count: number) {
  const lastLaunch = () => {
    capture.refresh();
    return capture.lastLaunch;
  };
  return expect.poll(lastLaunch, PATIENTLY).toBeGreaterThanOrEqual(count);
}

/** Records in another process, so that the recorder itself can be killed or limited. */
function recordElsewhere(args: string[], extraFds: number[] = []) {
  const output = join(scratchFolder(), 'run.symcap');
  const script = join(import.meta.dirname, '../../support/record-once.ts');
  const child = spawn(process.execPath, ['--import', 'tsx', script, output, ...args], {
    stdio: ['ignore', 'pipe', 'inherit', ...extraFds],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let printed = '';
  child.stdout?.on('data', (data) => {
    printed += data;
  });
  return { child, output, printed: () => printed, closed: once(child, 'close') };
}

test('records a program into a private file, with its output and exit status', async () => {
  const env = { ...process.env, A_SECRET: 'hunter2' };
  const settings = { kernel: ['a*', 'b'], timingsOnly: true, serialize: false, every: 3 };
  const { recording, printed } = await start(syntheticProgram(), ['--launches', '20000', '--exit', '3'], {
    env,
    settings,
  });
  const outcome = await recording.finished;
  const capture = open(outcome.path);

  expect(outcome).toMatchObject({
    exitCode: 3,
    exitStatus: 3,
    processes: 1,
    launches: 20000,
    saved: true,
    problem: undefined,
  });
  expect(printed()).toBe('made 20000 synthetic launches\n');
  expect(statSync(outcome.path).mode & 0o777).toBe(0o600);
  expect(capture.status()).toMatchObject({ complete: true, end: { exitCode: 3 } });
  expect(
    capture
      .status()
      .start?.settings.filter(([key]) => key !== 'cupti')
      .map((field) => field.join('=')),
  ).toEqual(['kernel=a*', 'kernel=b', 'timingsOnly=1', 'every=3']);
  expect(JSON.stringify(capture.status())).not.toContain('hunter2');
  expect([1, 8192, 8193, 20000].map((launch) => counterAfter(capture, launch))).toEqual([1, 8192, 8193, 20000]);
});

test('a raw stream plays back to the same capture', async () => {
  const rawStream = join(scratchFolder(), 'run.symraw');
  const first = await start(syntheticProgram(), ['--launches', '3000', '--change-bytes', '4096'], { rawStream });
  const original = open((await first.recording.finished).path);
  const second = await start(replayProgram(), [rawStream, '--print', 'héllo']);
  const copy = open((await second.recording.finished).path);
  const facts = (capture: CaptureReader) =>
    [1, 1500, 3000].map((op) => ({
      ...capture.op(op),
      hostNs: capture.op(op).hostNs - capture.op(1).hostNs,
      durationNs: capture.timing(op)?.durationNs,
      snapshot: snapshotOf(capture, op, 'after'),
      values: capture.entities('region').map(({ id }) => capture.readRegion(id, op + 1)),
    }));

  expect(second.printed()).toBe('héllo\nreplayed 3000 launches\n');
  expect(facts(copy)).toEqual(facts(original));
});

test('follows children into one capture, also one that outlives the program', async () => {
  const script = '"$0" --launches 500 & "$0" --launches 300 --pace 300 & "$0" --launches 200 --pace 400';
  const { recording } = await start('sh', ['-c', script, syntheticProgram()]);
  const outcome = await recording.finished;
  const capture = open(outcome.path);

  expect(outcome).toMatchObject({ processes: 3, launches: 1000, exitStatus: 0 });
  for (const op of capture.ops({ kinds: [OpKind.Launch] })) {
    expect(counterAfter(capture, op.launch)).toBe(Buffer.from(op.payload).readUInt32LE());
  }
});

test('can be read while it grows, and a killed program loses nothing that reached its rings', async () => {
  const { recording } = await start(syntheticProgram(), ['--launches', '1e9', '--pace', '2000']);
  const capture = open(recording.path);
  await untilLaunches(capture, 100);
  expect(capture.status().complete).toBe(false);
  expect(counterAfter(capture, 50)).toBe(50);
  recording.kill('SIGKILL');
  const outcome = await recording.finished;
  capture.refresh();

  expect(outcome).toMatchObject({ signal: 'SIGKILL', exitStatus: 137, launches: capture.lastLaunch });
  expect(capture.status()).toMatchObject({ complete: true, end: { signal: 'SIGKILL' } });
  expect(counterAfter(capture, capture.lastLaunch - 1)).toBe(capture.lastLaunch - 1);
});

test('sends commands to a process', async () => {
  const { recording, printed } = await start(syntheticProgram(), ['--launches', '1', '--commands', '1']);
  await expect.poll(() => recording.connectedPids(), PATIENTLY).toEqual([recording.pid]);

  expect(recording.sendCommand(process.pid, { do: 'pause' })).toBe(false);
  expect(recording.sendCommand(recording.pid, { do: 'pause', kernel: ['a=b', 'c'] })).toBe(true);
  await recording.finished;
  expect(printed()).toContain('command do=pause;kernel=a=b;kernel=c;\n');
});

test('stopping completes the capture and leaves the program running', async () => {
  const { recording } = await start(syntheticProgram(), ['--launches', '1e9', '--pace', '1000']);
  onTestFinished(() => void process.kill(recording.pid, 'SIGKILL'));
  await untilLaunches(open(recording.path), 10);
  recording.stop();
  const outcome = await recording.finished;

  expect([outcome.exitCode, outcome.signal]).toEqual([undefined, undefined]);
  expect(process.kill(recording.pid, 0)).toBe(true);
  expect(open(outcome.path).status().complete).toBe(true);
});

test('--keep-last bounds the file, and keeps true launch numbers and whole values', async () => {
  const args = ['--launches', '6000', '--pace', '6000', '--grid-bytes', '300000', '--change-bytes', '1024'];
  const rawStream = join(scratchFolder(), 'run.symraw');
  const keepLastBytes = 2 ** 20;
  const { recording } = await start(syntheticProgram(), args, { keepLastBytes, rawStream });
  const live = open(recording.path);
  await untilLaunches(live, 6000);
  const outcome = await recording.finished;
  const kept = open(outcome.path);
  const whole = open((await (await start(replayProgram(), [rawStream])).recording.finished).path);
  const grid = kept.entities('region')[1]?.id ?? 0;
  live.refresh();

  expect(readdirSync(dirname(outcome.path))).toHaveLength(1);
  expect(whole.status().sizeBytes).toBeGreaterThan(4 * keepLastBytes);
  expect(outcome.sizeBytes).toBeGreaterThan(keepLastBytes / 2);
  expect(outcome.sizeBytes).toBeLessThan(2 * keepLastBytes);
  expect(kept.firstLaunch).toBeGreaterThan(3000);
  expect(kept.status()).toMatchObject({ complete: true, damage: [], dropped: { launches: kept.firstLaunch - 1 } });
  expect(counterAfter(kept, kept.firstLaunch)).toBe(kept.firstLaunch);
  for (const snapshot of [kept.firstSnapshot, kept.firstSnapshot + 100, kept.lastSnapshot]) {
    expect(Buffer.compare(kept.readRegion(grid, snapshot), whole.readRegion(grid, snapshot))).toBe(0);
  }
  expect(kept.previousChange(grid, kept.firstSnapshot + 2)).toBe(kept.firstSnapshot + 1);
  expect(() => kept.readRegion(grid, kept.firstSnapshot - 1)).toThrow(MissingDataError);
  expect(() => kept.op(1)).toThrow(/Operation 1 was dropped by --keep-last/);
  expect([live.firstLaunch, live.allEntities()]).toEqual([kept.firstLaunch, kept.allEntities()]);
});

test('--keep-last keeps the launches that were queued long before their values came', () => {
  const sketch = new Sketch();
  const module = sketch.module({ noise: 50_000 });
  const { noise } = module.symbols;
  const ops = Array.from({ length: 60 }, () => sketch.op(OpKind.Launch, { set: module.set, payload: u32(7) }));
  sketch.timing(60, 123);
  for (const op of ops) {
    sketch.write(noise, Buffer.concat([u32(op), randomBytes(49_000)]));
    sketch.snapshot(op, 'after');
  }
  const kept = sketch.open({ keepLastBytes: 2 ** 20 });

  expect(kept.firstLaunch).toBeGreaterThan(20);
  expect(kept.firstLaunch).toBeLessThan(55);
  for (const op of ops.slice(kept.firstLaunch - 1)) {
    expect(kept.op(op)).toMatchObject({ launch: op, payload: u32(7) });
    expect(kept.readRegion(noise.id, snapshotOf(kept, op, 'after')?.index ?? 0, 0, 4)).toEqual(u32(op));
  }
  expect(kept.timing(60)?.durationNs).toBe(123);
  expect(() => kept.snapshot(kept.firstSnapshot - 1)).toThrow(MissingDataError);
});

test('passes on notices once each, and says when a process sends nonsense', async () => {
  const sketch = new Sketch();
  const notice = { process: sketch.context.process, code: 'cuptiTaken', message: 'Another profiler holds CUPTI.' };
  sketch.entity('notice', notice);
  sketch.entity('notice', notice);
  sketch.launch(sketch.kernel('fine'));
  sketch.raw.hostRecord(sketch.context.process, 99, u32(0));
  const heard: string[] = [];
  const { recording } = await start(replayProgram(), [sketch.saveStream()], {
    onNotice: ({ code }) => heard.push(code),
  });

  expect(await recording.finished).toMatchObject({
    launches: 1,
    exitStatus: 0,
    notices: [{ message: notice.message }, {}],
  });
  expect(heard).toEqual(['cuptiTaken', 'badStream']);
});

test('a program that never connects gets its arguments untouched, an explanation and no file', async () => {
  const cwd = scratchFolder();
  const { recording, printed } = await start('sh', ['-c', 'printf "%s|" "$PWD" "$@" >&2', 'sh', '$HOME *', ''], {
    cwd,
  });
  const outcome = await recording.finished;

  expect(printed()).toBe(`${cwd}|$HOME *||`);
  expect(outcome).toMatchObject({ saved: false, processes: 0, exitStatus: 0 });
  expect(outcome.problem?.code).toMatch(/^(agentNotBuilt|noDriver|noGpu|neverUsedCuda)$/);
  expect(existsSync(outcome.path)).toBe(false);
});

test('refuses what cannot be run or written, and replaces a file only when asked', async () => {
  const folder = scratchFolder();
  const output = join(folder, 'old.symcap');
  writeFileSync(output, 'precious', { mode: 0o644 });
  writeFileSync(join(folder, 'script'), '#!/no/such/interpreter\n', { mode: 0o755 });

  await expect(start('no-such-program', [], { output, overwrite: true })).rejects.toThrow(/no program named/);
  await expect(start('true', [], { output })).rejects.toThrow(/exists already/);
  await expect(start('true', [], { output: join(folder, 'new'), rawStream: output })).rejects.toThrow(/exists already/);
  await expect(start('true', [], { output: join(folder, 'a/b') })).rejects.toThrow(/there is no folder/);
  await expect(start('true', [], { output: folder, overwrite: true })).rejects.toThrow(/is a folder/);
  await expect(start('true', [], { cwd: join(folder, 'a') })).rejects.toThrow(/no folder/);
  await expect(start('./script', [], { cwd: folder, output: join(folder, 'new') })).rejects.toThrow(/interpreter/);
  expect(readFileSync(output, 'utf8')).toBe('precious');
  expect(readdirSync(folder).sort()).toEqual(['old.symcap', 'script']);

  await (await start(syntheticProgram(), [], { output, overwrite: true })).recording.finished;
  expect([open(output).lastLaunch, statSync(output).mode & 0o777]).toEqual([1000, 0o600]);
});

test('when the recorder is killed, the program finishes and the capture opens as incomplete', async () => {
  const run = recordElsewhere([syntheticProgram(), '--launches', '2000', '--pace', '1000']);
  await expect.poll(() => statSync(run.output, { throwIfNoEntry: false })?.size ?? 0, PATIENTLY).toBeGreaterThan(16);
  await untilLaunches(open(run.output), 100);
  run.child.kill('SIGKILL');
  await run.closed;
  const capture = open(run.output);

  expect(run.printed()).toBe('made 2000 synthetic launches\n');
  expect(capture.status()).toMatchObject({ complete: false, damage: [] });
  expect(counterAfter(capture, 50)).toBe(50);
});

test('when the file cannot grow, the program runs on and what was written opens', async () => {
  const script = 'prlimit --pid $PPID --fsize=300000 && exec "$0" --launches 3000 --pace 6000 --change-bytes 512';
  const run = recordElsewhere(['sh', '-c', script, syntheticProgram()]);
  await run.closed;
  const capture = open(run.output);

  expect(run.printed()).toMatch(/^made 3000 synthetic launches\n.*"exitStatus":0.*"code":"writeFailed"/);
  expect(capture.status()).toMatchObject({ complete: false, damage: [] });
  expect(capture.lastLaunch).toBeGreaterThan(0);
});

test('passes on signals and inherited descriptors, and none of its own', async () => {
  const extra = join(scratchFolder(), 'extra');
  writeFileSync(extra, 'from descriptor 3\n');
  const fd = openSync(extra, 'r');
  const script =
    'trap "exit 7" TERM; ls -l /proc/$$/fd | grep -cE "symcap|memfd|anon_inode"; cat <&3; while sleep 0.05; do :; done';
  const run = recordElsewhere(['sh', '-c', script], [fd]);
  closeSync(fd);
  await expect.poll(run.printed, PATIENTLY).toBe('0\nfrom descriptor 3\n');
  run.child.kill('SIGTERM');
  await run.closed;

  expect(run.printed()).toContain('"exitStatus":7');
});

test.skipIf(agentProblem()).for([
  [{}, true],
  [{ timingsOnly: true }, true],
  [{ symbolsOnly: true }, false],
  [{ symbolsOnly: true, operation: 'aten::log' }, true],
  [{ symbolsOnly: true, sourceFile: 'train.py' }, true],
  [{ symbolsOnly: true, range: 'step 5' }, true],
] as const)('with the settings %j, Python gets the adapters: %s', async ([settings, getsThem]) => {
  const env = { ...process.env, PYTHONPATH: '/own' };
  const { recording, printed } = await start('printenv', ['PYTHONPATH'], { settings, env });
  await recording.finished;
  expect(printed()).toBe(getsThem ? `${adaptersFolder()}:/own\n` : '/own\n');
});
