// Which launches can have made a change that no copy accounts for.
import { OpKind } from '../capture/ops.ts';
import { firstAfter } from '../query/lanes.ts';
import { launchText } from './evidence.ts';
import type { Facts } from './facts.ts';
import type { Variable } from './variable.ts';

/**
 * Those that were running, and those without snapshots since the symbol was last seen: the first and the last of each
 * lane. Ascending. Empty if work that is not listed could have done it.
 */
export function suspectsOf(facts: Facts, variable: Variable, step: number): number[] {
  const { ops, reader } = facts.run;
  const { history } = variable;
  const seenBy = reader.step(step).op;
  const lastSeen = Math.max(variable.loadedOp, ...history.coveringBefore(seenBy));
  if (!facts.isUnbroken(lastSeen, seenBy)) return [];
  const isBetween = (op: number): boolean => op !== 0 && op < seenBy;
  if (history.roles.unseenWriters.some((lane) => lane.kind !== OpKind.Launch && isBetween(firstAfter(lane, lastSeen))))
    return [];
  const suspects = new Set(history.writersOfChange(step).filter((op) => ops.laneOf(op).kind === OpKind.Launch));
  for (const lane of facts.launchLanes(variable.process)) {
    const last = facts.lastIn([lane], seenBy);
    if (!last || history.roles.covers(last)) continue;
    if (last > lastSeen) suspects.add(facts.firstIn([lane], lastSeen)).add(last);
    else if (!facts.run.order.areOrdered(last, lastSeen)) suspects.add(last);
  }
  return [...suspects].sort((a, b) => a - b);
}

export function suspectsText(facts: Facts, suspects: readonly number[]): string {
  const [first, last] = [suspects[0] ?? 0, suspects.at(-1) ?? 0];
  if (first === last) return launchText(facts, first);
  return `one of the launches from ${launchText(facts, first).replace('launch ', '')} to ${launchText(facts, last).replace('launch ', '')}`;
}
