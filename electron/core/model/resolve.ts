// From what a user typed to the symbol, buffer or argument that it names.

import type { Moment, Subject } from '../../api/index.ts';
import type { OpId } from '../base/ids.ts';
import { UserError } from '../base/user-error.ts';
import type { SetEntity } from '../capture/entities.ts';
import { lifetimeOf } from '../run/lifetime.ts';
import type { Run } from '../run/run.ts';
import { splitSymbolPath } from '../types/index.ts';
import { CaptureModel } from './capture-model.ts';
import type { Model } from './model.ts';
import type { Holder } from './records.ts';
import { subjectOfTensor, tensorsAt, viewOfBuffer } from './tensors.ts';

/** Of the buffers that share a name: the only one that the op may write, or else the only one that exists then. */
function bufferAt(run: Run, fitting: readonly Holder[], op: OpId, set: SetEntity | undefined): Holder | undefined {
  const written = fitting.filter(({ id }) => {
    const digest = run.reader.entity('region', id)?.digest ?? id;
    return set?.regions.includes(digest) && !set.unwritten?.includes(digest);
  });
  const alive = fitting.filter((buffer) => {
    const { isBlock, allocation = 0 } = run.reader.entity('region', buffer.id) ?? {};
    if (isBlock) return run.allocations.lives.at(allocation, op) !== undefined;
    const { startsAfterOp, endOp } = lifetimeOf(run, buffer);
    return startsAfterOp < op && op <= endOp;
  });
  return [written, alive].find(({ length }) => length === 1)?.[0];
}

/**
 * Of the symbols that share a name, the one that an op must mean: the only one in its context, or the one that was
 * loaded then if the others came and went at other times.
 */
function instanceAt(run: Run, fitting: readonly Holder[], op: OpId): Holder | undefined {
  const { context, set } = run.ops.groupOf(op);
  if (fitting[0]?.kind === 'buffer') return bufferAt(run, fitting, op, run.reader.entity('set', set));
  const lives = fitting.flatMap((holder) => {
    const module = holder.kind === 'symbol' ? run.reader.entity('module', holder.module) : undefined;
    if (module && module.context !== context) return [];
    const { startsAfterOp: from, unloadOp: to } = lifetimeOf(run, holder);
    return { holder, from, to };
  });
  const current = lives.length === 1 ? lives[0] : lives.find(({ from, to }) => from < op && op <= to);
  const isAlone =
    current && lives.every((other) => other === current || other.to <= current.from || other.from >= current.to);
  return isAlone ? current.holder : undefined;
}

/** Without a moment, a name that blocks have had in turn, as a gradient's, means the last of them. */
function chooseAmong(model: CaptureModel, fitting: readonly Holder[], at: Moment | undefined): Holder | undefined {
  const { run } = model;
  if (at) return instanceAt(run, fitting, model.opAt(at));
  const regions = fitting.map((holder) => ({ holder, region: run.reader.entity('region', holder.id) }));
  if (!regions.every(({ region }) => region?.isBlock)) return undefined;
  // A block has no life where the capture lacks the part of the run that used it.
  const lives = regions.flatMap(({ holder, region }) => {
    const life = run.allocations.lives.latestAt(region?.allocation ?? 0, run.ops.lastOp);
    return life ? { holder, ...life } : [];
  });
  const [last, ...others] = lives.sort((a, b) => b.fromOp - a.fromOp);
  const isAlone = last && others.every(({ toOp }) => toOp < last.fromOp);
  return isAlone ? last.holder : undefined;
}

/** A parameter's name, such as `blocks.3.mlp.weight`, has dots that begin no field. */
function splitDottedName({ catalog }: Model, expression: string): { symbol: string; path: string } | undefined {
  const [, symbol = '', path = ''] = /^([^[]*)(.*)$/s.exec(expression.trim()) ?? [];
  const isBuffer = symbol.includes('.') && catalog.match(symbol).some(({ kind }) => kind === 'buffer');
  return isBuffer ? { symbol, path } : undefined;
}

export function resolveSubject(model: Model, expression: string, at?: Moment): Subject {
  const { catalog } = model;
  const { symbol: name, path } = splitDottedName(model, expression) ?? splitSymbolPath(expression);
  if (name === '') throw new UserError('No symbol was named. Give one, such as params or grid[2:4].');
  const parameters = model.argumentsAt(at);
  const tensors = at && model instanceof CaptureModel ? tensorsAt(model, model.opAt(at)) : [];
  // One of the user's symbols wins over a parameter of the same name, which `arg0` and the like still reach.
  if (!catalog.match(name).some((holder) => holder.kind === 'symbol' && !holder.hidden)) {
    const tensor = tensors.find((it) => it.name === name);
    if (tensor) return { ...subjectOfTensor(tensor), path };
    const position = /^arg(\d{1,4})$/.exec(name)?.[1];
    const id = parameters.find((parameter) => parameter.name === name)?.index ?? (position && Number(position));
    if (typeof id === 'number') return { kind: 'argument', id, path };
  }
  const holder = catalog.resolve(
    name,
    [...parameters, ...tensors].map((it) => it.name),
    (fitting) => (model instanceof CaptureModel ? chooseAmong(model, fitting, at) : undefined),
  );
  const view = holder.kind === 'buffer' && !model.types.choices.types[holder.alias] ? viewOfBuffer(holder) : undefined;
  return { kind: holder.kind, id: holder.id, path, ...(view && { view }) };
}
