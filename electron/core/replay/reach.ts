// Gathers what a launch can reach, from its arguments and symbols on through every pointer in the recorded bytes, and
// writes it to the replay's folder. Where something is missing, it refuses.
import type { PointerInfo } from '../../api/index.ts';
import type { RegionId } from '../base/ids.ts';
import type { Progress } from '../base/progress.ts';
import { addressAt, highHalvesOf, pointerOffsetsIn } from '../model/held-addresses.ts';
import { isReliable } from '../model/reading.ts';
import type { Holder } from '../model/records.ts';
import { leafAtOffset, POINTER_SIZE_BYTES } from '../types/index.ts';
import type { Edit } from './edits.ts';
import { piecesOf, type ReplayFolder } from './folder.ts';
import { type Input, inputOf } from './input.ts';
import type { LaunchCode, MatchedSymbol } from './launch-code.ts';
import type { LoadedAddress } from './loaded-addresses.ts';
import type { RecordedLaunch } from './recorded-launch.ts';
import { unpack } from './unpack.ts';

export interface Reach {
  /** The file `N.before` holds the Nth. */
  inputs: Input[];
  /** What the launch may have used, and the replay lacks. */
  doubts: string[];
}

export interface ReachSources {
  launch: RecordedLaunch;
  code: LaunchCode;
  edits: readonly Edit[];
  loaded: readonly LoadedAddress[];
  argumentBytes: Uint8Array;
}

/** A word that may be a pointer. */
interface Lead {
  address: number;
  /** Where it lies. */
  way: string;
  isInArguments?: boolean;
  /** `argument`: a whole one. `field`: a pointer by its type. `word`: only its value suggests it. `number`: its type denies it. */
  kind: 'argument' | 'field' | 'word' | 'number';
}

/** Only in values up to this size are typed pointers held against all memory, and not just the GPU's. */
const SMALL_BYTES = 65_536;
const LOWEST_ADDRESS = 2 ** 32;
const MAX_DOUBTS = 20;

class ReachSearch {
  readonly inputs: Input[] = [];
  readonly doubts = new Set<string>();
  readonly #sources: ReachSources;
  readonly #launch: RecordedLaunch;
  readonly #folder: ReplayFolder;
  readonly #progress: Progress;
  readonly #known = new Map<RegionId, Input>();
  /** The high halves of all addresses on the GPU. */
  readonly #halves: Set<number>;
  /** The regions that the recording read at this launch, since it saw a way to them. */
  readonly #readHere: ReadonlySet<RegionId>;
  /** Pointers mostly lead into the same memory again and again. */
  #latest: Input | undefined;

  constructor(sources: ReachSources, folder: ReplayFolder, progress: Progress) {
    const { reader, allocations } = sources.launch.model.run;
    this.#sources = sources;
    this.#launch = sources.launch;
    this.#folder = folder;
    this.#progress = progress;
    const regions = reader
      .entities('region')
      .map(({ address, sizeBytes }) => ({ address: Number(address), sizeBytes }));
    this.#halves = highHalvesOf([...allocations.all(), ...regions]);
    this.#readHere = new Set(reader.entity('set', sources.launch.op.set)?.regions);
  }

