export * from './app.ts';
export type * from './banks.ts';
export * from './desktop.ts';
export * from './document.ts';
export type * from './launches.ts';
export type * from './summary.ts';
export type * from './symbols.ts';
export * from './transport.ts';
export * from './values.ts';
