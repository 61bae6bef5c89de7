import { type ReactNode, useState } from 'react';
import { useQuery } from '../host/use-query.ts';
import { attempt } from '../state/messages.ts';
import { showEvent } from '../state/navigation.ts';
import { select, useSelection } from '../state/selection.ts';
import { Empty, Unanswered } from '../ui/Empty.tsx';
import { formatMoment, formatSource } from '../ui/format.ts';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW } from '../ui/row-geometry.ts';
import { isTrouble } from './status.tsx';

export function EventsPanel(): ReactNode {
  const [rowWindow, setWindow] = useState(FIRST_WINDOW);
  const [cursor, setCursor] = useState<number | null>(null);
  const op = useSelection((selection) => selection.event?.op);
  const { data: page, error } = useQuery('events', rowWindow);
  if (!page) return <Unanswered error={error} />;
  if (page.total === 0)
    return (
      <Empty title="No copies or failed calls">Copies, memsets and calls that returned an error are listed here.</Empty>
    );

  const selected = page.rows.findIndex((row) => row.op === op);
  return (
    <LongList
      id="event-list"
      label="Copies and failed calls"
      className="event-list"
      header={
        <>
          <span className="number">At</span>
          <span className="number">After #</span>
          <span>What</span>
          <span>Where</span>
        </>
      }
      page={page}
      onWindow={setWindow}
      active={selected >= 0 ? page.offset + selected : cursor}
      onActivate={(index, row) => {
        setCursor(row ? null : index);
        if (row) attempt(() => showEvent(row));
        else select({ event: null });
      }}
      rowClass={(row) => (isTrouble(row) ? 'failed' : '')}
      renderRow={(row) => (
        <>
          <span className="number muted">{formatMoment(row.hostNs)}</span>
          <span className="number muted">{row.afterLaunch || '–'}</span>
          <span title={row.text}>{row.text}</span>
          <span className="muted" title={row.site?.file}>
            {row.site && formatSource(row.site)}
          </span>
        </>
      )}
    />
  );
}
