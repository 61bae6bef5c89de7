// Asks a part of a capture, and the whole, the same questions. The part must agree, or say that it cannot know.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { ConditionSearch, Finding, HistoryChange, Side, Subject } from '../../../electron/api/index.ts';
import { UserError } from '../../../electron/core/base/user-error.ts';
import type { Document } from '../../../electron/core/document/index.ts';
import { openDocument } from '../../../electron/core/document/index.ts';
import { snapshottedHolders } from '../../../electron/core/model/holders.ts';
import { Memory } from '../../../electron/core/model/memory.ts';

const SIDES = ['before', 'after'] as const;
const MOST_LAUNCHES_ASKED = 12;
const MOST_HOLDERS_ASKED = 8;

/** How many answers of each kind were sure in the part, so that a test can tell that it proved something. */
export type Tally = Record<string, number>;

/** Where the true values are known, the part may be exact although a snapshot that it lacks puts the whole in doubt. */
export type Truth = (name: string, op: number, side: Side) => unknown;

interface Pair {
  whole: Document;
  part: Document;
  /** Of the part: its first few and its last few. */
  launches: number[];
  folder: string;
  count(kind: string): void;
  truth: Truth | undefined;
}

async function both<Answer>({ whole, part }: Pair, ask: (document: Document) => Promise<Answer>) {
  return { whole: await ask(whole), part: await ask(part) };
}

/** Names may be shorter in the part, which lacks the namesakes that came later. */
const idsOf = (holders: { id: number }[]) => holders.map(({ id }) => id);
const targetOf = (pointer: { targetId: number | null; text: string }) => [
  pointer.targetId,
  pointer.text.replace(/^buffer\d+::/, ''),
];

async function agreeOnLaunches(pair: Pair) {
  for (const launch of pair.launches) {
    const { whole, part } = await both(pair, (document) => document.launch({ launch }));
    const factsOf = ({ kernel, op, startNs, grid, block, stream }: typeof whole) => [
      kernel,
      op,
      startNs,
      grid,
      block,
      stream,
    ];
    expect(factsOf(part)).toEqual(factsOf(whole));
    if (part.changed && whole.changed)
      expect(idsOf(part.changed), `changed by ${launch}`).toEqual(idsOf(whole.changed));
    for (const [index, { text, pointer, typeOrigin }] of part.arguments.entries()) {
      const original = whole.arguments[index];
      if (typeOrigin !== 'guess') expect(text).toBe(original?.text);
      if (!pointer || pointer.kind === 'unknown') continue;
      expect(targetOf(pointer), `argument ${index} of ${launch}`).toEqual(
        original?.pointer && targetOf(original.pointer),
      );
      pair.count('pointers');
    }
  }
}

/** The whole may infer a buffer's value from an earlier reading, where the part has only the one right after. */
const sure = () => expect.toBeOneOf(['exact', 'inferred']);

async function agreeOnValues(pair: Pair, subject: Subject) {
  for (const launch of pair.launches) {
    const at = { launch };
    const statistics = await both(pair, (document) => document.valueStatistics({ subject, at }));
    for (const side of SIDES) {
      const { whole, part } = await both(pair, (document) => document.wholeValue({ subject, at, side }));
      if (part.certainty.level !== 'exact') continue;
      const where = `${subject.id} ${side} ${launch}`;
      const { capture } = pair.whole;
      const { catalog } = capture;
      if (pair.truth) expect(part.value, where).toEqual(pair.truth(catalog.nameOf(subject.id), capture.opAt(at), side));
      if (pair.truth && whole.certainty.level !== 'exact') continue;
      expect([whole.certainty.level, whole.value], where).toEqual([sure(), part.value]);
      expect(statistics.part[side], where).toEqual(statistics.whole[side]);
      pair.count('values');
    }
  }
}

const isSure = ({ by, certainty }: HistoryChange) => by !== 'unknown' && certainty === 'exact';

async function allChanges(document: Document, subject: Subject, fromOp: number, toOp: number) {
  const offsetAt = (op: number) => document.historyOffset({ subject, at: { op } });
  // Work on other streams is seen a little out of order.
  const offset = Math.max(0, (await offsetAt(fromOp)) - 50);
  const { rows } = await document.historyChanges({
    subject,
    offset,
    count: Math.min(1000, (await offsetAt(toOp)) + 50 - offset),
  });
  return rows.filter(({ op }) => op >= fromOp && op <= toOp);
}

