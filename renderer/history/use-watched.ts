import { useState } from 'react';
import type { Moment, Subject, ValueInfo } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { momentOf, useSelection } from '../state/selection.ts';

export interface Watched {
  request: { subject: Subject; at: Moment | undefined };
  info: ValueInfo;
  isElement: boolean;
}

/**
 * What is followed over the run: the selected element or, without one, the selected value. A pointer on the way is
 * read at the moment when it was chosen, so stepping through launches asks nothing anew.
 */
export function useWatched(): Watched | null {
  const subject = useSelection((selection) => selection.subject);
  const row = useSelection((selection) => selection.element);
  const moment = momentOf(useSelection.getState());
  const key = JSON.stringify([subject, row]);
  const [chosen, setChosen] = useState({ key, moment });
  if (chosen.key !== key) setChosen({ key, moment });
  // A whole symbol is the same memory at every moment.
  const isWhole = subject?.kind !== 'argument' && !subject?.path;
  const at = isWhole ? undefined : chosen.key === key ? chosen.moment : moment;

  const element = useQuery('valueElement', subject && row !== null ? { subject, at, element: { row } } : null);
  const watched =
    subject && (row === null || element.error ? subject : element.data && (element.data.subject ?? subject));
  const { data: info, request } = useQuery('value', watched ? { subject: watched, at } : null);
  if (!info || !request) return null;
  return {
    request: { subject: request.subject, at: request.at },
    info,
    isElement: Boolean(element.data?.subject?.path),
  };
}
