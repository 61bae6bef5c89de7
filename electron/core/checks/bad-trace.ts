// Follows a buffer's NaNs and infinities back, from input to input, to where the first was made.
import type { OpId, SnapshotId } from '../base/ids.ts';
import { getOrInsert } from '../base/maps.ts';
import { prefixLength } from '../base/search.ts';
import { TILE_BYTES } from '../capture/digest.ts';
import { CopyDetail } from '../capture/op-details.ts';
import { showsLeftovers } from '../model/block-readings.ts';
import { earlierInOperation, fillsBuffer, tensorsAt } from '../model/tensors.ts';
import { lastTransferBefore, type Transfer } from '../model/transfers.ts';
import { isFloatKind, SCALARS } from '../types/index.ts';
import { type Badness, type BadSpan, badSpansOf, isFromBefore } from './bad-spans.ts';
import type { CheckedBuffer } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';
import { isUnwrittenAt } from './hidden-pointers.ts';

/** `garbage` was in the memory when it was allocated. */
export type Origin =
  { by: 'launch'; op: OpId } | { by: 'transfer'; transfer: Transfer } | { by: 'garbage' | 'unknown' };

/** From here on a product of two values overflows. */
const HUGE = { float64: 1e150, other: 1e15 };

export function isNarrowFloat({ scalar }: CheckedBuffer): boolean {
  return scalar === 'float16' || scalar === 'float8e5m2';
}

export class BadTrace {
  readonly #checked: CheckedRun;
  readonly #spans = new Map<CheckedBuffer, Record<Badness, BadSpan[]>>();
  readonly #origins = new Map<BadSpan, Origin>();
  readonly #parents = new Map<BadSpan, BadSpan | undefined>();

  constructor(checked: CheckedRun) {
    this.#checked = checked;
  }

