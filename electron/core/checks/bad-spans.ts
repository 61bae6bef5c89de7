// The stretches of a run in which a buffer held NaNs, infinities or poison, from its digests.
import type { SnapshotId } from '../base/ids.ts';
import { decodeCounts, fieldRange, type StoredCounts } from '../capture/digest.ts';
import { isTransfer, OpKind } from '../capture/ops.ts';
import { firstWrittenReading } from '../model/block-readings.ts';
import type { Digests } from '../model/digests.ts';
import { tensorsAt } from '../model/tensors.ts';
import type { Life } from '../run/block-lives.ts';
import { isFloatKind, SCALARS } from '../types/index.ts';
import type { CheckedBuffer } from './checked-buffer.ts';

export type Badness = 'nan' | 'infinity' | 'poison';

export interface BadSpan {
  buffer: CheckedBuffer;
  kind: Badness;
  /** From the snapshot that first shows it to the first that no longer does, which is infinite if it lasts. */
  first: SnapshotId;
  end: SnapshotId;
  firstCount: number;
  /** At some time there were fewer than before. */
  hasShrunk: boolean;
}

const KINDS: readonly Badness[] = ['nan', 'infinity', 'poison'];

/** Undefined where the digest took the buffer for another type. */
export function countOf({ scalar }: CheckedBuffer, counts: StoredCounts, kind: Badness): number | undefined {
  if (kind === 'poison') return counts.poisonedWords;
  if (!scalar || !isFloatKind(scalar) || counts.element !== scalar) return undefined;
  if (kind === 'infinity') return counts.positiveInfinities + counts.negativeInfinities;
  // Poison is a NaN too. Arithmetic on a poisoned double leaves its low word, so only whole ones count.
  return Math.max(0, counts.nans - Math.floor((counts.poisonedWords * 4) / SCALARS[scalar].sizeBytes));
}

/** It began in a part of the run that the capture lacks. */
export function isFromBefore({ buffer, first }: BadSpan): boolean {
  return first === buffer.openingSnapshot;
}

/** In the order of their starts. */
export function badSpansOf(buffer: CheckedBuffer): BadSpan[] {
  const { digests, model } = buffer;
  const firstSnapshot = buffer.knownFrom;
  const mayHoldAny = buffer.allocation?.isPoisoned || (buffer.scalar && isFloatKind(buffer.scalar));
  if (!digests || firstSnapshot === 0 || !mayHoldAny) return [];
  const { id, history } = digests.memory;
  const readingOf = (snapshot: SnapshotId): SnapshotId =>
    snapshot === firstSnapshot ? snapshot : history.readingOf(snapshot);
  const spans: BadSpan[] = [];
  const open: Partial<Record<Badness, { span: BadSpan; count: number }>> = {};
  const note = (snapshot: SnapshotId, counts: StoredCounts): void => {
    for (const kind of KINDS) {
      const [count, known] = [countOf(buffer, counts, kind), open[kind]];
      if (count === undefined || (count === 0 && !known)) continue;
      if (!known) {
        open[kind] = {
          span: {
            buffer,
            kind,
            first: readingOf(snapshot),
            end: Infinity,
            firstCount: count,
            hasShrunk: false,
          },
          count,
        };
        spans.push(open[kind].span);
        continue;
      }
      known.span.hasShrunk ||= count < known.count;
      known.count = count;
      if (count > 0) continue;
      known.span.end = readingOf(snapshot);
      open[kind] = undefined;
    }
  };
  const { reader } = model.run;
  note(firstSnapshot, digests.stored(firstSnapshot));
  const changes = (field: Parameters<typeof fieldRange>[0]): boolean =>
    reader.nextChange(id, firstSnapshot, fieldRange(field)) !== 0;
  if (spans.length > 0 || changes('invertedFirstNonFinite') || changes('poisonedWords')) {
    const range = fieldRange('nans', 'poisonedWords');
    reader.scanChanges(
      id,
      ({ snapshot, after }) => void note(snapshot, decodeCounts(after)),
      firstSnapshot + 1,
      undefined,
      range,
    );
  }
  return buffer.isBlock ? spans.flatMap((span) => withinLives(span, digests)) : spans;
}

/** The life was under way as the capture begins. Where its start was dropped, it counts from its first use. */
function wasBegunBefore({ model, id, openingSnapshot }: CheckedBuffer, { fromOp, toOp }: Life): boolean {
  const { reader, ops } = model.run;
  const openingOp = reader.snapshot(openingSnapshot).op;
  if (fromOp <= openingOp) return toOp >= openingOp;
  const { kind } = ops.groupOf(fromOp);
  const isMade = () => tensorsAt(model, fromOp).some(({ buffer, role }) => buffer.id === id && role === 'new');
  return isTransfer(kind) || (kind === OpKind.Launch && !isMade());
}

/** A span goes on for as long as no reading differs, but each life of a block has values of its own. */
function withinLives(span: BadSpan, digests: Digests): BadSpan[] {
  const { history } = digests.memory;
  const { reader, allocations, ops } = history.run;
  const id = history.block?.id ?? 0;
  const parts: BadSpan[] = [];
  let life = allocations.lives.latestAt(id, reader.snapshot(span.first).op) ?? allocations.lives.get(id, 0);
  if (!life) return [];
  const goesOn = isFromBefore(span) && wasBegunBefore(span.buffer, life);
  for (let start = goesOn ? span.first : firstWrittenReading(history, life); life && start < span.end; ) {
    const next: Life | undefined = allocations.lives.get(id, life.index + 1);
    const nextStart = next ? firstWrittenReading(history, next) : Infinity;
    // What is freed after the last launch was still the program's final state.
    const lasts = life.toOp === Infinity || reader.launchesThrough(life.toOp) === reader.launchesThrough(ops.lastOp);
    const lifeEnd = next
      ? (history.intactSnapshotAfter(next.fromOp - 1)?.id ?? reader.lastSnapshot + 1) - 1
      : lasts
        ? Infinity
        : reader.lastSnapshot;
    const first = Math.max(span.first, start);
    if (start !== 0 && first <= lifeEnd) {
      const firstCount =
        first === span.first ? span.firstCount : (countOf(span.buffer, digests.stored(first), span.kind) ?? 0);
      parts.push({
        ...span,
        first,
        end: Math.min(span.end, lifeEnd),
        firstCount,
        hasShrunk: span.hasShrunk && !next && parts.length === 0,
      });
    }
    [life, start] = [next, nextStart];
  }
  return parts;
}
