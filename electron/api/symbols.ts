// Modules, and the symbols, buffers and kernels in them.

export type Space = 'constant' | 'global' | 'managed';

/** `mangled`: from a kernel's mangled name. `guess` must be labelled as one wherever it is shown. */
export type TypeOrigin = 'dwarf' | 'user' | 'mangled' | 'framework' | 'guess';

export interface SourceLocation {
  file: string;
  line: number;
}

export interface SymbolInfo {
  id: number;
  /** Demangled. */
  name: string;
  /** Unique in the document: `name`, or for same-named symbols something like `solver.cu::scale`. */
  qualifiedName: string;
  elfName: string;
  space: Space;
  sizeBytes: number;
  module: number;
  /** As C writes it: `float[64][64]`. */
  type: string;
  typeOrigin: TypeOrigin;
  source: SourceLocation | null;
  /** Made by the compiler or a library, not by the user. */
  hidden: boolean;
  /** False when the module is in the program's binary but never loaded, and in a binary document. */
  loaded: boolean;
  /** Why it was never snapshotted. */
  skipped: string | null;
}

export interface KernelInfo {
  id: number;
  /** Demangled, without return type and parameters. */
  name: string;
  signature: string;
  mangledName: string;
}

export interface ModuleInfo {
  id: number;
  /** Unique in the document: the source file where known, else the binary's name and a number. */
  name: string;
  /** The executable, library or file that it came from. */
  binaryPath: string | null;
  architecture: string;
  context: number | null;
  loaded: boolean;
  symbols: SymbolInfo[];
  kernelCount: number;
}

export interface BufferInfo {
  id: number;
  /** Unique in the document: the parameter that it was first passed as, such as `kappa` or `buffer3::out`, else `alias`. */
  name: string;
  /** `buffer1`, `buffer2`, ... in the order in which pointers reached them, then those that only copies did. */
  alias: string;
  /** Null where only a guess could be given. */
  type: string | null;
  context: number;
  address: string;
  sizeBytes: number;
  allocation: 'device' | 'pitched' | 'managed' | 'pooled' | 'mapped' | 'pinnedHost' | 'block' | 'unknown';
  pitchBytes: number | null;
  /** Null where its free may lie in a part of the run that was dropped. */
  freed: boolean | null;
  /** Where it was allocated. */
  site: SourceLocation | null;
  /** The launches before its allocation, and before its end. Null where the capture does not have that. */
  allocatedAfterLaunch: number | null;
  freedAfterLaunch: number | null;
  /** The most that was kept of it, for some or all of the run. */
  kept: 'bytes' | 'digests' | 'nothing';
  /** Why it has no bytes. */
  skipped: string | null;
}

export interface Page<Row> {
  total: number;
  offset: number;
  rows: Row[];
}

export interface References {
  kernels: {
    kernel: KernelInfo;
    shortName: string;
    symbols: { id: number; qualifiedName: string }[];
    /** False when the code does not tell everything: other symbols are then unknown, not unused. */
    complete: boolean;
    /** The symbols of which the code does not tell, and why. */
    possibleSymbols: { id: number; qualifiedName: string }[];
    unknownReasons: string[];
  }[];
  /** Kernels that match the request; `kernels` holds the requested window of them. */
  total: number;
  /** Why the module's code cannot be read. */
  unavailable: string | null;
}

/** Where declarations came from, and the compiler's flags for them. Only the command line gives one. */
export interface HeaderFile {
  path: string;
  includeFolders: string[];
  /** The `#define` and `#undef` lines that `-D` and `-U` stand for. */
  directives: string[];
}

/** What the user has chosen, in a form that can be kept for the next run of the program. */
export interface TypeChoices {
  /** C declarations, as they stand in a header. */
  declarations: string;
  /** Without it the declarations were pasted, and their includes are not followed. */
  file?: HeaderFile | undefined;
  /** Type text by qualified symbol name or buffer name. An empty text keeps the declarations from applying. */
  types: Record<string, string>;
  /** What the user calls buffers, by their aliases. */
  names?: Record<string, string> | undefined;
}
