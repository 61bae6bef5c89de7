// Kernels that write past a buffer's end, or into a buffer that they were not given.
import type { OpId, SnapshotId } from '../base/ids.ts';
import { capitalised, counted } from '../base/words.ts';
import { fieldRange, TILE_BYTES } from '../capture/digest.ts';
import { LaunchDetail } from '../capture/op-details.ts';
import { isTransfer, OpKind } from '../capture/ops.ts';
import { lastTransferBefore } from '../model/transfers.ts';
import { allocationEvidence, atBuffer } from './buffer-evidence.ts';
import { ChangeWindow } from './change-window.ts';
import type { CheckedBuffer } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';
import { launchText } from './evidence.ts';
import { mayBeWrittenUnseen } from './hidden-pointers.ts';
import type { Report } from './report.ts';
import { suspectsText } from './suspects.ts';

/** Changes of one buffer that are looked into, where its writers do not account for them. */
const MAX_EXAMINED = 16;
/** The driver rounds sizes up to this, so no more lies between two neighbours. */
const GRANULE_BYTES = 512;
/** A digest covers the bytes up to the next multiple of this. */
const PADDED_BYTES = 256;
const FIX =
  "Compare the kernel's index with the number of elements before it writes, and check the size of the allocation.";

function threadsText({ run }: CheckedRun, launch: OpId, { sizeBytes, elementBytes, name }: CheckedBuffer): string {
  const op = run.reader.op(launch);
  const threads = [...LaunchDetail.grid(op), ...LaunchDetail.block(op)].reduce((product, size) => product * size);
  const size = elementBytes ? counted(Math.floor(sizeBytes / elementBytes), 'element') : counted(sizeBytes, 'byte');
  return `has ${counted(threads, 'thread')} for the ${size} of ${name}`;
}

/** A block's padding is its own only while it lives, and only if its pool has put no other block there. */
function isOwnPadding(checked: CheckedRun, buffer: CheckedBuffer, snapshot: SnapshotId): boolean {
  const { allocations } = checked.run;
  const { allocation, address, sizeBytes } = buffer;
  if (!buffer.isBlock || !allocation) return true;
  const seenBy = checked.opOfSnapshot(snapshot);
  const fromOp = allocations.lives.at(allocation.id, seenBy)?.fromOp ?? 0;
  const end = address + sizeBytes;
  const padding = { ...allocation, address: end, sizeBytes: PADDED_BYTES - (end % PADDED_BYTES) };
  return allocations
    .sharingWith(padding)
    .every(({ id }) => (allocations.lives.latestAt(id, seenBy)?.toOp ?? 0) < fromOp);
}

function firstPaddingChange(checked: CheckedRun, buffer: CheckedBuffer): SnapshotId {
  const memory = buffer.digests?.memory;
  if (!memory?.firstSnapshot) return 0;
  const changes = checked.run.reader.changeSnapshots(
    memory.id,
    memory.firstSnapshot + 1,
    undefined,
    fieldRange('paddingHash'),
  );
  for (const change of changes) {
    const reading = memory.history.readingOf(change);
    if (wasReadInSameLife(checked, buffer, reading) && isOwnPadding(checked, buffer, reading)) return reading;
  }
  return 0;
}

/** Between two lives of a block, its memory is others'. */
function wasReadInSameLife(checked: CheckedRun, buffer: CheckedBuffer, snapshot: SnapshotId): boolean {
  const { history } = buffer.digests?.memory ?? buffer;
  const life = history.block && checked.run.allocations.lives.at(history.block.id, checked.opOfSnapshot(snapshot));
  return (
    !buffer.isBlock || (life !== undefined && (history.intactSnapshotAfter(life.fromOp - 1)?.id ?? snapshot) < snapshot)
  );
}

function checkPadding(checked: CheckedRun, report: Report, buffer: CheckedBuffer): void {
  const { ops, flights } = checked.run;
  const snapshot = firstPaddingChange(checked, buffer);
  if (!snapshot) return;
  const seenBy = checked.opOfSnapshot(snapshot);
  const isSure = flights.after(seenBy) === snapshot && buffer.writers.has(ops.groupOf(seenBy));
  const launch = isSure ? seenBy : checked.lastIn([...buffer.writers], seenBy);
  const writer = isSure ? capitalised(launchText(checked, launch)) : `Work before ${checked.model.wording.op(seenBy)}`;
  report.add('overrun', `${buffer.id} end`, () => ({
    severity: isSure ? 'error' : 'warning',
    symbol: buffer.record,
    message: `${writer} wrote past the end of ${buffer.name}, into bytes that belong to no allocation.`,
    evidence: [
      launch
        ? atBuffer(checked, buffer, launch, `${launchText(checked, launch)} ${threadsText(checked, launch, buffer)}`)
        : undefined,
      allocationEvidence(checked, buffer),
    ],
    fix: FIX,
  }));
}

/** Work that was given the buffer, even through a pointer to const, may have been under way. */
function hasOwnWriter(buffer: CheckedBuffer, window: ChangeWindow): boolean {
  return window.opsIn([...buffer.writers, ...buffer.uses, ...buffer.writingTransfers]).length > 0;
}

interface Overrun {
  meant: CheckedBuffer;
  launch: OpId;
  side: 'past the end' | 'before the start';
}

