// Which readings of a block's buffer show a value of the program's.
import type { SnapshotId } from '../base/ids.ts';
import type { RegionHistory } from '../certainty/region-history.ts';
import type { Life } from '../run/block-lives.ts';

/** The first that follows a write in this life. One before that shows what earlier blocks left there. 0 for none. */
export function firstWrittenReading(history: RegionHistory, life: Life): SnapshotId {
  const { run, roles } = history;
  const first = history.intactSnapshotAfter(life.fromOp - 1);
  if (!first || first.op > life.toOp) return 0;
  const wasCopiedTo = history.firstOfEach(roles.unseenWriters, life.fromOp - 1).some((op) => op < first.op);
  if (first.side === 'after' || wasCopiedTo) return first.id;
  const after = run.flights.after(first.op);
  return run.flights.isIntact(after) ? after : 0;
}

/** The change was read from memory that had just been allocated. */
export function showsLeftovers(history: RegionHistory, change: SnapshotId): boolean {
  const { run, block } = history;
  if (!block) return false;
  const reading = history.readingOf(change);
  const life = run.allocations.lives.at(block.id, run.reader.snapshot(reading).op);
  return !life || reading < (firstWrittenReading(history, life) || Infinity);
}
