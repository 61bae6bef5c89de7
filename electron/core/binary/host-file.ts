// One executable or library of a running program. It stays open, and keeps the answers that are asked for again.
import { stat } from 'node:fs/promises';
import { isEmptyModule, tidyPaths } from './listing.ts';
import {
  type BinaryHandle,
  type LoadedModule,
  openHandle,
  type RawDeclarations,
  type RawFrames,
  type RawHostName,
  type RawModule,
  receive,
} from './native.ts';
import { ParameterNames } from './parameter-names.ts';

/** Larger files are frameworks' libraries, which are read only for modules that have symbols. */
const MAX_MODEST_BYTES = 256 * 2 ** 20;

export class HostFile {
  readonly parameterNames: ParameterNames;
  readonly #path: string;
  readonly #handle: BinaryHandle;
  readonly #frames = new Map<string, RawFrames['frames']>();
  #isModest: boolean | undefined;
  #modules: RawModule[] | undefined;

  constructor(path: string) {
    this.#path = path;
    this.#handle = openHandle(path);
    this.parameterNames = new ParameterNames(path);
  }

  async isModest(): Promise<boolean> {
    this.#isModest ??= (await stat(this.#path).catch(() => ({ size: 0 }))).size <= MAX_MODEST_BYTES;
    return this.#isModest;
  }

  async declarations(module: LoadedModule): Promise<RawDeclarations> {
    const { value } = await receive(this.#handle.findDeclarations(module));
    return { ...tidyPaths(value), symbols: value.symbols.map(tidyPaths), kernels: value.kernels.map(tidyPaths) };
  }

  async framesReturningTo(address: string): Promise<RawFrames['frames']> {
    const frames =
      this.#frames.get(address) ??
      (await receive(this.#handle.describeFrames(BigInt(address)))).value.frames.map(tidyPaths);
    this.#frames.set(address, frames);
    return frames;
  }

  async nameAt(linkTimeAddress: bigint): Promise<RawHostName> {
    return (await receive(this.#handle.describeAddress(linkTimeAddress))).value;
  }

  /** With their symbols only in a modest file. */
  async modules(): Promise<RawModule[]> {
    this.#modules ??= (await receive(this.#handle.listModules(await this.isModest()))).value.modules
      .filter((module) => !isEmptyModule(module))
      .map((module) => ({ ...tidyPaths(module), symbols: module.symbols?.map(tidyPaths) ?? [] }));
    return this.#modules;
  }

  close(): void {
    this.#handle.close();
  }
}
