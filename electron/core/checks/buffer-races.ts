// Two uses of a buffer, of which one writes, that nothing orders.
//
// Streams often share a buffer by parts, and a kernel's arguments do not tell its part. So a pair counts only where one
// of the two is known to take the whole.
import { covers } from '../base/byte-range.ts';
import type { OpId, StreamId } from '../base/ids.ts';
import { hasFlag, OpFlag } from '../capture/ops.ts';
import type { Transfer } from '../model/transfers.ts';
import { firstAfter, lastBefore } from '../run/op-groups.ts';
import { atBuffer, transferText } from './buffer-evidence.ts';
import type { CheckedBuffer, Use } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';
import { kernelName, launchText, streamText } from './evidence.ts';
import { fixFor, orderingOf } from './races.ts';
import type { Report } from './report.ts';
import { AS_PROGRAM } from './signals.ts';

/** Of each pair of uses, only so many turns are tried: a loop orders all its turns alike. */
const MAX_TURNS = 32;
const MAX_PAIRS = 256;
/** Up to this size, a copy beside a running kernel may be a flag or a report of progress. */
const MAX_FLAG_BYTES = 256;

function streamOf({ run }: CheckedRun, op: OpId): StreamId {
  return run.ops.groupOf(op).stream;
}

/** The first and the last turns. */
function turnsOf(count: number): number[] {
  const indexes = Array.from({ length: Math.min(count, MAX_TURNS) }, (_, at) => at);
  return indexes.map((at) => (at < MAX_TURNS / 2 ? at : count - indexes.length + at));
}

/** Undefined unless the launch has a reading that shows a change. */
function changedBytesOf({ run }: CheckedRun, { digests, sizeBytes }: CheckedBuffer, launch: OpId): number | undefined {
  const after = run.flights.after(launch);
  if (!digests || !after) return undefined;
  const { id, firstSnapshot, history } = digests.memory;
  const since = Math.max(firstSnapshot, run.flights.before(launch) || after - 1);
  if (history.firstChange(since, after) === 0) return undefined;
  // Other streams' snapshots may complete meanwhile, and each gets what has been sent by then.
  const extents = Array.from(
    run.reader.changeSnapshots(id, since + 1, after, history.contentRange),
    (change) => digests.extentAt(change) ?? { firstByte: 0, endByte: sizeBytes },
  );
  const firstByte = extents.reduce((least, it) => Math.min(least, it.firstByte), sizeBytes);
  return extents.reduce((most, it) => Math.max(most, it.endByte), 0) - firstByte;
}

function checkTransfer(
  checked: CheckedRun,
  report: Report,
  buffer: CheckedBuffer,
  transfer: Transfer,
  launch: OpId,
): void {
  const { op, kind } = transfer;
  const isDownload = kind === 'download';
  if (!buffer.history.isSameLife(op, launch)) return;
  const ordering = orderingOf(checked, transfer, launch);
  if (ordering.isOrdered || !checked.isUnbroken(Math.min(op, launch), Math.max(op, launch))) return;
  if (isDownload && changedBytesOf(checked, buffer, launch) === undefined) return;
  const isLast = transfer === buffer.transfers.downloads.at(-1) && checked.run.sawEnd;
  const mayBeFlag =
    buffer.sizeBytes <= MAX_FLAG_BYTES &&
    launch < op &&
    !(isDownload && isLast && buffer.transfers.downloads.length <= 2);
  const doubt =
    ordering.doubt ?? (mayBeFlag ? 'It may be meant as a signal to or from the running kernel.' : undefined);
  const kernel = kernelName(checked, launch);
  const risk = isDownload
    ? `It may get ${launch < op ? 'the old contents' : 'what the kernel writes, although that was launched later'}.`
    : `The kernel may see ${launch > op ? 'the old contents' : 'the new contents, although it was launched earlier'}.`;
  const isOnDefault = [op, launch].some((it) => checked.run.order.kindOf(streamOf(checked, it)) === 'legacy');
  const finding = report.add(
    isDownload ? 'unordered-download' : 'unordered-upload',
    `buffer ${transfer.site} ${kernel} ${!doubt}`,
    () => ({
      severity: doubt ? 'note' : 'warning',
      symbol: buffer.record,
      message: `Nothing orders this ${kind} ${isDownload ? 'of' : 'to'} ${buffer.name}, on ${streamText(checked, op)}, against ${kernel} on ${streamText(checked, launch)}. ${risk}${doubt ? ` ${doubt}` : ''}`,
      evidence: [
        atBuffer(checked, buffer, op, transferText(buffer, transfer)),
        atBuffer(
          checked,
          buffer,
          launch,
          `${launchText(checked, launch)} ${isDownload ? 'changes' : 'is given'} ${buffer.name}`,
        ),
      ],
      fix: `${fixFor(checked, Math.min(op, launch), Math.max(op, launch))}${isOnDefault ? ' The default stream and non-blocking ones do not wait for each other.' : ''}`,
    }),
  );
  if (finding) report.noteCause(buffer, finding);
}

