// Pointers in symbols that lead nowhere good, and addresses that were uploaded in place of data.
import type { PointerInfo, Severity } from '../../api/index.ts';
import { endOf, overlaps } from '../base/byte-range.ts';
import type { OpId } from '../base/ids.ts';
import { getOrInsert } from '../base/maps.ts';
import { AllocDetail } from '../capture/op-details.ts';
import { OpKind } from '../capture/ops.ts';
import { holdsAddressIn } from '../model/contents.ts';
import { addressAt, HIGHEST_MAPPING, highHalvesOf, LOWEST_MAPPING } from '../model/held-addresses.ts';
import type { Transfer } from '../model/transfers.ts';
import { lastTransferBefore } from '../model/transfers.ts';
import { leafAtOffset, leavesInRange } from '../types/index.ts';
import type { CheckedRun } from './checked-run.ts';
import { at, elementText, kernelName, launchText, nextRead, pathAt, transferEvidence } from './evidence.ts';
import { firstUse, forEachHeld, type Held } from './held-pointers.ts';
import { type Draft, declaration, type Report } from './report.ts';
import type { Rule } from './rules.ts';
import { distinctCalls, isContinued } from './sizes.ts';
import type { Variable } from './variable.ts';

/** Addresses outside the GPU's memory take long to look up, so only this many of one symbol are. */
const MAX_DESCRIBED = 4096;

function hex(address: number): string {
  return `0x${address.toString(16)}`;
}

/** Without a type, a word counts as a pointer only where it leads to memory that the recording knows. */
function knownHighHalves({ run }: CheckedRun): Set<number> {
  const span = (start: string, end: string): { address: number; sizeBytes: number } => ({
    address: Number(start),
    sizeBytes: Number(end) - Number(start),
  });
  const mapped = [
    ...run.allocations.all(),
    ...run.reader.entities('image').map(({ start, end }) => span(start, end)),
    ...run.reader.entities('hostMap').flatMap(({ ranges }) => ranges.map(([start, end]) => span(start, end))),
  ];
  return highHalvesOf(mapped.filter(({ address }) => address >= LOWEST_MAPPING));
}

class PointerCheck {
  readonly #checked: CheckedRun;
  readonly #report: Report;
  readonly #variable: Variable;
  readonly #described = new Map<number, Omit<PointerInfo, 'follow'>>();
  readonly #heldStarts = new Map<string, boolean>();

  constructor(checked: CheckedRun, report: Report, variable: Variable) {
    this.#checked = checked;
    this.#report = report;
    this.#variable = variable;
  }

  visit(held: Held): void {
    const checked = this.#checked;
    const { process, namingLaunches, type } = this.#variable;
    const { address, fromOp, untilOp } = held;
    if (!type && (address < LOWEST_MAPPING || address > HIGHEST_MAPPING)) return;
    const allocation = checked.run.allocations.latestAt(process, address, Math.max(fromOp, 1));
    const freedOp = allocation && checked.run.ops.endOf.get(allocation.id);
    if (allocation && (freedOp === undefined || freedOp > fromOp)) {
      if (freedOp && freedOp < untilOp) this.#reportFreed(held, freedOp, allocation.address);
      return;
    }
    const launch = checked.firstIn(namingLaunches, fromOp, untilOp);
    const described = launch ? this.#describe(address, launch, allocation !== undefined) : undefined;
    if (!described) return;
    const { kind, text } = described;
    const standIn = checked.standIns.at(address, launch);
    if (standIn || kind === 'host') this.#reportHost(held, text, standIn?.symbol.name);
    else if (kind === 'freed' && allocation && freedOp) this.#reportFreed(held, freedOp, allocation.address);
    else if (kind === 'null' || kind === 'unknown') this.#reportInvalid(held);
  }