/** The neighbour that one of the launches writes, if the change lies at the edge that faces it. */
function overrunOf(
  checked: CheckedRun,
  buffer: CheckedBuffer,
  snapshot: SnapshotId,
  launches: OpId[],
): Overrun | undefined {
  const extent = buffer.digests?.extentAt(snapshot);
  const end = buffer.address + buffer.sizeBytes;
  for (const launch of launches.toSorted((a, b) => b - a)) {
    const group = checked.run.ops.groupOf(launch);
    for (const meant of checked.buffers.givenTo(launch).filter(({ writers }) => writers.has(group))) {
      const isBeside = (gapBytes: number): boolean => gapBytes >= 0 && gapBytes < GRANULE_BYTES;
      if (isBeside(buffer.address - meant.address - meant.sizeBytes) && (extent?.firstByte ?? 0) === 0)
        return { meant, launch, side: 'past the end' };
      if (isBeside(meant.address - end) && (extent?.endByte ?? Infinity) > buffer.sizeBytes - TILE_BYTES)
        return { meant, launch, side: 'before the start' };
    }
  }
  return undefined;
}

function reportChange(
  checked: CheckedRun,
  report: Report,
  buffer: CheckedBuffer,
  snapshot: SnapshotId,
  window: ChangeWindow,
): void {
  const { ops } = checked.run;
  const { seenBy } = window;
  if (hasOwnWriter(buffer, window) || mayBeWrittenUnseen(checked, buffer, window.sinceOp, window.untilOp)) return;
  // Launches on other streams may lie further out.
  const launches = window.opsIn(checked.launchGroups(buffer.process)).sort((a, b) => a - b);
  const [first] = launches;
  if (!first) return;
  const sinceOp = Math.min(window.sinceOp, first - 1);
  const untilOp = Math.max(window.untilOp, (launches.at(-1) ?? 0) + 1);
  const isWider = sinceOp < window.sinceOp || untilOp > window.untilOp;
  if (isWider && mayBeWrittenUnseen(checked, buffer, sinceOp, untilOp)) return;
  const overrun = overrunOf(checked, buffer, snapshot, launches);
  const isOne = launches.length === 1 && checked.firstIn([ops.groupOf(first)], sinceOp) === first;
  const launch = overrun?.launch ?? first;
  const suspects = isOne
    ? [first]
    : [checked.firstIn(checked.launchGroups(buffer.process), sinceOp), ...launches.slice(-1)];
  const cause = overrun
    ? `That lies just ${overrun.side} of ${overrun.meant.name}, which ${isOne ? 'the kernel' : launchText(checked, launch)} writes.`
    : 'That is a write out of bounds, unless it found the address in a way that Symscope does not follow.';
  const blamed = overrun?.meant ?? buffer;
  const cameFirst = report.causeOf(blamed);
  if (cameFirst?.rule === 'overrun' && overrun && !cameFirst.message.includes(cause)) {
    report.noteCause(buffer, cameFirst);
    return;
  }
  report.add('overrun', `${blamed.id} ${buffer.id}`, () => ({
    severity: overrun || isOne ? 'warning' : 'note',
    symbol: blamed.record,
    explains: [buffer.record],
    message: `${capitalised(suspectsText(checked, suspects))} changed ${buffer.name}, which it was not given. ${cause}`,
    evidence: [
      overrun &&
        atBuffer(checked, blamed, launch, `${launchText(checked, launch)} ${threadsText(checked, launch, blamed)}`),
      atBuffer(checked, buffer, seenBy, `${buffer.name} is found changed${changedBytesText(buffer, snapshot)}`),
      allocationEvidence(checked, blamed),
    ],
    fix: FIX,
  }));
}

function changedBytesText(buffer: CheckedBuffer, snapshot: SnapshotId): string {
  const extent = buffer.digests?.extentAt(snapshot);
  return extent && extent.tileCount > 1 ? `, between its bytes ${extent.firstByte} and ${extent.endByte}` : '';
}

function checkStrayChanges(checked: CheckedRun, report: Report, buffer: CheckedBuffer): void {
  const { ops, flights } = checked.run;
  const memory = buffer.digests?.memory;
  if (!memory) return;
  const isOwn = (reading: SnapshotId): boolean => {
    const seenBy = checked.opOfSnapshot(reading);
    const group = ops.groupOf(seenBy);
    const writes =
      group.kind === OpKind.Launch ? buffer.writers.has(group) : isTransfer(group.kind) && group.subject === buffer.id;
    return writes && flights.after(seenBy) === reading;
  };
  let examined = 0;
  for (const snapshot of memory.changes) {
    if (isOwn(snapshot)) continue;
    const reading = memory.history.readingOf(snapshot);
    if (isOwn(reading) || !wasReadInSameLife(checked, buffer, reading)) continue;
    const window = ChangeWindow.of(checked, memory.history, snapshot);
    if (!window) continue;
    const lastWrite = lastTransferBefore(buffer.transfers.writes, window.seenBy);
    // An upload without snapshots shows in the next reading.
    if (lastWrite && !flights.after(lastWrite.op) && lastWrite.op > window.sinceOp) continue;
    if (++examined > MAX_EXAMINED) {
      if (!report.causeOf(buffer)) report.noteCut('overrun', buffer, `its first ${MAX_EXAMINED} unexpected changes`);
      return;
    }
    reportChange(checked, report, buffer, snapshot, window);
  }
}

export function checkBufferOverruns(checked: CheckedRun, report: Report): void {
  for (const buffer of checked.buffers.all) checkPadding(checked, report, buffer);
  for (const buffer of checked.buffers.all) checkStrayChanges(checked, report, buffer);
}
