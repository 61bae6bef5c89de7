// Runs the rules over a capture or a binary.
import type { Finding, Findings } from '../../api/index.ts';
import { MissingDataError } from '../capture/reader.ts';
import { CaptureView } from '../query/capture-view.ts';
import type { Source } from '../query/source.ts';
import { attempt, type TypeBook } from '../query/type-book.ts';
import { counted } from '../query/wording.ts';
import { leafAtOffset, select } from '../types/index.ts';
import { checkBinary } from './binary.ts';
import { checkCopies } from './copies.ts';
import { Facts } from './facts.ts';
import { checkFailedCalls } from './failed-calls.ts';
import { checkFaults } from './faults.ts';
import { checkNonFinite } from './non-finite.ts';
import { checkOrder } from './order.ts';
import { checkPointers } from './pointers.ts';
import { checkRaces } from './races.ts';
import { Report } from './report.ts';
import { checkSizes } from './sizes.ts';
import { checkStandIns } from './stand-ins.ts';
import { checkStrayWrites } from './stray-writes.ts';

export { isRule, RULES, type Rule } from './rules.ts';
export { toSarif } from './sarif.ts';
export { applySuppressions, parseSuppression, parseSuppressionFile, type Suppression } from './suppressions.ts';

/** Causes come before their effects, so that an effect can be left out or put under its cause. */
const FAMILIES = [
  checkFailedCalls,
  checkStandIns,
  checkCopies,
  checkPointers,
  checkSizes,
  checkOrder,
  checkRaces,
  checkStrayWrites,
  checkNonFinite,
  checkFaults,
];

function noteLimits({ run, variables, sawStart }: Facts, { limits }: Report): void {
  const note = (count: number, text: string): void => {
    if (count > 0) limits.add(`${counted(count, 'symbol')} ${text}`);
  };
  const skipped = variables.filter(({ region }) => region.skipped).length;
  note(skipped, 'had no snapshots, so values were not checked there.');
  note(variables.filter(({ inCode }) => !inCode).length, 'came without the code that tells which kernels use them.');
  note(
    variables.filter(({ type }) => !type).length,
    'had no type, so less was checked there. Build with -g, or give --types.',
  );
  if (!sawStart) limits.add('The program was already running, so its first uploads were not seen.');
  if (run.ops.firstOp > 1 || run.ops.gaps.length > 0) limits.add('Part of the run is missing, and was not checked.');
}

function elementOf(facts: Facts, { symbolId, path }: Finding): number | null {
  const type = facts.variable(symbolId)?.type;
  const leaf = type && path !== '' ? attempt(() => leafAtOffset(type, select(type, path).offsetBytes)) : undefined;
  return leaf?.index ?? null;
}

export async function findFindings(source: Source, types: TypeBook): Promise<Findings> {
  const report = new Report(source.catalog);
  if (!(source instanceof CaptureView)) {
    await checkBinary(source, report);
    return report.finish();
  }
  const facts = await Facts.gather(source, types);
  noteLimits(facts, report);
  for (const check of FAMILIES) {
    try {
      check(facts, report);
    } catch (error) {
      if (!(error instanceof MissingDataError)) throw error;
      report.limits.add(`Some checks stopped early. ${error.message}`);
    }
  }
  const { findings, limits } = report.finish();
  return { findings: findings.map((finding) => ({ ...finding, element: elementOf(facts, finding) })), limits };
}
