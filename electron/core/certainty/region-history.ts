// Searches in one region's past: the snapshots around an op, and who else could have been writing.

import type { ByteRange } from '../base/byte-range.ts';
import type { KernelId, OpId, SnapshotId } from '../base/ids.ts';
import { contentRangeOf } from '../capture/digest.ts';
import { hasFlag, OpFlag, OpKind } from '../capture/ops.ts';
import type { Side } from '../capture/reader.ts';
import type { Allocation } from '../run/address-history.ts';
import type { Lifetime } from '../run/lifetime.ts';
import { firstAfter, lastBefore, type OpGroup } from '../run/op-groups.ts';
import type { Run } from '../run/run.ts';
import type { RegionRoles } from './region-roles.ts';

/** A snapshot that covers the region. `id` is 0 if it never completed. */
export interface OpSnapshot {
  op: OpId;
  side: Side;
  id: SnapshotId;
}

/** What the program's code says about a region. */
export interface RegionTraits {
  isConstant: boolean;
  isManaged: boolean;
  /** False only where the kernel's code provably does not name it. */
  isReachedBy(kernel: KernelId): boolean;
}

/** How many snapshots are tried in the search for one that is ordered against an op. */
const MAX_UNORDERED = 256;

export class RegionHistory {
  readonly run: Run;
  readonly roles: RegionRoles;
  readonly traits: RegionTraits;
  readonly lifetime: Lifetime;
  /** The bytes whose change counts as one, where that is not all. */
  readonly contentRange: ByteRange | undefined;

  constructor(run: Run, roles: RegionRoles, traits: RegionTraits, lifetime: Lifetime) {
    this.run = run;
    this.roles = roles;
    this.traits = traits;
    this.lifetime = lifetime;
    this.contentRange = contentRangeOf(roles.region);
  }

  /** The framework's block that the buffer stands for, if it does. */
  get block(): Allocation | undefined {
    const { isBlock, allocation = 0 } = this.roles.region;
    return isBlock ? this.run.allocations.byId(allocation) : undefined;
  }

  /** Whether both ops lie in one life of its block. Memory that is no block has only one. */
  isSameLife(op: OpId, other: OpId): boolean {
    const { isBlock, allocation = 0 } = this.roles.region;
    if (!isBlock) return true;
    const life = this.run.allocations.lives.at(allocation, op);
    return life !== undefined && other >= life.fromOp && other <= life.toOp;
  }

  /** A kernel that is not expected to write the region, and is cleared of it as long as the region stays the same. */
  isUnlikelyWriter(group: OpGroup): boolean {
    if (group.kind !== OpKind.Launch) return false;
    return this.traits.isConstant || this.roles.isOnlyReadBy(group) || !this.traits.isReachedBy(group.subject);
  }

  /** At the op, something that makes no call in this context can write the region. */
  changesWithoutCalls(op: OpId): boolean {
    return this.traits.isManaged || (this.run.ops.sharedSince.get(this.roles.region.id) ?? op) < op;
  }

  /** The region had left the snapshots by the time of the op, or may have before the op's own snapshots ran. */
  isDroppedAt(op: OpId): boolean {
    for (let { drop } = this.lifetime; drop; drop = drop.next) {
      if (op >= drop.op || (drop.cutsSnapshots && !this.run.order.areOrdered(op, drop.op))) return true;
    }
    return false;
  }

  /** The ops, and of the groups' other ops those that may run beside one of them in a branching graph. */
  withNodesBeside(found: readonly OpId[], groups: readonly OpGroup[]): OpId[] {
    const { graphs, ops } = this.run;
    const beside = found.flatMap((op) => graphs.nodesBeside(op)).filter((op) => groups.includes(ops.groupOf(op)));
    return [...new Set([...found, ...beside])];
  }

  /** The first snapshot in (`sinceSnapshot`, `toSnapshot`] that changed the region, or 0. */
  firstChange(sinceSnapshot: SnapshotId, toSnapshot: SnapshotId): SnapshotId {
    const { reader } = this.run;
    const last = Math.min(toSnapshot, reader.lastSnapshot);
    return sinceSnapshot < last ? reader.nextChange(this.roles.region.id, sinceSnapshot, this.contentRange, last) : 0;
  }

  /** The last snapshot at or before `snapshot` that changed the region, or 0. */
  lastChange(snapshot: SnapshotId): SnapshotId {
    return this.run.reader.previousChange(this.roles.region.id, snapshot + 1, this.contentRange);
  }

