// What happened long before the part of a run that is kept, and still bears on it.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AllocKind } from '../../../electron/core/capture/op-details.ts';
import { OpFlag, OpKind } from '../../../electron/core/capture/ops.ts';
import { assetsFolder } from '../../../electron/core/platform/paths.ts';
import { borrowModule } from '../../support/borrow-module.ts';
import { analyse } from '../../support/documents.ts';
import { keepEnd } from '../../support/kept-end.ts';
import { recordedCapture } from '../../support/recorded-runs.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { begin, seen } from '../../support/shown-values.ts';
import { hex, Sketch, u32, u64, words64 } from '../../support/sketch.ts';
import { check } from '../checks/checking.ts';

const ADDRESS = 0x7e00_0000_0000;
const partPath = () => join(scratchFolder(), 'part.symcap');

async function rangeOf(sketch: Sketch, firstLaunch: number) {
  const outputPath = partPath();
  await (await analyse(sketch)).export({ kind: 'capture', firstLaunch }, { outputPath });
  expect((await check(outputPath)).limits[0]).toContain(`begins at launch ${firstLaunch}`);
  return outputPath;
}

async function borrowed(recording: string) {
  const sketch = new Sketch();
  return { sketch, ...(await borrowModule(recordedCapture(recording, scratchFolder())))(sketch) };
}

function allocate(sketch: Sketch, address = ADDRESS) {
  const allocation = { subject: sketch.newId(), detail: [...words64(address), ...words64(512), AllocKind.Device] };
  sketch.op(OpKind.Alloc, allocation);
  return { id: allocation.subject, free: () => sketch.op(OpKind.Free, { ...allocation, flags: OpFlag.HostWaits }) };
}

const alarmsIn = async (path: string) =>
  (await check(path)).findings.map(({ severity, rule }) => `${severity} ${rule}`);

/** The fifth launch changes a symbol that its code does not name. */
async function changingChecksum(isExposed: boolean, snapshots: 'both' | 'none' = 'both') {
  const { sketch, symbol, kernel } = await borrowed('scene-index_out_of_bounds-fixed');
  if (isExposed) sketch.op(OpKind.AddressTaken, { subject: symbol('checksum').id });
  const bin = kernel('bin');
  for (let count = 1; count <= 4; count++) sketch.launch(bin, { writes: [[symbol('bins'), u32(count)]] });
  return { sketch, op: sketch.launch(bin, { snapshots, writes: [[symbol('checksum'), u32(78)]] }) };
}

test.each([
  [true, []],
  [false, ['stray-write']],
])('a range knows whether an address was taken before it: %s', async (isExposed, expected) => {
  const { sketch } = await changingChecksum(isExposed);
  const { findings } = await check(await rangeOf(sketch, 4));
  expect(findings).toEqual((await check(sketch.record())).findings);
  expect(findings.map(({ rule }) => rule)).toEqual(expected);
});

test('the kept end allows for an address that was taken before it', async () => {
  const observed = await changingChecksum(true);
  const [finding] = (await check(keepEnd(observed.sketch.record(), 4, partPath()))).findings;
  expect(finding).toMatchObject({
    severity: 'warning',
    message: expect.stringContaining('unless a part of the run that is missing'),
  });

  const { sketch, op } = await changingChecksum(true, 'none');
  const document = await analyse(keepEnd(sketch.record(), 4, partPath()));
  expect(await seen(document, 'checksum', op)).toBe('filtered');
});

test('a range knows of a pointer that was stored, and freed, before it', async () => {
  const { sketch, symbol, kernel } = await borrowed('case-host-pointer-in-struct-fixed');
  const allocation = allocate(sketch);
  sketch.upload(symbol('playlist'), u64(ADDRESS, 3));
  allocation.free();
  const play = kernel('play_time');
  for (let left = 6; left > 0; left--) sketch.launch(play);
  expect(await alarmsIn(await rangeOf(sketch, 6))).toEqual(['warning freed-pointer']);
});

