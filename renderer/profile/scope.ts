import type { TimeRange } from '../../electron/api/index.ts';

/** The most rows that a profile's list holds. */
export const LISTED_ROWS = 1000;

/** What every part of the profile covers. */
export interface ProfileScope {
  range: TimeRange | undefined;
  revision: number;
}