  /**
   * A change belongs to the next snapshot that completes, which may be another stream's and leave the region out. This is
   * the first that covers it, of those that were under way.
   */
  readingOf(change: SnapshotId): SnapshotId {
    const { flights, reader } = this.run;
    if (change === 0 || this.roles.covers(reader.snapshot(change).op)) return change;
    const readings = [...flights.between(change - 1, change)]
      .filter((op) => this.roles.covers(op))
      .map((op) => (flights.before(op) > change ? flights.before(op) : flights.after(op)))
      .filter((reading) => flights.startOf(reading) < change);
    return readings.length > 0 ? Math.min(...readings) : change;
  }

  /** The groups' last op before `op` on each stream and thread. Whatever orders it also orders those before it. */
  lastOfEach(groups: readonly OpGroup[], op: OpId, passes = this.run.ops.succeeded): OpId[] {
    return nearestOfEach(groups, (group) => lastBefore(group, op, passes), Math.max);
  }

  firstOfEach(groups: readonly OpGroup[], op: OpId, passes = this.run.ops.succeeded): OpId[] {
    return nearestOfEach(groups, (group) => firstAfter(group, op, passes), Math.min);
  }

  /** The last covering op before `op` on each stream and thread; of a branching graph, all its covering nodes. */
  coveringBefore(op: OpId): OpId[] {
    const { ops, flights } = this.run;
    const found = this.lastOfEach(this.roles.covering, op, (at) => ops.succeeded(at) || flights.after(at) !== 0);
    return found.flatMap((last) => {
      if (!hasFlag(ops.groupOf(last), OpFlag.BranchingGraph)) return last;
      const nodes: number[] = [];
      for (let node = ops.graphLaunchOf(last) + 1; node <= last; node++) if (this.roles.covers(node)) nodes.push(node);
      return nodes;
    });
  }

