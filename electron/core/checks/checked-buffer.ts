// One buffer, with the launches that were given it and what its digests say.
import type { Column } from '../base/column.ts';
import type { OpId, SnapshotId } from '../base/ids.ts';
import type { RegionEntity } from '../capture/entities.ts';
import { isTransfer, OpKind } from '../capture/ops.ts';
import type { CaptureModel } from '../model/capture-model.ts';
import { type Digests, soleScalarOf } from '../model/digests.ts';
import { Memory } from '../model/memory.ts';
import type { BufferRecord } from '../model/records.ts';
import type { TypedAs } from '../model/type-book.ts';
import type { Allocation } from '../run/address-history.ts';
import type { OpGroup } from '../run/op-groups.ts';
import { type DataType, type ScalarKind, shapeOf } from '../types/index.ts';

/** A word of a kernel's parameters. */
export interface PointerSlot {
  name: string;
  /** Where it lies among them. */
  atBytes: number;
  /** Its type says that it is a pointer, or it is a whole parameter of unknown type. Others may be padding. */
  isPointer: boolean;
  isConst: boolean;
  pointee: DataType | undefined;
}

/** The launches of one group that had the same address in the same slot. */
export interface Use extends OpGroup {
  slot: PointerSlot;
  offsetBytes: number;
  readonly ops: Column<OpId>;
}

export class CheckedBuffer extends Memory {
  readonly record: BufferRecord;
  readonly address: number;
  readonly allocation: Allocation | undefined;
  /** Undefined if it was never read, and in a capture of version 1. */
  readonly digests: Digests | undefined;
  readonly uses: Use[] = [];
  readonly #typed: TypedAs;
  #writers: Set<OpGroup> | undefined;
  #isPool: boolean | undefined;

  constructor(model: CaptureModel, record: BufferRecord, region: RegionEntity, typed: TypedAs, digests?: Digests) {
    super(model, record, region);
    this.record = record;
    this.address = Number(region.address);
    this.allocation = model.run.allocations.byId(region.allocation ?? 0);
    this.digests = digests?.memory.region.skipped ? undefined : digests;
    this.#typed = typed;
  }

  override get name(): string {
    return this.model.catalog.nameOf(this.id);
  }

  /** It stands for a framework's blocks, one after the other. */
  get isBlock(): boolean {
    return this.region.isBlock ?? false;
  }

  /** It seems to hold several things, so no one type or purpose is true of all of it. */
  get isPool(): boolean {
    if (this.record.layout) return false;
    this.#isPool ??=
      this.uses.some(({ slot, offsetBytes }) => offsetBytes > 0 && !slot.pointee) ||
      new Set(this.uses.flatMap(({ slot: { pointee } }) => (pointee ? (soleScalarOf(pointee) ?? pointee.name) : [])))
        .size > 1;
    return this.#isPool;
  }

  /** From the user or from a kernel's parameter. Never a guess. */
  get type(): DataType | undefined {
    const { type, origin } = this.#typed;
    return origin === 'user' || (origin !== 'guess' && !this.isPool) ? type : undefined;
  }

  get scalar(): ScalarKind | undefined {
    return this.type && soleScalarOf(this.type);
  }

  get elementBytes(): number | undefined {
    return this.type && shapeOf(this.type).element.sizeBytes;
  }

  /** The launches that were given it to write, directly or through pointers that the host stored. */
  get writers(): ReadonlySet<OpGroup> {
    if (!this.#writers) {
      const { roles } = this.digests?.memory.history ?? this.history;
      const { all } = this.model.run.ops.groups;
      const inSets = [...roles.seenWriters, ...roles.unseenWriters].filter(
        (group) => group.kind === OpKind.Launch && !roles.isOnlyReadBy(group),
      );
      this.#writers = new Set([
        ...inSets,
        ...this.uses.flatMap(({ id, slot }) => (slot.isConst ? [] : (all[id] ?? []))),
      ]);
    }
    return this.#writers;
  }

  /** The copies and memsets into it. */
  get writingTransfers(): OpGroup[] {
    const { roles } = this.digests?.memory.history ?? this.history;
    return [...roles.seenWriters, ...roles.unseenWriters].filter(({ kind }) => isTransfer(kind));
  }

  /**
   * Where the capture lacks the front of the run, and the buffer is older: the snapshot whose key frames hold its last
   * digest from there. Otherwise 0.
   */
  get openingSnapshot(): SnapshotId {
    const { reader, ops } = this.model.run;
    const oldest = ops.firstOp > 1 ? reader.firstSnapshotOfContext(this.region.context) : 0;
    return oldest !== 0 && reader.opBefore(this.region) < reader.snapshot(oldest).op ? oldest : 0;
  }

  /** The first snapshot at which its digest is known, or 0. */
  get knownFrom(): SnapshotId {
    const { digests, openingSnapshot } = this;
    if (!digests) return 0;
    return openingSnapshot && digests.stored(openingSnapshot).hash !== 0n
      ? openingSnapshot
      : digests.memory.firstSnapshot;
  }

  /** The reading whose digest was the last to change, up to this snapshot. */
  digestChangeAt(snapshot: SnapshotId): SnapshotId {
    const history = this.digests?.memory.history;
    if (!history) return 0;
    let change = history.lastChange(snapshot);
    while (history.readingOf(change) > snapshot) change = history.lastChange(change - 1);
    return Math.max(history.readingOf(change), this.knownFrom);
  }
}
