// Synthetic runs over recorded code, for what a GPU cannot be made to do on demand.
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AllocKind, SyncKind } from '../../../electron/core/capture/op-details.ts';
import { OpFlag, OpKind } from '../../../electron/core/capture/ops.ts';
import { borrowModule } from '../../support/borrow-module.ts';
import { recordedCapture } from '../../support/recorded-runs.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { f32, hex, i32, Sketch, u64, type Write, words64 } from '../../support/sketch.ts';
import { check } from './checking.ts';

async function start(recording: string, withTypes = true, sketch = new Sketch()) {
  const load = await borrowModule(recordedCapture(`case-${recording}-fixed`, scratchFolder()));
  const found = async () => (await check(sketch.record())).findings.map(({ severity, rule }) => `${severity} ${rule}`);
  return { sketch, load, found, ...load(sketch, withTypes) };
}

test.for([
  ['nothing', ['warning unordered-upload']],
  ['a wait of Symscope’s own', ['warning unordered-upload']],
  ['the program’s wait', []],
  ['a gap, which may have held a wait', []],
] as const)('an upload and a launch on two streams, with %s between', async ([between, expected]) => {
  const { sketch, symbol, kernel, found } = await start('cross-stream-upload-race');
  const [control, render] = [sketch.stream(), sketch.stream()];
  const relatedOp = sketch.upload(symbol('lamp_level'), i32(9), { stream: control, flags: 0 });
  const flags = between.includes('own') ? OpFlag.ByAgent : 0;
  if (between.includes('gap')) sketch.op(OpKind.Gap, { detail: [...words64(1), ...words64(0)] });
  else if (between !== 'nothing')
    sketch.op(OpKind.Sync, { stream: control, relatedOp, flags, detail: [SyncKind.Stream] });
  sketch.launch(kernel('shine'), { stream: render });
  expect(await found()).toEqual(expected);
});

test('streams that each upload the same value do not race', async () => {
  const { sketch, symbol, kernel, found } = await start('cross-stream-upload-race');
  const shine = kernel('shine');
  for (const stream of [sketch.stream(), sketch.stream()]) {
    sketch.upload(symbol('lamp_level'), i32(9), { stream, flags: 0 });
    sketch.launch(shine, { stream });
  }
  expect(await found()).toEqual([]);
});

