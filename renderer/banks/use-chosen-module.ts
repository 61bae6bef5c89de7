import type { ModuleInfo } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { useDocument } from '../state/app.ts';
import { useSelection } from '../state/selection.ts';

/** The module that the user chose, else the selected symbol's, else the first. */
export function useChosenModule(): { module: ModuleInfo | undefined; ready: boolean } {
  const { modulesRevision } = useDocument().summary;
  const chosen = useSelection((selection) => selection.module);
  const subject = useSelection((selection) => selection.subject);
  const modules = useQuery('modules', {}, modulesRevision).data;
  const module =
    modules?.find(({ id }) => id === chosen) ??
    modules?.find(({ symbols }) => symbols.some(({ id }) => id === subject?.id)) ??
    modules?.[0];
  return { module, ready: modules !== undefined };
}