async function agreeOnHistory(pair: Pair, subject: Subject) {
  const opOf = (launch = 0) => pair.part.capture.opAt({ launch });
  const [fromOp, toOp] = [opOf(pair.launches[0]), opOf(pair.launches[MOST_LAUNCHES_ASKED / 2] ?? pair.launches.at(-1))];
  const changes = await both(pair, (document) => allChanges(document, subject, fromOp, toOp));
  for (const change of changes.part.filter(isSure)) {
    if (pair.truth && changes.whole.some((it) => it.op === change.op && !isSure(it))) continue;
    expect(changes.whole).toContainEqual({ ...change, nearestLaunch: expect.anything() });
    pair.count('changes');
  }
  for (const { op, after } of changes.whole.filter(isSure)) {
    const { before, after: kept } = await pair.part.value({ subject, at: { op } });
    if (before?.level !== 'exact' || kept.level !== 'exact') continue;
    expect(changes.part.filter(isSure)).toContainEqual(expect.objectContaining({ op, after }));
  }

  for (const launch of pair.launches) {
    const writers = await both(pair, (document) => document.lastWriter({ subject, at: { launch } }));
    const { change, doubt } = writers.part;
    if (change && !doubt && isSure(change) && !(pair.truth && writers.whole.doubt)) {
      expect(writers.whole.change?.op, `the last writer at ${launch}`).toBe(change.op);
      pair.count('writers');
    }
    for (const direction of ['next', 'previous'] as const) {
      const { whole, part } = await both(pair, (document) =>
        document.findChange({ subject, at: { launch }, direction }),
      );
      const here = await pair.part.value({ subject, at: { launch } });
      if (
        !part?.launch ||
        part.text.includes(', or ') ||
        here.before?.level !== 'exact' ||
        here.after.level !== 'exact'
      )
        continue;
      if (whole?.text.includes(', or ')) continue;
      expect(whole?.op, `the ${direction} change from ${launch}`).toBe(part.op);
      pair.count('neighbours');
    }
  }
}

async function agreeOnFirstNumber(pair: Pair, holder: Subject) {
  const { subject } = await pair.part.valueElement({ subject: holder, element: { row: 0 } });
  if (!subject) return;
  const range = { firstLaunch: pair.launches[0] as number, lastLaunch: pair.launches.at(-1) as number };
  const { capture } = pair.whole;
  const { catalog } = capture;
  const series = await both(pair, (document) => document.historySeries({ subject, ...range, buckets: 8192 }));
  for (const [index, point] of series.part.points.entries()) {
    if (point.certainty !== 'exact') continue;
    const op = capture.opAt({ launch: point.lastLaunch });
    if (pair.truth) expect(point.last).toBe(pair.truth(catalog.nameOf(holder.id), op, 'after'));
    else expect(series.whole.points[index]).toMatchObject({ last: point.last, certainty: sure() });
    pair.count('points');
  }
  if (pair.truth) return;
  const outputPath = join(pair.folder, 'history.csv');
  const exactRows = await both(pair, async (document) => {
    const content = { kind: 'history', subject, format: 'csv', side: 'after', ...range } as const;
    const isWritten = await document.export(content, { outputPath, overwrite: true }).then(Boolean, (error) => {
      if (!(error instanceof UserError && error.message.includes('not captured at any'))) throw error;
    });
    return isWritten
      ? readFileSync(outputPath, 'utf8')
          .split('\n')
          .filter((row) => /exact|inferred/.test(row))
          .map((row) => row.replace('inferred', 'exact'))
      : [];
  });
  const original = new Set(exactRows.whole);
  expect(exactRows.part.filter((row) => !original.has(row))).toEqual([]);
}

/** Where no op is known to have brought a match about, it lies at whichever snapshot shows it. */
function isDefinite({ match, caveats }: ConditionSearch) {
  const isMerelySeen = match?.launch === null && (match.side === 'before' || match.text.startsWith('It holds'));
  return caveats.length === 0 && !isMerelySeen && (match?.certainty ?? 'exact') === 'exact';
}

