import type { ReactNode } from 'react';
import { switchRank } from '../state/actions.ts';
import { useApp } from '../state/app.ts';
import { attempt } from '../state/messages.ts';

export function RankSwitch(): ReactNode {
  const job = useApp((app) => app.job);
  if (!job || job.members.length < 2) return null;
  return (
    <select
      id="rank-switch"
      aria-label="Rank"
      title="Show the same launch and symbol in another capture of this job"
      value={job.current}
      onChange={({ target }) =>
        attempt(async () => {
          await switchRank(Number(target.value));
          // The window is made anew for each capture.
          document.getElementById('rank-switch')?.focus();
        })
      }
    >
      {job.members.map(({ path, label }, member) => (
        <option key={path} value={member}>
          {label}
        </option>
      ))}
    </select>
  );
}
