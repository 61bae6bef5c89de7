// The first moment at which a condition on a value holds.
import type { ConditionMatch, ConditionSearch, Subject } from '../../api/index.ts';
import { compileTest, parseCondition, type Test, type ValueTest } from '../conditions/index.ts';
import { Pace, type TaskOptions } from '../pace.ts';
import type { CaptureView } from '../query/capture-view.ts';
import type { Document } from '../query/index.ts';
import { isContiguous, unpackedOffset } from '../query/packed-side.ts';
import { capitalised } from '../query/wording.ts';
import { type DataType, type Leaf, leafAt, leavesInRange, readSelection } from '../types/index.ts';
import { UserError } from '../user-error.ts';
import { listed } from '../words.ts';
import { acrossStep, listChanges, writerOf } from './change-list.ts';
import { snapshottedHolders } from './change-map.ts';
import { RegionMoments } from './region-moments.ts';
import { OVERHANG_BYTES, Replay, slicesOf } from './replay.ts';
import { type Watched, watch } from './watched.ts';

export interface SearchRequest {
  condition: string;
  afterLaunch?: number | undefined;
}

/** Where the search of one value begins. */
interface Start {
  op: number;
  step: number;
  text: string;
}

interface Hit {
  watched: Watched;
  start: Start;
  step: number;
  /** In the watched value's packed form. */
  leaf: Leaf;
}

function startOf({ run, wording }: CaptureView, { moments }: Watched, afterLaunch: number): Start | undefined {
  const nextOp = afterLaunch === 0 ? 0 : run.ops.launchOps.get(afterLaunch + 1);
  const step = nextOp && moments.at(nextOp, 'after').step;
  if (step !== 0) return { op: nextOp, step, text: `It holds after ${wording.op(nextOp)}` };
  const snapshot = moments.history.soundSnapshotAfter(
    Math.max(run.ops.launchOps.get(afterLaunch), run.ops.firstOp - 1),
  );
  return snapshot && { ...snapshot, text: `It already held when first seen, at ${wording.op(snapshot.op)}` };
}

/** Tests all of it once, and after that only what changed. */
async function searchRun(
  view: CaptureView,
  watched: Watched,
  start: Start,
  test: ValueTest,
  lastStep: number,
  pace: Pace,
): Promise<Hit | undefined> {
  let hit: Hit | undefined;
  const slices = slicesOf(watched.range);
  for (const [index, slice] of slices.entries()) {
    const toStep = hit ? hit.step - 1 : lastStep;
    if (start.step > toStep) break;
    const replay = new Replay(view.run.reader, watched.moments.region.id, slice, start.step);
    const base = slice.offset - watched.range.offset;
    let spans = [0, slice.length];
    for (let step = start.step; step <= toStep; step = replay.nextStep(toStep)) {
      if (pace.isDue || step === start.step) await pace.rest((index + step / lastStep) / slices.length);
      replay.seek(step, (offset, length) =>
        spans.push(Math.max(0, offset - OVERHANG_BYTES), offset + length + OVERHANG_BYTES),
      );
      let leaf: Leaf | undefined;
      for (let at = 0; at < spans.length; at += 2) {
        const found = test.find(
          replay.bytes.subarray(spans[at], spans[at + 1]),
          undefined,
          base + (spans[at] as number),
        );
        if (found && (!leaf || found.leaf.index < leaf.index)) leaf = found.leaf;
      }
      spans = [];
      if (!leaf) continue;
      hit = { watched, start, step, leaf };
      break;
    }
  }
  return hit;
}

/** For a value whose elements lie apart, which is gathered anew at each change. */
async function searchStrided(
  view: CaptureView,
  watched: Watched,
  start: Start,
  test: ValueTest,
  lastStep: number,
  pace: Pace,
): Promise<Hit | undefined> {
  const { selection, range, moments } = watched;
  const replay = new Replay(view.run.reader, moments.region.id, range, start.step);
  const read = (offset: number, size: number): Uint8Array =>
    replay.bytes.subarray(offset - range.offset).subarray(0, size);
  for (let step = start.step; step <= lastStep; step = replay.nextStep(lastStep)) {
    await pace.rest(step / lastStep);
    replay.seek(step);
    const found = test.find(await readSelection(selection, read));
    if (found) return { watched, start, step, leaf: found.leaf };
  }
  return undefined;
}

async function firstChange(view: CaptureView, watched: Watched, afterOp: number): Promise<Hit | undefined> {
  const { steps, ops } = listChanges(view, watched);
  const step = steps[ops.findIndex((op) => op > afterOp)];
  const row = step === undefined ? undefined : await acrossStep(view, watched, step).firstChangedRow();
  if (step === undefined || !row) return undefined;
  return { watched, start: { op: afterOp, step: 0, text: '' }, step, leaf: leafAt(watched.selection.type, row.index) };
}

