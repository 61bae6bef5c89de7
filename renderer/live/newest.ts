// The newest news of a growing capture. Pins and the value on show take it at once; the lists and charts, which cost
// far more to draw and cannot be read at that speed, take it less often through `useApp`.
import { useMemo } from 'react';
import { create } from 'zustand';
import type { AppState, Moment } from '../../electron/api/index.ts';
import { useMoment, useSelection } from '../state/selection.ts';

interface Newest {
  revision: number;
  /** The launch to follow. 0 unless the capture is growing and its program is free to run. */
  launch: number;
}

export const useNewest = create<Newest>(() => ({ revision: 0, launch: 0 }));

export function noteNewest({ document, control }: AppState): void {
  const isMoving = document?.summary.state === 'growing' && !control?.stop;
  useNewest.setState({
    revision: document?.summary.revision ?? 0,
    launch: isMoving ? document.newestFinishedLaunch : 0,
  });
}

/** The selected moment or, while following, the newest launch, which the selection has yet to reach. */
export function useFollowedMoment(): Moment | undefined {
  const selected = useMoment();
  const follow = useSelection((selection) => selection.follow);
  const launch = useNewest((newest) => (follow ? newest.launch : 0));
  const followed = useMemo(() => (launch > 0 ? { launch } : undefined), [launch]);
  return followed ?? selected;
}

/** While following, a newer answer is always on its way, which is no reason to fade the one on show. */
export function useIsFollowing(): boolean {
  const follow = useSelection((selection) => selection.follow);
  return useNewest((newest) => follow && newest.launch > 0);
}
