// Kernels that stay inside an allocation, but leave the part of it that they were given: a row, or a pool's piece.
import { endOf } from '../base/byte-range.ts';
import type { OpId } from '../base/ids.ts';
import { capitalised } from '../base/words.ts';
import { TILE_BYTES } from '../capture/digest.ts';
import { wordsOf } from '../model/contents.ts';
import { lastTransferBefore } from '../model/transfers.ts';
import { allocationEvidence, atBuffer, transferText } from './buffer-evidence.ts';
import type { CheckedBuffer, Use } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';
import { launchText } from './evidence.ts';
import type { Report } from './report.ts';

/** A kernel makes the same mistake at each launch, so of a buffer's uses only the first so many are examined, once. */
const MAX_USES = 64;
const MAX_RUNS = 4096;

interface Change {
  use: Use;
  launch: OpId;
  /** Undefined where the buffer's bytes were not kept. */
  runs: { offsetBytes: number; sizeBytes: number }[] | undefined;
  endByte: number;
}

function changeBy({ run }: CheckedRun, buffer: CheckedBuffer, use: Use): Change | undefined {
  const launch = use.ops.get(0);
  const [before, after] = [buffer.at(launch, 'before'), buffer.at(launch, 'after')];
  if (before.level === 'exact' && after.level === 'exact') {
    const runs = run.reader.changedRuns(buffer.id, before.snapshot, after.snapshot, undefined, MAX_RUNS);
    const last = runs.at(-1);
    if (runs.length < MAX_RUNS) return last && { use, launch, runs, endByte: endOf(last) };
  }
  const snapshot = run.flights.after(launch);
  const isChanged =
    snapshot > (buffer.digests?.memory.firstSnapshot ?? snapshot) && buffer.digestChangeAt(snapshot) === snapshot;
  const extent = isChanged ? buffer.digests?.extentAt(snapshot) : undefined;
  return extent ? { use, launch, runs: undefined, endByte: extent.endByte } : undefined;
}

/** Half of a pointer may equal one of them by chance. */
function hasArgument({ run }: CheckedRun, launch: OpId, ...values: number[]): boolean {
  const { payload, process } = run.reader.op(launch);
  const isPointer = wordsOf(payload).map(
    (word) => run.allocations.latestAt(process, Number(word), launch) !== undefined,
  );
  const halves = new Uint32Array(payload.slice(0, payload.length - (payload.length % 4)).buffer);
  return halves.some((half, at) => values.includes(half) && !isPointer[at >> 1]);
}

function checkRows(
  checked: CheckedRun,
  report: Report,
  buffer: CheckedBuffer,
  { launch, runs, endByte, use }: Change,
): void {
  const { pitchBytes = 0, widthBytes = 0 } = buffer.allocation ?? {};
  if (widthBytes === 0 || widthBytes === pitchBytes || use.offsetBytes !== 0) return;
  const packedBytes = (widthBytes * buffer.sizeBytes) / pitchBytes;
  const inPadding = runs?.find(({ offsetBytes, sizeBytes }) => (offsetBytes % pitchBytes) + sizeBytes > widthBytes);
  // Rows that are taken to follow each other without a gap end early.
  const endsEarly = runs
    ? inPadding && endByte <= packedBytes
    : Math.abs(endByte - packedBytes) < TILE_BYTES && endByte + Math.max(TILE_BYTES, pitchBytes) < buffer.sizeBytes;
  if (!endsEarly || hasArgument(checked, launch, pitchBytes, pitchBytes / (use.slot.pointee?.sizeBytes ?? 1))) return;
  const firstLeft = Math.ceil(endByte / pitchBytes);
  const lastRow = buffer.sizeBytes / pitchBytes - 1;
  const padding = inPadding
    ? `writes the padding of row ${Math.floor(inPadding.offsetBytes / pitchBytes)}`
    : 'ends where rows without padding would';
  report.add('overrun', `${buffer.id} rows`, () => ({
    severity: 'warning',
    symbol: buffer.record,
    message: `The rows of ${buffer.name} are ${pitchBytes} bytes apart and ${widthBytes} wide, but ${launchText(checked, launch)} is not given that pitch. It ${padding}${firstLeft <= lastRow ? `, and leaves rows ${firstLeft} to ${lastRow} alone` : ''}.`,
    evidence: [
      atBuffer(checked, buffer, launch, `${launchText(checked, launch)} is given ${buffer.name}`),
      allocationEvidence(checked, buffer),
    ],
    fix: 'Pass the pitch that cudaMallocPitch returned, and step from row to row by that many bytes.',
  }));
}

/** It overwrites an upload that no launch has used yet, in a piece that only a later launch is given. */
function checkPieces(checked: CheckedRun, report: Report, buffer: CheckedBuffer, { use, launch, runs }: Change): void {
  const usesAt = (offsetBytes: number): Use[] => buffer.uses.filter((other) => other.offsetBytes === offsetBytes);
  const upload = lastTransferBefore(
    buffer.transfers.writes
      .slice(0, MAX_USES)
      .filter(
        (write) =>
          write.kind === 'upload' &&
          write.offsetBytes > use.offsetBytes &&
          runs?.some(({ offsetBytes }) => offsetBytes >= write.offsetBytes && offsetBytes < endOf(write)),
      ),
    launch,
  );
  if (!upload || checked.firstIn(buffer.uses, upload.op) !== launch) return;
  const owners = usesAt(upload.offsetBytes);
  const next = checked.firstIn(owners, upload.op);
  const owner = owners.find((it) => checked.firstIn([it], upload.op) === next);
  if (!owner || next <= launch) return;
  report.add('overrun', `${buffer.id} piece ${use.subject}`, () => ({
    severity: 'note',
    symbol: buffer.record,
    message: `${capitalised(launchText(checked, launch))} is given ${use.slot.name}, at byte ${use.offsetBytes} of its allocation, and overwrites what was just uploaded to byte ${upload.offsetBytes}, which a later launch takes as ${owner.slot.name}. If these are two pieces of a pool, ${use.slot.name} is too small.`,
    evidence: [
      atBuffer(checked, buffer, launch, `${launchText(checked, launch)} writes there`),
      atBuffer(checked, buffer, upload.op, `it replaces ${transferText(buffer, upload)}`),
      atBuffer(checked, buffer, next, `${launchText(checked, next)} is given that place as ${owner.slot.name}`),
    ],
    fix: `Size ${use.slot.name} for the grid that is launched.`,
  }));
}

export function checkBufferParts(checked: CheckedRun, report: Report): void {
  for (const buffer of checked.buffers.all) {
    const hasPieces = buffer.transfers.writes.some(({ offsetBytes }) => offsetBytes > 0);
    if (buffer.isBlock || (!buffer.allocation?.widthBytes && !hasPieces)) continue;
    for (const use of buffer.uses.filter(({ slot }) => !slot.isConst).slice(0, MAX_USES)) {
      const change = changeBy(checked, buffer, use);
      if (change) checkRows(checked, report, buffer, change);
      if (change && hasPieces) checkPieces(checked, report, buffer, change);
    }
  }
}
