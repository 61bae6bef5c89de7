import { type ReactNode, useState } from 'react';
import type { FindingCopy, ValueRow } from '../../electron/api/index.ts';
import { type Answer, useQuery } from '../host/use-query.ts';
import { select } from '../state/selection.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW, ROW_HEIGHT_PX, type RowWindow } from '../ui/row-geometry.ts';
import { showPlace, showSymbol } from './show-finding.ts';

const MOST_ROWS_AT_ONCE = 7;

function useCopyRows({ symbolId, op }: FindingCopy, rowWindow: RowWindow, as?: string | null): Answer<'valueRows'> {
  const request = {
    subject: { kind: 'symbol' as const, id: symbolId, as: as ?? undefined },
    at: op === null ? undefined : { op },
  };
  return useQuery('valueRows', as === null ? null : { ...request, ...rowWindow });
}

function CopyHeading({ copy }: { copy: FindingCopy }): ReactNode {
  const show = (): void => {
    showPlace({ launch: null, op: copy.op, source: null }, `${copy.qualifiedName}, ${copy.role}`);
    showSymbol(copy.symbolId);
    select({ mainPanel: 'value' });
  };
  return (
    <button type="button" className="link clip" title={`${copy.qualifiedName}, ${copy.role}`} onClick={show}>
      {copy.qualifiedName}
    </button>
  );
}

function Cell({ text }: { text: string | null | undefined }): ReactNode {
  return text === null ? <em className="unknown-cell">not captured</em> : <span className="mono">{text}</span>;
}

/** Two instances of one symbol, element by element. */
export function CopiesTable({ left, right }: { left: FindingCopy; right: FindingCopy }): ReactNode {
  const [rowWindow, setWindow] = useState(FIRST_WINDOW);
  const [active, setActive] = useState<number | null>(null);
  // Guessed types can differ between the two, and rows must line up.
  const info = useQuery('value', { subject: { kind: 'symbol', id: left.symbolId } }).data;
  const guess = info ? (info.typeOrigin === 'guess' ? info.type : undefined) : null;
  const first = useCopyRows(left, rowWindow);
  const second = useCopyRows(right, rowWindow, guess);
  const [leftPage, rightPage] = [first.data, second.data];
  if (!leftPage || !rightPage) return <Unanswered error={first.error ?? second.error} />;

  const otherOf = (row: ValueRow): string | null | undefined =>
    rightPage.rows[row.index - rightPage.offset]?.[right.side];
  const differs = (row: ValueRow): boolean =>
    typeof otherOf(row) === 'string' && row[left.side] !== null && otherOf(row) !== row[left.side];
  return (
    <div className="copies" style={{ height: (Math.min(leftPage.total, MOST_ROWS_AT_ONCE) + 2) * ROW_HEIGHT_PX + 4 }}>
      <div className="copy-roles muted">
        <span />
        <span className="clip">{left.role}</span>
        <span className="clip">{right.role}</span>
      </div>
      <LongList
        id="copies-table"
        label="Both copies"
        className="copies-table"
        header={
          <>
            <span>Element</span>
            <CopyHeading copy={left} />
            <CopyHeading copy={right} />
          </>
        }
        page={leftPage}
        onWindow={setWindow}
        active={active}
        onActivate={setActive}
        rowClass={(row) => (differs(row) ? 'differs' : '')}
        renderRow={(row) => (
          <>
            <span className="mono">{row.path.replace(/^\./, '') || 'value'}</span>
            <Cell text={row[left.side]} />
            <Cell text={otherOf(row)} />
          </>
        )}
      />
    </div>
  );
}