/** The same scalar as the whole holder's type names it. */
function leafInHolder({ watched: { selection }, leaf }: Hit, holderType: DataType): Leaf | undefined {
  const offsetBytes = unpackedOffset(selection, leaf.offsetBytes);
  const bits = selection.bits ?? leaf.bits;
  const sharing = [...leavesInRange(holderType, { offsetBytes, sizeBytes: 1 })];
  return sharing.find((it) => it.offsetBytes === offsetBytes && it.bits?.offset === bits?.offset) ?? sharing[0];
}

async function describe(document: Document, hit: Hit): Promise<ConditionMatch> {
  const view = document.capture;
  const { reader } = view.run;
  const { watched, start, step } = hit;
  const { moments } = watched;
  const holder: Subject = { kind: moments.holder.kind, id: moments.holder.id };
  const whole = await watch(view, document.targets, holder);
  const leaf = leafInHolder(hit, whole.selection.type);
  const isWritten =
    step !== start.step ||
    (reader.step(step).op === start.op && reader.nextChange(holder.id, step - 1, watched.range, step) !== 0);
  const writer = isWritten ? writerOf(view, moments, step) : undefined;
  const op = writer?.op ?? start.op;
  const launch = writer ? writer.launch : view.wording.launchNumber(op);
  const { rows } = await acrossStep(view, watched, step).rows(hit.leaf.index, 1, false);
  return {
    op,
    launch,
    nearestLaunch: launch ?? (Math.min(reader.launchesThrough(op - 1) + 1, reader.lastLaunch) || null),
    text: writer?.text ?? start.text,
    holder,
    element: { ...holder, path: leaf?.path ?? '' },
    title: whole.title + (leaf?.path ?? ''),
    row: leaf?.index ?? 0,
    value: rows[0]?.after ?? '',
    certainty:
      writer?.certainty ??
      moments.reading(op, reader.step(step).op === op ? reader.step(step).side : 'after').certainty.level,
  };
}

async function candidates(
  document: Document,
  expression: string | undefined,
  test: Test,
  caveats: string[],
): Promise<Watched[]> {
  const { capture: view, targets } = document;
  const subjects =
    expression === undefined
      ? snapshottedHolders(view).map(({ kind, id }) => ({ kind, id }))
      : [await document.resolve({ expression })];
  const found: Watched[] = [];
  const guessed: string[] = [];
  const unseen = view.catalog.symbols
    .filter((it) => expression === undefined && !it.hidden && view.skipped(it))
    .map(({ id }) => view.catalog.nameOf(id));
  for (const subject of subjects) {
    if (expression === undefined && !(await RegionMoments.of(view, subject.id))) {
      unseen.push(view.catalog.nameOf(subject.id));
      continue;
    }
    const watched = await watch(view, targets, subject);
    const { type } = watched.selection;
    const isGuess = watched.origin === 'guess' && test.kind !== 'changed';
    if (isGuess) guessed.push(`${watched.title} as ${type.name}`);
    if (compileTest(test, type).canHold) found.push(watched);
    else if (expression !== undefined) {
      throw new UserError(`${watched.title} is read as ${type.name}, which holds no floats. Give it another type.`);
    }
  }
  if (guessed.length > 0) caveats.push(`Types were guessed: ${listed(guessed)}.`);
  if (unseen.length > 0) caveats.push(`Not captured, so not searched: ${listed(unseen)}.`);
  return found;
}

export async function findFirst(
  document: Document,
  request: SearchRequest,
  options: TaskOptions = {},
): Promise<ConditionSearch> {
  const view = document.capture;
  const { reader, ops } = view.run;
  const { afterLaunch = 0 } = request;
  const afterOp = afterLaunch === 0 ? 0 : view.opAt({ launch: afterLaunch });
  const { expression, test } = parseCondition(request.condition);
  const pace = new Pace(options);
  const caveats: string[] = [];
  const all = await candidates(document, expression, test, caveats);

  let best: Hit | undefined;
  for (const [index, watched] of all.entries()) {
    await pace.enter(index, all.length);
    const start = startOf(view, watched, afterLaunch);
    const search = isContiguous(watched.selection) ? searchRun : searchStrided;
    const hit =
      test.kind === 'changed'
        ? await firstChange(view, watched, afterOp)
        : start &&
          (await search(
            view,
            watched,
            start,
            compileTest(test, watched.selection.type),
            best?.step ?? reader.lastStep,
            pace,
          ));
    if (hit && (!best || hit.step < best.step)) best = hit;
  }

  const match = best ? await describe(document, best) : null;
  const blind = all
    .map(({ title, moments }) => ({ title, op: moments.firstBlindOp(afterOp) }))
    .filter(({ op }) => op < (match?.op ?? ops.lastOp + 1))
    .sort((a, b) => a.op - b.op);
  if (blind[0]) {
    caveats.push(
      `${capitalised(view.wording.op(blind[0].op))} is the first that may have changed ${listed(blind.map(({ title }) => title))} unseen.`,
    );
  }
  if (ops.firstOp > 1 && afterOp === 0) caveats.push(`The capture begins at launch ${reader.firstLaunch}.`);
  return { match, caveats };
}
