// The time in which a buffer got a change: from its last reading before to the one that shows it.
import type { OpId, SnapshotId } from '../base/ids.ts';
import type { OpSnapshot, RegionHistory } from '../certainty/region-history.ts';
import type { OpGroup } from '../run/op-groups.ts';
import type { CheckedRun } from './checked-run.ts';

export class ChangeWindow {
  readonly seenBy: OpId;
  /** On one stream, the ops that may have made the change lie strictly between these two. */
  readonly sinceOp: OpId;
  readonly untilOp: OpId;
  readonly #checked: CheckedRun;
  readonly #change: SnapshotId;
  readonly #earlier: OpSnapshot;

  /** Undefined if no reading came before. */
  static of(checked: CheckedRun, history: RegionHistory, change: SnapshotId): ChangeWindow | undefined {
    const { flights, ops } = checked.run;
    const reading = history.readingOf(change);
    const seenBy = checked.opOfSnapshot(reading);
    const isEarlier = (snapshot: SnapshotId): boolean => flights.isIntact(snapshot) && snapshot < change;
    const hasOwn = history.roles.covers(seenBy) && !ops.chainOf(seenBy) && isEarlier(flights.before(seenBy));
    if (hasOwn)
      return new ChangeWindow(checked, change, reading, { op: seenBy, side: 'before', id: flights.before(seenBy) });
    const op = Math.max(0, ...history.lastOfEach(history.roles.covering, seenBy, (it) => isEarlier(flights.after(it))));
    return op ? new ChangeWindow(checked, change, reading, { op, side: 'after', id: flights.after(op) }) : undefined;
  }

  private constructor(checked: CheckedRun, change: SnapshotId, reading: SnapshotId, earlier: OpSnapshot) {
    this.#checked = checked;
    this.#change = change;
    this.#earlier = earlier;
    this.seenBy = checked.opOfSnapshot(reading);
    this.sinceOp = earlier.op - Number(earlier.side === 'before');
    this.untilOp = this.seenBy + Number(checked.run.flights.after(this.seenBy) === reading);
  }

  /** Of each group, the nearest op on either side that may have run in it. */
  opsIn(groups: readonly OpGroup[]): OpId[] {
    const checked = this.#checked;
    return groups.flatMap((group) => {
      const [last, next] = [checked.lastIn([group], this.untilOp), checked.firstIn([group], this.untilOp - 1)];
      return [last && !this.#endedBefore(last) ? last : [], next && !this.#beganAfter(next) ? next : []].flat();
    });
  }

  #endedBefore(op: OpId): boolean {
    const { flights, order } = this.#checked.run;
    const after = flights.after(op);
    if (after !== 0 && after <= flights.startOf(this.#earlier.id)) return true;
    return op <= this.sinceOp && (op === this.#earlier.op || order.areOrdered(op, this.#earlier.op));
  }

  #beganAfter(op: OpId): boolean {
    const { flights, order } = this.#checked.run;
    return op === this.seenBy || flights.before(op) >= this.#change || order.areOrdered(this.seenBy, op);
  }
}
