// Whether a launch may have found a buffer's address where the recording does not look for pointers.
import type { OpId } from '../base/ids.ts';
import { AllocKind } from '../capture/op-details.ts';
import { hasFlag, OpFlag, OpKind } from '../capture/ops.ts';
import { holdsAddressIn, wordsOf } from '../model/contents.ts';
import { lastBefore } from '../run/op-groups.ts';
import type { CheckedBuffer } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';

/** With more kinds of launch than this to ask about, the answer is that one may have. */
const MAX_GROUPS = 256;

function mayKnowAddress(checked: CheckedRun, launch: OpId, { address, sizeBytes, id }: CheckedBuffer): boolean {
  const { reader, allocations } = checked.run;
  const op = reader.op(launch);
  // The host stores pointers in managed and pinned memory without a call.
  const isUnread = (word: bigint): boolean => {
    const kind = allocations.latestAt(op.process, Number(word), launch)?.kind;
    return kind === AllocKind.Managed || kind === AllocKind.PinnedHost;
  };
  const holdsIt = (holder: Pick<CheckedBuffer, 'contentsAt'>): boolean | undefined => {
    const contents = holder.contentsAt(launch, 'after');
    return contents && holdsAddressIn(contents, address, address + sizeBytes);
  };
  const holdsNumbers = ({ scalar }: CheckedBuffer): boolean => scalar !== undefined && !scalar.endsWith('int64');
  return (
    hasFlag(op, OpFlag.DeviceUpdatable) ||
    wordsOf(op.payload).some(isUnread) ||
    checked.namedBy(launch).some((variable) => holdsIt(variable) ?? true) ||
    checked.buffers.givenTo(launch).some((other) => other.id !== id && !holdsNumbers(other) && (holdsIt(other) ?? true))
  );
}

/** The last launch of each kind strictly between the two ops. */
function launchesBetween(checked: CheckedRun, buffer: CheckedBuffer, afterOp: OpId, beforeOp: OpId): OpId[] {
  const { ops } = checked.run;
  const groups = checked.launchGroups(buffer.process);
  if (beforeOp - afterOp > groups.length) {
    return groups.map((group) => lastBefore(group, beforeOp, checked.ran)).filter((op) => op > afterOp);
  }
  const lastOfGroups = new Map<number, OpId>();
  for (let op = afterOp + 1; op < beforeOp; op++) {
    const { id, kind, process } = ops.groupOf(op);
    if (kind === OpKind.Launch && process === buffer.process && checked.ran(op)) lastOfGroups.set(id, op);
  }
  return [...lastOfGroups.values()];
}

/** Whether anything between the two ops may have written the buffer on purpose, although it was not given it. */
export function mayBeWrittenUnseen(checked: CheckedRun, buffer: CheckedBuffer, afterOp: OpId, beforeOp: OpId): boolean {
  const { history } = buffer.digests?.memory ?? buffer;
  const isOpaque = checked.firstIn(
    checked.opaqueGroups.filter(({ kind }) => kind === OpKind.GraphLaunch),
    afterOp,
    beforeOp,
  );
  if (isOpaque || history.changesWithoutCalls(beforeOp) || !checked.isUnbroken(afterOp, beforeOp)) return true;
  if (buffer.allocation?.kind === AllocKind.Mapped) return true;
  const launches = launchesBetween(checked, buffer, afterOp, beforeOp);
  return launches.length > MAX_GROUPS || launches.some((launch) => mayKnowAddress(checked, launch, buffer));
}

/** The capture shows all that could have written the buffer between its allocation and the op, and nothing did. */
export function isUnwrittenAt(checked: CheckedRun, buffer: CheckedBuffer, op: OpId): boolean {
  const { allocation, digests } = buffer;
  return (
    allocation !== undefined &&
    digests !== undefined &&
    allocation.op >= checked.run.ops.firstOp &&
    checked.run.setting('bufferKernel') === undefined &&
    !checked.wasWrittenBefore(buffer, op) &&
    !mayBeWrittenUnseen(checked, buffer, allocation.op, op)
  );
}
