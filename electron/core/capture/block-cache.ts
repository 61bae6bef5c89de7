import type { BlockFile } from './block-file.ts';
import type { Block } from './format.ts';
import { MissingDataError } from './reader.ts';

/** Decoding may add as much again. */
const CAPACITY_RAW_BYTES = 128 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 2048;

/** The most recently used blocks, decoded. */
export class BlockCache {
  readonly file: BlockFile;
  readonly #decoded = new Map<Block, unknown>();
  #newest: Block | undefined;
  #rawBytes = 0;

  constructor(file: BlockFile) {
    this.file = file;
  }

  /** A block must always be asked for with the same decoder. */
  get<Decoded>(block: Block, decode: (payload: Uint8Array) => Decoded): Decoded {
    let value = this.#decoded.get(block) as Decoded | undefined;
    if (value === undefined) {
      value = this.file.read(block, decode);
      this.#makeRoom(block.rawBytes + ENTRY_OVERHEAD_BYTES);
    } else if (block === this.#newest) {
      return value;
    }
    this.#decoded.delete(block);
    this.#decoded.set(block, value);
    this.#newest = block;
    return value;
  }

  #makeRoom(bytes: number): void {
    this.#rawBytes += bytes;
    for (const oldest of this.#decoded.keys()) {
      if (this.#rawBytes <= CAPACITY_RAW_BYTES) break;
      this.#decoded.delete(oldest);
      this.#rawBytes -= oldest.rawBytes + ENTRY_OVERHEAD_BYTES;
    }
  }
}

/** For reads that can go on without the block. The damage has been noted. */
export function unlessDamaged<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof MissingDataError) return undefined;
    throw error;
  }
}
