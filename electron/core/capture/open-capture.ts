import { LRUCache } from 'lru-cache';
import type { ByteRange } from '../base/byte-range.ts';
import type { ContextId, LaunchId, OpId, RegionId, SnapshotId } from '../base/ids.ts';
import { getOrInsert } from '../base/maps.ts';
import { BlockCache } from './block-cache.ts';
import { BlockFile, type FoundBlock } from './block-file.ts';
import { Descriptions } from './descriptions.ts';
import type { Entity, EntityKind, EntityOf, IdOf } from './entities.ts';
import { type Block, BlockType, Cursor, FormatError } from './format.ts';
import { OpTable } from './op-table.ts';
import {
  type CaptureReader,
  type CaptureStatus,
  type ChangeVisitor,
  MissingDataError,
  type Op,
  type OpColumns,
  type OpFilter,
  type Snapshot,
  type SnapshotColumns,
  type Timing,
} from './reader.ts';
import { RegionBytes } from './region-bytes.ts';
import { SnapshotTable } from './snapshot-table.ts';
import { TimingTable } from './timing-table.ts';
import { TrackIndex } from './tracks.ts';

export { looksLikeCapture } from './block-file.ts';

/** Opens a capture, finished or not. Throws UserError for a file that is none, or of a newer format. */
export function openCapture(path: string, cacheBytes?: number): CaptureReader {
  return new Capture(path, cacheBytes);
}

/** Each holds up to a page of its last read. */
const KEPT_REGIONS = 256;

/** All that is known of one file's blocks. Under `--keep-last`, a capture passes through many files. */
class Tables {
  readonly regions = new LRUCache<number, RegionBytes>({ max: KEPT_REGIONS });
  readonly file: BlockFile;
  readonly ops: OpTable;
  readonly timings: TimingTable;
  readonly snapshots: SnapshotTable;
  readonly tracks: TrackIndex;
  readonly blocks: Block[] = [];
  dropped: CaptureStatus['dropped'];
  ended = false;
  verifiedBlocks = 0;
  readonly #descriptions: Descriptions;

  constructor(path: string, descriptions: Descriptions, cacheBytes: number | undefined) {
    this.file = new BlockFile(path);
    const cache = new BlockCache(this.file, cacheBytes);
    this.ops = new OpTable(cache, (connection) => descriptions.processOf(connection));
    this.timings = new TimingTable(cache);
    this.snapshots = new SnapshotTable(cache);
    this.tracks = new TrackIndex(cache);
    this.#descriptions = descriptions;
  }

  catchUp(): boolean {
    const fresh = this.file.newBlocks();
    for (const found of fresh) {
      try {
        this.#add(found);
      } catch (error) {
        if (!(error instanceof FormatError)) throw error;
        this.file.noteUnreadable(found.block.offset, error.message);
      }
    }
    return fresh.length > 0;
  }

  #add({ block, summary: bytes }: FoundBlock): void {
    const summary = new Cursor(bytes);
    this.blocks.push(block);
    this.ended ||= block.type === BlockType.End;
    switch (block.type) {
      case BlockType.Ops:
        this.ops.add(block, summary);
        break;
      case BlockType.Timings:
        this.timings.add(block, summary);
        break;
      case BlockType.Snapshots:
        this.snapshots.add(block, summary);
        break;
      case BlockType.Changes:
        this.tracks.add(block, summary);
        break;
      case BlockType.Dropped:
        this.dropped = {
          ops: summary.varint(),
          launches: summary.varint(),
          snapshots: summary.varint(),
          keepsLastingOps: !summary.done && summary.varint() === 1,
        };
        this.ops.ops.startAfter(this.dropped.ops);
        this.ops.launches.startAfter(this.dropped.launches);
        this.snapshots.rows.startAfter(this.dropped.snapshots);
        break;
      case BlockType.Start:
      case BlockType.End:
      case BlockType.Entities:
      case BlockType.Annotations:
      case BlockType.Blob:
        this.#descriptions.add(this.file, block, summary);
        break;
    }
  }
}

class Capture implements CaptureReader {
  readonly path: string;
  readonly #cacheBytes: number | undefined;
  readonly #descriptions = new Descriptions();
  #tables: Tables;

