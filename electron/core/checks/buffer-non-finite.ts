// The first NaN or infinity in a buffer that matters: one that is downloaded, reaches a symbol or lasts.
import type { Evidence, Finding, Severity } from '../../api/index.ts';
import { covers } from '../base/byte-range.ts';
import type { OpId, SnapshotId } from '../base/ids.ts';
import { getOrInsert } from '../base/maps.ts';
import { prefixLength } from '../base/search.ts';
import { counted } from '../base/words.ts';
import { tensorsAt, viewOfBuffer } from '../model/tensors.ts';
import { lastTransferBefore, type Transfer } from '../model/transfers.ts';
import { formatValue, indexesAt, leafAtOffset, SCALARS } from '../types/index.ts';
import { type BadSpan, countOf, isFromBefore } from './bad-spans.ts';
import { type BadTrace, isNarrowFloat } from './bad-trace.ts';
import { allocationEvidence, atBuffer, figuresText, isToHost, transferText } from './buffer-evidence.ts';
import type { CheckedBuffer } from './checked-buffer.ts';
import type { CheckedRun } from './checked-run.ts';
import { elementText, launchText, pathAt, valueText } from './evidence.ts';
import { addEcho, type Draft, type Report, remark } from './report.ts';
import { inputsText, isInBackwardPass, nameAt, operationText, usesLossScaling } from './tensor-evidence.ts';

/** Of a buffer that goes bad again and again, the first so many times and the last are traced. */
const MAX_SPANS = 64;
const MAX_DOWNLOADS = 16;
const SHOWN_INPUTS = 5;
const SHOWN_LINKS = 3;

export const NON_FINITE_FIXES = {
  nan: 'Look in that kernel for 0/0, the root or logarithm of a negative number, or infinity minus infinity.',
  infinity: 'Look in that kernel for a division by zero, or a value that grows without bound.',
};

function firstBadByte({ buffer, first }: BadSpan): number {
  return (buffer.digests?.stored(first).firstNonFinite ?? 0) * SCALARS[buffer.scalar ?? 'uint8'].sizeBytes;
}

/** A digest places only the first element that is not finite, which may be of the other kind or poison. */
function isPlaced(span: BadSpan): boolean {
  const counts = span.buffer.digests?.stored(span.first);
  if (!counts) return false;
  const { nans, positiveInfinities, negativeInfinities, firstPoisonedByte = Infinity } = counts;
  const others =
    span.kind === 'nan' ? positiveInfinities + negativeInfinities : (countOf(span.buffer, counts, 'nan') ?? nans);
  return others === 0 && firstBadByte(span) < firstPoisonedByte;
}

function placeText(span: BadSpan): string {
  const { name, record, elementBytes = 1 } = span.buffer;
  const view = viewOfBuffer(record);
  if (!isPlaced(span)) return name;
  if (!view) return elementText(span.buffer, firstBadByte(span));
  return name + (indexesAt(view, Math.floor(firstBadByte(span) / elementBytes)) ?? []).map((at) => `[${at}]`).join('');
}

function stateText({ kind }: BadSpan): string {
  return kind === 'nan' ? 'NaN' : 'infinite';
}

export class BufferNonFiniteCheck {
  readonly #checked: CheckedRun;
  readonly #report: Report;
  readonly #trace: BadTrace;
  readonly #usesLossScaling: boolean;
  /** Where each finding's values end up, which closes its evidence. */
  readonly #endings = new Map<Finding, Evidence>();
  readonly #roots = new Map<Finding, BadSpan>();

  constructor(checked: CheckedRun, report: Report, trace: BadTrace) {
    this.#checked = checked;
    this.#report = report;
    this.#trace = trace;
    this.#usesLossScaling = usesLossScaling(checked);
  }

  /** The finding on a buffer that gave a launch the NaN or infinity that it went on to make in a symbol. */
  causeFor(launch: OpId, snapshot: SnapshotId, isNan: boolean): Finding | undefined {
    const input = this.#trace.badInputOf(launch, snapshot, isNan ? 'nan' : 'infinity');
    return input && this.#reportChain(input, 'warning');
  }

