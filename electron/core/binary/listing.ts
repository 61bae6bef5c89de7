// What describing a binary and annotating a capture share.
import { normalize } from 'node:path';
import type { SourceLine } from './model.ts';
import type { RawModule, RawSymbol } from './native.ts';

/** Without repeats: machine code first, each kind ascending. */
export function sortArchitectures(architectures: Iterable<string>): string[] {
  const isMachineCode = (name: string): number => Number(name.startsWith('sm_'));
  return [...new Set(architectures)].sort(
    (a, b) => isMachineCode(b) - isMachineCode(a) || a.localeCompare(b, 'en', { numeric: true }),
  );
}

/** nvcc links an empty module into every program, for an architecture that the real code need not have. */
export function isEmptyModule(module: RawModule): boolean {
  return module.kernelCount === 0 && module.symbols?.length === 0;
}

/** Debug information has paths such as `build/../src/solver.cu`. */
export function tidyPaths<Holder extends { source?: SourceLine; sourceFile?: string; unitFile?: string }>(
  holder: Holder,
): Holder {
  return {
    ...holder,
    ...(holder.source && { source: { file: normalize(holder.source.file), line: holder.source.line } }),
    ...(holder.sourceFile && { sourceFile: normalize(holder.sourceFile) }),
    ...(holder.unitFile && { unitFile: normalize(holder.unitFile) }),
  };
}

export function hasVisibleSymbols(symbols: readonly Pick<RawSymbol, 'hidden'>[] = []): boolean {
  return symbols.some((symbol) => !symbol.hidden);
}
