// The first NaN or infinity, and where it spread.
import type { Finding } from '../../api/index.ts';
import type { Change } from '../capture/reader.ts';
import {
  arrayType,
  type DataType,
  findNonFinite,
  formatValue,
  guessType,
  isFloatKind,
  type Leaf,
  leavesInRange,
  readNumber,
  shapeOf,
} from '../types/index.ts';
import { at, transferEvidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import { addEcho, type Report, remark } from './report.ts';
import { suspectsOf, suspectsText } from './suspects.ts';
import { lastTransferBefore, type Variable } from './variable.ts';

const MAX_KEPT_LEAVES = 16;
/** After this many changes that hold a NaN's bits but are not floats, an untyped symbol is taken for integers. */
const MAX_GUESSES = 8;
const GUESSED_BYTES = 4096;
const SHOWN_NEIGHBOURS = 3;

/** The first step at which values of one kind appeared in a symbol. */
interface Onset {
  variable: Variable;
  type: DataType;
  isNan: boolean;
  step: number;
  leaves: Leaf[];
  /** A kernel made them, not an upload or the initial value. */
  isComputed: boolean;
}

/** The sizes of the floats in a type. */
function floatSizes(type: DataType, found = new Set<number>()): Set<number> {
  if (type.kind === 'array') floatSizes(type.element, found);
  else if (type.kind === 'struct') for (const field of type.fields) floatSizes(field.type, found);
  else if (type.kind === 'scalar' && isFloatKind(type.scalar)) found.add(type.sizeBytes);
  return found;
}

/** A quick test on the high halves of floats and doubles, so that most changes need no type. */
function mayHold({ after, offset, length, pageOffset }: Change, onlyNan: boolean): boolean {
  const start = offset - pageOffset;
  for (
    let at = start - (start % 8), end = Math.min(after.length, Math.ceil((start + length) / 8) * 8);
    at + 4 <= end;
    at += 4
  ) {
    if (((after[at + 3] as number) & 0x7f) !== 0x7f || (after[at + 2] as number) < 0x80) continue;
    const isInfinity = after[at] === 0 && after[at + 1] === 0 && (after[at + 2] === 0x80 || after[at + 2] === 0xf0);
    if (!onlyNan || !isInfinity) return true;
  }
  return false;
}

/** One random word in 256 reads as a NaN, but arithmetic makes only these few. A double's are its high halves. */
const USUAL_BITS: ReadonlySet<number> = new Set([0x7fff_ffff, 0x7fc0_0000, 0x7f80_0000, 0x7ff8_0000, 0x7ff0_0000]);

function holdsUsualBits({ after, offset, length, pageOffset }: Change): boolean {
  const words = new DataView(after.buffer, after.byteOffset, after.length);
  const start = offset - pageOffset;
  for (let at = start - (start % 4); at < start + length && at + 4 <= after.length; at += 4) {
    const word = words.getUint32(at, true);
    if (word !== 0xffff_ffff && USUAL_BITS.has(word & 0x7fff_ffff)) return true;
  }
  return false;
}

/** The largest integer has the bits of a NaN, so what the symbol held before must itself look like floats. */
function guessFloats({ sizeBytes }: Variable, before: Uint8Array): DataType | undefined {
  const sample = before.subarray(0, GUESSED_BYTES);
  const { element } = shapeOf(guessType(sizeBytes, sample).type);
  if (element.kind !== 'scalar' || !isFloatKind(element.scalar)) return undefined;
  const count = Math.floor(sample.length / element.sizeBytes);
  const values = Array.from({ length: count }, (_, i) =>
    readNumber({ type: element, offsetBytes: i * element.sizeBytes }, sample),
  );
  if (!values.some((value) => value !== 0 && Number.isFinite(value))) return undefined;
  return sizeBytes === element.sizeBytes ? element : arrayType(element, sizeBytes / element.sizeBytes);
}

function firstBytes(variable: Variable): Uint8Array {
  const sizeBytes = Math.min(variable.sizeBytes, GUESSED_BYTES);
  return variable.bytesAtStep(variable.firstStep, { offsetBytes: 0, sizeBytes });
}

function findOnsets(facts: Facts, variable: Variable): Onset[] {
  const sizes = variable.type ? floatSizes(variable.type) : new Set([4]);
  if (sizes.size === 0 || variable.sizeBytes < Math.min(...sizes) || variable.region.skipped) return [];
  const isQuick = Math.min(...sizes) >= 4;
  const { firstStep } = variable;
  const onsets = new Map<string, Onset>();
  let { type } = variable;
  let guesses = 0;
  let infinityStep = Infinity;
  let nanStep = Infinity;
  facts.run.reader.scanChanges(variable.id, (change) => {
    const { step, offset, length, pageOffset, before, after } = change;
    // Pages take turns, so in a larger symbol an earlier step may still come.
    if (step > nanStep) return variable.sizeBytes <= after.length;
    if (isQuick && !mayHold(change, step > infinityStep)) return false;
    if (!variable.type && !holdsUsualBits(change)) return false;
    // Just before an overflow the values are too large to pass for floats, but they started out ordinary.
    type ??= guessFloats(variable, before) ?? guessFloats(variable, firstBytes(variable));
    if (!type) return ++guesses > MAX_GUESSES;
    const start = Math.max(0, offset - pageOffset - 7);
    const isComputed = step > firstStep && variable.isDeviceChange(step);
    for (const leaf of findNonFinite(
      type,
      after.subarray(start, offset - pageOffset + length + 7),
      pageOffset + start,
    )) {
      const place = { ...leaf, offsetBytes: leaf.offsetBytes - pageOffset };
      const [old, value] = leaf.type.kind === 'scalar' ? [readNumber(place, before), readNumber(place, after)] : [0, 0];
      if (Object.is(old, value)) continue;
      const isNan = Number.isNaN(value);
      const known = onsets.get(`${isNan} ${isComputed}`);
      if (!known || step < known.step)
        onsets.set(`${isNan} ${isComputed}`, { variable, type, isNan, step, leaves: [leaf], isComputed });
      else if (
        step === known.step &&
        known.leaves.length < MAX_KEPT_LEAVES &&
        !known.leaves.some(({ index }) => index === leaf.index)
      )
        known.leaves.push(leaf);
      if (isComputed && isNan) nanStep = Math.min(nanStep, step);
      else if (isComputed) infinityStep = Math.min(infinityStep, step);
    }
    return false;
  });
  return [...onsets.values()];
}

function numberAt({ variable }: Onset, leaf: Leaf, step: number): number {
  const bytes = variable.bytesAtStep(step, { offsetBytes: leaf.offsetBytes, sizeBytes: leaf.type.sizeBytes });
  return readNumber({ ...leaf, offsetBytes: 0 }, bytes);
}

/** A marker for "nothing yet" is later replaced by a kernel's real value. An accident seldom is. */
function isMarker(facts: Facts, onset: Onset): boolean {
  const { variable, leaves, step, isNan } = onset;
  const [first] = leaves as [Leaf];
  const old = Math.abs(numberAt(onset, first, step - 1));
  const hasOverflowed = old > (first.type.sizeBytes === 8 ? 1e150 : first.type.sizeBytes === 4 ? 1e15 : 200);
  const elements = variable.sizeBytes / first.type.sizeBytes;
  const isFill = leaves.length > 1 && leaves.length >= Math.min(MAX_KEPT_LEAVES, elements);
  if (isNan ? !isFill : hasOverflowed && !isFill) return false;
  return leaves.some((leaf) => {
    const next = facts.run.reader.nextChange(variable.id, step, {
      offset: leaf.offsetBytes,
      length: leaf.type.sizeBytes,
    });
    return next !== 0 && variable.isDeviceChange(next) && Number.isFinite(numberAt(onset, leaf, next));
  });
}

function transition({ variable, step }: Onset, leaf: Leaf): string | undefined {
  const range = { offsetBytes: leaf.offsetBytes, sizeBytes: leaf.type.sizeBytes };
  const [before, after] = [step - 1, step].map((it) =>
    formatValue(leaf.type, variable.bytesAtStep(it, range), 0, leaf.bits),
  );
  return before === after ? undefined : `${variable.name}${leaf.path} goes from ${before} to ${after}`;
}

/** What else in the symbol changed at that moment, which is often the input that went out of range. */
function neighbours(onset: Onset): string[] {
  const [first] = onset.leaves as [Leaf];
  const near = { offsetBytes: Math.max(0, first.offsetBytes - 32), sizeBytes: 64 };
  const prefix = first.path.slice(0, first.path.lastIndexOf('.') + 1);
  const fields = [...leavesInRange(onset.type, near)].filter(
    ({ index, path }) => index !== first.index && prefix !== '' && path.startsWith(prefix),
  );
  return fields.flatMap((leaf) => transition(onset, leaf) ?? []).slice(0, SHOWN_NEIGHBOURS);
}

function reportUploaded(facts: Facts, report: Report, { variable, step, leaves }: Onset): void {
  const upload = lastTransferBefore(variable.writes, facts.opOfStep(step) + 1);
  if (upload?.kind !== 'upload' || report.causeOf(variable)) return;
  report.add('non-finite', `${variable.id} uploaded`, () => ({
    severity: 'note',
    symbol: variable.symbol,
    path: leaves[0]?.path,
    message: `The host uploaded a NaN to ${variable.name}${leaves[0]?.path}.`,
    evidence: [transferEvidence(facts, variable, upload)],
    fix: 'Check how the host computes it, unless it marks a missing value.',
  }));
}

export function checkNonFinite(facts: Facts, report: Report): void {
  const onsets = facts.variables.flatMap((variable) => findOnsets(facts, variable)).sort((a, b) => a.step - b.step);
  const findings = new Map<Variable, Finding>();
  const withMarkers = new Set<Variable>();
  for (const onset of onsets) {
    const { variable, isNan, step, leaves } = onset;
    if (!onset.isComputed) {
      if (isNan) reportUploaded(facts, report, onset);
      else withMarkers.add(variable);
      continue;
    }
    const suspects = suspectsOf(facts, variable, step);
    const [launch] = suspects;
    const [leaf] = leaves as [Leaf];
    if (!launch) continue;
    const inputs = [variable, ...suspects.flatMap((op) => facts.namedBy(op))];
    const what = `${variable.name}${variable.type ? leaf.path : ''} first becomes ${isNan ? 'NaN' : 'infinite'} in ${suspectsText(facts, suspects)}`;
    const cause = inputs.map((input) => findings.get(input) ?? report.causeOf(input)).find(Boolean);
    if (cause) {
      addEcho(cause, at(facts, launch, `then ${what}`));
      findings.set(variable, cause);
      continue;
    }
    const isMeant = (!isNan && inputs.some((input) => withMarkers.has(input))) || isMarker(facts, onset);
    if (isMeant) withMarkers.add(variable);
    const guess = variable.type ? '' : ` Its type is guessed to be ${onset.type.name}.`;
    const doubt = isMeant
      ? ' It seems to be a marker.'
      : isNan
        ? ''
        : ' A marker that is never replaced would look the same.';
    const change = `${transition(onset, leaf)}${leaves.length > 1 ? ', and so do others' : ''}.`;
    const finding = report.add('non-finite', `${variable.id} ${isNan}`, () => ({
      severity: isMeant ? 'note' : 'warning',
      symbol: variable.symbol,
      path: variable.type ? leaf.path : '',
      message: `${what}.${doubt}${guess}`,
      evidence: [
        { ...at(facts, launch, ''), text: change },
        ...neighbours(onset).map((text) => remark(`Meanwhile ${text}.`)),
      ],
      fix: isNan
        ? 'Look in that kernel for 0/0, the root or logarithm of a negative number, or infinity minus infinity.'
        : 'Look in that kernel for a division by zero, or a value that grows without bound.',
    }));
    if (finding && !isMeant) findings.set(variable, finding);
  }
}