  async run(): Promise<void> {
    const { symbols } = this.#sources.code;
    for (const lead of this.#leadsInArguments()) await this.#follow(lead);
    for (const match of symbols.filter(({ use }) => use !== 'none')) await this.#addSymbol(match);
    // It grows meanwhile.
    for (let index = 0; index < this.inputs.length; index++) await this.#write(index, true);

    // The kernel's other symbols can only show a stray write.
    for (const { record, symbol } of symbols.filter(({ record }) => !this.#known.has(record.id))) {
      const input = await inputOf(this.#launch, record, symbol.elfName, this.#sources.edits);
      if (isReliable(input.before.certainty.level) && isReliable(input.after.certainty.level))
        await this.#write(this.inputs.push(input) - 1, false);
    }
  }

  *#leadsInArguments(): Generator<Lead> {
    const { model, number } = this.#launch;
    const bytes = this.#sources.argumentBytes;
    for (const { name, type, origin, offsetBytes: start } of model.argumentsAt({ launch: number })) {
      for (let at = -start & 7; at + POINTER_SIZE_BYTES <= type.sizeBytes; at += POINTER_SIZE_BYTES) {
        const leaf = origin === 'guess' ? undefined : leafAtOffset(type, at);
        // Padding holds whatever was on the host's stack.
        if (origin !== 'guess' && !leaf) continue;
        const isPointer = (leaf?.type ?? type).kind === 'pointer';
        const kind = !isPointer ? 'word' : type.kind === 'pointer' ? 'argument' : 'field';
        yield { address: addressAt(bytes, start + at), way: name + (leaf?.path ?? ''), isInArguments: true, kind };
      }
    }
  }

  *#leadsIn({ name, typed, mayHoldAddresses }: Input, piece: Uint8Array, offsetBytes: number): Generator<Lead> {
    const isTyped = typed.origin !== 'guess';
    if (isTyped && typed.type.sizeBytes <= SMALL_BYTES) {
      for (const at of pointerOffsetsIn(typed.type, 0, piece.length))
        yield { address: addressAt(piece, at), way: name + leafAtOffset(typed.type, at)?.path, kind: 'field' };
    }
    for (const at of wordsWithHalves(piece, this.#halves)) {
      const address = addressAt(piece, at);
      if (this.#latest && holds(this.#latest, address)) continue;
      const isPointer = isTyped && leafAtOffset(typed.type, offsetBytes + at)?.type.kind === 'pointer';
      yield { address, way: name, kind: isPointer ? 'field' : mayHoldAddresses ? 'word' : 'number' };
    }
  }

  async #write(index: number, followsPointers: boolean): Promise<void> {
    const input = this.inputs[index] as Input;
    const { holder, before, edits } = input;
    const unpacking = { model: this.#launch.model, folder: this.#folder, progress: this.#progress };
    await unpack(unpacking, `${index}.before`, before, holder.sizeBytes, edits);
    for (const [offsetBytes, sizeBytes] of followsPointers ? piecesOf(holder.sizeBytes) : []) {
      const piece = this.#folder.read(index, 'before', offsetBytes, sizeBytes);
      for (const lead of this.#leadsIn(input, piece, offsetBytes)) await this.#follow(lead);
      await this.#progress.yield(0);
    }
  }

  async #addSymbol({ record, symbol, use }: MatchedSymbol): Promise<void> {
    const launch = this.#launch;
    if (!record.hidden || launch.model.memory(record))
      return void (await this.#add(record, use === 'sure', record.name));
    const { unknown } = this.#sources.code.kernel.references;
    // The compiler's own never change, so the loader restores them. But objects point to their table of functions.
    const matters = !symbol.hidden || (symbol.elfName.startsWith('_ZTV') && unknown.includes('indirectCall'));
    const cause = `${record.name} belongs to a library or to the compiler, and was not recorded`;
    if (matters) this.#lack(use === 'sure', cause, launch.recordAgain('--compiler-symbols'));
  }

  /** The end of a range points just past its memory. */
  #describe(address: number): Omit<PointerInfo, 'follow'> {
    const { model, op } = this.#launch;
    const at = (byte: number): Omit<PointerInfo, 'follow'> =>
      model.pointers.describe(BigInt(byte), op.process, op.index);
    const own = at(address);
    const previous = own.targetId === null && own.kind !== 'pinnedHost' ? at(address - 1) : own;
    return previous.targetId === null ? own : previous;
  }

  async #follow(lead: Lead): Promise<void> {
    const { address, way, kind } = lead;
    const launch = this.#launch;
    const { model, op, context } = launch;
    const { reader, allocations } = model.run;
    const isPointer = kind === 'argument' || kind === 'field';
    if (address < LOWEST_ADDRESS || (!isPointer && !this.#halves.has(Math.floor(address / 2 ** 32)))) return;
    if (this.#sources.loaded.some(({ recordedAddress }) => recordedAddress === address)) return;

    const target = this.#describe(address);
    const isOnGpu = target.kind === 'symbol' || target.kind === 'allocation';
    const region = isOnGpu ? reader.entity('region', target.targetId ?? 0) : undefined;
    const isReadHere = region !== undefined && this.#readHere.has(region.digest ?? region.id);
    if (kind === 'number' && !isReadHere) return;
    const allocation = allocations.latestAt(op.process, address, op.index);
    const owner = reader.entity('context', region?.context ?? allocation?.context ?? 0);
    const noCapture = 'Symscope records only the memory of the GPU that runs a launch, so copy the data there first.';

    if (isOnGpu && owner && owner.device !== context.device) {
      this.#lack(isPointer || isReadHere, `${way} points to the memory of another GPU`, noCapture);
    } else if (target.kind === 'allocation' && allocation && allocations.isPool(allocation)) {
      const cause = `${way} points into a framework's pool but not to a tensor, such as to a library's workspace`;
      this.#lack(isPointer, cause, launch.recordAgain());
    } else if (region) {
      const name = model.catalog.nameOf(region.id);
      const title = name === way ? name : `${name}, to which ${way} points,`;
      const input = await this.#add(model.catalog.holder(region.id), isPointer || isReadHere, title);
      if (lead.isInArguments && name !== way) input.passedAs ??= way;
    } else if (isOnGpu) {
      const isSure = kind === 'argument' || !model.run.followsBuffers;
      this.#lack(isSure, `${way} points to an ${target.text}, which was not recorded`, launch.recordAgain());
    } else if (target.kind === 'pinnedHost') {
      this.#lack(isPointer, `${way} points to pinned host memory`, noCapture);
    } else if (isPointer && target.kind === 'freed') {
      this.#lack(false, `${way} points to a ${target.text}`, '');
    } else if (isPointer && (target.kind === 'unknown' || context.pageableAccess)) {
      const what =
        target.kind === 'unknown' ? "memory that no recorded call allocated, such as the device's heap" : target.text;
      const advice = model.run.wasAttached ? 'Record the program from its start.' : noCapture;
      this.#lack(kind === 'argument', `${way} points to ${what}`, advice);
    }
  }

  async #add(holder: Holder, isSure: boolean, title: string): Promise<Input> {
    const launch = this.#launch;
    const { code, edits } = this.#sources;
    const symbol = code.symbols.find(({ record }) => record.id === holder.id)?.symbol.elfName;
    const known = this.#known.get(holder.id);
    const input = known ?? (await inputOf(launch, holder, symbol, edits));
    this.#known.set(holder.id, input);
    const { level, cause, reason } = input.before.certainty;
    if (isReliable(level)) {
      if (!known) this.inputs.push(input);
      this.#latest = input;
    } else if (level === 'overlapped') {
      this.#lack(isSure, `${title} is overlapped`, `${reason} ${launch.recordAgain('--serialize')}`);
    } else if (cause === 'fault' || cause === 'pending' || cause === 'damaged' || cause === 'skipped') {
      const isManaged = launch.model.run.reader.entity('region', holder.id)?.skipped === 'managed';
      this.#lack(isSure, `${title} was not captured`, isManaged ? launch.recordAgain() : (reason ?? ''));
    } else if (cause === 'lost' || cause === 'gap') {
      this.#lack(isSure, `${title} was not captured`, `${reason} ${launch.recordAgain()}`);
    } else {
      this.#lack(isSure, `the bytes of ${title} were not kept here`, launch.recordAgain());
    }
    return input;
  }

  #lack(isSure: boolean, cause: string, advice: string): void {
    if (isSure) throw this.#launch.refusal(`${cause}. ${advice}`);
    if (this.doubts.size < MAX_DOUBTS) this.doubts.add(`The replay may lack memory that the launch used: ${cause}.`);
  }
}

function holds({ address: start, holder }: Input, address: number): boolean {
  return address >= start && address < start + holder.sizeBytes;
}

/** The offsets of the aligned words whose high half is one of these. */
function wordsWithHalves(piece: Uint8Array, halves: ReadonlySet<number>): number[] {
  const words = new Uint32Array(piece.buffer, piece.byteOffset, piece.length >>> 2);
  const [lowest, highest] = [Math.max(1, Math.min(...halves)), Math.max(...halves)];
  const offsets: number[] = [];
  for (let at = 1; at < words.length; at += 2) {
    const half = words[at] as number;
    if (half >= lowest && half <= highest && halves.has(half)) offsets.push(4 * (at - 1));
  }
  return offsets;
}

export async function gatherReach(sources: ReachSources, folder: ReplayFolder, progress: Progress): Promise<Reach> {
  const search = new ReachSearch(sources, folder, progress);
  await search.run();
  return { inputs: search.inputs, doubts: [...search.doubts] };
}
