export { Document, type SideRequest } from './document.ts';
export { type OpenOptions, openDocument } from './open-document.ts';
export type { ExportItem, WholeValue } from './whole-value.ts';
