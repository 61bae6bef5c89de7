// The addresses that a symbol's pointers held over the run, and the launches that met them.
import type { OpId, SnapshotId } from '../base/ids.ts';
import { type AddressScan, addressAt, scanAddresses } from '../model/held-addresses.ts';
import type { CheckedRun } from './checked-run.ts';
import type { Variable } from './variable.ts';

/** The host runs about so many launches ahead of the GPU. */
const MAX_QUEUED = 1024;

/** A value that a pointer held, from the op after which it was seen until the one after which it was gone. */
export interface Held {
  offsetBytes: number;
  address: number;
  fromOp: OpId;
  untilOp: OpId;
}

export function forEachHeld(
  checked: CheckedRun,
  variable: Variable,
  words: AddressScan['words'],
  visit: (held: Held) => void,
): void {
  const { flights, ops } = checked.run;
  const { region, firstSnapshot, type } = variable;
  const fromOpOf = (snapshot: SnapshotId): number => {
    const op = checked.opOfSnapshot(snapshot);
    return Math.max(flights.after(op) === snapshot ? op : op - 1, ops.firstOp - 1);
  };
  const current = new Map<number, Held>();
  // A null pointer matters only where it is the whole symbol.
  if (type?.kind === 'pointer') {
    const fromOp = checked.isKnownUpTo(variable, checked.opOfSnapshot(firstSnapshot)) ? 0 : fromOpOf(firstSnapshot);
    current.set(0, { offsetBytes: 0, address: 0, fromOp, untilOp: Infinity });
  }
  scanAddresses(checked.run, {
    region,
    firstSnapshot,
    words,
    visit(offsetBytes, address, snapshot) {
      const held = current.get(offsetBytes);
      if (address === (held?.address ?? 0)) return;
      const fromOp = fromOpOf(snapshot);
      if (held && held.fromOp !== 0 && snapshot !== firstSnapshot) visit({ ...held, untilOp: fromOp + 1 });
      current.set(offsetBytes, { offsetBytes, address, fromOp, untilOp: Infinity });
    },
    onPieceDone() {
      for (const held of [...current.values()].sort((a, b) => a.offsetBytes - b.offsetBytes)) visit(held);
      current.clear();
    },
  });
}

/**
 * The first launch after the op to use the symbol while it held the address, or 0. A change may be seen by another
 * stream's snapshot, whose op lies far from the write, so each launch's own value has the last word.
 */
export function firstUse(checked: CheckedRun, variable: Variable, held: Held, afterOp: OpId): OpId {
  const range = { offsetBytes: held.offsetBytes, sizeBytes: 8 };
  for (let [launch, tries] = [afterOp, 0]; tries < MAX_QUEUED; tries++) {
    launch = checked.firstIn(variable.namingLaunches, launch, held.untilOp);
    const snapshot = launch && variable.at(launch, 'before').snapshot;
    if (!snapshot || addressAt(variable.bytesAtSnapshot(snapshot, range), 0) === held.address) return launch;
  }
  return 0;
}
