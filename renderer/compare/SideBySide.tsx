import { type ReactNode, useState } from 'react';
import type { OpenDocument, ValueDifference, ValueRow } from '../../electron/api/index.ts';
import { useQuery, useQueryOf } from '../host/use-query.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { LongList } from '../ui/LongList.tsx';
import { windowAround } from '../ui/row-geometry.ts';

interface Props {
  difference: ValueDifference;
  other: OpenDocument;
}

interface Row {
  name: string;
  a: string | null;
  b: string | null;
}

function Cell({ text, className }: { text: string | null; className: string }): ReactNode {
  if (text === null) return <em className="unknown-cell">not captured</em>;
  return (
    <span className={`mono value ${className}`} title={text}>
      {text}
    </span>
  );
}

/** The symbol in both runs, at the moment when it first differs. */
export function SideBySide({ difference, other }: Props): ReactNode {
  const { holder, launch, side, symbol } = difference;
  const [rowWindow, setWindow] = useState(windowAround(difference.row, difference.row + 1));
  const [active, setActive] = useState(difference.row);
  const request = (run: 'a' | 'b') => ({
    subject: holder[run],
    at: launch ? { launch: launch[run] } : undefined,
    ...rowWindow,
  });
  const a = useQuery('valueRows', request('a'));
  const b = useQueryOf(other, 'valueRows', request('b'));
  if (!a.data || !b.data) return <Unanswered error={a.error ?? b.error} />;

  const others = new Map<number, ValueRow>(b.data.rows.map((row) => [row.index, row]));
  // The two answers arrive apart, so a row waits until both have it.
  const paired = a.data.rows.filter((row) => others.has(row.index));
  const rows: Row[] = paired.map((row) => ({
    name: symbol + row.path,
    a: row[side],
    b: others.get(row.index)?.[side] ?? null,
  }));
  const heading = (run: 'a' | 'b'): string =>
    `${run.toUpperCase()} ${launch ? `${side} #${launch[run]}` : 'at the end'}`;
  return (
    <LongList
      id="side-by-side"
      label="Both runs"
      className="value-table side-by-side"
      header={
        <>
          <span>Element</span>
          <span>{heading('a')}</span>
          <span>{heading('b')}</span>
        </>
      }
      page={{ total: a.data.total, offset: paired[0]?.index ?? 0, rows }}
      onWindow={setWindow}
      active={active}
      onActivate={setActive}
      copyText={(row) => [row.name, row.a ?? 'not captured', row.b ?? 'not captured'].join('\t')}
      rowClass={(row) => (row.a !== null && row.b !== null && row.a !== row.b ? 'changed' : '')}
      renderRow={(row) => (
        <>
          <span className="mono">{row.name}</span>
          <Cell text={row.a} className="before" />
          <Cell text={row.b} className="after" />
        </>
      )}
    />
  );
}