test('a pointer that was set before the kept end is not taken for null at a fault', async () => {
  const { sketch, symbol, kernel } = await borrowed('case-pointer-written-4-bytes-fixed');
  allocate(sketch);
  sketch.upload(symbol('seat_map'), u64(ADDRESS));
  const count = kernel('count_seats');
  for (let left = 4; left > 0; left--) sketch.launch(count);
  sketch.launch(count, { snapshots: 'before' });
  const failure = {
    call: 'cudaDeviceSynchronize',
    api: 'runtime',
    code: 700,
    codeName: 'cudaErrorIllegalAddress',
  } as const;
  sketch.op(OpKind.Failure, { subject: sketch.entity('failure', failure) });
  expect(await alarmsIn(keepEnd(sketch.record(), 6, partPath()))).toEqual(['error kernel-fault']);
  expect(await alarmsIn(await rangeOf(sketch, 4))).toEqual(['error kernel-fault']);
});

test('in the kept end, a reused address names the newer buffer', async () => {
  const sketch = new Sketch();
  const kernel = sketch.kernel('_Z4stepPf', undefined, { parameters: [[0, 8]] });
  const launchOn = ({ id }: { id: number }) => {
    const set = sketch.set(sketch.region(512, { address: hex(ADDRESS), allocation: id }));
    for (let left = 2; left > 0; left--) sketch.launch(kernel, { set, payload: u64(ADDRESS) });
  };
  const first = allocate(sketch);
  launchOn(first);
  first.free();
  launchOn(allocate(sketch));
  const document = await analyse(keepEnd(sketch.record(), 6, partPath()));
  expect((await document.launch({ launch: 4 })).arguments[0]?.pointer?.text).toBe('buffer2 (512 bytes)');
});

test('a gradient keeps its name where its earlier blocks were dropped, and those are not said to be in use', async () => {
  const whole = join(assetsFolder(), 'example/train.symcap');
  const [original, kept] = await Promise.all([analyse(whole), analyse(keepEnd(whole, 270, partPath()))]);
  const expression = '2.weight.grad';
  expect(await kept.resolve({ expression })).toEqual(await original.resolve({ expression }));

  const freed = new Map((await original.buffers({ offset: 0, count: 1000 })).rows.map(({ id, freed }) => [id, freed]));
  const { rows: listed } = await kept.buffers({ offset: 0, count: 1000 });
  expect(listed.filter((it) => it.freed !== null && it.freed !== freed.get(it.id))).toEqual([]);
  expect(new Set(listed.map((it) => it.freed))).toEqual(new Set([true, false, null]));
});

test('addresses whose allocations were dropped are no sure difference', async () => {
  const keptEnd = (address: number) => {
    const sketch = new Sketch();
    const module = sketch.module({ handle: 8 });
    allocate(sketch, address);
    sketch.upload(module.symbols.handle, u64(address));
    sketch.launch(sketch.kernel('step', module));
    return analyse(keepEnd(sketch.record(), 2, partPath()), { handle: 'unsigned long long' });
  };
  expect(await (await keptEnd(ADDRESS)).compareWith(await keptEnd(ADDRESS + 2 ** 21))).toMatchObject({
    verdict: 'uncertain',
    firstDifference: null,
  });
});

test('a constant is not exact while a dropped upload on another stream may still land', async () => {
  const sketch = new Sketch();
  const module = sketch.module({ gain: { sizeBytes: 4, space: 'constant' } });
  const stream = sketch.stream();
  sketch.upload(module.symbols.gain, u32(2), { flags: 0 });
  const reader = sketch.launch(sketch.kernel('read'), { stream });
  sketch.checkpoint(module.set);
  const document = await analyse(keepEnd(sketch.record(), 1, partPath()));
  expect(await seen(document, 'gain', reader)).toMatch(/^overlapped/);
});

test('a node of a graph that was cut in two may overlap the nodes that were dropped', async () => {
  const sketch = new Sketch();
  const module = sketch.module({ value: 4 });
  const kernel = sketch.kernel('node', module);
  sketch.op(OpKind.GraphLaunch, { flags: OpFlag.BranchingGraph, detail: [2, 1] });
  const flags = OpFlag.InGraph | OpFlag.SnapshotBefore | OpFlag.SnapshotAfter;
  const [dropped, kept] = [begin(sketch, kernel, { flags }), begin(sketch, kernel, { flags })];
  for (const node of [dropped, kept]) sketch.snapshot(node, 'before');
  sketch.write(module.symbols.value, u32(1));
  for (const node of [kept, dropped]) sketch.snapshot(node, 'after');
  const document = await analyse(keepEnd(sketch.record(), 1, partPath()));
  expect(await seen(document, 'value', kept)).toMatch(/^overlapped/);
});
