import * as Menu from '@radix-ui/react-dropdown-menu';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { exportShown } from '../state/actions.ts';
import { attempt } from '../state/messages.ts';
import { Button } from '../ui/Button.tsx';
import { sidesAt, useSideName, type ValueProps } from './sides.tsx';

const FORMATS = [
  { format: 'npy', label: 'NumPy array' },
  { format: 'raw', label: 'raw bytes' },
] as const;

export function ExportMenu({ at, info }: Omit<ValueProps, 'subject'>): ReactNode {
  const sideName = useSideName();
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger asChild>
        <Button icon={Download}>Export</Button>
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Content className="menu" align="end" sideOffset={4}>
          {sidesAt(at).flatMap((side) =>
            FORMATS.map(({ format, label }) => (
              <Menu.Item
                key={side + format}
                disabled={info[side].level === 'not captured'}
                onSelect={() => attempt(() => exportShown(side, format))}
              >
                {sideName(side, at)} as {label}…
              </Menu.Item>
            )),
          )}
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  );
}
