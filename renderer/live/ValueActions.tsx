import { Pencil, Pin } from 'lucide-react';
import type { ReactNode } from 'react';
import { CommandButton } from '../commands/CommandButton.tsx';
import { isRunning, useApp } from '../state/app.ts';

/** Beside the name of the value on show. */
export function ValueActions(): ReactNode {
  const isCapture = useApp((app) => app.document?.summary.kind === 'capture');
  const running = useApp(isRunning);
  return (
    <>
      {running && <CommandButton command="editValue" icon={Pencil} />}
      {isCapture && <CommandButton command="pin" icon={Pin} />}
    </>
  );
}
