import { useEffect, useEffectEvent, useState } from 'react';
import { type Answer, useQuery } from '../host/use-query.ts';
import { useDocument } from '../state/app.ts';

const SHORTEST_INTERVAL_MS = 3000;
/** Checking reads the whole run, so a long one that is still growing is checked less often. */
const INTERVAL_MS_PER_LAUNCH = 0.05;

export function useFindings(): Answer<'findings'> {
  const { revision, state, counts } = useDocument().summary;
  const [paced, setPaced] = useState({ revision, round: 0 });
  const intervalMs = useEffectEvent(() => Math.max(SHORTEST_INTERVAL_MS, counts.launches * INTERVAL_MS_PER_LAUNCH));
  const catchUp = useEffectEvent(() => setPaced({ revision, round: paced.round + 1 }));
  const isGrowing = state === 'growing';
  useEffect(() => {
    if (!isGrowing) return;
    const timer = setTimeout(() => catchUp(), intervalMs());
    return () => clearTimeout(timer);
  }, [isGrowing, paced.round]);
  return useQuery('findings', {}, isGrowing ? paced.revision : revision);
}