  constructor(path: string, cacheBytes: number | undefined) {
    this.path = path;
    this.#cacheBytes = cacheBytes;
    this.#tables = new Tables(path, this.#descriptions, cacheBytes);
    try {
      this.#tables.catchUp();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  status(): CaptureStatus {
    const { file, ended, dropped } = this.#tables;
    const { start, end } = this.#descriptions;
    const { formatVersion, sizeBytes, damage } = file;
    return { formatVersion, sizeBytes, complete: ended, start, end, damage, dropped };
  }

  refresh(): boolean {
    if (this.#tables.ended) return false;
    if (this.#tables.file.wasReplaced() && this.#isSameRecording()) {
      const successor = new Tables(this.path, this.#descriptions, this.#cacheBytes);
      this.#tables.file.close();
      this.#descriptions.restart();
      this.#tables = successor;
    }
    return this.#tables.catchUp();
  }

  *verifyByBlock(): Generator<number> {
    // Under `--keep-last` the file may be replaced between two snapshots.
    for (let tables = this.#tables; tables.verifiedBlocks < tables.blocks.length; tables = this.#tables) {
      tables.file.verify(tables.blocks[tables.verifiedBlocks++] as Block);
      yield tables.verifiedBlocks / tables.blocks.length;
    }
  }

  close(): void {
    this.#tables.file.close();
  }

  allEntities(): readonly Entity[] {
    return this.#descriptions.all;
  }

  entities<Kind extends EntityKind>(kind: Kind): readonly EntityOf<Kind>[] {
    return this.#descriptions.ofKind(kind);
  }

  entity<Kind extends EntityKind>(kind: Kind, id: IdOf<Kind>): EntityOf<Kind> | undefined {
    return this.#descriptions.byId(kind, id);
  }

  opBefore(entity: Entity): OpId {
    return this.#descriptions.opBefore(entity);
  }

  annotations(): readonly unknown[] {
    return this.#descriptions.annotations;
  }

  blob(id: number): Uint8Array | undefined {
    return this.#descriptions.blob(this.#tables.file, id);
  }

  get firstOp(): OpId {
    return this.#tables.ops.ops.first;
  }

  get lastOp(): OpId {
    return this.#tables.ops.ops.last;
  }

  get firstLaunch(): LaunchId {
    return this.#tables.ops.launches.first;
  }

  get lastLaunch(): LaunchId {
    return this.#tables.ops.launches.last;
  }

  get firstSnapshot(): SnapshotId {
    return this.#tables.snapshots.rows.first;
  }

  get lastSnapshot(): SnapshotId {
    return this.#tables.snapshots.rows.last;
  }

  op(index: OpId): Op {
    const columns = this.opColumnsAt(index);
    return columns.op(index - columns.firstOp);
  }

  opColumnsAt(index: OpId): OpColumns {
    return this.#tables.ops.columnsAt(index);
  }

  launchesThrough(op: OpId): LaunchId {
    return this.#tables.ops.launchesThrough(op);
  }

  opBlocks(filter: OpFilter = {}): Iterable<OpColumns> {
    return this.#tables.ops.blocks(filter);
  }

  ops(filter: OpFilter = {}): Iterable<Op> {
    return this.#tables.ops.matching(filter);
  }

  timing(op: OpId): Timing | undefined {
    return this.#tables.timings.ofOp(op);
  }

  timingsOfOps(firstOp: OpId, count: number): { startNs: Float64Array; durationNs: Float64Array } {
    return this.#tables.timings.ofOps(firstOp, count);
  }

  snapshot(index: SnapshotId): Snapshot {
    return this.#tables.snapshots.at(index);
  }

  snapshotBlocks(fromSnapshot = 1, toSnapshot: SnapshotId = this.lastSnapshot): Iterable<SnapshotColumns> {
    return this.#tables.snapshots.blocks(fromSnapshot, toSnapshot);
  }

  firstSnapshotOfContext(context: ContextId): SnapshotId {
    return this.#tables.snapshots.nextOfContext(context)(this.firstSnapshot);
  }

  lastSnapshotOfContext(context: ContextId, snapshot: SnapshotId = this.lastSnapshot): SnapshotId {
    return this.#tables.snapshots.lastOfContext(context, snapshot);
  }

  readRegion(region: RegionId, snapshot: SnapshotId, offset?: number, length?: number): Uint8Array {
    return this.#bytesOf(region).read(snapshot, offset, length);
  }

  changedRuns(
    region: RegionId,
    fromSnapshot: SnapshotId,
    toSnapshot: SnapshotId,
    range?: ByteRange,
    maxRuns?: number,
  ): ByteRange[] {
    return this.#bytesOf(region).changedRuns(fromSnapshot, toSnapshot, range, maxRuns);
  }

  nextChange(
    region: RegionId,
    sinceSnapshot: SnapshotId,
    range?: ByteRange,
    toSnapshot: SnapshotId = this.lastSnapshot,
  ): SnapshotId {
    return this.#bytesOf(region).findChange(sinceSnapshot + 1, toSnapshot, range, false);
  }

  previousChange(region: RegionId, untilSnapshot: SnapshotId, range?: ByteRange): SnapshotId {
    return this.#bytesOf(region).findChange(1, untilSnapshot - 1, range, true);
  }

  changeSnapshots(
    region: RegionId,
    fromSnapshot = 1,
    toSnapshot: SnapshotId = this.lastSnapshot,
    range?: ByteRange,
  ): Float64Array {
    return this.#bytesOf(region).changeSnapshots(fromSnapshot, toSnapshot, range);
  }

  scanChanges(
    region: RegionId,
    visit: ChangeVisitor,
    fromSnapshot = 1,
    toSnapshot: SnapshotId = this.lastSnapshot,
    range?: ByteRange,
  ): void {
    this.#bytesOf(region).scan(visit, fromSnapshot, toSnapshot, range);
  }

  changedRegions(): RegionId[] {
    return this.#tables.tracks.regions();
  }

  #bytesOf(id: RegionId): RegionBytes {
    const { file, tracks, snapshots, regions } = this.#tables;
    const region = this.entity('region', id);
    if (region) return getOrInsert(regions, id, () => new RegionBytes(region, file, tracks, snapshots));
    const [damage] = file.damage;
    throw damage ? new MissingDataError('damaged', damage.message) : new RangeError(`There is no region ${id}`);
  }

  /** A new recording may also take the path, and must not be mixed with this one. */
  #isSameRecording(): boolean {
    let file: BlockFile | undefined;
    try {
      file = new BlockFile(this.path);
      const other = new Descriptions();
      const [first] = file.newBlocks();
      if (first) other.add(file, first.block, new Cursor(first.summary));
      return other.start !== undefined && JSON.stringify(other.start) === JSON.stringify(this.#descriptions.start);
    } catch {
      return false;
    } finally {
      file?.close();
    }
  }
}