  #describe(address: number, launch: OpId, wasAllocated: boolean): Omit<PointerInfo, 'follow'> | undefined {
    const { pointers } = this.#checked.model;
    const { process } = this.#variable;
    if (wasAllocated || pointers.isInSymbol(address, process, launch)) {
      return pointers.describe(BigInt(address), process, launch);
    }
    if (this.#described.has(address) || this.#described.size < MAX_DESCRIBED) {
      return getOrInsert(this.#described, address, () => pointers.describe(BigInt(address), process, launch));
    }
    const extent = `its first ${MAX_DESCRIBED} addresses outside the GPU's memory`;
    this.#report.noteCut('the rules on pointers', this.#variable, extent);
    return undefined;
  }

  #add(
    rule: Rule,
    held: Held,
    launch: OpId,
    describe: (element: string) => Pick<Draft, 'severity' | 'message' | 'fix'> & Partial<Draft>,
  ): void {
    const [checked, variable] = [this.#checked, this.#variable];
    const path = pathAt(variable, held.offsetBytes);
    this.#report.add(rule, `${variable.id} ${path.replace(/\d+]/g, ']')} ${this.#faults(held)}`, () => {
      const element = elementText(variable, held.offsetBytes);
      const draft = describe(element);
      const write = this.#writeOf(held);
      return {
        ...draft,
        symbol: variable.symbol,
        path,
        evidence: [
          write && transferEvidence(checked, variable, write),
          ...(draft.evidence ?? []),
          at(
            checked,
            launch,
            `${launchText(checked, launch)} uses ${variable.name} while ${element} is ${hex(held.address)}`,
          ),
          write ? undefined : declaration(variable.symbol),
        ],
      };
    });
  }

  #writeOf({ offsetBytes, fromOp }: Held): Transfer | undefined {
    const write = lastTransferBefore(this.#variable.transfers.writes, fromOp + 1);
    return write && overlaps(write, { offsetBytes, sizeBytes: 8 }) ? write : undefined;
  }

  #faults({ fromOp, untilOp }: Held): boolean {
    return this.#checked.faultIn(this.#variable.namingLaunches, fromOp, untilOp) !== undefined;
  }

  #reportFreed(held: Held, freedOp: OpId, start: number): void {
    const [checked, variable] = [this.#checked, this.#variable];
    const launch = firstUse(checked, variable, held, Math.max(freedOp, held.fromOp));
    if (!launch || (!variable.type && held.address !== start)) return;
    if (this.#wasRenewed(held, freedOp, launch)) return;
    // The end of one buffer can be the start of its neighbour.
    const previous = held.address === start && checked.run.allocations.latestAt(variable.process, start - 1, launch);
    const isEnd =
      previous &&
      (checked.run.ops.endOf.get(previous.id) ?? Infinity) > launch &&
      this.#holdsStart(previous.address, launch);
    if (isEnd) return;
    const faults = checked.faultIn(variable.namingLaunches, freedOp, held.untilOp) !== undefined;
    this.#add('freed-pointer', held, launch, (element) => ({
      severity: faults ? 'error' : 'warning',
      message: `${element} still points to memory that was freed before ${kernelName(checked, launch)} ran.${faults ? '' : ' That is harmless only if the kernel never follows it: reading freed memory often goes unnoticed.'}`,
      evidence: [at(checked, freedOp, 'the memory is freed')],
      fix: 'Upload the new pointer after allocating again, or free the memory after its last use.',
    }));
  }

  #holdsStart(address: number, launch: OpId): boolean {
    return getOrInsert(this.#heldStarts, `${address} ${launch}`, () => {
      const contents = this.#variable.contentsAt(launch, 'before');
      return contents !== undefined && holdsAddressIn(contents, address, address);
    });
  }

  /** A new allocation can have the same address, and storing that again changes no byte. */
  #wasRenewed(held: Held, freedOp: OpId, launch: OpId): boolean {
    const { process, transfers } = this.#variable;
    const reusedOp = this.#checked.run.allocations.latestAt(process, held.address, launch)?.op ?? 0;
    const rewrites = (write: Transfer): boolean =>
      write.op > reusedOp && write.op < launch && overlaps(write, { offsetBytes: held.offsetBytes, sizeBytes: 8 });
    // A kernel that stored it once may have done so again, unseen.
    return reusedOp > freedOp && (!this.#writeOf(held) || transfers.writes.some(rewrites));
  }

  #reportHost(held: Held, where: string, standInName: string | undefined): void {
    const [checked, variable] = [this.#checked, this.#variable];
    const faults = this.#faults(held);
    // Stale addresses lie in padding, which only a type tells from a field.
    if (!faults && !variable.type && variable.sizeBytes > 8) return;
    const launch = firstUse(checked, variable, held, held.fromOp);
    if (!launch) return;
    const isReachable = checked.run.reader.entity('context', variable.region.context)?.pageableAccess;
    const severity: Severity = faults ? 'error' : isReachable ? 'warning' : 'note';
    const outcome = isReachable
      ? ' This system lets the GPU read pageable memory; on most, following it faults.'
      : ' No kernel faulted, so none seems to follow it.';
    const target = standInName
      ? `the host's stand-in for ${standInName}, not to the variable on the GPU`
      : `ordinary ${where.replace(/^host (heap|stack)$/, '$& memory')}`;
    this.#add('host-pointer', held, launch, (element) => ({
      severity,
      message: `${element} points to ${target}.${faults ? '' : outcome}`,
      fix: standInName
        ? `Store the address that cudaGetSymbolAddress gives for ${standInName}.`
        : 'Copy the data to memory from cudaMalloc (or use cudaMallocManaged), and store that address.',
    }));
  }

  /** Null and odd values also serve as markers, so only a fault makes them suspects. */
  #reportInvalid(held: Held): void {
    const [checked, variable] = [this.#checked, this.#variable];
    const { address, fromOp, untilOp } = held;
    const faulted = checked.faultIn(variable.namingLaunches, fromOp, untilOp);
    const isImpossible =
      address === 0 ? variable.type?.kind === 'pointer' : address < LOWEST_MAPPING || address > HIGHEST_MAPPING;
    const isFunction = variable.type && leafAtOffset(variable.type, held.offsetBytes)?.type.name.includes('(');
    if (!faulted || !variable.type || !isImpossible || isFunction || this.#report.causeOf(variable)) return;
    const isUnwritten =
      address === 0 && variable.transfers.writes.length === 0 && checked.isKnownUpTo(variable, faulted.op);
    const kernel = kernelName(checked, faulted.op);
    this.#add('invalid-pointer', held, faulted.op, (element) => ({
      severity: 'warning',
      message: isUnwritten
        ? `${element} was never set, so it was null when ${kernel} faulted.`
        : `${element} held ${address === 0 ? 'null' : `${hex(address)}, which is no address,`} when ${kernel} faulted.`,
      fix: `Upload the pointer itself, not what it points to: cudaMemcpyToSymbol(${variable.name}, &pointer, sizeof pointer).`,
    }));
  }
}

