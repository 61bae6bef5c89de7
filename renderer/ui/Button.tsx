import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

interface Props extends ComponentProps<'button'> {
  icon?: LucideIcon;
  /** The tooltip, and the name of a button that shows only its icon. */
  label?: string;
  shortcut?: string | undefined;
  pressed?: boolean | undefined;
  variant?: 'quiet' | 'outline' | 'primary';
}

export function Button({
  icon: Icon,
  label,
  shortcut,
  pressed,
  variant = 'quiet',
  children,
  ...rest
}: Props): ReactNode {
  return (
    <button
      type="button"
      className={`button ${variant}`}
      title={shortcut ? `${label} (${shortcut})` : label}
      aria-label={children ? undefined : label}
      aria-pressed={pressed}
      {...rest}
    >
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </button>
  );
}
