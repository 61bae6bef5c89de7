// What a capture says. These are facts only: whether a value is exact is for certainty/ to judge.
//
// Ops, launches and snapshots count from 1 over all processes, and 0 means none. Times are nanoseconds since the
// recording began. Every read is synchronous. Arrays that are handed out belong to a cache: do not write to them.

import type { ByteRange } from '../base/byte-range.ts';
import type {
  ContextId,
  LaunchId,
  OpId,
  ProcessId,
  RegionId,
  SetId,
  SiteId,
  SnapshotId,
  StreamId,
} from '../base/ids.ts';
import { UserError } from '../base/user-error.ts';
import type { Entity, EntityKind, EntityOf, IdOf, RecordingEnd, RecordingStart } from './entities.ts';
import type { OpKind } from './ops.ts';

/** Thrown by any read that depends on a damaged block, or on what `--keep-last` dropped. */
export class MissingDataError extends UserError {
  readonly reason: 'damaged' | 'dropped';

  constructor(reason: 'damaged' | 'dropped', message: string) {
    super(message);
    this.reason = reason;
  }
}

export type Side = 'before' | 'after';

export interface Op {
  index: OpId;
  /** Its launch number, or 0 if it is no launch. */
  launch: LaunchId;
  hostNs: number;
  relatedOp: OpId;
  kind: OpKind;
  flags: number;
  process: ProcessId;
  context: ContextId;
  stream: StreamId;
  thread: number;
  /** An entity or a region, depending on the kind. */
  subject: number;
  site: SiteId;
  set: SetId;
  detail: Uint32Array;
  payload: Uint8Array;
}

/** Consecutive ops. Row `i` is op `firstOp + i`. Columns are decoded on first use: take them out before a loop. */
export interface OpColumns {
  readonly firstOp: OpId;
  readonly count: number;
  /** The number that the first launch at or after `firstOp` has. */
  readonly firstLaunch: LaunchId;
  readonly launch: Float64Array;
  readonly hostNs: Float64Array;
  readonly relatedOp: Float64Array;
  readonly kind: Uint32Array;
  readonly flags: Uint32Array;
  readonly process: Uint32Array;
  readonly context: Uint32Array;
  readonly stream: Uint32Array;
  readonly thread: Uint32Array;
  readonly subject: Uint32Array;
  readonly site: Uint32Array;
  readonly set: Uint32Array;
  /** OP_DETAIL_WORDS a row. */
  readonly detail: Uint32Array;
  payload(row: number): Uint8Array;
  op(row: number): Op;
}

/** Every given condition must hold. Blocks that cannot match are skipped without being read. */
export interface OpFilter {
  /** Inclusive. */
  fromOp?: OpId;
  /** Inclusive. */
  toOp?: OpId;
  kinds?: readonly OpKind[];
  /** At least one of these flags. */
  anyFlags?: number;
  /** Copies, memsets and edits with `WritesSubject` whose subject is this region. */
  writesRegion?: RegionId;
  /** Newest first. */
  backwards?: boolean;
  /** Throw MissingDataError at a damaged block, instead of skipping it. For scans that must prove an absence. */
  strict?: boolean;
}

export interface Timing {
  startNs: number;
  durationNs: number;
}

/** A completed snapshot. Snapshots are numbered in order of completion, which means something only within a context. */
export interface Snapshot {
  index: SnapshotId;
  op: OpId;
  side: Side;
  context: ContextId;
  /** The last snapshot of this context that had completed before this one began to read, or 0. */
  start: SnapshotId;
  lost: boolean;
  /** On the GPU's own clock, counted from the context's first snapshot. */
  gpuStartNs: number;
  gpuEndNs: number;
}

export const SnapshotFlag = { After: 1, Lost: 2 } as const;

/** Consecutive snapshots. Row `i` is snapshot `firstSnapshot + i`. */
export interface SnapshotColumns {
  readonly firstSnapshot: SnapshotId;
  readonly count: number;
  readonly op: Float64Array;
  readonly start: Float64Array;
  readonly gpuStartNs: Float64Array;
  readonly gpuEndNs: Float64Array;
  readonly context: Uint32Array;
  /** Bits of SnapshotFlag. */
  readonly flags: Uint32Array;
}

/**
 * Receives a span of a region in which some bytes changed; others in it may be as they were. `before` and `after`
 * are the 64 KiB page that holds the span and starts at `pageOffset` in the region, and are valid only during
 * the call. Return true to stop.
 */
export type ChangeVisitor = (change: Change) => boolean | undefined;
export interface Change extends ByteRange {
  region: RegionId;
  snapshot: SnapshotId;
  pageOffset: number;
  before: Uint8Array;
  after: Uint8Array;
}

export interface Damage {
  /** Where in the file. */
  offset: number;
  message: string;
}

