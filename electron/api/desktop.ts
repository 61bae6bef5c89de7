// The methods that only a desktop window has: native dialogs and menus.
import { z } from 'zod';

const label = z.string().max(256);

export const menuEntrySchema = z.strictObject({
  command: label,
  label,
  menu: z.enum(['File', 'Run', 'Go', 'View']),
  /** Entries of one group stand together, between separators. */
  group: label,
  shortcut: label.optional(),
  enabled: z.boolean(),
  checked: z.boolean().optional(),
});
export type MenuEntry = z.infer<typeof menuEntrySchema>;

export const desktopRequests = {
  pickPath: z.strictObject({ purpose: z.enum(['document', 'program', 'folder', 'data']) }),
  /** One file, or the captures of one job. Empty when the user backs out. */
  pickDocuments: z.strictObject({}),
  /** The dialog asks before it returns a file that exists. */
  pickSavePath: z.strictObject({ suggestedName: label }),
  setMenu: z.strictObject({ entries: z.array(menuEntrySchema).max(256) }),
};

export interface DesktopResponses {
  pickPath: string | null;
  pickDocuments: string[];
  pickSavePath: string | null;
  setMenu: null;
}

export type DesktopMethod = keyof typeof desktopRequests;
export type DesktopRequest<Method extends DesktopMethod> = z.infer<(typeof desktopRequests)[Method]>;
export type DesktopApi = {
  [Method in DesktopMethod]: (request: DesktopRequest<Method>) => Promise<DesktopResponses[Method]>;
};