test.for([
  [false, ['warning wrong-copy']],
  [true, []],
] as const)('a second GPU that gets no upload; attached: %s', async ([attached, expected]) => {
  const sketch = new Sketch();
  sketch.newProcess({ attached });
  const { symbol, kernel, load } = await start('cross-stream-upload-race', true, sketch);
  sketch.upload(symbol('lamp_level'), i32(9));
  sketch.launch(kernel('shine'));
  sketch.newContext({ device: 1 });
  sketch.launch(load(sketch).kernel('shine'));
  const { findings, limits } = await check(sketch.record());
  expect(findings.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(expected);
  expect(attached ? limits.join() : findings[0]?.fix).toMatch(attached ? /already running/ : /cudaSetDevice/);
});

test('processes have their own copies, and that is no mistake', async () => {
  const { sketch, symbol, kernel, load, found } = await start('cross-stream-upload-race');
  sketch.upload(symbol('lamp_level'), i32(9));
  sketch.launch(kernel('shine'));
  sketch.newProcess();
  sketch.launch(load(sketch).kernel('shine'));
  expect(await found()).toEqual(['note read-before-upload']);
});

test.for([
  [true, []],
  [false, ['warning freed-pointer']],
] as const)('a buffer comes back at its old address; uploaded again: %s', async ([isUploaded, expected]) => {
  const { sketch, symbol, kernel, found } = await start('host-pointer-in-struct');
  const address = 0x7e00_0000_0000;
  const detail = [...words64(address), ...words64(512), AllocKind.Device];
  const [first, second] = [sketch.newId(), sketch.newId()];
  sketch.op(OpKind.Alloc, { subject: first, detail });
  sketch.upload(symbol('playlist'), u64(address, 3));
  sketch.launch(kernel('play_time'));
  sketch.op(OpKind.Free, { subject: first, detail, flags: OpFlag.HostWaits });
  sketch.op(OpKind.Alloc, { subject: second, detail });
  if (isUploaded) sketch.upload(symbol('playlist'), u64(address, 3));
  sketch.launch(kernel('play_time'));
  expect(await found()).toEqual(expected);
});

test.for([
  [true, 'warning host-pointer'],
  [false, 'note host-pointer'],
] as const)('a host pointer and no fault; the GPU reads pageable memory: %s', async ([pageableAccess, expected]) => {
  const sketch = new Sketch();
  sketch.newContext({ pageableAccess });
  const { symbol, kernel, found } = await start('host-pointer-in-struct', true, sketch);
  sketch.entity('hostMap', { process: sketch.context.process, ranges: [['0x550000000000', '0x550000100000', 'heap']] });
  sketch.upload(symbol('playlist'), u64(0x5500_0000_1000, 3));
  sketch.launch(kernel('play_time'));
  expect(await found()).toEqual([expected]);
});

test.for([
  ['floats', f32(4, 2), ['warning non-finite']],
  ['integers', i32(4, 2), []],
] as const)('without a type, the bits of a NaN among %s', async ([, before, expected]) => {
  const { sketch, symbol, kernel, found } = await start('nan-at-launch', false);
  sketch.upload(symbol('cistern'), before);
  sketch.launch(kernel('drain'), { writes: [[symbol('cistern'), i32(0x7fff_ffff), 4]] });
  expect(await found()).toEqual(expected);
});

test('without a type, a random number generator is not taken for floats that go bad', async () => {
  const { sketch, symbol, kernel, found } = await start('counter-not-reset', false);
  const inspect = kernel('inspect');
  for (let state = 1, launch = 0; launch < 3000; launch++) {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    sketch.launch(inspect, { writes: [[symbol('faulty_parts'), i32(state)]] });
  }
  expect(await found()).toEqual([]);
});

test.for([
  [7, []],
  [3, ['warning host-assignment']],
] as const)('the host mirrors its uploads in the stand-in, and uploads %i last', async ([uploaded, expected]) => {
  const { sketch, symbol, kernel, found } = await start('host-assignment');
  const metre = symbol('metre');
  sketch.entity('standIn', { symbol: metre.id, address: '0x560000000000', sizeBytes: 4, readOnly: false });
  sketch.upload(metre, i32(3));
  sketch.entity('standInBytes', { symbol: metre.id, offsetBytes: 0, bytes: '03000000', initialBytes: '00000000' });
  sketch.launch(kernel('count_beats'));
  sketch.upload(metre, i32(uploaded));
  sketch.entity('standInBytes', { symbol: metre.id, offsetBytes: 0, bytes: '07000000', initialBytes: '00000000' });
  expect(await found()).toEqual(expected);
});

test('a NaN that appears under a launch filter names the range of launches', async () => {
  const { sketch, symbol, kernel } = await start('nan-at-launch');
  const drain = kernel('drain');
  sketch.upload(symbol('cistern'), f32(4, 2));
  sketch.launch(drain, { snapshots: 'none' });
  sketch.launch(drain, { snapshots: 'none', writes: [[symbol('cistern'), f32(Number.NaN), 4]] });
  sketch.launch(drain, { snapshots: 'none' });
  sketch.launch(drain);
  expect((await check(sketch.record())).findings[0]?.message).toContain(
    'one of the launches from 1 (drain) to 3 (drain)',
  );
});

test('a refused launch is a warning, counted, and a refused query a note', async () => {
  const sketch = new Sketch();
  const fail = (call: string) =>
    sketch.entity('failure', { call, api: 'runtime', code: 9, codeName: 'cudaErrorInvalidConfiguration' });
  const [launch, query] = [fail('cudaLaunchKernel'), fail('cudaFuncSetAttribute')];
  for (const subject of [query, launch, launch, launch]) sketch.op(OpKind.Failure, { subject });
  expect((await check(sketch.record())).findings).toMatchObject([
    { rule: 'failed-call', severity: 'warning', count: 3 },
    { rule: 'failed-call', severity: 'note', count: 1 },
  ]);
});

test('a capture that is damaged anywhere, or has lost its front, gives no false finding', async () => {
  const { sketch, symbol, kernel } = await start('overwritten-before-use');
  const pack = kernel('pack');
  for (let round = 1; round <= 1000; round++) {
    sketch.upload(symbol('units_per_box'), i32(Math.imul(round, 2654435761) >>> 8));
    // Arguments that do not compress, to outgrow the least that can be kept.
    sketch.launch(pack, { payload: randomBytes(2048) });
  }
  const path = sketch.record({ flushIntervalMs: 0, launchesPerSecond: 20_000 });
  const whole = readFileSync(path);
  for (let part = 1; part < 12; part++) {
    const at = Math.floor((whole.length * part) / 12);
    writeFileSync(path, Buffer.from(whole).fill(0xaa, at, at + 8));
    expect((await check(path)).findings).toEqual([]);
  }
  const { findings, limits } = await check(
    sketch.record({ flushIntervalMs: 0, launchesPerSecond: 20_000, keepLastBytes: 2 ** 20 }),
  );
  expect(findings).toEqual([]);
  expect(limits.join()).toContain('missing');
});

test.for([
  ['new', []],
  ['old', ['warning freed-pointer']],
] as const)(
  'another stream’s later launch is the first to see an upload of the %s pointer',
  async ([kept, expected]) => {
    const { sketch, symbol, kernel, found } = await start('host-pointer-in-struct');
    const [stream, other] = [sketch.stream(), sketch.stream()];
    const [playlist, play] = [symbol('playlist'), kernel('play_time')];
    const addresses = { old: 0x7e00_0000_0000, new: 0x7e00_0000_1000 };
    const [old] = Object.values(addresses).map((address) => {
      const fields = {
        stream,
        subject: sketch.newId(),
        detail: [...words64(address), ...words64(512), AllocKind.Pooled],
      };
      sketch.op(OpKind.Alloc, fields);
      return fields;
    });
    sketch.upload(playlist, u64(addresses.old, 3), { stream });
    sketch.launch(play, { stream });

    const both = { set: play.set, flags: OpFlag.SnapshotBefore | OpFlag.SnapshotAfter };
    const upload = sketch.upload(playlist, u64(0, 0), { stream, flags: 0, snapshots: 'before' });
    sketch.op(OpKind.Free, old);
    const user = sketch.op(OpKind.Launch, { ...both, stream, subject: play.id });
    const bystander = sketch.op(OpKind.Launch, { ...both, stream: other, subject: sketch.kernel('idle').id });
    sketch.snapshot(bystander, 'before');
    sketch.write(playlist, u64(addresses[kept], 4));
    for (const op of [bystander, upload]) sketch.snapshot(op, 'after');
    for (const side of ['before', 'after'] as const) sketch.snapshot(user, side);
    expect(await found()).toEqual(expected);
  },
);

test.for([
  ['another', []],
  ['the same', ['warning stray-write']],
] as const)(
  'a later launch without snapshots, on %s stream, names a symbol that changes',
  async ([which, expected]) => {
    const sketch = new Sketch();
    const { symbol, kernel } = (
      await borrowModule(recordedCapture('scene-index_out_of_bounds-fixed', scratchFolder()))
    )(sketch);
    const [stream, other] = [sketch.stream(), sketch.stream()];
    const bin = sketch.launch(kernel('bin'), { stream, snapshots: 'before' });
    sketch.launch(kernel('readChecksum'), { stream: which === 'another' ? other : stream, snapshots: 'none' });
    sketch.write(symbol('checksum'), i32(78));
    sketch.snapshot(bin, 'after');
    const { findings } = await check(sketch.record());
    expect(findings.filter((it) => it.severity !== 'note').map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(
      expected,
    );
  },
);

test.for([
  [100, ['overrun']],
  [128, []],
] as const)(
  'rows of %i floats in a pitched buffer whose address ends in its pitch',
  async ([rowElements, expected]) => {
    const sketch = new Sketch();
    const [address, pitchBytes, widthBytes, rows] = [0x7e00_0000_0200, 512, 400, 20];
    const allocation = sketch.newId();
    const detail = [...words64(address), ...words64(pitchBytes * rows), AllocKind.Pitched, pitchBytes, widthBytes];
    sketch.op(OpKind.Alloc, { subject: allocation, detail });
    const pixels = sketch.region(pitchBytes * rows, { address: hex(address), allocation });
    const kernel = sketch.kernel('shade', undefined, {
      parameters: [
        [0, 8],
        [8, 8],
      ],
    });
    const writes: Write[] = Array.from({ length: rows }, (_, row) => [
      pixels,
      new Uint8Array(widthBytes).fill(1),
      row * rowElements * 4,
    ]);
    sketch.launch(kernel, { set: sketch.set(pixels), payload: u64(address, rowElements), writes });
    expect((await check(sketch.record())).findings.map(({ rule }) => rule)).toEqual(expected);
  },
);