/** The allocation that an address starts, given only its low half. */
function isLowHalfOfAllocation(checked: CheckedRun, low: number, beforeOp: OpId): boolean {
  for (const block of checked.run.reader.opBlocks({ kinds: [OpKind.Alloc], toOp: beforeOp })) {
    for (let row = 0; row < block.count; row++) {
      if (block.kind[row] === OpKind.Alloc && AllocDetail.address(block, row) >>> 0 === low) return true;
    }
  }
  return false;
}

function checkPartial(checked: CheckedRun, report: Report, variable: Variable, write: Transfer): void {
  const end = endOf(write);
  const leaf = variable.type && leafAtOffset(variable.type, end);
  const offsetBytes = leaf ? leaf.offsetBytes : end - 4;
  if (variable.type ? leaf?.type.kind !== 'pointer' || offsetBytes >= end : end % 8 !== 4 || end >= variable.sizeBytes)
    return;
  const faults = checked.faultIn(variable.namingLaunches, write.op) !== undefined;
  if (!variable.type) {
    const bytes = faults && variable.bytesAt(write.op, 'after', { offsetBytes, sizeBytes: 4 });
    if (!bytes || !isLowHalfOfAllocation(checked, addressAt(bytes, 0), write.op)) return;
  }
  if (variable.transfers.writes.some((other) => other.offsetBytes === end)) return;
  const element = elementText(variable, offsetBytes);
  report.add('partial-pointer', `${variable.id} ${write.site}`, () => ({
    // One that was once written whole keeps its high half, which may fit by luck.
    severity: faults || !isContinued(variable, write) ? 'error' : 'warning',
    symbol: variable.symbol,
    path: leaf?.path,
    message: `Only ${end - offsetBytes} of the 8 bytes of the pointer ${element} were written, which leaves the low part of an address.`,
    evidence: [
      transferEvidence(checked, variable, write),
      nextRead(checked, variable, write.op),
      declaration(variable.symbol),
    ],
    fix: `Copy sizeof(${variable.name}) bytes: the size of the pointer counts, not that of what it points to, and so does padding.`,
  }));
}

