import type { LucideIcon } from 'lucide-react';
import { memo, type ReactNode, useSyncExternalStore } from 'react';
import { Button } from '../ui/Button.tsx';
import { type CommandId, commands, isEnabled, runCommand, watchCommands } from './registry.ts';

interface Props {
  command: CommandId;
  icon: LucideIcon;
  children?: ReactNode;
}

export const CommandButton = memo(function CommandButton({ command, icon, children }: Props): ReactNode {
  const { label, shortcut, checked } = commands[command];
  const enabled = useSyncExternalStore(watchCommands, () => isEnabled(command));
  const pressed = useSyncExternalStore(watchCommands, () => checked?.());
  return (
    <Button
      icon={icon}
      label={label}
      shortcut={shortcut}
      disabled={!enabled}
      pressed={pressed}
      onClick={() => runCommand(command)}
    >
      {children}
    </Button>
  );
});
