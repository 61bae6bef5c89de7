import type { LucideIcon } from 'lucide-react';
import { type ComponentProps, memo, type ReactNode } from 'react';

interface Props extends ComponentProps<'button'> {
  icon?: LucideIcon;
  /** The tooltip, and the name of a button that shows only its icon. */
  label?: string;
  shortcut?: string | undefined;
  pressed?: boolean | undefined;
  variant?: 'quiet' | 'outline' | 'primary';
}

/** An icon costs more to render than the rest of its button, and a live view renders many times a second. */
export const Glyph = memo(function Glyph({ icon: Icon, size = 14 }: { icon: LucideIcon; size?: number }): ReactNode {
  return <Icon size={size} aria-hidden />;
});

export function Button({ icon, label, shortcut, pressed, variant = 'quiet', children, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      className={`button ${variant}`}
      title={shortcut ? `${label} (${shortcut})` : label}
      aria-label={children ? undefined : label}
      aria-pressed={pressed}
      {...rest}
    >
      {icon && <Glyph icon={icon} />}
      {children}
    </button>
  );
}