  /** The first intact snapshot that a covering op after `op` took itself. */
  intactSnapshotAfter(op: OpId): OpSnapshot | undefined {
    const { flights, graphs } = this.run;
    const hasIntactSnapshot = (at: OpId): boolean => flights.isIntact(this.#firstOwnSnapshot(at).id);
    let earliest: OpSnapshot | undefined;
    for (const first of this.firstOfEach(this.roles.covering, op, hasIntactSnapshot)) {
      // The nodes of a branching graph run in any order.
      for (let next = first; next === first || graphs.areSiblings(first, next); next++) {
        if (!this.roles.covers(next) || !hasIntactSnapshot(next)) continue;
        const snapshot = this.#firstOwnSnapshot(next);
        if (!earliest || snapshot.id < earliest.id) earliest = snapshot;
      }
    }
    return earliest;
  }

  /** For a copy without snapshots: the one that shows what it left, if nothing else can have written by then. */
  snapshotBehind(copy: OpId): OpSnapshot | undefined {
    const { ops, flights, graphs, order } = this.run;
    const nextOf = (groups: readonly OpGroup[]): number =>
      groups.reduce((first, group) => Math.min(first, firstAfter(group, copy) || first), Number.POSITIVE_INFINITY);
    const next = nextOf(this.roles.covering);
    if (next === Number.POSITIVE_INFINITY) return undefined;
    const snapshot = graphs.isBranchingNode(next) ? this.intactSnapshotAfter(copy) : this.#firstOwnSnapshot(next);
    if (!snapshot || !flights.isIntact(snapshot.id) || !order.areOrdered(copy, snapshot.op)) return undefined;
    const isNext =
      (snapshot.op === next || graphs.areSiblings(snapshot.op, next)) &&
      snapshot.op < Math.min(nextOf(this.roles.unseenWriters), nextOf(this.roles.unknownWork));
    return isNext && (snapshot.side === 'before' || ops.groupOf(next).kind === OpKind.Checkpoint)
      ? snapshot
      : undefined;
  }

  /** For work without snapshots: the span of snapshots in which what it wrote must show. */
  snapshotsAround(op: OpId): [sinceSnapshot: SnapshotId, toSnapshot: SnapshotId] {
    const [earlier, later] = this.orderedSnapshotsAround(op);
    return [earlier, Math.min(this.run.reader.lastSnapshot, later)];
  }

  /** The nearest intact snapshots of other ops that surely ran before and after it. 0 and infinity stand for none. */
  orderedSnapshotsAround(op: OpId): [earlier: SnapshotId, later: SnapshotId] {
    const { flights, order } = this.run;
    const nearestOrdered = (isLater: boolean, snapshotOf: (other: OpId) => SnapshotId): SnapshotId[] => {
      let tries = 0;
      const isOrdered = (other: OpId): boolean => tries++ >= MAX_UNORDERED || order.areOrdered(other, op);
      const passes = (other: OpId): boolean => flights.isIntact(snapshotOf(other)) && isOrdered(other);
      const found = (isLater ? this.firstOfEach : this.lastOfEach).call(this, this.roles.covering, op, passes);
      return found.filter((other) => tries <= MAX_UNORDERED || order.areOrdered(other, op)).map(snapshotOf);
    };
    return [
      Math.max(0, ...nearestOrdered(false, (other) => flights.after(other))),
      Math.min(...nearestOrdered(true, (other) => this.#firstOwnSnapshot(other).id)),
    ];
  }

  /** The oldest intact snapshot of all. It shows what the region already held, which is no change. */
  firstIntactSnapshot(): OpSnapshot | undefined {
    return this.intactSnapshotAfter(this.run.ops.firstOp - 1);
  }

  /** The last snapshot that a covering op before `op` took, or 0. */
  lastSnapshotBefore(op: OpId): SnapshotId {
    const { flights } = this.run;
    const earlier = this.lastOfEach(this.roles.covering, op, (other) => flights.after(other) !== 0);
    return Math.max(0, ...earlier.map((other) => flights.after(other)));
  }

  /** The newest intact snapshot of all. */
  lastIntactSnapshot(): OpSnapshot | undefined {
    const { ops, flights } = this.run;
    const hasIntactSnapshot = (op: OpId): boolean =>
      flights.isIntact(this.#lastOwnSnapshot(op).id) && !this.isDroppedAt(op);
    let latest: OpSnapshot | undefined;
    for (const last of this.lastOfEach(this.roles.covering, ops.lastOp + 1, hasIntactSnapshot)) {
      const first = hasFlag(ops.groupOf(last), OpFlag.BranchingGraph) ? ops.graphLaunchOf(last) + 1 : last;
      for (let op = first; op <= last; op++) {
        if (!this.roles.covers(op) || !hasIntactSnapshot(op)) continue;
        const snapshot = this.#lastOwnSnapshot(op);
        if (!latest || snapshot.id > latest.id) latest = snapshot;
      }
    }
    return latest;
  }

  /** Covering ops that could write the region and were running when the change at `snapshot` was seen. */
  writersOfChange(snapshot: SnapshotId): OpId[] {
    const { flights } = this.run;
    const wasRunning = (op: OpId): boolean => this.roles.covers(op) && this.roles.couldWrite(op);
    const finished = [...flights.between(snapshot - 1, snapshot)].filter(
      (op) => wasRunning(op) && flights.before(op) < snapshot,
    );
    if (finished.length > 0) return finished;
    const open: number[] = [];
    for (const op of flights.unfinished()) {
      if (!wasRunning(op)) continue;
      const [before, after] = [flights.before(op), flights.after(op)];
      if (after === 0 ? before !== 0 && before < snapshot && !flights.wasPassed(op) : after === snapshot) open.push(op);
    }
    return open;
  }

  #firstOwnSnapshot(op: OpId): OpSnapshot {
    const { ops, flights } = this.run;
    if (hasFlag(ops.groupOf(op), OpFlag.SnapshotBefore) && flights.isIntact(flights.before(op))) {
      return { op, side: 'before', id: flights.before(op) };
    }
    return { op, side: 'after', id: flights.after(op) };
  }

  #lastOwnSnapshot(op: OpId): OpSnapshot {
    const snapshot = this.run.flights.after(op);
    return this.run.flights.isIntact(snapshot) ? { op, side: 'after', id: snapshot } : this.#firstOwnSnapshot(op);
  }
}

function nearestOfEach(
  groups: readonly OpGroup[],
  find: (group: OpGroup) => number,
  nearer: (a: OpId, b: OpId) => number,
): OpId[] {
  const nearest = new Map<string, number>();
  for (const group of groups) {
    const op = find(group);
    if (op === 0) continue;
    const queue = `${group.stream}/${group.thread}`;
    nearest.set(queue, nearer(op, nearest.get(queue) ?? op));
  }
  return [...nearest.values()];
}
