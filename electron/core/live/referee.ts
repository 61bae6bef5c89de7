/** Reads the growing capture for the control: tests conditions on the newest work, and says where a process stands. */
import type { Subject, TypeChoices } from '../../api/index.ts';
import { openCapture } from '../capture/open-capture.ts';
import { OpFlag, OpKind } from '../capture/ops.ts';
import type { CaptureReader, Op, Side } from '../capture/reader.ts';
import { type Condition, compileTest, type Match } from '../conditions/index.ts';
import { CaptureView } from '../query/capture-view.ts';
import { Document } from '../query/document.ts';
import { readSelection } from '../types/index.ts';
import { UserError } from '../user-error.ts';

export interface Hit {
  op: number;
  /** The op's launch number, or 0. */
  launch: number;
  symbolId: number;
  /** Such as `after launch 12 (relax): params.dt = 0`. */
  text: string;
}

const WORK = [OpKind.Launch, OpKind.Copy, OpKind.Memset, OpKind.Checkpoint];

export class Referee {
  /** Why a condition could not be tested the last time. */
  readonly problems = new Map<Condition, string>();
  readonly #reader: CaptureReader;
  readonly #view: CaptureView;
  readonly #document: Document;
  /** By process id in the capture. */
  readonly #lastJudgedOp = new Map<number, number>();
  /** The symbols that a condition has been tested on at a launch. */
  readonly #metAtLaunch = new WeakMap<Condition, Set<number>>();
  #armedAtOp = 0;

  constructor(path: string) {
    this.#reader = openCapture(path);
    this.#view = new CaptureView(this.#reader, () => true);
    this.#document = new Document(this.#view);
  }

  async useTypes(choices: TypeChoices): Promise<void> {
    await this.#document.setTypeChoices(choices);
  }

  /** Work up to now is of no interest. */
  startAfter(op: number): void {
    this.#armedAtOp = op;
  }

  async close(): Promise<void> {
    await this.#document.close();
  }

  /** The process's newest launch, in words. */
  async lastLaunch(pid: number): Promise<{ launch: number; text: string } | undefined> {
    await this.#document.refresh();
    const process = this.#processOf(pid);
    for (const op of this.#reader.ops({ kinds: [OpKind.Launch], backwards: true })) {
      if (op.process === process) return { launch: op.launch, text: this.#view.wording.op(op.index) };
    }
    return undefined;
  }

  /** The first of the process's new ops after which a condition has come to hold. */
  async judge(pid: number, conditions: readonly Condition[]): Promise<Hit | undefined> {
    await this.#document.refresh();
    const process = this.#processOf(pid);
    const fromOp = Math.max(this.#armedAtOp, this.#lastJudgedOp.get(process) ?? 0, this.#reader.firstOp - 1) + 1;
    this.#lastJudgedOp.set(process, this.#reader.lastOp);
    for (const op of [...this.#reader.ops({ fromOp, kinds: WORK, anyFlags: OpFlag.SnapshotAfter })]) {
      for (const condition of op.process === process ? conditions : []) {
        const hit = await this.#test(condition, op);
        if (hit) return hit;
      }
    }
    return undefined;
  }

  #processOf(pid: number): number {
    const all = this.#reader.entities('process');
    // A process in a container knows itself by another id.
    return (all.findLast((it) => it.pid === pid) ?? all.at(-1))?.id ?? 0;
  }

  async #test(condition: Condition, op: Op): Promise<Hit | undefined> {
    try {
      for (const subject of await this.#subjects(condition, op)) {
        const hit = await this.#testSubject(condition, subject, op);
        this.problems.delete(condition);
        if (hit) return hit;
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.problems.set(condition, error.message);
    }
    return undefined;
  }

  async #subjects({ expression }: Condition, op: Op): Promise<Subject[]> {
    if (expression !== undefined) return [await this.#document.resolve({ expression, at: { op: op.index } })];
    const holders = this.#reader.entity('set', op.set)?.regions.map((id) => this.#view.catalog.findHolder(id)) ?? [];
    return holders.flatMap((holder) => (holder ? { kind: holder.kind, id: holder.id } : []));
  }

  /**
   * A condition stops the program when it comes to hold, so that resuming gets somewhere. One that holds
   * from the start stops it at the first launch: before that, symbols are still being filled.
   */
  async #testSubject(condition: Condition, subject: Subject, op: Op): Promise<Hit | undefined> {
    const at = { op: op.index };
    const isNamed = condition.expression !== undefined;
    const { title, changedBytes, before, after, typeOrigin } = await this.#document.value({ subject, at });
    if (after.level === 'not captured') {
      if (isNamed) throw new UserError(`${title} is not captured. ${after.reason}`);
      return undefined;
    }
    const met = this.#metAtLaunch.get(condition) ?? new Set();
    this.#metAtLaunch.set(condition, met);
    const isFirst = op.kind === OpKind.Launch && (subject.kind === 'argument' || !met.has(subject.id));
    if (isFirst) met.add(subject.id);
    if (changedBytes === 0 && !isFirst) return undefined;

    const read = async (side: Side) => {
      const item = await this.#document.exportItem({ subject, at, side });
      return { type: item.selection.type, bytes: await readSelection(item.selection, item.read) };
    };
    const now = await read('after');
    const test = compileTest(condition.test, now.type);
    if (!test.canHold && isNamed) {
      met.delete(subject.id);
      throw new UserError(`${title} is read as ${now.type.name}, which is always finite. Give it a floating type.`);
    }
    const earlier = async (): Promise<Uint8Array | undefined> =>
      before.level === 'not captured' ? undefined : (await read('before')).bytes;
    const match = test.find(now.bytes, test.needsPrevious ? await earlier() : undefined);
    const previous = match && !test.needsPrevious ? await earlier() : undefined;
    const heldBefore = previous !== undefined && test.find(previous) !== undefined;
    if (!match || (heldBefore && !isFirst)) return undefined;

    const caveats = [
      ...(heldBefore ? ['it was so before'] : []),
      ...(typeOrigin === 'guess' ? [`${now.type.name} is a guess`] : []),
      ...(after.level === 'overlapped' ? ['other work ran meanwhile'] : []),
    ];
    const text = `after ${this.#view.wording.op(op.index)}: ${describe(title, match)}`;
    const symbolId = subject.kind === 'argument' ? 0 : subject.id;
    return {
      op: op.index,
      launch: op.launch,
      symbolId,
      text: caveats.length ? `${text} (${caveats.join('; ')})` : text,
    };
  }
}

function describe(title: string, { leaf, valueText, previousText }: Match): string {
  // An index into a slice counts from the slice's start.
  const name = /:[^\]]*\]/.test(title) && leaf.path ? `element ${leaf.path} of ${title}` : title + leaf.path;
  return previousText === undefined ? `${name} = ${valueText}` : `${name} went from ${previousText} to ${valueText}`;
}