  run(): void {
    const spans = this.#checked.buffers.all.flatMap((buffer) =>
      (['nan', 'infinity'] as const).flatMap((kind) => {
        const all = this.#trace.spansOf(buffer, kind);
        if (all.length > MAX_SPANS + 1)
          this.#report.noteCut('non-finite', buffer, `its first ${MAX_SPANS} onsets and its last`);
        return all.length > MAX_SPANS ? [...all.slice(0, MAX_SPANS), ...all.slice(-1)] : all;
      }),
    );
    for (const span of spans.sort((a, b) => a.first - b.first)) this.#visit(span);
    for (const [finding, ending] of this.#endings) addEcho(finding, ending);
  }

  #visit(span: BadSpan): void {
    const [checked, trace] = [this.#checked, this.#trace];
    const { buffer } = span;
    const download = this.#downloadOf(span);
    if (!download && span.end < Infinity) return;
    const chain = trace.chainTo(span);
    const [root] = chain;
    const origin = trace.originOf(root);
    const { by } = origin;
    // The scaler keeps such gradients from the parameters, which are older than they.
    const isScaled =
      this.#usesLossScaling && origin.by === 'launch' && root.buffer.isBlock && isInBackwardPass(checked, origin.op);
    if (
      isScaled &&
      (span.end < Infinity ||
        !buffer.history.isSameLife(checked.opOfSnapshot(span.first), origin.op) ||
        /\.grad$/.test(buffer.record.name) ||
        span === root)
    )
      return;
    // What is put there on purpose, or was never written, matters only once it goes somewhere.
    const mayBeComputed = isFromBefore(root) && !root.hasShrunk && buffer.writers.size > 0;
    const isStill =
      chain.length === 1 &&
      !mayBeComputed &&
      (!download || trace.isMarker(root) || (by === 'garbage' && span.kind !== 'nan'));
    if ((isStill && (by !== 'launch' || trace.isMarker(root))) || (span.kind === 'infinity' && trace.isMarker(root)))
      return;

    const recovers = (it: BadSpan): boolean => (trace.spansOf(it.buffer, it.kind)[0]?.end ?? Infinity) < Infinity;
    const isSkippedStep =
      !root.buffer.isBlock &&
      isNarrowFloat(root.buffer) &&
      root.kind === 'infinity' &&
      recovers(root) &&
      recovers(span);
    const isLasting =
      (buffer.isBlock ? span.end === Infinity : !recovers(span)) && (span.kind === 'nan' || trace.isOverflow(root));
    const finding = this.#reportChain(span, !isSkippedStep && (download || isLasting) ? 'warning' : 'note');
    const known = finding && this.#endings.get(finding);
    if (!finding || (known && (known.op !== null || !download))) return;
    const figures = figuresText(buffer, buffer.digestChangeAt(download?.snapshot ?? checked.run.reader.lastSnapshot));
    this.#endings.set(
      finding,
      download
        ? atBuffer(checked, buffer, download.op, `${transferText(buffer, download)} finds it holding ${figures}`)
        : remark(`At its last reading, ${buffer.name} holds ${figures}.`),
    );
  }

  /** The first that surely takes one of the span's values to the host. */
  #downloadOf(span: BadSpan): (Transfer & { snapshot: SnapshotId }) | undefined {
    const checked = this.#checked;
    const { buffer, first, end } = span;
    const { downloads, writes } = buffer.transfers;
    const seenBy = checked.opOfSnapshot(first);
    const from = prefixLength(downloads.length, (at) => (downloads[at] as Transfer).op < seenBy);
    for (const download of downloads.slice(from, from + MAX_DOWNLOADS)) {
      const snapshot = buffer.digests?.memory.history.lastSnapshotBefore(download.op) ?? 0;
      if (snapshot >= end) break;
      const isStale =
        (lastTransferBefore(writes, download.op)?.op ?? 0) > checked.opOfSnapshot(Math.max(snapshot, first));
      const firstByte = { offsetBytes: firstBadByte({ ...span, first: Math.max(snapshot, first) }), sizeBytes: 1 };
      // A pitched buffer's padding holds anything, and a copy of its rows leaves that out.
      const isInRows = !buffer.allocation?.pitchBytes || this.#trace.originOf(span).by === 'launch';
      if (snapshot >= first && !isStale && isInRows && covers(download, firstByte) && isToHost(checked, download))
        return { ...download, snapshot };
    }
    return undefined;
  }

  #reportChain(span: BadSpan, severity: Severity): Finding | undefined {
    const [checked, report] = [this.#checked, this.#report];
    const [root, ...links] = this.#trace.chainTo(span);
    const finding = this.#earlierCauseOf(root) ?? this.#reportRoot(root, severity);
    if (!finding) return undefined;
    if (
      finding.severity === 'note' &&
      finding.rule === 'non-finite' &&
      (this.#trace.originOf(root).by === 'launch' || isFromBefore(root)) &&
      !this.#trace.isMarker(root)
    )
      finding.severity = severity;
    // The later steps of a training loop would tell the same story again.
    const isRepeat = root.buffer.isBlock && getOrInsert(this.#roots, finding, () => root) !== root;
    for (const link of links.length > SHOWN_LINKS ? [...links.slice(0, SHOWN_LINKS - 1), span] : links) {
      const origin = this.#trace.originOf(link);
      const op = origin.by === 'launch' ? origin.op : origin.by === 'transfer' ? origin.transfer.op : 0;
      const text = `then ${placeText(link)} becomes ${stateText(link)} in ${checked.model.wording.op(op)}`;
      if (op && !isRepeat) addEcho(finding, atBuffer(checked, link.buffer, op, text));
      report.noteCause(link.buffer, finding);
    }
    return finding;
  }

  /** A mistake in what the launch was given, such as a short upload or a NaN in a symbol. */
  #earlierCauseOf(root: BadSpan): Finding | undefined {
    const checked = this.#checked;
    const origin = this.#trace.originOf(root);
    const inputs =
      origin.by === 'launch' ? [...checked.namedBy(origin.op), ...checked.buffers.givenTo(origin.op)] : [root.buffer];
    const byOp = origin.by === 'launch' ? origin.op : Infinity;
    const cause = inputs
      .map((input) => this.#report.causeOf(input))
      .find((it) => it && (it.op ?? 0) <= byOp && (it.rule !== 'non-finite' || checked.variable(it.symbolId)));
    if (cause && origin.by === 'launch') {
      const text = `then ${placeText(root)} becomes ${stateText(root)} in ${launchText(checked, origin.op)}`;
      addEcho(cause, atBuffer(checked, root.buffer, origin.op, text));
    }
    return cause;
  }

  #reportRoot(root: BadSpan, severity: Severity): Finding | undefined {
    const [checked, report, trace] = [this.#checked, this.#report, this.#trace];
    const { buffer, kind } = root;
    const origin = trace.originOf(root);
    const place = { symbol: buffer.record, path: isPlaced(root) ? pathAt(buffer, firstBadByte(root)) : '' };
    if (origin.by === 'launch') {
      const unwritten = this.#unwrittenInputOf(root, origin.op);
      if (unwritten) return this.#reportUnwritten(unwritten, origin.op, root);
      return report.addOnce('non-finite', `${this.#keyOf(buffer, origin.op)} ${kind}`, () => ({
        ...place,
        ...this.#computedDraft(root, origin.op, trace.isMarker(root) ? 'note' : severity),
      }));
    }
    if (origin.by === 'garbage') return this.#reportUnwritten(buffer, checked.firstIn(buffer.uses, 0), root);
    if (origin.by === 'transfer') {
      const { transfer } = origin;
      return report.addOnce('non-finite', `${buffer.id} uploaded`, () => ({
        ...place,
        severity: 'note',
        message: `The host made ${placeText(root)} ${stateText(root)}, and kernels carried that on.`,
        evidence: [atBuffer(checked, buffer, transfer.op, transferText(buffer, transfer))],
        fix: 'Check how the host computes it, unless it marks a missing value.',
      }));
    }
    return this.#reportUnexplained(root, severity, place);
  }

  #reportUnexplained(root: BadSpan, severity: Severity, place: Pick<Draft, 'symbol' | 'path'>): Finding | undefined {
    const checked = this.#checked;
    const { buffer, kind } = root;
    const op = Math.max(checked.opOfSnapshot(root.first), checked.run.ops.firstOp);
    const isOlder = isFromBefore(root);
    const writer = isOlder ? 0 : this.#trace.unreadWriterOf(buffer, op);
    // A model that has gone NaN has hundreds of such buffers, and one cause.
    const key = isOlder ? 'from before' : writer ? this.#keyOf(buffer, writer) : buffer.id;
    const state = isOlder
      ? `already ${stateText(root)} as the capture begins, so`
      : `${stateText(root)} when it is read, and`;
    return this.#report.addOnce('non-finite', `${key} ${kind} unexplained`, () => ({
      ...place,
      severity: kind === 'nan' ? severity : 'note',
      message: `${placeText(root)} is ${state} the capture cannot tell what made it so.`,
      evidence: [
        writer
          ? atBuffer(checked, buffer, writer, `${launchText(checked, writer)} was given it last, and has no snapshots`)
          : undefined,
        { ...remark(`It is seen at ${checked.model.wording.op(op)}.`), op },
      ],
      fix: `Record the launches before that, ${isOlder || writer ? 'unless it marks a missing value' : 'with --serialize if several streams use it'}.`,
    }));
  }

  /** A line of a script leaves its result in other blocks from step to step. */
  #keyOf(buffer: CheckedBuffer, launch: OpId): string {
    const { model, run } = this.#checked;
    const line = buffer.isBlock ? model.origins.ofOp(launch).source : null;
    return `${line ? `${line.file}:${line.line}` : buffer.id} ${run.ops.groupOf(launch).subject}`;
  }

  /** One whose poison the launch most likely read. Every new output is poisoned, so that counts only if all went NaN. */
  #unwrittenInputOf({ buffer, kind, first, firstCount }: BadSpan, launch: OpId): CheckedBuffer | undefined {
    if (kind !== 'nan') return undefined;
    const poisoned = this.#checked.buffers.givenTo(launch).filter((it) => this.#trace.spanBefore(it, 'poison', first));
    const replacedWords = (it: CheckedBuffer): number =>
      (it.digests?.stored(it.digestChangeAt(first - 1)).poisonedWords ?? 0) -
      (it.digests?.stored(first).poisonedWords ?? 0);
    const elementWords = SCALARS[buffer.scalar ?? 'uint8'].sizeBytes / 4;
    return (
      poisoned.find((it) => it !== buffer && !it.allocation?.pitchBytes && replacedWords(it) === 0) ??
      poisoned.find((it) => it === buffer && replacedWords(it) <= firstCount * elementWords)
    );
  }

  #reportUnwritten(input: CheckedBuffer, launch: OpId, root: BadSpan): Finding | undefined {
    const checked = this.#checked;
    if (!launch) return undefined;
    const firstByte = input.digests?.stored(input.digestChangeAt(root.first - 1)).firstPoisonedByte;
    const what =
      firstByte === undefined ? 'NaNs that an earlier allocation left there' : 'the poison that it was allocated with';
    const part = firstByte ? `${input.name} from ${elementText(input, firstByte)} on` : input.name;
    const lastWrite = lastTransferBefore(input.transfers.writes, launch);
    const outcome = input === root.buffer ? 'NaNs in it' : `${placeText(root)} NaN`;
    return this.#report.addOnce('never-written', input.id, () => ({
      severity: 'warning',
      symbol: input.record,
      path: firstByte ? pathAt(input, firstByte) : '',
      message: `Nothing wrote ${part} before ${launchText(checked, launch)}. It held ${what}, and the launch left ${outcome}.`,
      evidence: [
        atBuffer(checked, input, launch, `${launchText(checked, launch)} is given ${input.name}`),
        lastWrite && atBuffer(checked, input, lastWrite.op, `its last write is ${transferText(input, lastWrite)}`),
        allocationEvidence(checked, input),
      ],
      fix: `Fill or clear all of ${input.name} that the kernel reads. Zero times a NaN is still a NaN.`,
    }));
  }

  #computedDraft(root: BadSpan, launch: OpId, severity: Severity): Omit<Draft, 'symbol' | 'path'> {
    const [checked, trace] = [this.#checked, this.#trace];
    const { buffer, first, firstCount } = root;
    const results = tensorsAt(checked.model, launch).flatMap(({ role, buffer: { id } }) => (role === 'new' ? id : []));
    const inputs = checked.buffers
      .givenTo(launch)
      .filter((it) => it.digests && it.knownFrom < first && !results.includes(it.id));
    const isOverflow = trace.isOverflow(root);
    const isNarrow = isOverflow && isNarrowFloat(buffer);
    const holdsBad = (it: CheckedBuffer): boolean =>
      (['nan', 'infinity'] as const).some((kind) => trace.spanBefore(it, kind, first));
    const areFinite = inputs.length > 0 && inputs.every((it) => it.type && !holdsBad(it));
    const verb = isNarrow
      ? 'overflows half precision'
      : isOverflow
        ? 'overflows to infinity'
        : `first becomes ${stateText(root)}`;
    const doubt = trace.isMarker(root)
      ? ' It seems to be a marker.'
      : root.kind === 'infinity' && !isOverflow
        ? ' A marker that is never replaced would look the same.'
        : '';
    const message = `${placeText(root)} ${verb} in ${launchText(checked, launch)}${areFinite ? ', whose inputs were finite' : ''}.${doubt}`;
    const taken = inputsText(checked, launch);
    const hadNone = inputs.length > 0 && inputs.every((it) => it.type && !trace.spanBefore(it, root.kind, first));
    const [one, many] = root.kind === 'nan' ? ['NaN', 'NaNs'] : ['infinity', 'infinities'];
    const story = `${taken ? `took ${taken}${hadNone ? ` with no ${one}` : ''} and ` : ''}left ${counted(firstCount, one, many)}`;
    return {
      severity,
      message: buffer.record.layout ? `${operationText(checked, launch)} ${story}. ${message}` : message,
      evidence: [
        atBuffer(
          checked,
          buffer,
          launch,
          `${launchText(checked, launch)} leaves ${firstCount} such ${firstCount === 1 ? 'value' : 'values'} in ${nameAt(checked, buffer, launch)}`,
        ),
        ...inputs.slice(0, SHOWN_INPUTS).map((input) => this.#inputEvidence(input, launch, root)),
        ...checked
          .namedBy(launch)
          .slice(0, SHOWN_INPUTS)
          .map((variable) => {
            const value = valueText(variable, launch, 'before');
            return value === undefined ? undefined : remark(`Before it, ${variable.name} holds ${value}.`);
          }),
      ],
      fix: isNarrow
        ? 'Half precision ends at 65504. Scale the values down first, or keep them in bfloat16 or float.'
        : NON_FINITE_FIXES[root.kind === 'nan' ? 'nan' : 'infinity'].replace(
            'kernel',
            buffer.record.layout ? 'operation' : '$&',
          ),
    };
  }

  #inputEvidence(input: CheckedBuffer, launch: OpId, root: BadSpan): Evidence | undefined {
    const snapshot = input.digestChangeAt(root.first - 1);
    const figures = figuresText(input, snapshot);
    // An output that nothing has written yet holds nothing worth showing.
    if (!figures || (input === root.buffer && !this.#checked.wasWrittenBefore(input, launch))) return undefined;
    // Kernels mostly work element by element, so the one at the same index is the likely cause.
    const hasSameShape =
      input.sizeBytes / (input.elementBytes ?? 0) === root.buffer.sizeBytes / (root.buffer.elementBytes ?? 1);
    const offsetBytes = (firstBadByte(root) * input.sizeBytes) / root.buffer.sizeBytes;
    const leaf =
      hasSameShape && !viewOfBuffer(input.record) && !viewOfBuffer(root.buffer.record) && isPlaced(root) && input.type
        ? leafAtOffset(input.type, offsetBytes)
        : undefined;
    const bytes =
      leaf && input.bytesAt(launch, 'before', { offsetBytes: leaf.offsetBytes, sizeBytes: leaf.type.sizeBytes });
    const element = leaf && bytes ? `; ${input.name}${leaf.path} is ${formatValue(leaf.type, bytes)}` : '';
    return {
      ...atBuffer(
        this.#checked,
        input,
        launch,
        `before it, ${nameAt(this.#checked, input, launch)} holds ${figures}${element}`,
      ),
      source: null,
    };
  }
}
