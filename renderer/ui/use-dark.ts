import { useSyncExternalStore } from 'react';
import { useApp } from '../state/app.ts';

const systemDark = window.matchMedia('(prefers-color-scheme: dark)');

function watchSystem(listener: () => void): () => void {
  systemDark.addEventListener('change', listener);
  return () => systemDark.removeEventListener('change', listener);
}

export function useDark(): boolean {
  const theme = useApp((app) => app.settings.theme);
  const system = useSyncExternalStore(watchSystem, () => systemDark.matches);
  return theme === 'system' ? system : theme === 'dark';
}
