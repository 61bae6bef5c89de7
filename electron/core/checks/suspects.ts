// Which launches can have made a change that no copy accounts for.

import type { OpId, SnapshotId } from '../base/ids.ts';
import { hasFlag, OpFlag, OpKind } from '../capture/ops.ts';
import { firstAfter } from '../run/op-groups.ts';
import type { CheckedRun } from './checked-run.ts';
import { launchText } from './evidence.ts';
import type { Variable } from './variable.ts';

/** The last op that saw the symbol intact before this snapshot did, or else the symbol's load. */
function lastSeenBefore(checked: CheckedRun, variable: Variable, snapshot: SnapshotId): OpId {
  const { ops, flights } = checked.run;
  const { history } = variable;
  const seenBy = checked.opOfSnapshot(snapshot);
  const before = hasFlag(ops.groupOf(seenBy), OpFlag.SnapshotBefore) ? flights.before(seenBy) : 0;
  if (before < snapshot && flights.isIntact(before)) return seenBy;
  const seen = history.lastOfEach(history.roles.covering, seenBy, (op) => flights.isIntact(flights.after(op)));
  return Math.max(variable.lifetime.watchedAfterOp, ...seen);
}

/** Work of which nothing is known may have made the change at the snapshot. */
export function followsUnknownWork(checked: CheckedRun, variable: Variable, snapshot: SnapshotId): boolean {
  if (checked.isUnbroken(0, Infinity)) return false;
  const seenBy = checked.opOfSnapshot(snapshot);
  return seenBy < checked.run.ops.firstOp || !checked.isUnbroken(lastSeenBefore(checked, variable, snapshot), seenBy);
}

/**
 * The launches that were running, and those without intact snapshots since the symbol was last seen: the first and
 * the last of each group. Ascending. Empty if work that is not listed could have done it.
 */
export function suspectsOf(checked: CheckedRun, variable: Variable, snapshot: SnapshotId): OpId[] {
  const { ops } = checked.run;
  const { history } = variable;
  if (followsUnknownWork(checked, variable, snapshot)) return [];
  const [seenBy, lastSeen] = [checked.opOfSnapshot(snapshot), lastSeenBefore(checked, variable, snapshot)];
  const isBetween = (op: OpId): boolean => op !== 0 && op < seenBy;
  if (
    history.roles.unseenWriters.some((group) => group.kind !== OpKind.Launch && isBetween(firstAfter(group, lastSeen)))
  )
    return [];
  const suspects = new Set(history.writersOfChange(snapshot).filter((op) => ops.groupOf(op).kind === OpKind.Launch));
  for (const group of checked.launchGroups(variable.process)) {
    const last = checked.lastIn([group], seenBy);
    if (!last || (history.roles.covers(last) && last <= lastSeen)) continue;
    if (last > lastSeen) suspects.add(checked.firstIn([group], lastSeen)).add(last);
    else if (!checked.run.order.areOrdered(last, lastSeen)) suspects.add(last);
  }
  // One without snapshots that was queued later, on another stream, may have run first.
  for (const op of history.firstOfEach(history.roles.unseenWriters, seenBy)) {
    if (ops.groupOf(op).kind === OpKind.Launch && !checked.run.order.areOrdered(seenBy, op)) suspects.add(op);
  }
  return [...suspects].sort((a, b) => a - b);
}

export function suspectsText(checked: CheckedRun, suspects: readonly OpId[]): string {
  const [first, last] = [suspects[0] ?? 0, suspects.at(-1) ?? 0];
  if (first === last) return launchText(checked, first);
  return `one of the launches from ${launchText(checked, first).replace('launch ', '')} to ${launchText(checked, last).replace('launch ', '')}`;
}