async function agreeOnSearch(pair: Pair, condition: string) {
  const isRefused = (error: unknown) => (error instanceof UserError ? undefined : Promise.reject(error));
  for (const afterLaunch of [undefined, pair.launches[0]]) {
    const { whole, part } = await both(pair, (document) =>
      document.findFirst({ condition, afterLaunch }).catch(isRefused),
    );
    if (!whole || !part) continue;
    const { match, caveats } = part;
    if (match?.certainty === 'exact' && match.op >= pair.part.capture.opAt({ launch: pair.launches[0] as number })) {
      const { op, side, holder, row, value } = match;
      const { rows } = await pair.whole.valueRows({ subject: holder, at: { op }, offset: row, count: 1 });
      const info = await pair.whole.value({ subject: holder, at: { op } });
      if (pair.truth && info[side]?.level !== 'exact') continue;
      if (info.typeOrigin !== 'guess') expect(rows[0]?.[side], `${condition} at op ${op}`).toBe(value);
      pair.count('matches');
    }
    if (caveats.length === 0 && whole.match) expect(match, `${condition} after ${afterLaunch}`).not.toBeNull();
    if ([whole, part].every(isDefinite)) {
      expect([match?.op, match?.holder], `${condition} after ${afterLaunch}`).toEqual([
        whole.match?.op,
        whole.match?.holder,
      ]);
      pair.count('searches');
    }
  }
}

async function agreeOnChangeMap(pair: Pair) {
  const { firstLaunch, lastLaunch } = pair.part.capture.run.reader;
  const request = { firstLaunch, lastLaunch, columns: 8192, offset: 0, count: MOST_HOLDERS_ASKED };
  const { whole, part } = await both(pair, (document) => document.changeMap(request));
  for (const { id, name, counts, unknownColumns } of part.rows) {
    const original = whole.rows.find((row) => row.id === id);
    // A change whose maker is not known counts where it was seen, which other snapshots would move.
    const subject = pair.part.model.catalog.holder(id);
    const listed =
      pair.truth && unknownColumns.length < counts.length
        ? await both(pair, (document) => document.historyChanges({ subject, offset: 0, count: 1000 }))
        : undefined;
    if (listed && ![...listed.whole.rows, ...listed.part.rows].every(isSure)) continue;
    // The last column also holds what follows the last launch.
    for (const [column, count] of counts.slice(0, -1).entries()) {
      const launch = firstLaunch + column;
      if (unknownColumns.includes(column) || !pair.launches.includes(launch)) continue;
      // Either of two that overlap may be given a change.
      const { after } = await pair.part.value({
        subject,
        at: { launch },
      });
      if (after.level !== 'exact') continue;
      expect(count, `${name} at launch ${launch}`).toBe(original?.counts[column]);
      pair.count('cells');
    }
  }
}

async function agreeOnProfile(pair: Pair) {
  const { firstLaunch, lastLaunch } = pair.part.capture.run.reader;
  const { reader, ops } = pair.whole.capture.run;
  let totalNs = 0;
  for (let launch = firstLaunch; launch <= lastLaunch; launch++)
    totalNs += reader.timing(ops.launchOps.get(launch))?.durationNs ?? 0;
  const { kernels } = await pair.part.profile({ count: 1000 });
  expect(kernels.reduce((sum, kernel) => sum + kernel.totalNs, 0)).toBe(totalNs);
  const uploads = await both(pair, (document) => document.uploads({ count: 1000 }));
  for (const { id, count, redundantCount } of uploads.part) {
    const original = uploads.whole.find((it) => it.id === id);
    expect(count).toBeLessThanOrEqual(original?.count ?? 0);
    expect(redundantCount).toBeLessThanOrEqual(original?.redundantCount ?? 0);
  }
}

const textOf = ({ message, evidence }: Finding) => [message, ...evidence.map(({ text }) => text)].join('\n');

