// Programs in which each stream works on a buffer of its own, on a made-up GPU that interleaves their snapshots. A change
// then often lands in the snapshot of another stream.
import { DIGEST_BYTES, DIGEST_FIELDS } from '../../electron/core/capture/digest.ts';
import { AllocKind, MemoryKind, SyncKind } from '../../electron/core/capture/op-details.ts';
import { OpFlag, OpKind } from '../../electron/core/capture/ops.ts';
import { hex, Sketch, u64, words64 } from './sketch.ts';

export const OWNERS = [0, 1, 2];
export const SIZE_BYTES = 512;
const FLOAT32_WAS_READ = 0x101;
const BOTH = OpFlag.SnapshotBefore | OpFlag.SnapshotAfter;

export interface Step {
  /** `wide` also reads the other streams' buffers, as a launch does its neighbours. */
  call: 'launch' | 'chained' | 'wide' | 'upload' | 'unseenUpload' | 'sync';
  owner: number;
}

function digestOf({ version, nans }: { version: number; nans: number }) {
  const fields = { hash: version, form: FLOAT32_WAS_READ, nans, invertedFirstNonFinite: nans && 2n ** 64n - 1n };
  return u64(...DIGEST_FIELDS.map((field) => fields[field as keyof typeof fields] ?? 0));
}

function newBuffer(sketch: Sketch, owner: number) {
  const address = 0x7e00_0000_0000 + owner * SIZE_BYTES;
  const [allocation, id, digestId] = [sketch.newId(), sketch.newId(), sketch.newId()];
  const detail = [...words64(address), ...words64(SIZE_BYTES), AllocKind.Device];
  sketch.op(OpKind.Alloc, { subject: allocation, detail });
  sketch.region(SIZE_BYTES, { id, digest: digestId, allocation, address: hex(address), skipped: 'digestOnly' });
  const digest = sketch.region(DIGEST_BYTES, { id: digestId, kind: 'digest', buffer: id });
  const queue: (() => void)[] = [];
  return { id, address, digest, stream: sketch.stream(), queue, version: 1, nans: 0, told: 0, chain: 0 };
}

/** The step with the index `spoiler`, if it is a launch, leaves a NaN for good, or writes a buffer that no step has. */
export function interleave(steps: Step[], rolls: number[], spoiler: number, mistake: 'nan' | 'stray') {
  const sketch = new Sketch();
  const kernel = sketch.kernel('_Z4stepPf', undefined, { parameters: [[0, 8]] });
  const buffers = OWNERS.map((owner) => newBuffer(sketch, owner));
  const victim = newBuffer(sketch, 2 * OWNERS.length);
  const all = [...buffers, victim];
  /** For each buffer and hash, the op that left it. */
  const writers = new Map<string, number>();
  let [rolled, launches] = [0, 0];
  let spoiled: { owner: number; launch: number } | undefined;

  const roll = (sides: number) => (rolls[rolled++ % rolls.length] ?? 0) % sides;
  const advance = () => {
    const busy = all.filter(({ queue }) => queue.length > 0);
    busy[roll(busy.length || 1)]?.queue.shift()?.();
  };
  const read = (buffer: (typeof buffers)[number]) => () => {
    if (buffer.told !== buffer.version) sketch.write(buffer.digest, digestOf(buffer));
    buffer.told = buffer.version;
  };
  const snapshot = (op: number, side: 'before' | 'after', covered: typeof buffers) => {
    let startedAt = 0;
    const begin = () => {
      startedAt = sketch.position();
    };
    return [begin, ...covered.map(read), () => void sketch.snapshot(op, side, { startedAt })];
  };

  const issue = ({ call, owner }: Step, isSpoiler: boolean) => {
    const own = all[owner] as (typeof buffers)[number];
    const { stream, queue } = own;
    if (call === 'sync') {
      while (queue.length > 0) advance();
      sketch.op(OpKind.Sync, { stream, detail: [SyncKind.Stream] });
      return;
    }
    const covered = call === 'wide' ? all : [own];
    const unwritten = covered.flatMap((it) => (it === own ? [] : it.digest.id));
    const set = sketch.entity('set', { regions: covered.map(({ digest }) => digest.id), unwritten });
    const isUpload = call === 'upload' || call === 'unseenUpload';
    if (isUpload && spoiled?.owner === owner) return;
    const relatedOp = call === 'chained' ? own.chain : 0;
    const flags = call === 'unseenUpload' ? OpFlag.Unobserved : relatedOp ? OpFlag.SnapshotAfter : BOTH;
    const copy = [...[own.address, 0x5500_0000_1000, SIZE_BYTES].flatMap(words64), MemoryKind.Device, MemoryKind.Host];
    const op = isUpload
      ? sketch.op(OpKind.Copy, { stream, set, subject: own.id, flags: flags | OpFlag.WritesSubject, detail: copy })
      : sketch.op(OpKind.Launch, { stream, set, subject: kernel.id, flags, relatedOp, payload: u64(own.address) });
    launches += Number(!isUpload);
    if (isSpoiler && !isUpload) spoiled = { owner, launch: launches };
    const write = () => {
      writers.set(`${owner} ${++own.version}`, op);
      if (!isSpoiler || isUpload) return;
      if (mistake === 'nan') own.nans = 1;
      else victim.version++;
    };
    if (flags & OpFlag.SnapshotBefore) queue.push(...snapshot(op, 'before', covered));
    queue.push(write, ...(flags & OpFlag.SnapshotAfter ? snapshot(op, 'after', covered) : []));
    own.chain = flags & OpFlag.SnapshotAfter ? op : 0;
  };

  for (const owner of all.keys()) issue({ call: 'upload', owner }, false);
  for (const owner of all.keys()) issue({ call: 'sync', owner }, false);
  steps.forEach((step, at) => {
    issue(step, at === spoiler);
    for (let left = roll(8); left > 0; left--) advance();
  });
  for (const owner of OWNERS) issue({ call: 'sync', owner }, false);
  for (const buffer of all) read(buffer)();
  sketch.checkpoint(sketch.set(...all.map(({ digest }) => digest)));
  return { sketch, spoiled, writers };
}
