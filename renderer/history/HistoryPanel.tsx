import './history.css';
import { type ReactNode, useState } from 'react';
import type { HistoryChange } from '../../electron/api/index.ts';
import { usePacedRevision, useQuery } from '../host/use-query.ts';
import { ask } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { select, selectOp, useMoment, useSelection } from '../state/selection.ts';
import { Empty, Unanswered } from '../ui/Empty.tsx';
import { formatSource, plural } from '../ui/format.ts';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW } from '../ui/row-geometry.ts';
import { SeriesChart } from './SeriesChart.tsx';
import { useWatched, type Watched } from './use-watched.ts';

function valuesText({ path, before, after }: HistoryChange): string {
  return `${path.replace(/^\./, '')}${path && ': '}${before ?? '?'} → ${after ?? '?'}`;
}

/** The change that gave the value at the selected moment. Null if there was none, and undefined until that is known. */
function useLastChange(
  watched: Watched,
  revision: number,
): { offset: number; change: HistoryChange } | null | undefined {
  const at = useMoment();
  const next = useQuery('historyOffset', at ? { subject: watched.request.subject, at } : null, revision);
  const around = next.data === undefined ? null : { offset: Math.max(0, next.data - 1), count: next.data > 0 ? 2 : 1 };
  const { data: page, stale } = useQuery('historyChanges', around && { ...watched.request, ...around }, revision);
  const answered = next.request?.at;
  const [last, setLast] = useState<ReturnType<typeof useLastChange>>();
  if (!page || stale || next.data === undefined || !answered) return next.error ? undefined : last;
  const there = page.rows[next.data - page.offset];
  const isOwn = there && ('op' in answered ? there.op === answered.op : there.launch === answered.launch);
  const offset = isOwn ? next.data : next.data - 1;
  const change = page.rows[offset - page.offset];
  if (last === undefined || last?.change !== change) setLast(change ? { offset, change } : null);
  return last;
}

function Changes({ watched }: { watched: Watched }): ReactNode {
  const revision = usePacedRevision();
  const [rowWindow, setWindow] = useState(FIRST_WINDOW);
  const { data: page, error } = useQuery('historyChanges', { ...watched.request, ...rowWindow }, revision);
  const last = useLastChange(watched, revision);
  const { title, rowCount } = watched.info;

  async function show(offset: number, row: HistoryChange | undefined): Promise<void> {
    const change = row ?? (await ask('historyChanges', { ...watched.request, offset, count: 1 })).rows[0];
    if (change) selectOp(change);
  }

  if (!page) return <Unanswered error={error} />;
  return (
    <>
      <div className="history-summary">
        <strong className="mono">{title}</strong>
        <span className="count">{plural(page.total, 'change')}</span>
        {watched.isElement && (
          <button type="button" className="link" onClick={() => select({ element: null })}>
            All elements
          </button>
        )}
        <span className="spacer" />
        <span className="clip" data-testid="last-change">
          {last === null && page.total > 0 && <span className="muted">No change was captured up to here</span>}
          {last && (
            <>
              <span className="muted">Last changed by </span>
              {last.change.text}
              {last.change.site && <span className="muted"> at {formatSource(last.change.site)}</span>}
            </>
          )}
        </span>
      </div>
      {page.caveat && <p className="note warning">{page.caveat}</p>}
      <div className="history">
        {rowCount === 1 ? (
          <SeriesChart watched={watched} />
        ) : (
          <Empty title="Choose one element to plot">
            Click a row of the value, a cell of its heat map or a point of its plot.
          </Empty>
        )}
        {page.total === 0 ? (
          <Empty title="No change was captured">Every snapshot of {title} holds the same value.</Empty>
        ) : (
          <LongList
            id="history-list"
            label="Changes"
            className="history-list"
            header={
              <>
                <span>Changed by</span>
                <span>Called at</span>
                <span>{rowCount === 1 ? 'Value' : 'First changed element'}</span>
              </>
            }
            page={page}
            onWindow={setWindow}
            active={last?.offset ?? null}
            onActivate={(offset, row) => attempt(() => show(offset, row))}
            copyText={(row) => [row.text, row.site ? formatSource(row.site) : '', valuesText(row)].join('\t')}
            renderRow={(row) => (
              <>
                <span title={row.text}>{row.text}</span>
                <span className="muted" title={row.site?.file}>
                  {row.site && formatSource(row.site)}
                </span>
                <span className="mono" title={valuesText(row)}>
                  {row.certainty === 'overlapped' && <span className="badge warning">overlapped</span>}{' '}
                  {valuesText(row)}
                </span>
              </>
            )}
          />
        )}
      </div>
    </>
  );
}

export function HistoryPanel(): ReactNode {
  const subject = useSelection((selection) => selection.subject);
  const watched = useWatched();
  if (!subject) return <Empty title="No symbol is selected">Choose one to see who changed it, and when.</Empty>;
  if (!watched) return <Empty title="No history yet">It appears once the value can be shown.</Empty>;
  return <Changes key={JSON.stringify(watched.request)} watched={watched} />;
}