async function agreeOnFindings(pair: Pair) {
  const { whole, part } = await both(pair, (document) => document.findings());
  expect(part.failures).toEqual([]);
  expect(part.limits.join()).not.toContain('stopped early');
  const alarms = whole.findings.filter(({ severity }) => severity !== 'note');
  for (const finding of part.findings.filter(({ severity }) => severity !== 'note')) {
    const { rule, symbol } = finding;
    const isFromDropped = (alarm: Finding) =>
      finding.message.includes('as the capture begins') &&
      (alarm.op ?? 0) <= (finding.op ?? 0) &&
      textOf(alarm).includes('NaN');
    // An effect is listed under its cause, which the part may lack.
    const isEffect = (alarm: Finding) =>
      rule === 'kernel-fault'
        ? textOf(alarm).includes('faulted')
        : rule === 'non-finite' && (textOf(alarm).includes(`${symbol}`) || isFromDropped(alarm));
    const isKnown = alarms.some((alarm) => (alarm.rule === rule && alarm.symbol === symbol) || isEffect(alarm));
    expect(isKnown, `${rule}: ${finding.message}\nThe whole has: ${alarms.map(textOf).join('\n')}`).toBe(true);
    pair.count('findings');
  }
  const original = whole.findings.map(textOf).join('\n');
  for (const [claim] of part.findings
    .filter(({ message }) => !message.includes('guessed'))
    .map(textOf)
    .join('\n')
    .matchAll(/\S+ first becomes \w+ in launch \d+/g)) {
    expect(original).toContain(claim);
  }
  for (const { rule, launch, symbolId, message } of alarms) {
    if (!['non-finite', 'stray-write', 'constant-changed'].includes(rule) || !pair.launches.includes(launch ?? 0))
      continue;
    if (message.includes('guessed') && part.limits.join().includes('had no type')) continue;
    const subject = { kind: 'symbol', id: symbolId ?? 0 } as const;
    const { before } = await pair.part.value({ subject, at: { launch: launch ?? 0 } });
    if (before?.level !== 'not captured')
      expect(
        part.findings.map((it) => `${it.rule} ${it.launch}`),
        message,
      ).toContain(`${rule} ${launch}`);
  }
}

async function agreeOnComparison({ whole, part }: Pair) {
  const { run } = part.capture;
  const { verdict, differences } = await whole.compareWith(part);
  expect(differences.filter(({ doubt }) => doubt === null)).toEqual([]);
  expect(verdict).toBeOneOf(run.reader.firstLaunch > 1 || !run.sawEnd ? ['uncertain'] : ['uncertain', 'same']);
}

/** The same in both, where a guess might not be. */
function plainType(sizeBytes: number) {
  if (sizeBytes === 4 || sizeBytes === 8) return `uint${8 * sizeBytes}_t`;
  return sizeBytes % 4 === 0 ? `uint32_t[${sizeBytes / 4}]` : `uint8_t[${sizeBytes}]`;
}

async function agreeOnRest(pair: Pair) {
  const document = pair.part;
  await agreeOnChangeMap(pair);
  await agreeOnProfile(pair);
  await agreeOnSearch(pair, 'nonfinite');
  for (const { kind, id, sizeBytes } of snapshottedHolders(document.capture).slice(0, MOST_HOLDERS_ASKED)) {
    const subject = { kind, id, as: plainType(sizeBytes) };
    await agreeOnValues(pair, subject);
    if (!(await Memory.of(document.capture, id))) continue;
    await agreeOnHistory(pair, subject);
    await agreeOnFirstNumber(pair, subject);
    const name = document.model.catalog.nameOf(id);
    for (const condition of [`changed(${name})`, `${name} > 11`]) await agreeOnSearch(pair, condition);
  }
}

export interface Questions {
  folder: string;
  tally: Tally;
  truth?: Truth;
  /** Only `check`, `diff` and the launches, which is much quicker. */
  isBrief?: boolean;
}

export async function expectAgreement(whole: Document, partPath: string, { folder, tally, truth, isBrief }: Questions) {
  const document = await openDocument(partPath);
  try {
    await document.setTypeChoices(await whole.typeChoices());
    const { firstLaunch, lastLaunch } = document.capture.run.reader;
    const all = Array.from({ length: lastLaunch - firstLaunch + 1 }, (_, at) => firstLaunch + at);
    const launches = all.filter((it) => Math.min(it - firstLaunch, lastLaunch - it) <= MOST_LAUNCHES_ASKED / 2);
    const count = (kind: string) => {
      tally[kind] = (tally[kind] ?? 0) + 1;
    };
    const pair = { whole, part: document, launches, folder, count, truth };
    await agreeOnFindings(pair);
    await agreeOnComparison(pair);
    await agreeOnLaunches(pair);
    if (launches.length > 0 && !isBrief) await agreeOnRest(pair);
  } finally {
    await document.close();
  }
}
