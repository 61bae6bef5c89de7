import { closeSync, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';

const CHUNK_BYTES = 256 * 1024;

/** Takes a program's output in a nameless file. A pipe would kill the program if Symscope were killed. */
export class OutputTail {
  readonly fd: number;
  readonly #onOutput: (text: string) => void;
  readonly #decoder = new StringDecoder('utf8');
  readonly #chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  #position = 0;

  constructor(onOutput: (text: string) => void) {
    const folder = mkdtempSync(join(tmpdir(), 'symscope-'));
    try {
      this.fd = openSync(join(folder, 'output'), 'a+', 0o600);
    } finally {
      rmSync(folder, { recursive: true });
    }
    this.#onOutput = onOutput;
  }

  /** Passes on some of what is new. True if more may be waiting. */
  poll(): boolean {
    const count = readSync(this.fd, this.#chunk, 0, CHUNK_BYTES, this.#position);
    this.#position += count;
    this.#emit(this.#decoder.write(this.#chunk.subarray(0, count)));
    return count === CHUNK_BYTES;
  }

  close(): void {
    closeSync(this.fd);
    this.#emit(this.#decoder.end());
  }

  #emit(text: string): void {
    if (text) this.#onOutput(text);
  }
}