  spansOf(buffer: CheckedBuffer, kind: Badness): readonly BadSpan[] {
    return getOrInsert(this.#spans, buffer, () => {
      const byKind: Record<Badness, BadSpan[]> = { nan: [], infinity: [], poison: [] };
      for (const span of badSpansOf(buffer)) byKind[span.kind].push(span);
      return byKind;
    })[kind];
  }

  /** The one that had begun before the snapshot, and had not ended before it. */
  spanBefore(buffer: CheckedBuffer, kind: Badness, snapshot: SnapshotId): BadSpan | undefined {
    const spans = this.spansOf(buffer, kind);
    const span = spans[prefixLength(spans.length, (at) => (spans[at] as BadSpan).first < snapshot) - 1];
    return span && span.end >= snapshot ? span : undefined;
  }

  originOf(span: BadSpan): Origin {
    return getOrInsert(this.#origins, span, () => this.#findOrigin(span));
  }

  /** The span itself last, and before each the one that it came from. */
  chainTo(span: BadSpan): [BadSpan, ...BadSpan[]] {
    const chain: BadSpan[] = [];
    for (let link: BadSpan | undefined = span; link; link = this.#parentOf(link)) chain.push(link);
    return chain.reverse() as [BadSpan, ...BadSpan[]];
  }

  /** What a launch was given that accounts for a NaN, or an infinity, that the snapshot shows it to have made. */
  badInputOf(launch: OpId, snapshot: SnapshotId, made: Badness): BadSpan | undefined {
    const inputs = this.#checked.buffers.givenTo(launch);
    const earliest = (kind: Badness): BadSpan | undefined =>
      inputs
        .flatMap((input) => this.spanBefore(input, kind, snapshot) ?? [])
        .filter((span) => this.originOf(span).by !== 'garbage' && (kind === 'nan' || !this.isMarker(span)))
        .sort((a, b) => a.first - b.first)[0];
    return (made === 'nan' ? earliest('nan') : undefined) ?? earliest('infinity');
  }

  /** An infinity that came from values that were already huge, or that a narrow type cannot hold. */
  isOverflow(span: BadSpan): boolean {
    const origin = this.originOf(span);
    if (span.kind !== 'infinity' || origin.by !== 'launch' || this.#isFill(span, origin.op)) return false;
    const { buffer, first } = span;
    if (isNarrowFloat(buffer) && buffer.digests?.stored(first).positiveInfinities) return true;
    return this.#floatsGivenTo(origin.op).some((input) => {
      const { min, max } = input.digests?.at(input.digestChangeAt(first - 1)) ?? {};
      // The largest float is itself a common marker.
      const size = Math.max(-(min ?? 0), max ?? 0);
      return size > HUGE[buffer.scalar === 'float64' ? 'float64' : 'other'] && !isLargestFloat(size);
    });
  }

  /** It came about as masks, and markers for "nothing yet", do. */
  isMarker(span: BadSpan): boolean {
    // Masks are far more common than overflows.
    if (isFromBefore(span)) return span.kind === 'infinity';
    const origin = this.originOf(span);
    if (origin.by !== 'launch') return origin.by === 'transfer' && !this.#parentOf(span);
    const isFill = this.#isFill(span, origin.op);
    if (span.kind === 'nan') return isFill && span.hasShrunk && !this.#parentOf(span);
    if (this.isOverflow(span) || this.#parentOf(span)) return false;
    const inputs = this.#floatsGivenTo(origin.op);
    return (
      isFill ||
      span.buffer.digests?.stored(span.first).positiveInfinities === 0 ||
      inputs.some((input) => this.spanBefore(input, 'infinity', span.first))
    );
  }

  #floatsGivenTo(launch: OpId): CheckedBuffer[] {
    return this.#checked.buffers
      .givenTo(launch)
      .filter(({ scalar, digests }) => digests && scalar && isFloatKind(scalar));
  }

  /** Most of the buffer at once, by a kernel that could only have written it, or replaced part by part later. */
  #isFill({ buffer, firstCount, first, hasShrunk, end }: BadSpan, launch: OpId): boolean {
    const elements = buffer.sizeBytes / SCALARS[buffer.scalar ?? 'uint8'].sizeBytes;
    const isAlone = this.#floatsGivenTo(launch).every(
      (other) => other === buffer || other.knownFrom >= first || !this.#checked.wasWrittenBefore(other, launch),
    );
    return elements > 1 && 2 * firstCount >= elements && (isAlone || (hasShrunk && end === Infinity));
  }

  #parentOf(span: BadSpan): BadSpan | undefined {
    if (!this.#parents.has(span)) this.#parents.set(span, this.#findParent(span));
    return this.#parents.get(span);
  }

  #findParent(span: BadSpan): BadSpan | undefined {
    const origin = this.originOf(span);
    if (origin.by === 'launch')
      return this.badInputOf(origin.op, span.first, span.kind) ?? this.#badInputOfOperation(origin.op, span.kind);
    if (origin.by !== 'transfer' || origin.transfer.kind !== 'upload') return undefined;
    const source = this.#sourceOf(origin.transfer);
    return source && this.spanBefore(source, span.kind, span.first);
  }

  #sourceOf({ kind, op }: Transfer): CheckedBuffer | undefined {
    const { buffers, run } = this.#checked;
    return kind === 'upload' ? buffers.byId(CopyDetail.readRegion(run.reader.op(op))) : undefined;
  }

  /** The last launch before the op to be given the buffer to write, if it was not read after that one. Otherwise 0. */
  unreadWriterOf(buffer: CheckedBuffer, op: OpId): OpId {
    const checked = this.#checked;
    const launch = checked.lastIn([...buffer.writers], op);
    const isLast = launch > (lastTransferBefore(buffer.transfers.writes, op)?.op ?? 0);
    return isLast && !checked.run.flights.after(launch) && buffer.history.isSameLife(launch, op) ? launch : 0;
  }

  /** An operation's first kernel may hand its result to the last through scratch memory, which is not read. */
  #badInputOfOperation(launch: OpId, made: Badness): BadSpan | undefined {
    const { flights } = this.#checked.run;
    for (const earlier of earlierInOperation(this.#checked.model, launch)) {
      const input = this.badInputOf(earlier, flights.after(earlier), made);
      if (input) return input;
    }
    return undefined;
  }

  /** The rest of the block holds leftovers, so a NaN in it is the launch's only if it came on top of them. */
  #fillsPartOfNew(launch: OpId, buffer: CheckedBuffer, snapshot: SnapshotId): boolean {
    const { model, run } = this.#checked;
    const tensor = buffer.isBlock ? tensorsAt(model, launch).find((it) => it.buffer.id === buffer.id) : undefined;
    if (tensor?.role !== 'new') return false;
    const before = run.ops.chainOf(launch) ? 0 : run.flights.before(launch);
    if (!run.flights.isIntact(before) || !buffer.digests) return !fillsBuffer(tensor);
    const [earlier, later] = [buffer.digests.stored(before), buffer.digests.stored(snapshot)];
    const badOf = (it: typeof later): number => it.nans + it.positiveInfinities + it.negativeInfinities;
    const isPartial =
      !fillsBuffer(tensor) ||
      (earlier.hash !== later.hash && later.tiles !== undefined && later.tiles.count * TILE_BYTES < buffer.sizeBytes);
    return isPartial && badOf(later) <= badOf(earlier);
  }

  #findOrigin(span: BadSpan): Origin {
    if (isFromBefore(span)) return { by: 'unknown' };
    const { buffer, first } = span;
    const checked = this.#checked;
    const { ops, flights } = checked.run;
    // The same bytes are read again when a kernel first tells their type. A block's may equal those of its last life.
    const changed = buffer.digestChangeAt(first);
    const { history } = buffer.digests?.memory ?? buffer;
    const isOfThisLife = history.isSameLife(checked.opOfSnapshot(first), checked.opOfSnapshot(changed));
    const snapshot = isOfThisLife && !showsLeftovers(history, changed) ? changed : first;
    const seenBy = checked.opOfSnapshot(snapshot);
    const isAfter = flights.after(seenBy) === snapshot;
    if (seenBy < ops.firstOp) return { by: 'unknown' };
    if (isAfter && this.#fillsPartOfNew(seenBy, buffer, snapshot) && !this.badInputOf(seenBy, snapshot, 'nan'))
      return { by: 'garbage' };
    if (isAfter && buffer.writers.has(ops.groupOf(seenBy))) return { by: 'launch', op: seenBy };
    // Another stream's reading may be the first to show it.
    const running = history.writersOfChange(snapshot).find((op) => buffer.writers.has(ops.groupOf(op)));
    if (running) return { by: 'launch', op: running };
    const launch = checked.lastIn([...buffer.writers], seenBy);
    if (flights.after(launch) > snapshot) return { by: 'launch', op: launch };
    const transfer = lastTransferBefore(buffer.transfers.writes, seenBy + Number(isAfter));
    if (transfer && transfer.op > launch) {
      const source = this.#sourceOf(transfer);
      return source && this.unreadWriterOf(source, transfer.op) ? { by: 'unknown' } : { by: 'transfer', transfer };
    }
    return { by: isUnwrittenAt(checked, buffer, seenBy) ? 'garbage' : 'unknown' };
  }
}

function isLargestFloat(size: number): boolean {
  return size === Number.MAX_VALUE || size === (2 - 2 ** -23) * 2 ** 127;
}