export interface CaptureStatus {
  formatVersion: number;
  sizeBytes: number;
  /** False while it is being written, and for good if it was cut short. */
  complete: boolean;
  start: RecordingStart | undefined;
  end: RecordingEnd | undefined;
  /** Found so far: a block is checked when it is first read, or by `verifyByBlock`. */
  damage: readonly Damage[];
  /**
   * What `--keep-last` or an export dropped from the front. Entities, annotations and blobs are never dropped.
   * `keepsLastingOps`: the first ops repeat the allocations, frees, unloads and takings of addresses among the dropped.
   */
  dropped: { ops: number; launches: number; snapshots: number; keepsLastingOps: boolean } | undefined;
}

export interface CaptureReader {
  readonly path: string;
  status(): CaptureStatus;
  /** Picks up what was written since. True if there was something. Under `--keep-last` the `first*` may rise. */
  refresh(): boolean;
  /** Reads each block not yet verified, so that `status` lists all damage. Yields the fraction done. */
  verifyByBlock(): Iterable<number>;
  close(): void;

  /** In order of arrival. The lists only grow, so a caller can remember how far it has read. */
  allEntities(): readonly Entity[];
  entities<Kind extends EntityKind>(kind: Kind): readonly EntityOf<Kind>[];
  /** The latest of that kind and id. */
  entity<Kind extends EntityKind>(kind: Kind, id: IdOf<Kind>): EntityOf<Kind> | undefined;
  /** The last op that had arrived before the entity did. */
  opBefore(entity: Entity): OpId;
  /** Unvalidated JSON values, in order of arrival; electron/core/binary defines them. */
  annotations(): readonly unknown[];
  blob(id: number): Uint8Array | undefined;

  /** The `first*` are 1 unless `--keep-last` dropped some. With none at all, `last*` is `first* - 1`. */
  readonly firstOp: OpId;
  readonly lastOp: OpId;
  readonly firstLaunch: LaunchId;
  readonly lastLaunch: LaunchId;
  readonly firstSnapshot: SnapshotId;
  readonly lastSnapshot: SnapshotId;

  /** Throws RangeError for an index below 1 or past the last. */
  op(index: OpId): Op;
  /** The block that holds an op. */
  opColumnsAt(index: OpId): OpColumns;
  /** How many launches there are up to and including an op. */
  launchesThrough(op: OpId): LaunchId;
  /** Whole blocks that may hold a match: the caller tests the rows. Scans skip damaged blocks; see `status`. */
  opBlocks(filter?: OpFilter): Iterable<OpColumns>;
  ops(filter?: OpFilter): Iterable<Op>;

  timing(op: OpId): Timing | undefined;
  /** Row `i` is for op `firstOp + i`; NaN where there is none (yet). */
  timingsOfOps(firstOp: OpId, count: number): { startNs: Float64Array; durationNs: Float64Array };

  snapshot(index: SnapshotId): Snapshot;
  /** Whole blocks that overlap the inclusive range. */
  snapshotBlocks(fromSnapshot?: SnapshotId, toSnapshot?: SnapshotId): Iterable<SnapshotColumns>;
  /** The oldest that the capture has of a context, or 0. */
  firstSnapshotOfContext(context: ContextId): SnapshotId;
  /** The last snapshot of a context at or before `snapshot`, or 0. */
  lastSnapshotOfContext(context: ContextId, snapshot?: SnapshotId): SnapshotId;

  /** All changes up to and including `snapshot`, applied to zeros. A new array. The default range is the whole region. */
  readRegion(region: RegionId, snapshot: SnapshotId, offset?: number, length?: number): Uint8Array;
  /** Exactly the bytes that differ between the two snapshots, in order, up to `maxRuns` runs. */
  changedRuns(
    region: RegionId,
    fromSnapshot: SnapshotId,
    toSnapshot: SnapshotId,
    range?: ByteRange,
    maxRuns?: number,
  ): ByteRange[];

  // Where the front was dropped, the oldest kept snapshot of each context is no change: read it to see what it holds.

  /** The first snapshot in (`sinceSnapshot`, `toSnapshot`] that changes a byte of the range, or 0. */
  nextChange(region: RegionId, sinceSnapshot: SnapshotId, range?: ByteRange, toSnapshot?: SnapshotId): SnapshotId;
  /** The last snapshot before `untilSnapshot` that changes a byte of the range, or 0. */
  previousChange(region: RegionId, untilSnapshot: SnapshotId, range?: ByteRange): SnapshotId;
  /** Every snapshot in the inclusive range at which a byte of the range was written anew, ascending. */
  changeSnapshots(
    region: RegionId,
    fromSnapshot?: SnapshotId,
    toSnapshot?: SnapshotId,
    range?: ByteRange,
  ): Float64Array;
  /** Visits each page's changes in order; pages take turns, many snapshots at a time. The range is inclusive. */
  scanChanges(
    region: RegionId,
    visit: ChangeVisitor,
    fromSnapshot?: SnapshotId,
    toSnapshot?: SnapshotId,
    range?: ByteRange,
  ): void;
  /** Regions that ever held anything but zeros. */
  changedRegions(): RegionId[];
}
