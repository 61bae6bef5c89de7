import type { ValueElement } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { useSelection } from '../state/selection.ts';
import type { ValueProps } from './sides.tsx';

/** Where the selected scalar lies in the value. */
export function useElement({ subject, at }: Omit<ValueProps, 'info'>): ValueElement | undefined {
  const row = useSelection((selection) => selection.element);
  return useQuery('valueElement', row === null ? null : { subject, at, element: { row } }).data;
}
