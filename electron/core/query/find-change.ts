// The next and previous op that changed a value.
import type { ChangeLocation } from '../../api/index.ts';
import { readSelection, type Selection, selectionExtent } from '../types/index.ts';
import type { CaptureView } from './capture-view.ts';
import { isContiguous } from './packed-side.ts';
import type { RegionHistory } from './region-history.ts';
import type { Located } from './target.ts';
import { capitalised } from './wording.ts';

export async function findChange(
  view: CaptureView,
  { holder, baseBytes, reading }: Located,
  selection: Selection,
  op: number | undefined,
  direction: 'next' | 'previous',
): Promise<ChangeLocation | null> {
  const { reader } = view.run;
  const region = holder && reader.entity('region', holder.id);
  const extent = selectionExtent(selection);
  if (!region || extent.sizeBytes === 0) return null;
  const history = view.values.history(region);
  const range = { offset: baseBytes + extent.offsetBytes, length: extent.sizeBytes };
  const isForward = direction === 'next';
  const advance = (step: number): number =>
    isForward ? reader.nextChange(region.id, step, range) : reader.previousChange(region.id, step, range);
  const bytesAt = (step: number): Promise<Uint8Array> =>
    readSelection(selection, (offset, size) => reader.readRegion(region.id, step, baseBytes + offset, size));

  let here = isForward ? 0 : reader.lastStep;
  if (op !== undefined) here = reading.stored?.step ?? lastStepBefore(history, op);
  for (let step = advance(isForward ? here : here + 1); step !== 0; step = advance(step)) {
    // The change may lie between the selected elements.
    if (!isContiguous(selection) && Buffer.compare(await bytesAt(step - 1), await bytesAt(step)) === 0) continue;
    const location = locateChange(view, history, step);
    if (location && location.op !== op) return location;
  }
  return null;
}

function lastStepBefore(history: RegionHistory, op: number): number {
  const { flights } = history.run;
  const earlier = history.lastOfEach(history.roles.covering, op, (other) => flights.after(other) !== 0);
  return Math.max(0, ...earlier.map((other) => flights.after(other)));
}

/** Undefined for what the region's first snapshot found. */
export function locateChange(
  { run, wording }: CaptureView,
  history: RegionHistory,
  step: number,
): ChangeLocation | undefined {
  const seenAt = run.reader.step(step).op;
  const writers = history.writersOfChange(step);
  const likely = writers.filter((op) => !history.isUnlikelyWriter(run.ops.laneOf(op)));
  const suspects = likely.length > 0 ? likely : writers;
  const writer = suspects.includes(seenAt) ? seenAt : suspects[0];
  // A region's first snapshot shows what it already held.
  if (writer === undefined && history.coveringBefore(seenAt).length === 0) return undefined;

  const op = writer ?? seenAt;
  const launch = writer === undefined ? null : wording.launchNumber(writer);
  const following = Math.min(run.reader.launchesThrough(op - 1) + 1, run.reader.lastLaunch);
  const text =
    writer === undefined
      ? `Work without snapshots, or the host, before ${wording.op(op)}`
      : capitalised(wording.op(op)) + (suspects.length > 1 ? ', or work that overlapped it' : '');
  return { op, launch, nearestLaunch: launch ?? (following || null), text };
}
