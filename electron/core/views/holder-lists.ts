// The lists of modules with their symbols, and of buffers.

import type { BufferInfo, ModuleInfo, SymbolInfo } from '../../api/index.ts';
import type { LaunchId } from '../base/ids.ts';
import { AllocKind } from '../capture/op-details.ts';
import type { CaptureModel } from '../model/capture-model.ts';
import type { Model } from '../model/model.ts';
import type { BufferRecord, ModuleRecord, SymbolRecord } from '../model/records.ts';
import { tensorsAt } from '../model/tensors.ts';
import { lifetimeOf } from '../run/lifetime.ts';

/** A list guesses types from the symbols' bytes only up to this many, since each may mean reading a module. */
const MAX_SAMPLED_SYMBOLS = 256;

const ALLOCATION_NAMES = new Map<number | undefined, BufferInfo['allocation']>([
  [AllocKind.Device, 'device'],
  [AllocKind.Pitched, 'pitched'],
  [AllocKind.Managed, 'managed'],
  [AllocKind.Pooled, 'pooled'],
  [AllocKind.Mapped, 'mapped'],
  [AllocKind.PinnedHost, 'pinnedHost'],
  [AllocKind.Block, 'block'],
]);

export function bufferInfo(model: CaptureModel, buffer: BufferRecord): BufferInfo {
  const { reader, allocations, ops } = model.run;
  const region = reader.entity('region', buffer.id);
  const allocation = allocations.byId(region?.allocation ?? 0);
  const lastLife = allocations.lives.latestAt(region?.allocation ?? 0, ops.lastOp);
  const { freeOp, endOp } = lastLife ? { freeOp: lastLife.toOp, endOp: lastLife.toOp } : lifetimeOf(model.run, buffer);
  const hasDigests = model.digestMemory(buffer)?.region.skipped === undefined && region?.digest !== undefined;
  const isAllocationKept = allocation !== undefined && allocation.op >= ops.firstOp;
  return {
    id: buffer.id,
    name: model.catalog.nameOf(buffer.id),
    alias: buffer.alias,
    type: model.bufferType(buffer)?.type.name ?? null,
    context: region?.context ?? 0,
    address: region?.address ?? '0x0',
    sizeBytes: buffer.sizeBytes,
    allocation: ALLOCATION_NAMES.get(allocation?.kind) ?? 'unknown',
    pitchBytes: allocation?.pitchBytes || null,
    freed: freeOp < Infinity || (allocation === undefined && ops.firstOp > 1 ? null : false),
    site: isAllocationKept ? model.wording.site(reader.op(allocation.op).site) : null,
    allocatedAfterLaunch: isAllocationKept ? reader.launchesThrough(allocation.op) : null,
    freedAfterLaunch: endOp < Infinity ? reader.launchesThrough(endOp) : null,
    kept: !region?.skipped ? 'bytes' : hasDigests ? 'digests' : 'nothing',
    skipped: model.skipped(buffer),
  };
}

/** The buffers that a launch's snapshots covered, then the others. */
export function buffersFrom(model: CaptureModel, launch: LaunchId): BufferRecord[] {
  const { reader, ops } = model.run;
  const covered = reader.entity('set', ops.groupOf(model.opAt({ launch })).set)?.regions ?? [];
  const ids = new Set(covered.map((id) => reader.entity('region', id)?.buffer ?? id));
  for (const { reading, type } of model.argumentsAt({ launch })) {
    const bytes = type.kind === 'pointer' ? reading.read?.(0, type.sizeBytes) : undefined;
    if (bytes) ids.add(model.describePointer(Buffer.from(bytes).readBigUInt64LE(), reading).targetId ?? 0);
  }
  for (const { buffer } of tensorsAt(model, model.opAt({ launch }))) ids.add(buffer.id);
  const { buffers } = model.catalog;
  return [...buffers.filter(({ id }) => ids.has(id)), ...buffers.filter(({ id }) => !ids.has(id))];
}

async function symbolInfo(
  model: Model,
  symbol: SymbolRecord,
  module: ModuleRecord,
  maySample: boolean,
): Promise<SymbolInfo> {
  const { id, name, elfName, space, sizeBytes, hidden } = symbol;
  const { type, origin } = await model.types.listedTypeOf(symbol, maySample && !hidden);
  return {
    id,
    name,
    qualifiedName: model.catalog.nameOf(id),
    elfName,
    space,
    sizeBytes,
    module: module.id,
    type: type.name,
    typeOrigin: origin,
    source: symbol.source ?? null,
    hidden,
    loaded: module.loaded,
    skipped: module.loaded ? model.skipped(symbol) : null,
  };
}

export function listModules(model: Model, includeHidden = false): Promise<ModuleInfo[]> {
  const { catalog } = model;
  const maySample = catalog.symbols.filter((it) => !it.hidden && !it.declaredType).length <= MAX_SAMPLED_SYMBOLS;
  return Promise.all(
    catalog.modules.map(async (module) => {
      const listed = module.symbols.filter((symbol) => includeHidden || !symbol.hidden);
      return {
        id: module.id,
        name: catalog.moduleName(module),
        binaryPath: module.binaryPath ?? null,
        architecture: module.architecture,
        context: module.context ?? null,
        loaded: module.loaded,
        symbols: await Promise.all(listed.map((symbol) => symbolInfo(model, symbol, module, maySample))),
        kernelCount: module.kernelCount,
      };
    }),
  );
}
