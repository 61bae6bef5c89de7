import type { BufferInfo, ModuleInfo, SymbolInfo } from '../../electron/api/index.ts';

export type TreeRow =
  | { kind: 'group'; key: string; module: ModuleInfo | null; open: boolean; count: number }
  | { kind: 'symbol'; key: string; groupKey: string; symbol: SymbolInfo }
  | { kind: 'buffer'; key: string; groupKey: string; buffer: BufferInfo };

const BUFFERS_KEY = 'buffers';

/** The visible rows of the tree. A filter opens every group that has a match, and drops the others. */
export function treeRows(
  modules: ModuleInfo[],
  buffers: BufferInfo[],
  filter: string,
  closed: ReadonlySet<string>,
): TreeRow[] {
  const needle = filter.trim().toLowerCase();
  const matches = (name: string): boolean => name.toLowerCase().includes(needle);

  function group(key: string, module: ModuleInfo | null, children: TreeRow[], showEmpty: boolean): TreeRow[] {
    if (children.length === 0 && !showEmpty) return [];
    const open = needle !== '' || !closed.has(key);
    return [{ kind: 'group', key, module, open, count: children.length }, ...(open ? children : [])];
  }

  function moduleRows(module: ModuleInfo): TreeRow[] {
    const groupKey = `module-${module.id}`;
    const whole = matches(module.name);
    const symbols = module.symbols.filter((symbol) => whole || matches(symbol.qualifiedName));
    return group(
      groupKey,
      module,
      symbols.map((symbol) => ({ kind: 'symbol', key: `symbol-${symbol.id}`, groupKey, symbol })),
      whole,
    );
  }

  const bufferRows = buffers
    .filter((buffer) => matches(buffer.name) || matches(buffer.address))
    .map((buffer): TreeRow => ({ kind: 'buffer', key: `buffer-${buffer.id}`, groupKey: BUFFERS_KEY, buffer }));
  // Frameworks load hundreds of modules without symbols, which would bury the rest.
  const withSymbols = modules
    .filter((module) => module.symbols.length > 0)
    .sort((a, b) => Number(b.loaded) - Number(a.loaded));
  return [
    ...withSymbols.flatMap(moduleRows),
    ...group(BUFFERS_KEY, null, bufferRows, false),
    ...modules.filter((module) => module.symbols.length === 0).flatMap(moduleRows),
  ];
}