function checkAddressAsData(checked: CheckedRun, report: Report, variable: Variable, upload: Transfer): void {
  const range = { offsetBytes: upload.offsetBytes, sizeBytes: 8 };
  if (!variable.type || upload.kind !== 'upload' || upload.sizeBytes < 8) return;
  // Addresses are kept on purpose in 64-bit integers, raw bytes and unions, and lie in padding by chance.
  const leaves = [...leavesInRange(variable.type, range, (_type, _offset, field) => !field?.isInUnion)];
  const isData = leaves.every(
    ({ type }) => type.kind === 'scalar' && !/^(u?int(8|64|128)|char|uint32)$/.test(type.scalar),
  );
  if (!isData || leaves.reduce((sum, { type }) => sum + type.sizeBytes, 0) !== 8) return;
  const bytes = variable.bytesAt(upload.op, 'after', range);
  const address = bytes ? addressAt(bytes, 0) : 0;
  if (address < LOWEST_MAPPING || address > HIGHEST_MAPPING) return;
  const { kind, text } = checked.model.pointers.describe(BigInt(address), variable.process, upload.op);
  if (kind === 'unknown') return;
  const isOnDevice = kind === 'allocation' || kind === 'symbol';
  report.add('address-as-data', `${variable.id} ${upload.site}`, () => ({
    severity: 'error',
    symbol: variable.symbol,
    message: `${variable.name} is declared ${variable.type?.name}, but what was uploaded starts with the address ${hex(address)} (${text}).`,
    evidence: [transferEvidence(checked, variable, upload), nextRead(checked, variable, upload.op)],
    fix: `Pass the pointer, not its address: pointer instead of &pointer, or vector.data() instead of &vector${isOnDevice ? ', with cudaMemcpyDeviceToDevice' : ''}.`,
  }));
}

export function checkPointers(checked: CheckedRun, report: Report): void {
  const knownHalves = knownHighHalves(checked);
  for (const variable of checked.variables.filter(({ region }) => !region.skipped)) {
    for (const { first } of distinctCalls(variable.transfers.writes)) {
      checkPartial(checked, report, variable, first);
      checkAddressAsData(checked, report, variable, first);
    }
    const { type, sizeBytes, namingLaunches, firstSnapshot } = variable;
    if (namingLaunches.length === 0 || firstSnapshot === 0 || (!type && sizeBytes % 8 !== 0)) continue;
    const check = new PointerCheck(checked, report, variable);
    forEachHeld(checked, variable, type ?? knownHalves, (held) => check.visit(held));
  }
}
