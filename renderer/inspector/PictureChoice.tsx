import type { ReactNode } from 'react';
import { type Picture, select, useSelection } from '../state/selection.ts';
import { Segments } from '../ui/Segments.tsx';
import type { ValueProps } from './sides.tsx';

/** Without a moment there is only one side to show. */
export function usePicture(at: ValueProps['at']): Picture {
  return useSelection(({ picture }) => (at ? picture : 'after'));
}

/** Which side the hex view, the plot and the heat map show. `all` names the view's own way to show them together. */
export function PictureChoice({ at, all }: { at: ValueProps['at']; all: string }): ReactNode {
  const picture = usePicture(at);
  const options = [
    { value: 'all', label: all },
    { value: 'before', label: 'Before' },
    { value: 'after', label: 'After' },
    { value: 'difference', label: 'Difference' },
  ] as const;
  return (
    at && <Segments label="Sides" value={picture} options={options} onChange={(next) => select({ picture: next })} />
  );
}
