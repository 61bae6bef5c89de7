import type { ReactNode } from 'react';
import type { TaskKind } from '../../electron/api/index.ts';
import { callApp } from '../host/client.ts';
import { useApp } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { Button } from './Button.tsx';

export function cancelTask(kind: TaskKind): void {
  attempt(() => callApp('cancelTask', { kind }));
}

export function TaskProgress({ kind, label }: { kind: TaskKind; label: string }): ReactNode {
  const fraction = useApp((app) => app.tasks.find((task) => task.kind === kind)?.fraction ?? 0);
  return (
    <span className="task-progress">
      <span className="muted">{label}</span>
      <progress aria-label={label} value={fraction} />
      <span className="count">{Math.floor(100 * fraction)}%</span>
      <Button variant="outline" onClick={() => cancelTask(kind)}>
        Cancel
      </Button>
    </span>
  );
}