function checkTransfers(
  checked: CheckedRun,
  report: Report,
  buffer: CheckedBuffer,
  transfers: readonly Transfer[],
): void {
  const whole = transfers.filter((it) => it.kind !== 'edit' && covers(it, buffer.whole));
  for (const transfer of turnsOf(whole.length).map((at) => whole[at] as Transfer)) {
    for (const use of buffer.uses.slice(0, MAX_PAIRS)) {
      const isHarmless =
        use.stream === streamOf(checked, transfer.op) || (transfer.kind === 'download' && use.slot.isConst);
      if (isHarmless || !use.slot.isPointer) continue;
      for (const launch of [lastBefore(use, transfer.op), firstAfter(use, transfer.op)]) {
        if (launch) checkTransfer(checked, report, buffer, transfer, launch);
      }
    }
  }
}

function checkLaunches(
  checked: CheckedRun,
  report: Report,
  buffer: CheckedBuffer,
  writer: OpId,
  other: OpId,
  use: Use,
): void {
  const { ops, order } = checked.run;
  const isInGraph = (op: OpId): boolean => hasFlag(ops.groupOf(op), OpFlag.InGraph);
  if (!buffer.history.isSameLife(writer, other)) return;
  if (isInGraph(writer) && isInGraph(other) && ops.graphLaunchOf(writer) === ops.graphLaunchOf(other)) return;
  if (order.areOrdered(writer, other, AS_PROGRAM) || changedBytesOf(checked, buffer, writer) !== buffer.sizeBytes)
    return;
  const ordering = checked.signals.between(writer, other);
  if (ordering.isOrdered || !checked.isUnbroken(Math.min(writer, other), Math.max(writer, other))) return;
  const isPlain = use.slot.isConst && buffer.sizeBytes > MAX_FLAG_BYTES;
  const doubt = ordering.doubt ?? (isPlain ? undefined : 'That is harmless if they use other parts of it, or atomics.');
  const [writing, reading] = [kernelName(checked, writer), kernelName(checked, other)];
  const finding = report.add('unordered-launches', `${writing} ${reading} ${use.slot.name} ${!doubt}`, () => ({
    severity: doubt ? 'note' : 'warning',
    symbol: buffer.record,
    message: `Nothing orders ${writing}, which writes ${buffer.name} on ${streamText(checked, writer)}, against ${reading}, which ${use.slot.isConst ? 'reads' : 'is given'} it on ${streamText(checked, other)}.${doubt ? ` ${doubt}` : ''}`,
    evidence: [
      atBuffer(checked, buffer, other, `${launchText(checked, other)} is given ${buffer.name}`),
      atBuffer(checked, buffer, writer, `${launchText(checked, writer)} changes it`),
    ],
    fix: fixFor(checked, Math.min(writer, other), Math.max(writer, other)),
  }));
  if (finding) report.noteCause(buffer, finding);
}

function checkPairs(checked: CheckedRun, report: Report, buffer: CheckedBuffer): void {
  const uses = buffer.uses.filter(({ offsetBytes, slot }) => offsetBytes === 0 && slot.isPointer).slice(0, MAX_PAIRS);
  const writers = uses.filter(({ slot }) => !slot.isConst);
  // Where a kernel writes the buffer on both streams, each most likely has its own part.
  const runsOn = (writer: Use, stream: StreamId): boolean =>
    writers.some((it) => it.subject === writer.subject && it.stream === stream);
  const pairs = writers.flatMap((writer) =>
    uses.filter(({ stream }) => !runsOn(writer, stream)).map((use) => [writer, use] as const),
  );
  if (pairs.length > MAX_PAIRS) report.noteCut('unordered-launches', buffer, `its first ${MAX_PAIRS} pairs of kernels`);
  for (const [writer, use] of pairs.slice(0, MAX_PAIRS)) {
    for (const op of turnsOf(use.ops.length).map((at) => use.ops.get(at))) {
      for (const write of [lastBefore(writer, op), firstAfter(writer, op)]) {
        if (write) checkLaunches(checked, report, buffer, write, op, use);
      }
    }
  }
}

export function checkBufferRaces(checked: CheckedRun, report: Report): void {
  if (checked.run.reader.entities('stream').length < 2) return;
  for (const buffer of checked.buffers.all.filter(({ isPool, uses }) => !isPool && uses.length > 0)) {
    checkTransfers(checked, report, buffer, buffer.transfers.writes);
    checkTransfers(checked, report, buffer, buffer.transfers.downloads);
    checkPairs(checked, report, buffer);
  }
}
